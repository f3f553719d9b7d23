package world

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"time"

	"spawner/domain"
)

// replacedPathsDir keeps what restores of single paths have taken the place of. Those are no worlds, so they lie apart.
const replacedPathsDir = "replaced-paths"

// Arrival is a directory in which files wait to become a world, or a part of one. It is on the world's file system.
type Arrival string

// Files is the directory to fill.
func (a Arrival) Files() string { return filepath.Join(string(a), "files") }

// Begun says that [Home.Install] has been called, and has not returned without an error.
func (a Arrival) Begun() bool { return exists(Home(a).join(markFile)) }

// Install makes an arrival's files the world, or with only, that one path of it. It returns what was replaced: the name
// of a world, or the path on the host. It can be cut at any point, and is then repeated. The mark comes last.
func (h Home) Install(a Arrival, only string, mark domain.LogMark) (replaced string, err error) {
	if !a.Begun() { // What needs room comes first, so that a full disk cannot stop the renames halfway.
		if err := os.MkdirAll(h.join(replacedDir), 0o700); err != nil {
			return "", err
		}
		if err := Home(a).SetMark(mark); err != nil {
			return "", err
		}
	}
	switch {
	case !exists(filepath.Join(a.Files(), only)):
		replaced, err = h.Recover()
	case only == "":
		replaced, err = h.Replace(a.Files())
	default:
		replaced, err = h.replacePath(a, only)
	}
	if err := errors.Join(err, h.noteBlank()); err != nil {
		return "", err
	}
	if !h.HasFiles() {
		return "", fmt.Errorf("the files that were fetched are no longer in %s", h.Data())
	}
	return replaced, move(Home(a).join(markFile), h.join(markFile))
}

func (h Home) replacePath(a Arrival, name string) (kept string, _ error) {
	root, err := os.OpenRoot(h.Data())
	if err != nil {
		return "", err
	}
	defer root.Close()
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil { // It also refuses a link that leads out of the world.
		return "", err
	}
	target := filepath.Join(h.Data(), name)
	if exists(target) {
		kept = h.join(replacedPathsDir, time.Now().UTC().Format(nameLayout+".000"), name)
		if err := move(target, kept); err != nil {
			return "", err
		}
	}
	return kept, move(filepath.Join(a.Files(), name), target)
}
