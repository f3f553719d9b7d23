package world

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"spawner/internal/layers"
)

// unwrap brings the server of an archive that somebody packed by hand to the top, and makes a lone level the server's.
// It returns the folder whose content was moved, and where that now lies.
func unwrap(root *os.Root) (from, to string, _ error) {
	files := root.FS()
	for from = "."; ; {
		inner, lone := loneFolderIn(files, from)
		switch {
		case holds(files, from, layers.LevelFile):
			return from, DefaultLevel, moveContent(root, from, DefaultLevel)
		case isServer(files, from):
			return from, ".", moveContent(root, from, ".")
		case !lone:
			return ".", ".", refuseBuriedLevel(files)
		}
		from = inner
	}
}

func isServer(files fs.FS, dir string) bool {
	return holds(files, dir, propertiesFile) || holds(files, dir, "velocity.toml") || len(levelsIn(files, dir)) > 0 ||
		holds(files, dir, "config.yml") && holds(files, dir, "plugins")
}

// loneFolderIn overlooks what macOS adds to an archive.
func loneFolderIn(files fs.FS, dir string) (_ string, lone bool) {
	entries, _ := fs.ReadDir(files, dir)
	entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		return entry.Name() == ".DS_Store" || entry.Name() == "__MACOSX" || strings.HasPrefix(entry.Name(), "._")
	})
	if len(entries) != 1 || !entries[0].IsDir() {
		return "", false
	}
	return path.Join(dir, entries[0].Name()), true
}

// refuseBuriedLevel fails for an archive whose map no server would find.
func refuseBuriedLevel(files fs.FS) error {
	return fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, _ error) error {
		if path.Base(name) != layers.LevelFile {
			return nil
		}
		return fmt.Errorf("the archive holds more than the server in %.200q: pack only that folder", path.Dir(path.Dir(name)))
	})
}

// moveContent makes what one directory holds the content of another, and drops the folders around the first.
func moveContent(root *os.Root, from, to string) error {
	if from == to {
		return nil
	}
	const wrapping = ".spawner-wrapping" // which frees the names at the top
	if err := moveEntries(root, ".", wrapping); err != nil {
		return err
	}
	if err := moveEntries(root, path.Join(wrapping, from), to); err != nil {
		return err
	}
	return root.RemoveAll(wrapping)
}

func moveEntries(root *os.Root, from, to string) error {
	entries, err := list(root, from)
	if err == nil {
		err = root.MkdirAll(to, 0o755)
	}
	for _, entry := range entries {
		if err == nil {
			err = root.Rename(path.Join(from, entry.Name()), path.Join(to, entry.Name()))
		}
	}
	return err
}
