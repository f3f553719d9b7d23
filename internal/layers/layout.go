package layers

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"

	"golang.org/x/sync/errgroup"

	"spawner/domain"
)

// Content is a layer with the list of its files.
type Content struct {
	ID       domain.LayerID
	Manifest Manifest
}

// Selection chooses what to lay out of a stack, whose contents it gets in order.
// Each file that it lists must follow its directory.
type Selection func([]Content) (Manifest, error)

// Everything selects all that [Merge] lists.
func Everything(stack []Content) (Manifest, error) {
	merged, conflicts := Merge(stack)
	if len(conflicts) > 0 {
		return nil, conflicts[0]
	}
	return merged, nil
}

// ConflictError is a path that is a file in one layer of a stack and a directory in another.
type ConflictError struct {
	Path                string
	FileIn, DirectoryIn domain.LayerID
}

func (c ConflictError) Error() string {
	return fmt.Sprintf("%q is a file in layer %s but a directory in layer %s", c.Path, c.FileIn, c.DirectoryIn)
}

// Merge lists what a stack puts in an instance's directory: later files replace
// earlier ones, and descriptors and litter are left out. A stack with conflicts has no such list.
func Merge(stack []Content) (Manifest, []ConflictError) {
	var conflicts []ConflictError
	entries := make(map[string]Entry)
	origins := make(map[string]domain.LayerID)
	for _, layer := range stack {
		for _, entry := range layer.Manifest {
			earlier, present := entries[entry.Path]
			switch {
			case !entry.Directory && IsDescriptor(entry.Path), isLitter(entry.Path):
			case !present || earlier.Directory == entry.Directory:
				entries[entry.Path], origins[entry.Path] = entry, layer.ID
			case entry.Directory:
				conflicts = append(conflicts, ConflictError{Path: entry.Path, FileIn: origins[entry.Path], DirectoryIn: layer.ID})
			default:
				conflicts = append(conflicts, ConflictError{Path: entry.Path, FileIn: layer.ID, DirectoryIn: origins[entry.Path]})
			}
		}
	}
	if conflicts != nil {
		return nil, conflicts
	}
	return slices.SortedFunc(maps.Values(entries), byPath), nil
}

// LayOut merges a stack into dir, which it creates if need be. Files are
// private copies, so a server can change neither the store nor its neighbours.
// LayOut replaces no file that exists; after a failure, remove dir to try again.
func (s *Store) LayOut(ctx context.Context, stack []domain.Layer, dir string) error {
	return s.LayOutSome(ctx, stack, Everything, dir)
}

// LayOutSome is [Store.LayOut] for a part of the stack.
func (s *Store) LayOutSome(ctx context.Context, stack []domain.Layer, selection Selection, dir string) error {
	contents, err := s.Contents(ctx, stack)
	if err != nil {
		return err
	}
	merged, err := selection(contents)
	if err != nil {
		return err
	}
	return s.layOut(ctx, merged, dir, func(_ context.Context, file Entry) (*os.File, error) { return s.OpenBlob(file.Hash) })
}

// Contents reads the manifests of a stack.
func (s *Store) Contents(_ context.Context, stack []domain.Layer) ([]Content, error) {
	return contentsOf(stack, s.Manifest)
}

// opener is [Store.OpenBlob], or something that mends the store first if that fails.
type opener func(context.Context, Entry) (*os.File, error)

func (s *Store) layOut(ctx context.Context, merged Manifest, dir string, open opener) error {
	if err := s.layouts.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.layouts.Release(1)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()

	filesIn := map[string][]Entry{}
	for _, entry := range merged {
		if parent := path.Dir(entry.Path); !entry.Directory {
			filesIn[parent] = append(filesIn[parent], entry)
		} else if err := root.MkdirAll(entry.Path, 0o755); err != nil {
			return err
		}
	}
	copying, ctx := errgroup.WithContext(ctx)
	copying.SetLimit(parallelCopies)
	for parent, files := range filesIn {
		for batch := range slices.Chunk(files, copyBatch) {
			copying.Go(func() error { return open.copyInto(ctx, root, parent, batch) })
		}
	}
	return copying.Wait()
}

// copyInto opens the files' directory once, since a root walks a path one step at a time.
func (open opener) copyInto(ctx context.Context, root *os.Root, parent string, files []Entry) error {
	dir, err := root.OpenRoot(parent)
	if err != nil {
		return err
	}
	defer dir.Close()
	for _, file := range files {
		if err := open.copyOut(ctx, file, dir); err != nil {
			return fmt.Errorf("lay out %s: %w", file.Path, err)
		}
	}
	return nil
}

func contentsOf(stack []domain.Layer, manifestOf func(domain.Checksum) (Manifest, error)) ([]Content, error) {
	contents := make([]Content, len(stack))
	for i, layer := range stack {
		manifest, err := manifestOf(layer.Checksum)
		if err != nil {
			return nil, fmt.Errorf("layer %s: %w", layer.ID, err)
		}
		contents[i] = Content{ID: layer.ID, Manifest: manifest}
	}
	return contents, nil
}

func (open opener) copyOut(ctx context.Context, file Entry, dir *os.Root) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	blob, err := open(ctx, file)
	if err != nil {
		return err
	}
	defer blob.Close()

	target, err := dir.OpenFile(path.Base(file.Path), os.O_WRONLY|os.O_CREATE|os.O_EXCL|unpolled, file.Mode())
	if err != nil {
		return err
	}
	// On Linux this is copy_file_range, which makes a reflink where the file system has them.
	_, err = target.ReadFrom(blob)
	return errors.Join(err, target.Close())
}

// Mode is that of the entry once it is laid out.
func (e Entry) Mode() fs.FileMode {
	switch {
	case e.Directory:
		return fs.ModeDir | 0o755
	case e.Executable:
		return 0o755
	default:
		return 0o644
	}
}

// Write makes a file of the entry's content, and fails if it gets any other.
func (e Entry) Write(name string, content io.Reader) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|unpolled, e.Mode())
	if err != nil {
		return err
	}
	_, hash, err := copyAndHash(file, io.LimitReader(content, e.Size))
	if err = errors.Join(err, file.Close()); err == nil && hash != e.Hash {
		err = fmt.Errorf("%s: %w", e.Path, errMismatch)
	}
	return err
}
