// Package moment makes a copy of a server's directory hold a state that the files had at one moment. A database that
// survives a power cut opens from such a copy, whichever files it has and however it writes them.
//
// The copy is brought up to date in passes. A pass that finds nothing changed is the proof: every file was as it had been
// read when that pass began. A server that never leaves its files alone for so long is frozen until it is found.
package moment

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"spawner/internal/backoff"
)

const (
	// passLimit bounds the passes before a freeze, and those during it.
	passLimit = 4
	// rereadLimit keeps a large database that never rests from being read again and again.
	rereadLimit = 64 << 20
	// walkLimit is how many entries are listed in a blink. Of a larger directory, a freeze covers only the restless folders.
	walkLimit = 20_000
	// renameTime is how long a file may be between two names.
	renameTime = 2 * time.Second
	// clockTick is more than a kernel takes to advance the time with which it stamps files.
	clockTick = 20 * time.Millisecond
)

// Freeze runs work while the server's processes stand still. It may cut the work short.
type Freeze func(ctx context.Context, work func(context.Context) error) error

// Pass brings a copy up to date with the folders that the round enters, and tells the round what it finds.
type Pass func(context.Context, *Round) error

// RestlessError means that no moment was caught.
type RestlessError struct {
	// Names are the files and folders that kept changing. There is at least one.
	Names []string
	Cause error
}

func (e *RestlessError) Error() string {
	return fmt.Sprintf("%.200q kept changing while it was copied, and %v", e.Names[0], e.Cause)
}

// Round is one pass.
type Round struct {
	// Frozen says that players wait, so the pass must do nothing slow, such as an upload.
	Frozen bool

	*search
	changed []string
	size    int64
	entries int
	// awaited are the files that are between two names.
	awaited []string
}

type search struct {
	pass   Pass
	freeze Freeze
	// listings has the names in each folder, as they were last seen.
	listings map[string][]string
	// restless has each folder in or below which something has changed since the first pass.
	restless map[string]bool
	passes   int
	// narrow keeps a pass to those.
	narrow bool
}

// Enters says whether the pass is to list a folder. Otherwise the copy keeps what it has of it.
func (r *Round) Enters(dir string) bool {
	_, known := r.listings[dir]
	return !r.narrow || !known || r.restless[dir]
}

// Listed takes the names that a folder has now.
func (r *Round) Listed(dir string, names []string) {
	names = slices.Sorted(slices.Values(names))
	if last, known := r.listings[dir]; !known || !slices.Equal(last, names) {
		r.note(dir, dir, 0)
	}
	r.listings[dir], r.entries = names, r.entries+len(names)
	// Minecraft saves a player, also while saving is off, by renaming X.dat to X.dat_old and then a new file to X.dat.
	for _, name := range names {
		if stem, former := strings.CutSuffix(name, ".dat_old"); former {
			if _, found := slices.BinarySearch(names, stem+".dat"); !found {
				r.awaited = append(r.awaited, path.Join(dir, stem+".dat"))
			}
		}
	}
}

// Changed takes an entry that is not as the copy has it.
func (r *Round) Changed(name string, size int64) { r.note(path.Dir(name), name, size) }

func (r *Round) note(dir, name string, size int64) {
	if r.freeze != nil && r.passes > 1 && strings.HasPrefix(dir+"/", "logs/") { // They only grow, and are no reason for a freeze.
		return
	}
	r.changed, r.size = append(r.changed, name), r.size+size
	for ; r.passes > 1 && !r.restless[dir]; dir = path.Dir(dir) {
		r.restless[dir] = true
	}
}

// Catch makes passes until the copy is of one moment, and fails with a [*RestlessError] if it cannot.
// Without a freeze, nothing may write to the directory.
func Catch(ctx context.Context, root *os.Root, pass Pass, freeze Freeze) error {
	s := &search{pass: pass, freeze: freeze, listings: map[string][]string{}, restless: map[string]bool{}}
	last, err := s.catch(ctx)
	if err == nil && freeze != nil && anyAppears(ctx, root, last.awaited) {
		_, err = s.catch(ctx)
	}
	return errors.Join(err, ctx.Err())
}

func (s *search) catch(ctx context.Context) (*Round, error) {
	calm, err := s.repeat(ctx, false)
	if err != nil || calm.changed == nil {
		return calm, err
	} else if s.freeze == nil {
		return calm, &RestlessError{calm.changed, errors.New("nothing should write to it")}
	}
	s.narrow = calm.entries > walkLimit
	defer func() { s.narrow = false }()
	var frozen *Round
	err = s.freeze(ctx, func(ctx context.Context) (err error) {
		if frozen, err = s.repeat(ctx, true); err == nil && frozen.changed != nil {
			calm, err = frozen, errors.New("something other than the server writes to it")
		}
		return err
	})
	if err != nil {
		return calm, &RestlessError{calm.changed, err}
	}
	return frozen, nil
}

// repeat returns the first round that finds no change, or else the last that is worth its time.
func (s *search) repeat(ctx context.Context, frozen bool) (*Round, error) {
	for passes := 1; ; passes++ {
		s.passes++
		r := &Round{Frozen: frozen, search: s}
		err := s.pass(ctx, r)
		hopeless := passes == passLimit || passes > 1 && !frozen && (s.freeze == nil || r.size > rereadLimit)
		if err != nil || r.changed == nil || hopeless {
			return r, err
		}
	}
}

// anyAppears waits for one of the files. One that never comes was deleted, as a player is reset.
func anyAppears(ctx context.Context, root *os.Root, names []string) bool {
	ctx, cancel := context.WithTimeout(ctx, renameTime)
	defer cancel()
	there := func(name string) bool { _, err := root.Lstat(name); return err == nil }
	for pauses := backoff.Between(clockTick, renameTime/10); !slices.ContainsFunc(names, there); {
		if names == nil || !pauses.Wait(ctx) {
			return false
		}
	}
	return true
}

// AwaitTrust precedes the reading of a file with that stamp. It waits until a further write could not leave the stamp as it is.
func AwaitTrust(ctx context.Context, stamp time.Time) error {
	tick := clockTick
	if stamp.Nanosecond() == 0 { // The file system keeps whole seconds.
		tick += time.Second
	}
	if time.Until(stamp) < tick { // No write would leave a stamp from the future as it is.
		backoff.Sleep(ctx, min(tick, time.Until(stamp.Add(tick))))
	}
	return ctx.Err()
}
