package world

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"spawner/domain"
	"spawner/internal/layers"
)

// Source lays out a part of a stack of layers.
type Source interface {
	LayOutSome(ctx context.Context, stack []domain.Layer, selection layers.Selection, dir string) error
}

// Seeded is a world that follows its template, and whose server has yet to start.
type Seeded struct {
	// Left lists the paths in which it does not.
	Left []domain.LeftFile

	home      Home
	ledger    ledger
	untouched map[string]fs.FileInfo
}

// Seed has the world follow a variant's layers, but for the files that the server has changed, and for its terrain. Each
// file is written in scratch, an empty directory on the same file system, and enters the world only when it is whole and on the disk.
func (h Home) Seed(ctx context.Context, source Source, variant domain.Variant, scratch string) (*Seeded, error) {
	if err := os.MkdirAll(h.Data(), 0o755); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(h.Data())
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if err := nameImportedLevel(ctx, root, source, variant, filepath.Join(scratch, "settings")); err != nil {
		return nil, err
	}
	var c *comparison
	added := filepath.Join(scratch, "added")
	err = source.LayOutSome(ctx, variant.Layers, func(contents []layers.Content) (layers.Manifest, error) {
		merged, err := layers.Everything(contents)
		if err != nil {
			return nil, err
		}
		c = compare(root, markDownloads(layers.Outline(merged), variant.Layers, contents))
		return c.selectFrom(merged), nil
	}, added)
	if err == nil {
		err = flushAll(ctx, added)
	}
	if err == nil {
		err = c.carryOut(added)
	}
	if err != nil {
		return nil, err
	}
	seeded := &Seeded{Left: c.left, home: h, ledger: c.next, untouched: map[string]fs.FileInfo{}}
	for _, name := range c.untouched {
		if seeded.untouched[name], err = root.Lstat(name); err != nil {
			return nil, err
		}
	}
	return seeded, nil
}

// ClaimEdits records that the changes since the seeding are Spawner's own, so that those files still follow the template.
func (s *Seeded) ClaimEdits() error {
	root, err := os.OpenRoot(s.home.Data())
	if err != nil {
		return err
	}
	defer root.Close()
	for name, before := range s.untouched {
		if now, err := root.Lstat(name); err == nil && (!os.SameFile(now, before) || !now.ModTime().Equal(before.ModTime())) {
			s.ledger[name] = given{s.ledger[name].TemplateFile, hashOf(root, name)}
		}
	}
	return s.ledger.save(root)
}

func markDownloads(outline []domain.TemplateFile, stack []domain.Layer, contents []layers.Content) []domain.TemplateFile {
	downloaded := map[string]bool{}
	for n, content := range contents {
		for _, entry := range content.Manifest {
			downloaded[entry.Path] = stack[n].Downloaded
		}
	}
	for n, file := range outline {
		outline[n].Downloaded = downloaded[file.Path]
	}
	return outline
}

// selectFrom lists the files to add, and the directories that the world has or can have.
func (c *comparison) selectFrom(merged layers.Manifest) layers.Manifest {
	levels := layers.TerrainOf(merged)
	return slices.DeleteFunc(merged, func(entry layers.Entry) bool {
		if level := levels.LevelOf(entry.Path); level != "" || !entry.Directory {
			return !c.add[cmp.Or(level, entry.Path)]
		}
		return !isDirectory(c.root, entry.Path) && !c.absent(entry.Path) && !slices.Contains(c.remove, entry.Path)
	})
}

// carryOut saves the ledger between the removals and the additions, so that no interruption leaves a file of ours unlisted.
func (c *comparison) carryOut(added string) error {
	for _, name := range c.remove {
		if err := c.root.Remove(name); err != nil {
			return err
		}
	}
	for _, name := range c.setAside {
		if err := c.root.Rename(name, fmt.Sprintf("%s.%.8s.replaced", name, hashOf(c.root, name))); err != nil {
			return err
		}
	}
	if err := c.next.save(c.root); err != nil {
		return err
	}
	return c.moveIn(added, ".")
}

// moveIn moves a directory that the world lacks in one step, so that a level arrives whole.
func (c *comparison) moveIn(added, dir string) error {
	entries, err := os.ReadDir(filepath.Join(added, dir))
	for _, entry := range entries {
		switch name := path.Join(dir, entry.Name()); {
		case err != nil:
		case entry.IsDir() && isDirectory(c.root, name):
			err = c.moveIn(added, name)
		case c.absent(name):
			err = os.Rename(filepath.Join(added, name), filepath.Join(c.root.Name(), name))
		}
	}
	return err
}

// nameImportedLevel gives a level that came with no settings the name that the template's server loads.
func nameImportedLevel(ctx context.Context, root *os.Root, source Source, variant domain.Variant, scratch string) error {
	files := root.FS()
	if holds(files, ".", ledgerFile) || holds(files, ".", propertiesFile) {
		return nil
	}
	overworlds := slices.DeleteFunc(levelsIn(files, "."), func(level string) bool { return overworldOf(level) != level })
	if len(overworlds) != 1 {
		return nil
	}
	err := source.LayOutSome(ctx, variant.Layers, func(contents []layers.Content) (layers.Manifest, error) {
		merged, err := layers.Everything(contents)
		return slices.DeleteFunc(merged, func(entry layers.Entry) bool { return entry.Path != propertiesFile }), err
	}, scratch)
	if err != nil {
		return err
	}
	properties, _ := os.ReadFile(filepath.Join(scratch, propertiesFile)) // The template may have none.
	loaded := levelNamedBy(properties)
	renamed := dimensionsOf(cmp.Or(variant.Environment["LEVEL"], loaded)) // which the itzg image writes there
	// The overworld goes last, so that the next start finishes what this one leaves.
	for n, level := range slices.Backward(dimensionsOf(overworlds[0])) {
		if holds(files, ".", level) && !holds(files, ".", renamed[n]) {
			if err := root.Rename(level, renamed[n]); err != nil {
				return err
			}
		}
	}
	return nil
}
