package layers

import (
	"path"
	"strings"

	"spawner/domain"
)

// LevelFile marks a level: the directory of one map, with its terrain.
const LevelFile = "level.dat"

// Terrain holds the levels of a template. All in them is terrain, but for their data packs.
type Terrain map[string]bool

// TerrainOf finds the levels of a merged stack.
func TerrainOf(merged Manifest) Terrain {
	levels := Terrain{}
	for _, entry := range merged {
		switch dir := path.Dir(entry.Path); {
		case path.Base(entry.Path) == LevelFile:
			levels[dir] = true
		case path.Ext(entry.Path) == ".mca" && path.Base(dir) == "region":
			level, _, _ := strings.Cut(path.Dir(dir), "/dimensions/")
			levels[strings.TrimSuffix(strings.TrimSuffix(level, "/DIM-1"), "/DIM1")] = true
		}
	}
	return levels
}

// LevelOf returns the level of whose terrain a path is a part, or "".
func (t Terrain) LevelOf(name string) (level string) {
	for dir := name; dir != "."; dir = path.Dir(dir) {
		if t[dir] {
			level = dir
		}
	}
	if strings.HasPrefix(name+"/", level+"/datapacks/") {
		return ""
	}
	return level
}

// Outline lists what a merged stack gives a world, with one entry for all the terrain of each level.
func Outline(merged Manifest) (outline []domain.TemplateFile) {
	levels, parts := TerrainOf(merged), map[string]Manifest{}
	for _, entry := range merged {
		level := levels.LevelOf(entry.Path)
		switch {
		case level == entry.Path:
			outline = append(outline, domain.TemplateFile{Path: level, Terrain: true})
		case level != "":
			parts[level] = append(parts[level], entry)
		case !entry.Directory:
			outline = append(outline, domain.TemplateFile{Path: entry.Path, Hash: entry.Hash, Executable: entry.Executable})
		}
	}
	for n, file := range outline {
		if file.Terrain {
			outline[n].Hash = parts[file.Path].Checksum()
		}
	}
	return outline
}
