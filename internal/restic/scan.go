package restic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	// stillPasses bounds the search for a moment at which no file is being written or renamed.
	stillPasses = 5
	passPause   = 50 * time.Millisecond
	// renameTime is how long a file may be between two names.
	renameTime = 2 * time.Second
	// rereadLimit keeps a large database that never rests from prolonging the writer's pause.
	rereadLimit = 64 << 20
	// clockTick is more than a kernel takes to advance the time with which it stamps files.
	clockTick = 20 * time.Millisecond
)

// scanner stores the files of a directory in passes. Each looks at every entry, and reads those that changed since the last.
type scanner struct {
	SaveOptions
	root   *os.Root
	writer *writer
	meter  meter

	seen map[string]*sighting
	// The snapshot holds all that was seen from the pass firstKept on, so a file that is between two renames in one pass is not lost.
	pass, firstKept int
	takenAt         time.Time
}

type sighting struct {
	entry
	// The passes that last saw it, read it, and found it changed.
	pass, readIn, changedIn int
	// torn says that it changed while it was read.
	torn bool
	// racy says that a write may have been under way, unseen, while it was read.
	racy bool
}

func special(mode fs.FileMode) bool { return mode.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0 }

func (s *scanner) scan(ctx context.Context) error {
	s.firstKept = 1
	if err := s.makePass(ctx); err != nil || s.Rough {
		return err
	}
	if s.Still != nil {
		return s.Still(func() error { return s.settle(ctx) })
	}
	if err := s.makePass(ctx); err != nil {
		return err
	}
	for name, seen := range s.kept {
		if seen.changedIn == s.pass || seen.pass != s.pass {
			return fmt.Errorf("%q changed while it was saved, though nothing should write to it", name)
		}
	}
	return nil
}

// settle makes passes until two agree on the names, and the last has read whole what changed.
func (s *scanner) settle(ctx context.Context) error {
	s.firstKept = s.pass + 1
	if err := s.makePass(ctx); err != nil {
		return err
	}
	for passes := 1; passes < stillPasses || passes < int(renameTime/passPause) && s.awaitsRename(); passes++ {
		if err := cmp.Or(sleep(ctx, passPause), s.makePass(ctx)); err != nil {
			return err
		}
		if _, unsteady := s.flaws(); len(unsteady) == 0 && !s.awaitsRename() {
			return nil
		}
	}
	for name, seen := range s.kept {
		if seen.torn && s.vital(name) {
			return fmt.Errorf("%q kept changing while it was saved: try again, or back up the stopped server", name)
		}
	}
	return nil
}

// awaitsRename says that a file lacks its successor, in a folder that has only just changed. One that never comes was deleted.
func (s *scanner) awaitsRename() bool {
	if s.Successor == nil {
		return false
	}
	for name := range s.kept {
		if next := s.Successor(name); next != "" && (s.seen[next] == nil || s.seen[next].pass < s.firstKept) &&
			time.Since(time.Unix(0, s.seen[path.Dir(name)].changed)) < renameTime {
			return true
		}
	}
	return false
}

func (s *scanner) vital(name string) bool { return s.Vital != nil && s.Vital(name) }

// kept yields what belongs in the snapshot.
func (s *scanner) kept(yield func(string, *sighting) bool) {
	for name, seen := range s.seen {
		if seen.pass >= s.firstKept && !yield(name, seen) {
			return
		}
	}
}

func (s *scanner) flaws() (skipped, unsteady []string) {
	for name, seen := range s.kept {
		if special(seen.mode) {
			skipped = append(skipped, name)
		} else if !s.Rough && (seen.torn || seen.mode.IsDir() && seen.changedIn == s.pass) {
			unsteady = append(unsteady, name)
		}
	}
	slices.Sort(skipped)
	slices.Sort(unsteady)
	return skipped, unsteady
}

func (s *scanner) makePass(ctx context.Context) error {
	s.pass++
	s.takenAt = time.Now()
	top, err := s.root.Stat(".")
	if err != nil {
		return err
	}
	var changed []string
	if err := s.look(ctx, ".", top, &changed); err != nil {
		return err
	}
	reads, reading := errgroup.WithContext(ctx)
	reads.SetLimit(workers)
	for _, name := range changed {
		reads.Go(func() error { return s.read(reading, name) })
	}
	if err := reads.Wait(); err != nil {
		return err
	}
	for _, name := range changed {
		if s.seen[name].readIn != s.pass { // It went away.
			s.seen[path.Dir(name)].changedIn = s.pass
		}
	}
	return nil
}

