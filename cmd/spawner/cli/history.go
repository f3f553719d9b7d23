package cli

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"spawner/api/wire"
	"spawner/domain"
)

func newHistoryCommand() *cobra.Command {
	command := &cobra.Command{Use: "history", Short: "List the latest applies, with who made them and what they changed", Args: cobra.NoArgs}
	command.AddCommand(newHistoryRestoreCommand())
	return clientCommand(command, func(r remote, _ []string) error {
		history, err := r.Applies(r.ctx)
		if err != nil {
			return err
		}
		slices.Reverse(history)
		return r.print(history, func(w io.Writer) { writeTable(w, "APPLY\tTIME\tBY\tCHANGED", history, describeApply) })
	})
}

func describeApply(a domain.Apply) string {
	changed := oneLine(a.Brief())
	if a.Tree == "" {
		changed = "unknown, since it came without its files"
	} else if a.Restores != 0 {
		changed += fmt.Sprintf(" (back to apply %d)", a.Restores)
	}
	return fmt.Sprintf("%d\t%s\t%s\t%s", a.Number, localTime(a.At).Format(time.DateTime), a.By, changed)
}

func newHistoryRestoreCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "restore APPLY", Short: "Go back to the files of an earlier apply", Args: cobra.ExactArgs(1),
		Long: "Applies the groups and templates of an earlier apply again, as a new one. It needs no directory, and changes none:\n" +
			"`spawner pull` brings yours in line afterwards.",
		Example: "  spawner history restore 4 --dry-run",
	}
	a := addApplyFlags(command)
	return clientCommand(command, func(r remote, args []string) error {
		number, err := strconv.Atoi(args[0])
		if err != nil || number < 1 {
			return fmt.Errorf("%.80q is not the number of an apply; `spawner history` lists them", args[0])
		}
		basis, err := r.latestApply()
		if err != nil {
			return err
		}
		return a.run(r, basis, wire.PlanRequest{FileEdit: wire.FileEdit{Basis: basis.Number, Restore: domain.ApplyNumber(number)}}, "", nil)
	})
}
