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

	// A directory that changed within restlessFor is listed again, up to so many times and so far apart.
	restlessFor   = 2 * time.Second
	revisits      = 40
	revisitsApart = 50 * time.Millisecond
)

// Progress hears of each further number of bytes.
type Progress func(bytes int64)

// Flaws are the paths in which a snapshot falls short of its world.
type Flaws struct {
	// Skipped hold no data, and a restore would refuse them: sockets, pipes, and links that lead outside to no file.
	Skipped []string
	// Unsteady changed during every attempt, so their copies may be torn.
	Unsteady []string
}

// Snapshot copies a world into an empty directory, as fast as the file system can: where it
// has reflinks, no content moves. An unsteady region file is an error, and so is a link to data outside.
func Snapshot(ctx context.Context, from, to string, progress Progress) (Flaws, error) {
	root, err := os.OpenRoot(from)
	if err != nil {
		return Flaws{}, err
	}
	defer root.Close()
	return snapshotSome(ctx, root, to, progress, func(string, fs.FileMode) bool { return true })
}

func snapshotSome(ctx context.Context, root *os.Root, to string, progress Progress, wanted func(string, fs.FileMode) bool) (Flaws, error) {
	c := copier{root: root, to: to, progress: progress, wanted: wanted, copies: map[inode]string{}}
	err := c.copyEntries(ctx, ".")
	if err == nil {
		err = c.revisit(ctx)
	}
	return c.flaws, err
}

type copier struct {
	root     *os.Root
	to       string
	progress Progress
	wanted   func(name string, kind fs.FileMode) bool
	flaws    Flaws
	// copies names the first copy of each file that has several hard links.
	copies   map[inode]string
	restless []string
}

func (c *copier) copyEntries(ctx context.Context, dir string) error {
	entries, err := list(c.root, dir)
	if err == nil {
		err = c.copyAll(ctx, dir, entries)
	}
	if err != nil {
		return err
	}
	info, err := c.root.Stat(dir)
	if err == nil && time.Since(info.ModTime()) < restlessFor {
		c.restless = append(c.restless, dir)
	}
	return err
}

func (c *copier) copyAll(ctx context.Context, dir string, entries []fs.DirEntry) error {
	for _, entry := range entries {
		// A running server may remove a file of its own at any time.
		if err := c.copyEntry(ctx, path.Join(dir, entry.Name()), entry.Type()); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// revisit copies the files that were between two names when their directory was listed. Minecraft saves
// a player, also while saving is off, by renaming X.dat to X.dat_old and then a new file to X.dat.
func (c *copier) revisit(ctx context.Context) error {
	for round := 1; len(c.restless) > 0; round++ {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(revisitsApart):
		}
		dirs := c.restless
		c.restless = nil
		for _, dir := range dirs {
			entries, err := list(c.root, dir)
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			if err := c.copyAll(ctx, dir, slices.DeleteFunc(slices.Clone(entries), c.has(dir))); err != nil {
				return err
			}
			// One that never comes back was deleted, as a player is reset.
			if round < revisits && c.lacksSuccessor(dir, entries) {
				c.restless = append(c.restless, dir)
			}
		}
	}
	return nil
}

func (c *copier) has(dir string) func(fs.DirEntry) bool {
	return func(entry fs.DirEntry) bool {
		name := path.Join(dir, entry.Name())
		return exists(filepath.Join(c.to, name)) || slices.Contains(c.flaws.Skipped, name)
	}
}

// lacksSuccessor says that the copy has only the former version of some file.
func (c *copier) lacksSuccessor(dir string, entries []fs.DirEntry) bool {
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		name, isFormer := strings.CutSuffix(path.Join(dir, entry.Name()), ".dat_old")
		return isFormer && !exists(filepath.Join(c.to, name+".dat"))
	})
}

func (c *copier) copyEntry(ctx context.Context, name string, kind fs.FileMode) error {
	switch {
	case name == sealFile, !c.wanted(name, kind): // A seal is left by unpacking a backup by hand.
		return nil
	case kind.IsDir():
		info, err := c.root.Lstat(name)
		if err != nil {
			return err
		}
		copied := filepath.Join(c.to, name)
		if err := errors.Join(os.Mkdir(copied, 0o700), os.Chmod(copied, info.Mode().Perm()|0o700)); err != nil {
			return err
		}
		return c.copyEntries(ctx, name)
	case kind.IsRegular():
		return c.copySteadily(ctx, name)
	case kind == fs.ModeSymlink:
		target, err := PortableLink(c.root, name)
		if err != nil {
			return err
		}
		if target != "" {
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
	copied := filepath.Join(c.to, name)
	id, shared, sparse := inodeOf(before)
	if first := c.copies[id]; shared && first != "" {
		return true, errors.Join(os.RemoveAll(copied), os.Link(first, copied))
	}
	target, err := os.Create(copied)
	if err != nil {
		return false, err
	}
	if sparse {
		err = copySparsely(target, progressReader{ctx, io.LimitReader(source, before.Size()), c.progress}, func(int64) error { return nil })
	} else {
		err = c.copyWhole(ctx, target, source, before.Size())
	}
	after, unseen := source.Stat()
	err = errors.Join(err, unseen, target.Chmod(before.Mode().Perm()|0o600), target.Close(), os.Chtimes(copied, time.Time{}, before.ModTime()))
	if err != nil {
		return false, err
	}
	if steady = after.Size() == before.Size() && after.ModTime().Equal(before.ModTime()); steady && shared {
		c.copies[id] = copied
	}
	return steady, nil
}

func (c *copier) copyWhole(ctx context.Context, target, source *os.File, size int64) error {
	for left := size; left > 0; left -= copyStep {
		copied, err := target.ReadFrom(io.LimitReader(source, min(left, copyStep)))
		c.progress(copied)
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}
