package world

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	// copyStep is how much is copied between two reports of progress.
	copyStep = 16 << 20
	// copyTries bounds the attempts at a file that keeps changing, as a log does.
	copyTries = 3
)

// Progress hears of each further number of bytes.
type Progress func(bytes int64)

// Flaws are the paths in which a snapshot falls short of its world.
type Flaws struct {
	// Skipped are left out, since a restore would refuse them: sockets, pipes and links that lead outside.
	Skipped []string
	// Unsteady changed during every attempt, so their copies may be torn.
	Unsteady []string
}

// Snapshot copies a world into an empty directory, as fast as the file system can:
// where it has reflinks, no content moves. An unsteady region file is an error.
func Snapshot(ctx context.Context, from, to string, progress Progress) (Flaws, error) {
	root, err := os.OpenRoot(from)
	if err != nil {
		return Flaws{}, err
	}
	defer root.Close()
	c := copier{root: root, to: to, progress: progress}
	err = c.copyEntries(ctx, ".")
	return c.flaws, err
}

type copier struct {
	root     *os.Root
	to       string
	progress Progress
	flaws    Flaws
}

// copyEntries does without [fs.WalkDir], to which a name that is not UTF-8 is invalid.
func (c *copier) copyEntries(ctx context.Context, dir string) error {
	listing, err := c.root.Open(dir + "/")
	if err != nil {
		return err
	}
	entries, err := listing.ReadDir(-1)
	if err := errors.Join(err, listing.Close()); err != nil {
		return err
	}
	for _, entry := range entries {
		// A running server may remove a file of its own at any time.
		if err := c.copyEntry(ctx, path.Join(dir, entry.Name()), entry.Type()); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (c *copier) copyEntry(ctx context.Context, name string, kind fs.FileMode) error {
	switch {
	case name == sealFile: // left by unpacking a backup by hand
		return nil
	case kind.IsDir():
		if err := os.Mkdir(filepath.Join(c.to, name), 0o700); err != nil {
			return err
		}
		return c.copyEntries(ctx, name)
	case kind.IsRegular():
		return c.copySteadily(ctx, name)
	case kind == fs.ModeSymlink:
		target, err := c.root.Readlink(name)
		if err != nil {
			return err
		}
		if staysInside(name, target) {
			return os.Symlink(target, filepath.Join(c.to, name))
		}
	}
	c.flaws.Skipped = append(c.flaws.Skipped, name)
	return nil
}

func (c *copier) copySteadily(ctx context.Context, name string) error {
	for range copyTries {
		switch steady, err := c.copyFile(ctx, name); {
		case errors.Is(err, fs.ErrNotExist):
			return os.RemoveAll(filepath.Join(c.to, name)) // an earlier attempt left a torn copy
		case steady || err != nil:
			return err
		}
	}
	if path.Ext(name) == ".mca" {
		return fmt.Errorf("the region file %q kept changing while it was copied: try again, or back up the stopped server", name)
	}
	c.flaws.Unsteady = append(c.flaws.Unsteady, name)
	return nil
}

// copyFile says whether the file stayed the same meanwhile.
func (c *copier) copyFile(ctx context.Context, name string) (steady bool, _ error) {
	source, before, err := openRegular(c.root, name)
	if err != nil {
		return false, err
	}
	defer source.Close()
	target, err := os.OpenFile(filepath.Join(c.to, name), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, before.Mode().Perm()|0o600)
	if err != nil {
		return false, err
	}
	for left := before.Size(); left > 0 && err == nil; left -= copyStep {
		var copied int64
		copied, err = target.ReadFrom(io.LimitReader(source, min(left, copyStep)))
		err = errors.Join(err, ctx.Err())
		c.progress(copied)
	}
	after, unseen := source.Stat()
	if err := errors.Join(err, unseen, target.Close(), os.Chtimes(target.Name(), time.Time{}, before.ModTime())); err != nil {
		return false, err
	}
	return after.Size() == before.Size() && after.ModTime().Equal(before.ModTime()), nil
}

// staysInside judges a link whose own path holds no link. It may climb only at
// first, since a later ".." would climb from wherever another link had led.
func staysInside(name, target string) bool {
	steps := strings.Split(target, "/")
	descent := slices.IndexFunc(steps, func(step string) bool { return step != ".." && step != "." && step != "" })
	climbsLater := descent >= 0 && slices.Contains(steps[descent:], "..")
	return !path.IsAbs(target) && !climbsLater && filepath.IsLocal(path.Join(path.Dir(name), target))
}
