package world

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"spawner/internal/layers"
	"spawner/internal/moment"
)

var (
	// mapParts are what a level has of its map. They are listed, since a plugin or a mod may keep anything beside them.
	mapParts = []string{
		layers.LevelFile, "region", "entities", "poi", "data", "datapacks", "generated", "dimensions", "DIM-1", "DIM1",
		"icon.png", "paper-world.yml",
	}
	// ownParts belong to one copy of a level, in whichever dimension they lie.
	ownParts = []string{"session.lock", "uid.dat", "level.dat_old", "data/paper/metadata.dat"}
)

// CheckLevel refuses a path that is no level of the world, and names those that are.
func (h Home) CheckLevel(level string) error {
	root, err := os.OpenRoot(h.Data())
	if err != nil {
		return err
	}
	defer root.Close()
	if level != "." && fs.ValidPath(level) && holds(root.FS(), level, layers.LevelFile) {
		return nil
	}
	return fmt.Errorf("%.200q is no folder of the server that holds a level.dat; at its top, these do: %q", level, levelsIn(root.FS(), "."))
}

// SnapshotMap is [Snapshot] for the map of one level. It counts as skipped what it leaves out at the level's top.
func (h Home) SnapshotMap(ctx context.Context, level, to string, freeze moment.Freeze, progress Progress) (skipped []string, _ error) {
	root, err := os.OpenRoot(h.Data())
	if err != nil {
		return nil, err
	}
	defer root.Close()
	inner, err := root.OpenRoot(level)
	if err != nil {
		return nil, err
	}
	defer inner.Close()
	var linked error
	c := copier{root: inner, to: to, progress: progress}
	c.wanted = func(name string, kind fs.FileMode) bool {
		switch own := func(part string) bool { return strings.HasSuffix("/"+name, "/"+part) }; {
		case path.Dir(name) == "." && !slices.Contains(mapParts, name):
			skipped = append(skipped, name)
		case slices.ContainsFunc(ownParts, own):
		case kind == fs.ModeSymlink:
			linked = fmt.Errorf("%.200q is a link, which a template cannot hold", path.Join(level, name))
		default:
			return true
		}
		return false
	}
	unfit, err := c.run(ctx, freeze)
	return slices.Compact(slices.Sorted(slices.Values(append(unfit, skipped...)))), cmp.Or(err, linked)
}
