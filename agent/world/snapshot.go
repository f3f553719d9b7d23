package world

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"spawner/internal/moment"
)

// copyStep is how much is copied between two reports of progress.
const copyStep = 16 << 20

// Progress hears of each further number of bytes.
type Progress func(bytes int64)

// Snapshot copies a world as of one moment into an empty directory, as fast as the file system can: where it has reflinks,
// no content moves. A link to data outside is an error. It skips what holds no data, and a restore would refuse: sockets,
// pipes, and links that lead outside to no file. The freeze is nil for a world that has no server.
func Snapshot(ctx context.Context, from, to string, freeze moment.Freeze, progress Progress) (skipped []string, _ error) {
	root, err := os.OpenRoot(from)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	c := copier{root: root, to: to, progress: progress, wanted: func(string, fs.FileMode) bool { return true }}
	return c.run(ctx, freeze)
}

type copier struct {
	root     *os.Root
	to       string
	progress Progress
	wanted   func(name string, kind fs.FileMode) bool

	round *moment.Round
	// taken has the entries of each folder, as they were when they were copied.
	taken   map[string]map[string]fs.FileInfo
	skipped map[string]bool
	// copies names this pass's first copy of each file that has several hard links.
	copies map[inode]string
}

func (c *copier) run(ctx context.Context, freeze moment.Freeze) (skipped []string, _ error) {
	c.taken, c.skipped = map[string]map[string]fs.FileInfo{}, map[string]bool{}
	err := moment.Catch(ctx, c.root, func(ctx context.Context, round *moment.Round) error {
		c.round, c.copies = round, map[inode]string{}
		return c.copyEntries(ctx, ".")
	}, freeze)
	return slices.Sorted(maps.Keys(c.skipped)), err
}

func (c *copier) copyEntries(ctx context.Context, dir string) error {
	if !c.round.Enters(dir) {
		return nil
	}
	entries, err := list(c.root, dir)
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	before, now := c.taken[dir], map[string]fs.FileInfo{}
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		if name == sealFile || !c.wanted(name, entry.Type()) { // A seal is left by unpacking a backup by hand.
			continue
		}
		info, err := c.update(ctx, name, before[entry.Name()])
		if errors.Is(err, fs.ErrNotExist) { // A running server may remove a file of its own at any time.
			c.round.Changed(name, 0)
			err = c.forget(name)
		} else {
			now[entry.Name()] = info
		}
		if err != nil {
			return err
		}
	}
	for name := range before {
		if now[name] == nil {
			err = errors.Join(err, c.forget(path.Join(dir, name)))
		}
	}
	c.taken[dir] = now
	c.round.Listed(dir, slices.Collect(maps.Keys(now)))
	return err
}

func (c *copier) forget(name string) error {
	for entry := range c.taken[name] {
		if err := c.forget(path.Join(name, entry)); err != nil {
			return err
		}
	}
	delete(c.taken, name)
	delete(c.skipped, name)
	return os.RemoveAll(filepath.Join(c.to, name))
}

// update copies an entry unless it is as it was, and returns what it is now.
func (c *copier) update(ctx context.Context, name string, was fs.FileInfo) (fs.FileInfo, error) {
	info, err := c.root.Lstat(name)
	if err != nil {
		return nil, err
	}
	same := was != nil && os.SameFile(was, info) && was.Mode() == info.Mode() &&
		(!info.Mode().IsRegular() || was.Size() == info.Size() && was.ModTime().Equal(info.ModTime()))
	if !same {
		c.round.Changed(name, info.Size())
		if was != nil {
			err = c.forget(name)
		}
		err = cmp.Or(err, c.copyEntry(ctx, name, info))
	}
	if err == nil && info.IsDir() {
		err = c.copyEntries(ctx, name)
	}
	return info, err
}

func (c *copier) copyEntry(ctx context.Context, name string, info fs.FileInfo) error {
	switch copied := filepath.Join(c.to, name); {
	case info.IsDir():
		return errors.Join(os.Mkdir(copied, 0o700), os.Chmod(copied, info.Mode().Perm()|0o700))
	case info.Mode().IsRegular():
		if err := moment.AwaitTrust(ctx, info.ModTime()); err != nil {
			return err
		}
		return c.copyFile(ctx, name)
	case info.Mode().Type() == fs.ModeSymlink:
		target, err := PortableLink(c.root, name)
		if err != nil {
			return err
		}
		if target != "" {
			return os.Symlink(target, copied)
		}
	}
	c.skipped[name] = true
	return nil
}

func (c *copier) copyFile(ctx context.Context, name string) error {
	source, info, err := openRegular(c.root, name)
	if err != nil {
		return err
	}
	defer source.Close()
	copied := filepath.Join(c.to, name)
	id, shared, sparse := inodeOf(info)
	if first := c.copies[id]; shared && first != "" {
		return os.Link(first, copied)
	} else if shared {
		c.copies[id] = copied
	}
	target, err := os.Create(copied)
	if err != nil {
		return err
	}
	if sparse {
		err = copySparsely(target, progressReader{ctx, io.LimitReader(source, info.Size()), c.progress}, func(int64) error { return nil })
	} else {
		err = c.copyWhole(ctx, target, source, info.Size())
	}
	return errors.Join(err, target.Chmod(info.Mode().Perm()|0o600), target.Close(), os.Chtimes(copied, time.Time{}, info.ModTime()))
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
