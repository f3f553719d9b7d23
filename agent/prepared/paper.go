package prepared

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"spawner/internal/layers"
	"spawner/internal/paperclip"
)

// Where Paper keeps what it makes.
const (
	pluginsDir        = "plugins"
	remappedDir       = pluginsDir + "/.paper-remapped"
	remappedServerDir = remappedDir + "/remap-classpath"
	remappedIndex     = remappedDir + "/index.json"
	versionsDir       = "versions"
)

// unpacked is the server's jar, and if that is Paper's launcher, all that it downloads, patches and extracts.
func (r *Recipe) unpacked(ctx context.Context) *product {
	jar := r.command.jar
	inputs := r.only(func(name string) bool { return name == jar || path.Dir(name) == paperclip.CacheDir && isJar(name) })
	return r.obtain(ctx, keyOf("unpack", inputs, jar), func(ctx context.Context, dir string) ([]string, error) {
		if err := r.layOut(ctx, dir, inputs, nil); err != nil {
			return nil, err
		}
		if !inJar(filepath.Join(dir, jar), paperclip.IsLauncher) {
			return []string{jar}, nil
		}
		_, err := r.run(ctx, Tool{Dir: dir, Online: true, Command: r.javaWith("-Dpaperclip.patchonly=true", "-jar", jar)})
		names := append(filesUnder(dir, paperclip.CacheDir, versionsDir, "libraries"), jar)
		slices.Sort(names)
		return slices.Compact(names), err
	})
}

// remapped is what Paper 1.20.5 to 1.21 makes of itself and of Bukkit plugins before it loads those. It is nil for other servers.
func (r *Recipe) remapped(ctx context.Context, unpacked *product) *product {
	remaps := func(file layers.Entry) bool {
		return strings.HasPrefix(file.Path, versionsDir+"/") && inJar(unpacked.path(file.Path), has("META-INF/mappings/reobf.tiny"))
	}
	if slices.ContainsFunc(r.files, func(file layers.Entry) bool { return file.Path == remappedDir }) ||
		r.cache.store.find(r.remapKey(unpacked)) == nil && !slices.ContainsFunc(unpacked.files, remaps) {
		return nil
	}
	return r.obtain(ctx, r.remapKey(unpacked), func(ctx context.Context, dir string) ([]string, error) {
		plugins := r.plugins()
		if err := r.layOut(ctx, dir, plugins, []*product{unpacked}); err != nil {
			return nil, err
		}
		for _, plugin := range plugins { // Unlike Bukkit's, these have code that runs before the settings are read.
			if name := filepath.Join(dir, plugin.Path); !plugin.Directory && inJar(name, has("paper-plugin.yml")) {
				if err := os.Remove(name); err != nil {
					return nil, err
				}
			}
		}
		output, err := r.run(ctx, Tool{Dir: dir, Command: r.javaWith("-jar", r.command.jar, "--initSettings")})
		if err != nil {
			return nil, err
		}
		return indexRemapped(dir, plugins, output)
	})
}

func (r *Recipe) plugins() layers.Manifest {
	return r.only(func(name string) bool { return path.Dir(name) == pluginsDir && isJar(name) })
}

func (r *Recipe) remapKey(unpacked *product) key {
	return keyOf("remap", r.plugins(), string(unpacked.key))
}

// indexRemapped writes the index without which Paper would not use the remapped plugins. Paper itself does so only once they have run.
func indexRemapped(dir string, plugins layers.Manifest, output []byte) (names []string, _ error) {
	servers := filesUnder(dir, remappedServerDir)
	if len(servers) != 1 || !isJar(servers[0]) {
		return nil, errors.New("the server did not remap itself")
	}
	index := struct {
		Hashes       map[string]string `json:"hashes"`
		Skipped      []string          `json:"skippedHashes"`
		MappingsHash string            `json:"mappingsHash"`
	}{map[string]string{}, []string{}, strings.TrimSuffix(path.Base(servers[0]), ".jar")}
	names = append(filesUnder(dir, remappedDir+"/mappings"), servers[0], remappedIndex)
	for _, plugin := range plugins {
		if name := path.Base(plugin.Path); bytes.Contains(output, []byte("Done remapping plugin '"+plugin.Path+"'")) {
			index.Hashes[strings.ToUpper(string(plugin.Hash))] = name
			names = append(names, path.Join(remappedDir, name))
		}
	}
	encoded, _ := json.Marshal(index) // It holds nothing that can fail.
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return names, root.WriteFile(remappedIndex, encoded, 0o644)
}

// inJar is false of a file that is no jar.
func inJar(name string, holds func(fs.FS) bool) bool {
	jar, err := zip.OpenReader(name)
	if err != nil {
		return false
	}
	defer jar.Close()
	return holds(jar)
}

func has(name string) func(fs.FS) bool {
	return func(jar fs.FS) bool {
		_, err := fs.Stat(jar, name)
		return err == nil
	}
}
