package prepared

import (
	"context"
	"log/slog"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"spawner/domain"
	"spawner/internal/layers"
)

// recently is within how long a product must have been used to count as needed.
const recently = time.Hour

// Recipe is how one variant's starts are prepared.
type Recipe struct {
	cache   *Cache
	stack   []domain.Layer
	java    Java
	log     *slog.Logger
	files   layers.Manifest
	command command
}

// Recipe reads a variant as it is launched. Its error is that of the variant's layers.
func (c *Cache) Recipe(ctx context.Context, variant domain.Variant, java Java) (*Recipe, error) {
	contents, err := c.config.Layers.Contents(ctx, variant.Layers)
	if err != nil {
		return nil, err
	}
	files, err := layers.Everything(contents)
	if err != nil {
		return nil, err
	}
	return &Recipe{
		cache: c, stack: variant.Layers, java: java, log: c.config.Logger.With("variant", variant.ID),
		files: files, command: readCommand(variant, files),
	}, nil
}

// Prepare takes the steps that need no server, ahead of any start. It stops at half of the cache, so as to push out nothing that is needed.
func (r *Recipe) Prepare(ctx context.Context) {
	if store := r.cache.store; store.usedSince(time.Now().Add(-recently)) < store.limit/2 {
		r.products(ctx)
	}
}

func (r *Recipe) products(ctx context.Context) (made []*product) {
	if r.command.jar == "" {
		return nil
	}
	unpacked := r.unpacked(ctx)
	if unpacked == nil {
		return nil
	}
	if remapped := r.remapped(ctx, unpacked); remapped != nil {
		return []*product{unpacked, remapped}
	}
	return []*product{unpacked}
}

// LayOut fills a new directory with the variant's files, and with what its server would otherwise make from them.
func (r *Recipe) LayOut(ctx context.Context, dir string) error {
	return r.layOut(ctx, dir, r.files, r.products(ctx))
}

// layOut writes some of the template's files, and all of the products' that the template has no others in place of.
func (r *Recipe) layOut(ctx context.Context, dir string, files layers.Manifest, products []*product) error {
	own := make(map[string]layers.Entry, len(files))
	for _, file := range files {
		own[file.Path] = file
	}
	supplied := map[string]bool{}
	for _, p := range products {
		for _, file := range p.files {
			if !overlaps(own, file) { // What cannot be put there is left to the template, or to the server.
				supplied[file.Path] = p.put(file.Path, filepath.Join(dir, file.Path), r.shares(file)) == nil
			}
		}
	}
	rest := slices.DeleteFunc(slices.Clone(files), func(file layers.Entry) bool { return supplied[file.Path] })
	err := r.cache.config.Layers.LayOutSome(ctx, r.stack, func([]layers.Content) (layers.Manifest, error) { return rest, nil }, dir)
	if err != nil || r.command.classPath == "" {
		return err
	}
	for _, file := range rest {
		if isJar(file.Path) && !strings.HasPrefix(file.Path, pluginsDir+"/") {
			if err := os.Chtimes(filepath.Join(dir, file.Path), jarTime, jarTime); err != nil {
				return err
			}
		}
	}
	return nil
}

// overlaps says whether a template has something else at a file's path, or a file where its directory would be.
func overlaps(template map[string]layers.Entry, file layers.Entry) bool {
	for parent := path.Dir(file.Path); parent != "."; parent = path.Dir(parent) {
		if entry, there := template[parent]; there && !entry.Directory {
			return true
		}
	}
	entry, there := template[file.Path]
	return there && entry != file
}

// shares leaves out remapped plugins, which Paper writes over if it doubts them. It only ever replaces the other jars.
func (r *Recipe) shares(file layers.Entry) bool {
	return r.java.ReadOnly && !r.command.scripted && isJar(file.Path) && path.Dir(file.Path) != remappedDir
}

// only returns the chosen files of the template, with their directories.
func (r *Recipe) only(chosen func(name string) bool) layers.Manifest {
	needed := map[string]bool{}
	for _, file := range r.files {
		if !file.Directory && chosen(file.Path) {
			for name := file.Path; name != "."; name = path.Dir(name) {
				needed[name] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(r.files), func(file layers.Entry) bool { return !needed[file.Path] })
}
