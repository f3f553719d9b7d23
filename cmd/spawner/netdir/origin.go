package netdir

import (
	"os"
	"path/filepath"
	"strings"

	"spawner/domain"
)

// OriginFile holds the checksum of the applied files that a directory last had. It tells an edit that builds on another's change
// from one that was made without knowing of it.
const OriginFile = ".spawner-origin"

// NoteOrigin records that dir has the files of an apply.
func NoteOrigin(dir string, tree domain.Checksum) error {
	if originOf(dir) == tree {
		return nil
	}
	name := filepath.Join(dir, OriginFile)
	_ = os.Remove(name) // it may be another user's; if it stays, the write says why
	return os.WriteFile(name, []byte(tree+"\n"), 0o644)
}

// originOf takes a note that is absent or mangled for none, which only makes an apply ask more.
func originOf(dir string) domain.Checksum {
	note, _ := os.ReadFile(filepath.Join(dir, OriginFile))
	if tree := domain.Checksum(strings.TrimSpace(string(note))); domain.CheckSHA256(tree) == nil {
		return tree
	}
	return ""
}
