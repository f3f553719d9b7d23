package cli

import (
	"cmp"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"spawner/cmd/spawner/netdir"
	"spawner/domain"
	"spawner/internal/layers"
)

// pulled is what `pull` has done.
type pulled struct {
	Number  domain.ApplyNumber `json:"number"`
	Written int                `json:"writtenFiles"`
	Removed int                `json:"removedFiles"`
}

func newPullCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "pull [DIR]", Short: "Write the applied groups and templates into a directory", Args: cobra.MaximumNArgs(1),
		Long: "Makes the directory's groups and templates what was last applied, and creates it if need be.\n" +
			"It asks before it replaces or removes a file whose content the controllers do not keep.",
	}
	wanted := command.Flags().Uint("apply", 0, "the number of an earlier apply to write instead")
	consent := addConsent(command, "do not ask before discarding edits that were never applied")
	return clientCommand(command, func(r remote, args []string) error {
		latest, err := r.latestApply()
		if err != nil {
			return err
		}
		dir, done := directoryArgument(args), pulled{Number: cmp.Or(domain.ApplyNumber(*wanted), latest.Number)}
		tree, err := r.appliedFiles(done.Number)
		if err != nil {
			return err
		}
		applied := tree.Entries()
		present, err := netdir.List(dir, applied)
		if err != nil {
			return err
		}
		changes := layers.Compare(present, applied)
		var replaced layers.Manifest
		for _, change := range changes {
			if change.From.Hash != "" {
				replaced = append(replaced, change.From)
			}
			if change.To.Hash != "" {
				done.Written++
			} else if change.OfFile() {
				done.Removed++
			}
		}
		if err := r.askBeforeLosing(replaced, consent); err != nil {
			return err
		}
		if err := netdir.Pull(r.ctx, dir, changes, r.ReadFile); err != nil {
			return err
		}
		noteOrigin(dir, tree, command.ErrOrStderr())
		return r.print(done, func(w io.Writer) {
			fmt.Fprintf(w, "%s has the files of apply %d. Written: %d. Removed: %d.\n", dir, done.Number, done.Written, done.Removed)
		})
	})
}

func (r remote) askBeforeLosing(replaced layers.Manifest, consent *consent) error {
	lacking, err := r.Lacking(r.ctx, replaced.Hashes())
	if err != nil || len(lacking) == 0 {
		return err
	}
	var paths []string
	for _, file := range replaced.Only(lacking) {
		paths = append(paths, file.Path)
	}
	return consent.ask("the controllers have no copy of what you would lose in "+oneLine(domain.NameFiles(paths).Brief()), "pull")
}
