package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/mattn/go-isatty"
	"github.com/spf13/cobra"

	"spawner/cmd/spawner/netdir"
	"spawner/domain"
	"spawner/internal/layers"
)

func newApplyCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "apply [DIR]", Short: "Give a running network the groups and templates of a directory", Args: cobra.MaximumNArgs(1),
		Long: "Checks the directory, uploads the files that the controllers lack, and applies it whole or not at all.\n" +
			"A new revision then rolls out by itself; `spawner rollout status` shows how far it has come.",
	}
	dryRun := command.Flags().Bool("dry-run", false, "print the plan, and neither upload nor change anything")
	confirmed := command.Flags().Bool("yes", false, "remove groups that have servers without asking")
	return clientCommand(command, func(r remote, args []string) error {
		files, err := netdir.Load(directoryArgument(args))
		if err != nil {
			return err
		}
		p, err := r.planFor(files)
		if err != nil {
			return err
		}
		warnOf(files, command.ErrOrStderr())
		if !*dryRun {
			if !*confirmed {
				err = confirmRemovals(p.Groups, isTerminal(command.InOrStdin()), command.InOrStdin(), command.ErrOrStderr())
			}
			if err == nil {
				err = r.uploadAndApply(p, files)
			}
			if err != nil {
				return err
			}
			p.Applied = true
		}
		return r.print(p, p.describe)
	})
}

func (r remote) planFor(files *netdir.Directory) (p plan, err error) {
	if p.Groups, err = r.Preview(r.ctx, files.Configuration); err != nil {
		return p, err
	}
	content := files.Content()
	lacking, err := r.Lacking(r.ctx, content.Hashes())
	if err != nil {
		return p, err
	}
	sizes := map[domain.Checksum]int64{}
	for _, file := range content {
		sizes[file.Hash] = file.Size
	}
	for _, hash := range lacking {
		p.Files, p.Bytes = p.Files+1, p.Bytes+sizes[hash]
	}
	return p, nil
}

func (r remote) uploadAndApply(p plan, files *netdir.Directory) error {
	upload := newUploadMeter(r.Client, p.Bytes, r.command.ErrOrStderr())
	err := files.Send(r.ctx, upload, func(layers.Entry) {})
	upload.finish()
	if err != nil {
		return err
	}
	return r.Configure(r.ctx, files.Configuration)
}

// confirmRemovals asks only where a person can answer.
func confirmRemovals(groups []domain.GroupPreview, interactive bool, in io.Reader, out io.Writer) error {
	answers := bufio.NewScanner(in)
	for _, g := range groups {
		if g.Change != domain.GroupRemoved || g.Servers == 0 {
			continue
		}
		if !interactive {
			return fmt.Errorf("group %s has servers and is not in this directory; add --yes to disable it and drain them", g.Group)
		}
		fmt.Fprintf(out, "Group %s is not in this directory. Disable it, and drain its servers (%d)? [y/N] ", g.Group, g.Servers)
		answers.Scan()
		if answer := strings.ToLower(strings.TrimSpace(answers.Text())); answer != "y" && answer != "yes" {
			return errors.New("nothing was applied")
		}
	}
	return nil
}

func isTerminal[T any](stream T) bool {
	file, ok := any(stream).(*os.File)
	return ok && isatty.IsTerminal(file.Fd())
}
