package netdir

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
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"spawner/domain"
	"spawner/groups"
	"spawner/internal/layers"
	"spawner/templates"
)

const parallelPulls = 16

// List describes what a pull of the wanted files may replace in dir: all that an apply would take, right or wrong.
func List(dir string, wanted layers.Manifest) (layers.Manifest, error) {
	var groupFiles []string
	contents := map[string]layers.Manifest{}
	for _, top := range []string{groups.Directory, templates.Directory} {
		entries, err := os.ReadDir(filepath.Join(dir, top))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, entry := range entries {
			name := path.Join(top, entry.Name())
			_, isWanted := wanted.Find(name)
			switch {
			case top == groups.Directory && groups.IsFile(entry):
				groupFiles = append(groupFiles, name)
			case top == templates.Directory && isLayer(filepath.Join(dir, name), isWanted):
				if contents[name], err = layers.Scan(filepath.Join(dir, name)); err != nil {
					return nil, fmt.Errorf("%s: %w", filepath.Join(dir, name), err)
				}
			}
		}
	}
	tree, err := treeOf(dir, groupFiles, contents)
	return tree.Entries(), err
}

// isLayer counts a directory without a descriptor only if it is about to get one.
func isLayer(dir string, isWanted bool) bool {
	entries, err := os.ReadDir(dir)
	return err == nil && !strings.HasPrefix(filepath.Base(dir), ".") &&
		(isWanted || slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return layers.IsDescriptor(entry.Name()) }))
}

// Download calls read with the content that has a checksum.
type Download func(_ context.Context, _ domain.Checksum, read func(io.Reader) error) error

// Pull makes changes to dir. It downloads all files first, so that a failed download leaves the directory as it was.
func Pull(ctx context.Context, dir string, changes []layers.Change, download Download) error {
	if err := os.MkdirAll(filepath.Join(dir, groups.Directory), 0o755); err != nil {
		return err
	}
	drafts, err := os.MkdirTemp(dir, ".pull-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(drafts)
	draftOf := func(n int) string { return filepath.Join(drafts, strconv.Itoa(n)) }
	pulling, ctx := errgroup.WithContext(ctx)
	pulling.SetLimit(parallelPulls)
	for n, change := range changes {
		if change.To.Hash != "" {
			pulling.Go(func() error {
				return download(ctx, change.To.Hash, func(content io.Reader) error { return change.To.Write(draftOf(n), content) })
			})
		}
	}
	if err := pulling.Wait(); err != nil {
		return err
	}
	for _, change := range slices.Backward(changes) { // a directory after its contents
		if change.From.Path != "" && (change.To.Hash == "" || change.From.Directory) {
			// A directory stays if it has files that no apply takes, such as a .git.
			if err := os.Remove(filepath.Join(dir, change.Path)); err != nil && !change.From.Directory {
				return err
			}
		}
	}
	for n, change := range changes {
		if change.To.Directory {
			err = os.MkdirAll(filepath.Join(dir, change.Path), 0o755)
		} else if change.To.Hash != "" {
			err = os.Rename(draftOf(n), filepath.Join(dir, change.Path))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
