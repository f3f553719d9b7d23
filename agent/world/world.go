// Package world keeps the files of persistent servers on a host's disk, and
// turns them into archives and back.
//
// A server owns its files and may fill them with links, so they are only ever
// reached through an [os.Root]. The package locks nothing: its caller sees to it
// that no server runs in a world that is being changed.
package world

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"spawner/domain"
	"spawner/internal/durable"
)

// The entries of a world's home.
const (
	dataDir     = "data"
	markFile    = "mark.json"
	replacedDir = "replaced"
	// incomingDir is a restored world that is whole and on the disk, and has yet to take dataDir's place.
	incomingDir = "incoming"
)

// nameLayout names what is replaced after the time of that.
const nameLayout = "2006-01-02-150405"

// Home is the directory that holds all that a host keeps of one group's world.
type Home string

func (h Home) join(names ...string) string { return filepath.Join(string(h), filepath.Join(names...)) }

// Data is the directory in which the server runs.
func (h Home) Data() string { return h.join(dataDir) }

// Exists is false only if the home is known to be absent.
func (h Home) Exists() bool { return exists(string(h)) }

// Mark is where the log stood that last started the world. It is zero for a world that no log has started.
func (h Home) Mark() (mark domain.LogMark, _ error) {
	text, err := os.ReadFile(h.join(markFile))
	if errors.Is(err, fs.ErrNotExist) {
		return mark, nil
	} else if err != nil {
		return mark, err
	}
	if err := json.Unmarshal(text, &mark); err != nil {
		return domain.LogMark{}, fmt.Errorf("%s is damaged: %w", h.join(markFile), err)
	}
	return mark, nil
}

// SetMark creates the home if need be, and returns once the mark is on the disk.
func (h Home) SetMark(mark domain.LogMark) error {
	if err := errors.Join(os.MkdirAll(string(h), 0o700), h.noteBlank()); err != nil {
		return err
	}
	err := durable.WriteFile(h.join(markFile), func(w io.Writer) error { return json.NewEncoder(w).Encode(mark) })
	return errors.Join(err, durable.Sync(filepath.Dir(string(h))))
}

// Replace makes a directory that [Unpack] has filled the world, and returns the
// name under which the former one is kept, if there was one. Its first rename
// decides: interrupted before that, the old world stays, and after it
// [Home.Recover] completes the swap.
func (h Home) Replace(unpacked string) (replaced string, _ error) {
	if _, err := h.Recover(); err != nil {
		return "", err
	}
	if err := move(unpacked, h.join(incomingDir)); err != nil {
		return "", err
	}
	return h.Recover()
}

// Recover completes a [Home.Replace] that was interrupted. It precedes any other use of the world.
func (h Home) Recover() (replaced string, err error) {
	if !exists(h.join(incomingDir)) {
		return "", nil
	}
	if exists(h.Data()) {
		if replaced, err = h.setAside(); err != nil {
			return "", err
		}
	}
	if err := h.forgetLevel(); err != nil {
		return "", err
	}
	if err := move(h.join(incomingDir), h.Data()); err != nil {
		return replaced, err
	}
	_ = h.NoteLevel() // A full disk must not fail the swap, and the next server notes it too.
	return replaced, nil
}

// setAside keeps the world under the present time, or the next second that is free.
func (h Home) setAside() (name string, _ error) {
	taken, err := h.ReplacedNames()
	if err != nil {
		return "", err
	}
	for at := time.Now().UTC(); name == "" || slices.Contains(taken, name); at = at.Add(time.Second) {
		name = at.Format(nameLayout)
	}
	return name, move(h.Data(), h.join(replacedDir, name))
}

// ReplacedNames lists the worlds that restores have kept, oldest first.
func (h Home) ReplacedNames() (names []string, _ error) {
	entries, err := os.ReadDir(h.join(replacedDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names, nil
}

// Replaced returns the directory of a world that a restore has kept.
func (h Home) Replaced(name string) (string, error) {
	names, err := h.ReplacedNames()
	if err == nil && !slices.Contains(names, name) {
		err = fmt.Errorf("no replaced world is called %.80q: %w", name, fs.ErrNotExist)
	}
	return h.join(replacedDir, name), err
}
