package world

import (
	"io/fs"
	"path"
	"strings"

	"spawner/internal/layers"
)

const (
	// DefaultLevel is the level that a server loads unless its settings name another.
	DefaultLevel   = "world"
	propertiesFile = "server.properties"
)

// dimensionSuffixes name the levels in which Bukkit keeps the other dimensions of one.
var dimensionSuffixes = []string{"_nether", "_the_end"}

// terrainParts are the entries of which any one makes a folder a level.
var terrainParts = []string{layers.LevelFile, "region", "dimensions", "DIM-1", "DIM1"}

// overworldOf returns the level that a level is a dimension of, or else itself.
func overworldOf(level string) string {
	for _, suffix := range dimensionSuffixes {
		if overworld, found := strings.CutSuffix(level, suffix); found {
			return overworld
		}
	}
	return level
}

func dimensionsOf(overworld string) []string {
	levels := []string{overworld}
	for _, suffix := range dimensionSuffixes {
		levels = append(levels, overworld+suffix)
	}
	return levels
}

func holds(files fs.FS, dir, name string) bool {
	_, err := fs.Lstat(files, path.Join(dir, name))
	return err == nil
}

// levelsIn lists the levels that lie directly in a directory.
func levelsIn(files fs.FS, dir string) (levels []string) {
	entries, _ := fs.ReadDir(files, dir) // What cannot be read holds none.
	for _, entry := range entries {
		if holds(files, path.Join(dir, entry.Name()), layers.LevelFile) {
			levels = append(levels, entry.Name())
		}
	}
	return levels
}
