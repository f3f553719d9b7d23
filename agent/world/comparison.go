package world

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"spawner/domain"
)

// comparison is what it takes for a world to follow a template, as far as the server has not changed it.
type comparison struct {
	root         *os.Root
	before, next ledger
	wanted       map[string]bool

	remove, setAside []string
	add              map[string]bool
	// untouched will be as Spawner wrote them.
	untouched []string
	left      []domain.LeftFile
}

// Compare lists the files that a template would leave as they are. It changes nothing, and a server may be running.
func (h Home) Compare(outline []domain.TemplateFile) ([]domain.LeftFile, error) {
	root, err := os.OpenRoot(h.Data())
	if err != nil {
		return nil, err
	}
	defer root.Close()
	// The outline of a network's directory lacks the downloads, which no template is to blame for.
	c := compare(root, outline)
	return slices.DeleteFunc(c.left, func(file domain.LeftFile) bool {
		return file.Reason == domain.LeftDropped && c.before[file.Path].Downloaded
	}), nil
}

func compare(root *os.Root, outline []domain.TemplateFile) *comparison {
	c := &comparison{root: root, before: readLedger(root), next: ledger{}, wanted: map[string]bool{}, add: map[string]bool{}}
	for _, file := range outline {
		c.wanted[file.Path] = true
	}
	for name, old := range c.before {
		switch {
		case c.wanted[name] || old.Terrain || c.absent(name):
		case hashOf(root, name) == old.content():
			c.remove = append(c.remove, name)
		default:
			c.left = append(c.left, domain.LeftFile{Path: name, Reason: domain.LeftDropped})
		}
	}
	for _, file := range outline {
		if file.Terrain {
			c.compareTerrain(file)
		} else {
			c.compareFile(file)
		}
	}
	slices.SortFunc(c.left, func(a, b domain.LeftFile) int { return cmp.Compare(a.Path, b.Path) })
	return c
}

func (c *comparison) compareFile(file domain.TemplateFile) {
	if c.absent(file.Path) {
		switch others := c.otherVersionsOf(file.Path); {
		case others == nil, file.Downloaded:
			c.setAside = append(c.setAside, others...)
			c.give(file)
		default:
			c.left = append(c.left, domain.LeftFile{Path: file.Path, Reason: domain.LeftOtherVersion})
		}
		return
	}
	old, known := c.before[file.Path]
	found := hashOf(c.root, file.Path)
	switch untouched := known && found == old.content(); {
	case untouched && old.TemplateFile == file:
		c.next[file.Path], c.untouched = old, append(c.untouched, file.Path)
	case untouched:
		c.remove = append(c.remove, file.Path)
		c.give(file)
	case found == file.Hash:
		c.next[file.Path], c.untouched = given{TemplateFile: file}, append(c.untouched, file.Path)
	case file.Downloaded && found != "":
		c.setAside = append(c.setAside, file.Path)
		c.give(file)
	case known:
		c.leave(file, domain.LeftChanged)
	default:
		c.leave(file, domain.LeftUnknown)
	}
}

// compareTerrain adds a level whole or not at all, and never as a dimension of a level from elsewhere.
func (c *comparison) compareTerrain(level domain.TemplateFile) {
	foreign := func(name string) bool { return c.hasTerrain(name) && !c.before[name].Terrain }
	if c.hasTerrain(level.Path) || slices.ContainsFunc(dimensionsOf(overworldOf(level.Path)), foreign) {
		c.leave(level, domain.LeftTerrain)
	} else {
		c.give(level)
	}
}

func (c *comparison) hasTerrain(level string) bool {
	return slices.ContainsFunc(terrainParts, func(part string) bool { return !c.absent(path.Join(level, part)) })
}

func (c *comparison) give(file domain.TemplateFile) {
	c.add[file.Path], c.next[file.Path] = true, given{TemplateFile: file}
	if !file.Terrain {
		c.untouched = append(c.untouched, file.Path)
	}
}

// leave names the file only if the template has a version that the world never got.
func (c *comparison) leave(file domain.TemplateFile, reason domain.LeftReason) {
	old, known := c.before[file.Path]
	if known {
		c.next[file.Path] = old
	}
	if old.Hash != file.Hash {
		c.left = append(c.left, domain.LeftFile{Path: file.Path, Reason: reason})
	}
}

// absent says that a path is free, and that nothing but directories and files to be removed stand on the way to it.
func (c *comparison) absent(name string) bool {
	_, err := c.root.Lstat(name)
	if dir := path.Dir(name); err != nil && dir != name && !isDirectory(c.root, dir) {
		return slices.Contains(c.remove, dir) || c.absent(dir)
	}
	return errors.Is(err, fs.ErrNotExist)
}

// jarVersion is all of a jar's name from its version on.
var jarVersion = regexp.MustCompile(`([-_ +]v?\d.*)?\.jar$`)

// otherVersionsOf lists the world's own jars that would be loaded beside a plugin or mod of the same name.
func (c *comparison) otherVersionsOf(jar string) (others []string) {
	dir := path.Dir(jar)
	if dir != "plugins" && dir != "mods" || path.Ext(jar) != ".jar" {
		return nil
	}
	unversioned := func(name string) string { return jarVersion.ReplaceAllString(strings.ToLower(name), ".jar") }
	entries, _ := list(c.root, dir) // What cannot be read holds none.
	for _, entry := range entries {
		other := path.Join(dir, entry.Name())
		goes := slices.Contains(c.remove, other) || slices.Contains(c.setAside, other)
		if unversioned(other) == unversioned(jar) && !c.wanted[other] && !goes {
			others = append(others, other)
		}
	}
	return others
}

func isDirectory(root *os.Root, name string) bool {
	info, err := root.Stat(name)
	return err == nil && info.IsDir()
}