// look notes an entry and all below it, and lists the files that must be read.
func (s *scanner) look(ctx context.Context, name string, info fs.FileInfo, changed *[]string) error {
	now, seen := stampOf(info), s.seen[name]
	if seen == nil {
		seen = &sighting{}
		s.seen[name] = seen
	}
	if seen.stamp != now {
		seen.changedIn = s.pass
	}
	switch {
	case now.mode.IsRegular():
		readEnough := s.Still != nil && s.firstKept > 1 && seen.readIn >= s.firstKept && now.size > rereadLimit && !s.vital(name)
		if seen.stamp != now && !readEnough || seen.racy && seen.readIn < s.firstKept {
			s.meter.add(0, now.size)
			*changed = append(*changed, name)
			return nil
		}
	case now.mode.IsDir():
		seen.entry, seen.pass, seen.torn = entry{stamp: now}, s.pass, false
		return s.lookInto(ctx, name, changed)
	case special(now.mode):
		seen.entry, seen.torn = entry{stamp: now}, false
	default:
		target, err := s.Link(s.root, name)
		if err != nil {
			return unlessAbsent(err)
		}
		seen.entry, seen.torn = entry{stamp: now, target: target}, false
	}
	seen.pass = s.pass
	return nil
}

// lookInto does without [fs.WalkDir], to which a name that is not UTF-8 is invalid.
func (s *scanner) lookInto(ctx context.Context, dir string, changed *[]string) error {
	listing, err := s.root.Open(dir + "/")
	if err != nil {
		return unlessAbsent(err)
	}
	infos, err := listing.Readdir(-1)
	if err := errors.Join(unlessAbsent(err), listing.Close(), ctx.Err()); err != nil {
		return err
	}
	slices.SortFunc(infos, func(a, b fs.FileInfo) int { return cmp.Compare(a.Name(), b.Name()) })
	for _, info := range infos {
		if err := s.look(ctx, path.Join(dir, info.Name()), info, changed); err != nil {
			return err
		}
	}
	return nil
}

// read leaves the last sighting as it is if the file has gone.
func (s *scanner) read(ctx context.Context, name string) error {
	file, err := s.root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // A pipe in its place must not hang us.
	if err != nil {
		return unlessAbsent(err)
	}
	defer file.Close()
	before, err := file.Stat()
	if err != nil || !before.Mode().IsRegular() {
		return err
	}
	read := entry{stamp: stampOf(before)}
	if err := sleep(ctx, read.untilTrusted()); err != nil {
		return err
	}
	racy := (s.Rough || s.Still != nil) && time.Since(time.Unix(0, read.changed)) < s.Stall
	read.content, read.size, err = s.writer.addContent(ctx, io.LimitReader(file, read.size), func(bytes int64) { s.meter.add(bytes, 0) })
	if err != nil {
		return err
	}
	after, err := file.Stat()
	if err != nil {
		return err
	}
	seen := s.seen[name]
	if seen.torn = stampOf(after) != read.stamp; seen.torn {
		read.changed = 0 // No later pass or save may trust it.
	}
	seen.entry, seen.pass, seen.readIn, seen.racy = read, s.pass, s.pass, racy
	return nil
}

// untilTrusted is how long a further write could still leave the stamp as it is.
func (s stamp) untilTrusted() time.Duration {
	tick := clockTick
	if s.changed%int64(time.Second) == 0 { // The file system keeps whole seconds.
		tick += time.Second
	}
	return min(tick, time.Until(time.Unix(0, s.changed).Add(tick)))
}

var chunks = sync.Pool{New: func() any { return new([chunkSize]byte) }}

func (w *writer) addContent(ctx context.Context, from io.Reader, advance func(bytes int64)) (content []ID, size int64, _ error) {
	chunk := chunks.Get().(*[chunkSize]byte)
	defer chunks.Put(chunk)
	for {
		var n int
		err := ctx.Err()
		for err == nil && n < chunkSize { // io.ReadFull would hide the reader's own io.ErrUnexpectedEOF.
			var more int
			more, err = from.Read(chunk[n:])
			n += more
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, 0, err
		} else if n == 0 {
			return content, size, nil
		}
		id, err := w.add(ctx, dataBlob, chunk[:n])
		if err != nil {
			return nil, 0, err
		}
		content, size = append(content, id), size+int64(n)
		advance(int64(n))
	}
}
