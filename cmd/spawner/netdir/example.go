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

// Plugin is a jar that the build in bridge/ makes, and the directory of the example network that needs it.
type Plugin struct{ Jar, Directory string }

// ExamplePlugins are what the example network lacks as it is written.
var ExamplePlugins = []Plugin{
	{"bridge/velocity/target/spawner-velocity.jar", "templates/velocity/plugins"},
	{"bridge/paper/target/spawner-paper.jar", "templates/paper/plugins"},
	{"bridge/example/target/last-standing.jar", "templates/duel/plugins"},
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

// AddPlugins copies [ExamplePlugins] from a release's directory of jars into the example network
// in dir, and returns the names of the copies. It copies none unless all are there.
func AddPlugins(dir string, jars fs.FS) ([]string, error) {
	contents := make([][]byte, len(ExamplePlugins))
	for i, plugin := range ExamplePlugins {
		var err error
		if contents[i], err = fs.ReadFile(jars, path.Base(plugin.Jar)); err != nil {
			return nil, nil //nolint:nilerr // a binary that was built from source has none
		}
	}
	var written []string
	for i, plugin := range ExamplePlugins {
		name := path.Join(plugin.Directory, path.Base(plugin.Jar))
		dirErr := os.MkdirAll(filepath.Join(dir, plugin.Directory), 0o755)
		if err := errors.Join(dirErr, os.WriteFile(filepath.Join(dir, name), contents[i], 0o644)); err != nil {
			return written, err
		}
		written = append(written, name)
	}
	return written, nil
}
