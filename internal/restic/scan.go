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

	"spawner/internal/moment"
)

// copyStep is how much of a file is copied between two looks at the time.
const copyStep = 16 << 20

// scanner stores the files of a directory in passes. Each looks at every entry, and reads those that changed since the last.
type scanner struct {
	SaveOptions
	root   *os.Root
	writer *writer
	meter  meter

	seen map[string]*sighting
	pass int
	// stillFrom is the first pass for which the main writer pauses.
	stillFrom int
	// round is nil for a pass that proves nothing.
	round   *moment.Round
	takenAt time.Time
	// restless is set if the files are not of one moment.
	restless *moment.RestlessError
}

type sighting struct {
	entry
	// The passes that last saw it, read it, and listed it.
	pass, readIn, listedIn int
	// torn says that it changed while it was read.
	torn bool
	// racy says that a write may have been under way, unseen, while it was read.
	racy bool
	// held is a copy on the directory's own disk, which is yet to be stored.
	held *os.File
}

func (s *sighting) release() {
	if s.held != nil {
		_ = s.held.Close() // It is thrown away.
		s.held = nil
	}
}

func special(mode fs.FileMode) bool { return mode.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0 }

func (s *scanner) scan(ctx context.Context) error {
	defer func() {
		for _, seen := range s.seen {
			seen.release()
		}
	}()
	if s.stillFrom = 1; !s.Rough && s.Still == nil {
		return moment.Catch(ctx, s.root, s.makePass, nil)
	}
	if err := s.makePass(ctx, nil); err != nil || s.Rough {
		return err
	}
	s.stillFrom = s.pass + 1
	if err := s.Still(func() error { return s.settle(ctx) }); err != nil {
		return err
	}
	for _, seen := range s.kept {
		if seen.held != nil && seen.mode.IsRegular() {
			if err := s.store(ctx, &seen.entry, io.NewSectionReader(seen.held, 0, seen.size)); err != nil {
				return err
			}
		}
	}
	return nil
}

// settle takes the files as they come if no moment can be caught, since most of them are still worth having.
func (s *scanner) settle(ctx context.Context) error {
	err := moment.Catch(ctx, s.root, s.makePass, s.Freeze)
	if !errors.As(err, &s.restless) {
		return err
	}
	if err := s.makePass(ctx, nil); err != nil {
		return err
	}
	for name, seen := range s.kept {
		if seen.torn && s.Vital != nil && s.Vital(name) {
			return fmt.Errorf("%q kept changing while it was saved: try again, or back up the stopped server", name)
		}
	}
	return nil
}

// kept yields what belongs in the snapshot: whatever was there when its folder was last listed.
func (s *scanner) kept(yield func(string, *sighting) bool) {
	for name, seen := range s.seen {
		if dir := s.seen[path.Dir(name)]; dir != nil && dir.listedIn > 0 && seen.pass == dir.listedIn && !yield(name, seen) {
			return
		}
	}
}

func (s *scanner) skipped() (names []string) {
	for name, seen := range s.kept {
		if special(seen.mode) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (s *scanner) makePass(ctx context.Context, round *moment.Round) error {
	s.pass++
	s.round, s.takenAt = round, time.Now()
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
	return reads.Wait()
}

// look notes an entry and all below it, and lists the files that must be read.
func (s *scanner) look(ctx context.Context, name string, info fs.FileInfo, changed *[]string) error {
	now, seen := stampOf(info), s.seen[name]
	if seen == nil {
		seen = &sighting{}
		s.seen[name] = seen
	}
	if seen.stamp != now && !now.mode.IsDir() && !special(now.mode) && s.round != nil {
		s.round.Changed(name, now.size)
	}
	switch {
	case now.mode.IsRegular():
		if seen.stamp != now || seen.racy && seen.readIn < s.stillFrom {
			s.meter.add(0, now.size)
			*changed = append(*changed, name)
			return nil
		}
	case now.mode.IsDir():
		seen.entry, seen.pass, seen.torn = entry{stamp: now}, s.pass, false
		if s.round != nil && !s.round.Enters(name) {
			return nil
		}
		seen.listedIn = s.pass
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
	names := make([]string, len(infos))
	for n, info := range infos {
		names[n] = info.Name()
		if err := s.look(ctx, path.Join(dir, info.Name()), info, changed); err != nil {
			return err
		}
	}
	if s.round != nil {
		s.round.Listed(dir, names)
	}
	return nil
}

// read leaves a file that has gone out of the snapshot.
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
	read, seen := entry{stamp: stampOf(before)}, s.seen[name]
	if err := moment.AwaitTrust(ctx, time.Unix(0, read.changed)); err != nil {
		return err
	}
	racy := (s.Rough || s.Still != nil) && time.Since(time.Unix(0, read.changed)) < s.Stall
	if err := s.take(ctx, seen, &read, file); err != nil {
		return err
	}
	after, err := file.Stat()
	if err != nil {
		return err
	}
	if seen.torn = stampOf(after) != read.stamp; seen.torn {
		read.changed = 0 // No later pass or save may trust it.
	}
	seen.entry, seen.pass, seen.readIn, seen.racy = read, s.pass, s.pass, racy
	return nil
}

func (s *scanner) store(ctx context.Context, e *entry, from io.Reader) (err error) {
	e.content, e.size, err = s.writer.addContent(ctx, io.LimitReader(from, e.size), func(bytes int64) { s.meter.add(bytes, 0) })
	return err
}

// take stores a file's content. One that is likely to change again is only copied on its own disk, which is quicker, takes
// no time at all where that has reflinks, and leaves no outdated pieces in the repository.
func (s *scanner) take(ctx context.Context, seen *sighting, read *entry, file *os.File) (err error) {
	seen.release()
	seen.entry = entry{}
	frozen := s.round != nil && s.round.Frozen
	if frozen || s.round != nil && s.Scratch != nil && (seen.torn || seen.readIn >= s.stillFrom) {
		seen.held, err = s.Scratch(read.size)
	}
	if seen.held == nil && !frozen {
		return s.store(ctx, read, file)
	}
	for left := read.size; left > 0 && err == nil; left -= copyStep {
		_, err = seen.held.ReadFrom(io.LimitReader(file, min(left, copyStep)))
		err = cmp.Or(err, ctx.Err())
	}
	return err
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
