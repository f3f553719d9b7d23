package cli

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/mattn/go-isatty"
	"github.com/spf13/cobra"

	"spawner/api/client"
	"spawner/api/wire"
	"spawner/cmd/spawner/netdir"
	"spawner/controller/applies"
	"spawner/domain"
	"spawner/internal/layers"
)

func newApplyCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "apply [DIR]", Short: "Give a running network the groups and templates of a directory", Args: cobra.MaximumNArgs(1),
		Long: "Checks the directory, uploads the files that the controllers lack, and applies it whole or not at all.\n" +
			"A changed template then rolls out by itself; `spawner rollout status` shows how far it has come.",
	}
	a := addApplyFlags(command)
	return clientCommand(command, func(r remote, args []string) error {
		files, err := netdir.Load(directoryArgument(args))
		if err != nil {
			return err
		}
		basis, err := r.latestApply()
		var applied layers.Tree
		if err == nil && basis.Tree != "" {
			applied, err = r.appliedFiles(basis.Number)
		}
		if err != nil {
			return err
		}
		request, err := files.PlanRequest(basis.Number, applied.Entries())
		if err != nil {
			return err
		}
		warnOf(files, command.ErrOrStderr())
		if err = a.run(r, basis, request, files.Path, files.Tree.Entries()); err == nil && !*a.dryRun {
			noteOrigin(files.Path, files.Tree, command.ErrOrStderr())
		}
		return err
	})
}

// noteOrigin only warns, since a directory that cannot be written can still be applied.
func noteOrigin(dir string, tree layers.Tree, warnings io.Writer) {
	if err := netdir.NoteOrigin(dir, tree.Checksum()); err != nil {
		fmt.Fprintf(warnings, "warning: the directory cannot note which apply it has, so the next one may ask without need: %v\n", err)
	}
}

func (r remote) latestApply() (domain.Apply, error) {
	history, err := r.Applies(r.ctx)
	return domain.LatestOf(history), err
}

func (r remote) appliedFiles(number domain.ApplyNumber) (layers.Tree, error) {
	files, err := r.AppliedFiles(r.ctx, number)
	if err != nil {
		return layers.Tree{}, err
	}
	var entries []layers.Entry
	for path, file := range files {
		entries = append(entries, applies.EntryOf(path, *file))
	}
	return layers.NewTree(entries) // which refuses a path that leads outside
}

// applier plans an edit of the network's files, asks if it must, and makes it.
type applier struct {
	dryRun *bool
	*consent
}

func addApplyFlags(command *cobra.Command) applier {
	return applier{
		command.Flags().Bool("dry-run", false, "print the plan, and neither upload nor change anything"),
		addConsent(command, "do not ask before undoing another credential's changes, or removing groups that have servers"),
	}
}

// run uploads what the controllers lack from the entries of dir.
func (a applier) run(r remote, basis domain.Apply, request wire.PlanRequest, dir string, entries layers.Manifest) error {
	planned, err := r.Plan(r.ctx, request)
	if err != nil {
		return err
	}
	lacking := entries.Only(planned.Lacking)
	planned.Lacking = nil
	p := plan{ApplyPlan: planned, UploadedFiles: len(lacking), UploadedBytes: lacking.Size(), first: basis.Tree == ""}
	for _, file := range request.Files {
		if file != nil && file.Text != nil { // it goes with the request
			p.UploadedFiles, p.UploadedBytes = p.UploadedFiles+1, p.UploadedBytes+int64(len(*file.Text))
		}
	}
	if *a.dryRun {
		return r.print(p, p.describe)
	}
	agreed, err := a.agreeTo(planned)
	if err != nil {
		return err
	}
	upload := newUploadMeter(r.Client, lacking.Size(), a.command.ErrOrStderr())
	err = layers.SendFiles(r.ctx, upload, dir, lacking, func(layers.Entry) {})
	if upload.finish(); err != nil {
		return err
	}
	agreed.FileEdit = request.FileEdit
	applied, err := r.Apply(r.ctx, agreed)
	if client.HasCode(err, wire.CodeUnconfirmed) { // the plan did not see it
		return fmt.Errorf("%w; add --yes to apply even so", err)
	} else if err != nil {
		return err
	}
	p.Applied, p.Number = true, applied.Number
	return r.print(p, p.describe)
}

func (a applier) agreeTo(p wire.ApplyPlan) (agreed wire.ApplyRequest, _ error) {
	var harms []string
	if agreed.Undo = a.given || p.Undoes != nil; p.Undoes != nil {
		harms = append(harms, oneLine(applies.DescribeUndoing(p.Undoes))+" (`spawner pull` fetches the applied files)")
	}
	for _, g := range p.Groups {
		if g.Change != domain.GroupRemoved || g.Servers == 0 && !a.given {
			continue
		}
		agreed.Remove = append(agreed.Remove, g.Group)
		harms = append(harms, fmt.Sprintf("group %s has servers (%d), and would be disabled and drained, since its file is gone",
			g.Group, g.Servers))
	}
	if harms == nil {
		return agreed, nil
	}
	return agreed, a.ask(strings.Join(harms, "; "), "apply")
}

func isTerminal[T any](stream T) bool {
	file, ok := any(stream).(*os.File)
	return ok && isatty.IsTerminal(file.Fd())
}
