package restic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

// parallelFlushes lets a file system commit many files at once.
const parallelFlushes = 16

// FetchOptions say what to fetch.
type FetchOptions struct {
	// Path selects one file or folder, which goes to the same path in the directory. All else there stays as it is.
	Path string
	// Earlier is the last fetch into the directory. It saves reading the files that have not changed since.
	Earlier Fetched
	// Room, if set, can refuse the bytes that are yet to be written.
	Room     func(bytes int64) error
	Progress Progress
}

// Fetched tells of a fetch.
type Fetched struct {
	Size, Downloaded int64
	// left is the files as they are now on the disk.
	left map[string]*entry
}

type named struct {
	name string
	*entry
}

// Fetch makes a directory equal to a snapshot, and returns once it is on the disk. It downloads only
// the pieces that the directory lacks, and checks each, so it can be cut short and repeated at will.
func (r Repository) Fetch(ctx context.Context, snapshot Snapshot, dir string, options FetchOptions) (Fetched, error) {
	fetched, err := r.fetch(ctx, snapshot, dir, options)
	if errors.Is(err, ErrDamaged) { // A fetch takes no lock, which a full store would refuse, so pruning may have moved a piece.
		fetched, err = r.fetch(ctx, snapshot, dir, options)
	}
	return fetched, err
}

// selectEntries returns the path, the folders above it and all below it, each folder before its entries.
func (r *reader) selectEntries(ctx context.Context, snapshot Snapshot, only string) (selected []named, _ error) {
	only = path.Clean(only)
	found := only == "."
	err := r.walk(ctx, ".", snapshot.Tree, func(name string, e *entry) bool {
		wanted := within(name, only) || within(only, name)
		if wanted {
			selected, found = append(selected, named{name, e}), found || name == only
		}
		return wanted
	})
	if err != nil {
		return nil, err
	} else if !found {
		return nil, absentError(fmt.Sprintf("the backup has no file or folder %.200q", only))
	}
	for _, file := range selected {
		if !r.hasAll(file.content) {
			return nil, fmt.Errorf("the file %q is %w: a piece of it is missing", file.name, ErrDamaged)
		}
	}
	return selected, nil
}

func within(name, dir string) bool {
	rest, begins := strings.CutPrefix(name, dir)
	return dir == "." || begins && (rest == "" || rest[0] == '/')
}

// fetcher is one attempt at a fetch.
type fetcher struct {
	FetchOptions
	*reader
	root  *os.Root
	meter meter

	mu sync.Mutex
	// lacking says where each piece must go.
	lacking map[ID][]destination
	result  Fetched
}

func (r Repository) fetch(ctx context.Context, snapshot Snapshot, dir string, options FetchOptions) (Fetched, error) {
	options.Path = path.Clean(options.Path)
	from, err := r.newReader(ctx)
	if err != nil {
		return Fetched{}, err
	}
	selected, err := from.selectEntries(ctx, snapshot, options.Path)
	if err != nil {
		return Fetched{}, err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return Fetched{}, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return Fetched{}, err
	}
	defer root.Close()
	f := &fetcher{
		FetchOptions: options, reader: from, root: root, meter: meter{tell: options.Progress},
		lacking: map[ID][]destination{}, result: Fetched{left: map[string]*entry{}},
	}
	if err := f.fill(ctx, selected); err != nil {
		return Fetched{}, err
	}
	return f.result, errors.Join(syncDir(dir), syncDir(filepath.Dir(dir)))
}

func (f *fetcher) fill(ctx context.Context, selected []named) error {
	var dirs, files, links []named
	firstNames := map[[2]uint64]string{} // of the files that have several
	wanted := map[string]fs.FileMode{}
	for _, e := range selected {
		identity := [2]uint64{e.device, e.inode}
		switch first := firstNames[identity]; {
		case e.mode.IsDir():
			dirs, wanted[e.name] = append(dirs, e), fs.ModeDir
		case !e.mode.IsRegular():
			links = append(links, e)
		case e.links > 1 && first != "":
			links = append(links, named{e.name, &entry{target: first}})
		default:
			files, wanted[e.name] = append(files, e), 0
			f.result.Size += e.size
			if e.links > 1 {
				firstNames[identity] = e.name
			}
		}
	}
	if err := f.clear(".", wanted); err != nil {
		return err
	}
	for _, dir := range dirs {
		if err := f.root.MkdirAll(dir.name, 0o755); err != nil {
			return err
		}
	}
	files = slices.DeleteFunc(files, f.unchanged)
	if err := each(ctx, workers, files, f.compare); err != nil {
		return err
	}
	if err := f.download(ctx); err != nil {
		return err
	}
	if err := each(ctx, 1, links, f.link); err != nil {
		return err
	}
	if err := each(ctx, parallelFlushes, files, f.finish); err != nil {
		return err
	}
	slices.Reverse(dirs) // A folder's mode may shut us out of those below it.
	return each(ctx, 1, dirs, f.finish)
}

func each[T any](ctx context.Context, atOnce int, items []T, do func(context.Context, T) error) error {
	work, working := errgroup.WithContext(ctx)
	work.SetLimit(atOnce)
	for _, item := range items {
		work.Go(func() error {
			if err := working.Err(); err != nil {
				return err
			}
			return do(working, item)
		})
	}
	return work.Wait()
}

// clear removes from the selected path all but the wanted files and folders. Links are made anew.
func (f *fetcher) clear(dir string, wanted map[string]fs.FileMode) error {
	listing, err := f.root.Open(dir + "/")
	if err != nil {
		return err
	}
	entries, err := listing.ReadDir(-1)
	if err := errors.Join(err, listing.Close()); err != nil {
		return err
	}
	for _, found := range entries {
		name := path.Join(dir, found.Name())
		inside := within(name, f.Path)
		if found.IsDir() && inside {
			err = f.root.Chmod(name, 0o700)
		}
		if found.IsDir() && (inside || within(f.Path, name)) {
			err = cmp.Or(err, f.clear(name, wanted))
		}
		if kind, stays := wanted[name]; err == nil && inside && (!stays || kind != found.Type()) {
			err = f.root.Remove(name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *fetcher) unchanged(file named) bool {
	left := f.Earlier.left[file.name]
	if left == nil || !slices.Equal(left.content, file.content) || left.modified != file.modified || left.mode != file.mode {
		return false
	}
	info, err := f.root.Lstat(file.name)
	if err != nil || stampOf(info) != left.stamp {
		return false
	}
	f.result.left[file.name] = left
	return true
}

// link takes an entry that is no symbolic link for a further name of its target.
func (f *fetcher) link(_ context.Context, link named) error {
	if link.mode.IsRegular() {
		return f.root.Link(link.target, link.name)
	}
	return f.root.Symlink(link.target, link.name)
}

// finish puts a file or folder on the disk, with its mode and time.
func (f *fetcher) finish(_ context.Context, e named) error {
	file, err := f.root.Open(e.name)
	if err != nil {
		return err
	}
	defer file.Close()
	if within(e.name, f.Path) {
		err = errors.Join(f.root.Chtimes(e.name, time.Time{}, time.Unix(0, e.modified)), file.Chmod(e.mode.Perm()))
	}
	if err := errors.Join(err, file.Sync()); err != nil || e.mode.IsDir() {
		return err
	}
	info, err := file.Stat()
	if err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.result.left[e.name] = &entry{stamp: stampOf(info), content: e.content}
	return nil
}
