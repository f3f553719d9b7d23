package world

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sync/errgroup"

	"spawner/domain"
	"spawner/internal/durable"
)

// parallelFlushes lets a file system commit many files at once.
const parallelFlushes = 16

// Size adds up the files below dir that can be seen. It is zero if ctx ends first.
func Size(ctx context.Context, dir string) (total domain.Bytes) {
	err := filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				total += domain.Bytes(info.Size())
			}
		}
		return ctx.Err()
	})
	if err != nil {
		return 0
	}
	return total
}

// move is a rename that has reached the disk when it returns.
func move(from, to string) error {
	parent := filepath.Dir(to)
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return err
	}
	if err := os.Rename(from, to); err != nil {
		return err
	}
	return errors.Join(durable.Sync(parent), durable.Sync(filepath.Dir(parent)))
}

// flushAll puts a tree on the disk, so that no power cut leaves a name without its content.
func flushAll(ctx context.Context, dir string) error {
	var flushes errgroup.Group
	flushes.SetLimit(parallelFlushes)
	err := filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type() != fs.ModeSymlink {
			flushes.Go(func() error { return durable.Sync(name) })
		}
		return errors.Join(err, ctx.Err())
	})
	return errors.Join(err, flushes.Wait())
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// openRegular does not hang on a pipe that stands where a file should.
func openRegular(root *os.Root, name string) (*os.File, fs.FileInfo, error) {
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = fmt.Errorf("%s is not a regular file", name)
	}
	if err != nil {
		return nil, nil, errors.Join(err, file.Close())
	}
	return file, info, nil
}

// list does without [fs.ReadDir], to which a name that is not UTF-8 is invalid.
func list(root *os.Root, dir string) ([]fs.DirEntry, error) {
	listing, err := root.Open(dir + "/")
	if err != nil {
		return nil, err
	}
	entries, err := listing.ReadDir(-1)
	return entries, errors.Join(err, listing.Close())
}
