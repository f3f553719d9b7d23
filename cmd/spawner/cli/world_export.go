package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"spawner/agent/world"
	"spawner/cmd/spawner/netdir"
	"spawner/domain"
	"spawner/internal/disk"
	"spawner/internal/layers"
)

func newWorldExportCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "export GROUP PATH LAYER", Short: "Save a level of a world as a template's map", Args: cobra.ExactArgs(3),
		Long: "PATH is the folder on the server that holds level.dat. It becomes world/ in the template LAYER, " +
			"without locks, players' files or plugins' settings. The server may be running.",
		Example: "  spawner world export build desert duel-desert",
	}
	dir := command.Flags().String("dir", ".", "the network's directory")
	name := command.Flags().String("as", world.DefaultLevel, "the map's folder in the template")
	consent := addConsent(command, "do not ask before replacing the template's map")
	return worldCommand(command, func(r remote, from worldChoice, rest []string) error {
		layer, err := netdir.FindLayer(*dir, domain.LayerID(rest[1]))
		if err != nil {
			return err
		}
		if !filepath.IsLocal(*name) || filepath.Clean(*name) == "." {
			return fmt.Errorf("--as must name a folder inside the template, not %.80q", *name)
		}
		target := filepath.Join(layer.Path, *name)
		if _, err := os.Lstat(target); !errors.Is(err, fs.ErrNotExist) {
			if err := consent.ask(target+" exists, and all that it holds would be lost", "replace it"); err != nil {
				return err
			}
		}
		// It lies on the template's file system, and where no apply would pick it up.
		scratch, err := os.MkdirTemp(*dir, ".export-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(scratch)
		done, exported, err := r.fetchMap(from, path.Clean(rest[0]), scratch)
		if err == nil {
			err = layer.Create()
		}
		if err == nil {
			err = swapIn(exported, target, scratch)
		}
		if err != nil {
			return err
		}
		return r.print(worldOutcome{WorldHandled: done.WorldHandled, File: target, Skipped: done.Skipped, Unsteady: done.Unsteady},
			func(w io.Writer) {
				fmt.Fprintf(w, "Wrote %s of %s to %s.\n", oneLine(rest[0]), from, target)
				if len(done.Skipped) > 0 {
					fmt.Fprintf(w, "Left out: %s.\n", oneLine(strings.Join(done.Skipped, ", ")))
				}
				if layer.New {
					fmt.Fprintf(w, "The template %s is new. Give it `parents` and list it in a group, or make it another's parent.\n", layer.ID)
				}
				fmt.Fprintln(w, "Run `spawner apply` to release it.")
			})
	})
}

// fetchMap returns the directory in scratch that holds the map.
func (r remote) fetchMap(from worldChoice, level, scratch string) (done domain.WorldJob, dir string, _ error) {
	packed, dir := filepath.Join(scratch, "archive"), filepath.Join(scratch, "map")
	done, err := r.downloadWorld(from.host, domain.WorldJobSpec{Act: domain.WorldExported, Group: from.group, Level: level}, packed)
	if err != nil {
		return done, "", err
	}
	if len(done.Unsteady) > 0 {
		return done, "", fmt.Errorf("%s kept changing while it was copied: try again", oneLine(done.Unsteady[0]))
	}
	archive, err := os.Open(packed)
	if err != nil {
		return done, "", err
	}
	defer archive.Close()
	if err := os.Mkdir(dir, 0o755); err != nil {
		return done, "", err
	}
	err = world.Unpack(r.ctx, archive, dir, world.UnpackOptions{
		Group: from.group, Progress: func(int64) {},
		Room: func(bytes int64) error { return disk.CheckRoom(dir, domain.Bytes(bytes), 0) },
	})
	if err == nil {
		_, err = layers.Scan(dir) // which refuses what no template may hold
	}
	return done, dir, err
}

// swapIn replaces a directory whole, and puts the old one back if it fails.
func swapIn(fresh, target, scratch string) error {
	former := filepath.Join(scratch, "former")
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return err
	}
	if err := os.Rename(target, former); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	err := os.Rename(fresh, target)
	if err != nil {
		_ = os.Rename(former, target) // There may have been none.
	}
	return err
}
