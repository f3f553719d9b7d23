package netdir

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"spawner"
	"spawner/groups"
	"spawner/templates"
)

// EULAFile is the file of the example network that accepts or refuses Minecraft's EULA.
const EULAFile = "templates/paper/variant.yml"

// ExamplePlugins are where the example network needs the jars that a build leaves beside the binary.
var ExamplePlugins = []string{
	"templates/velocity/plugins/spawner-velocity.jar",
	"templates/paper/plugins/spawner-paper.jar",
	"templates/duel/plugins/last-standing.jar",
}

// Example describes the network that `spawner init` writes.
type Example struct {
	AcceptEULA bool
}

// Write writes the example network into dir, and returns the names of its
// files. It refuses a directory that already has groups or templates.
func (e Example) Write(dir string) ([]string, error) {
	for _, name := range []string{groups.Directory, templates.Directory} {
		entries, err := os.ReadDir(filepath.Join(dir, name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if len(entries) > 0 {
			return nil, fmt.Errorf("%s is not empty, so nothing was written; choose another directory", filepath.Join(absolute(dir), name))
		}
	}

	var written []string
	err := fs.WalkDir(spawner.ExampleNetwork, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			return os.MkdirAll(filepath.Join(dir, name), 0o755)
		}
		content, err := spawner.ExampleNetwork.ReadFile(name)
		if err != nil {
			return err
		}
		if e.AcceptEULA && name == EULAFile {
			content = bytes.Replace(content, []byte(`EULA: "FALSE"`), []byte(`EULA: "TRUE"`), 1)
		}
		written = append(written, name)
		return os.WriteFile(filepath.Join(dir, name), content, 0o644)
	})
	return written, err
}

// AddPlugins copies [ExamplePlugins] from a directory of jars into the network in dir.
// It returns the names of the copies, and of those that are not there.
func AddPlugins(dir, jars string) (written, missing []string, _ error) {
	for _, name := range ExamplePlugins {
		content, err := os.ReadFile(filepath.Join(jars, path.Base(name)))
		if errors.Is(err, fs.ErrNotExist) {
			missing = append(missing, name)
			continue
		} else if err != nil {
			return nil, nil, err
		}
		file := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, content, 0o644)); err != nil {
			return nil, nil, err
		}
		written = append(written, name)
	}
	return written, missing, nil
}
