// Package templates loads and checks the template layers of a network
// directory, and merges them into variants. The directories beside this file
// are the layers of the example network.
package templates

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"spawner/domain"
	"spawner/internal/layers"
	"spawner/internal/yamlfile"
)

// Directory is where a network directory keeps its layers.
const Directory = "templates"

// Catalog holds the layers of a network directory, and the variants resolved
// from them so far. Those mean something only if no problems were added.
type Catalog struct {
	files    Source
	problems *yamlfile.Problems
	layers   map[domain.LayerID]*layer
	variants map[domain.VariantID]domain.Variant
	// jarVersions remembers the servers' jars that were read, since they are large and variants share them.
	jarVersions map[string]string
	// incomplete says that some layer's ID could not be read, so an unknown ID may be that one.
	incomplete bool
}

type layer struct {
	descriptor
	directory string // such as "templates/lobby"
	manifest  layers.Manifest
	checksum  domain.Checksum
	// stack is the parents and then the layer itself, or nil if a parent could not be resolved.
	stack []*layer
	// withSecrets is worked out when first needed, and once for all the variants that share the layer.
	withSecrets func() []string
}

// Load reads and checks every layer of a network directory, used or not.
func Load(files Source, problems *yamlfile.Problems) *Catalog {
	catalog := &Catalog{
		files:       files,
		problems:    problems,
		layers:      make(map[domain.LayerID]*layer),
		jarVersions: map[string]string{},
		variants:    make(map[domain.VariantID]domain.Variant),
	}
	var found []*layer
	for _, entry := range catalog.list(Directory) {
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		directory := path.Join(Directory, entry.Name())
		if file, isLayer := catalog.findDescriptor(directory); isLayer {
			found = append(found, catalog.add(directory, file))
		}
	}
	for _, layer := range found {
		layer.stack = catalog.stackOf(layer)
	}
	return catalog
}

// Variants returns each variant that [Catalog.Resolve] found, in the order of their IDs.
func (c *Catalog) Variants() []domain.Variant {
	variants := slices.AppendSeq([]domain.Variant{}, maps.Values(c.variants))
	slices.SortFunc(variants, func(a, b domain.Variant) int { return cmp.Compare(a.ID, b.ID) })
	mode := c.proxyMode()
	for n, variant := range variants {
		if variant.Configurator == domain.PaperBehindVelocity {
			variants[n].ProxyMode = mode
		}
	}
	return variants
}

// Warnings lists what is valid in those variants, and yet unlikely to work.
func (c *Catalog) Warnings() (warnings []string) {
	jars, variants := map[string]jar{}, c.Variants()
	for _, variant := range variants {
		if lack := variant.MissingBridge(); lack != "" {
			warnings = append(warnings, lack)
		}
		warnings = append(warnings, c.unfilledFiles(variant)...)
		warnings = append(warnings, c.mismatches(variant, variants)...)
		for _, warning := range c.badJars(variant.ID, jars) {
			if !slices.Contains(warnings, warning) {
				warnings = append(warnings, warning)
			}
		}
	}
	return warnings
}

// Sources returns, for each file that a variant's servers get, its path in the network's directory.
func (c *Catalog) Sources(id domain.VariantID) map[string]string {
	sources := map[string]string{}
	for _, layer := range c.layers[id].stack {
		for _, entry := range layer.manifest {
			if !entry.Directory {
				sources[entry.Path] = path.Join(layer.directory, entry.Path)
			}
		}
	}
	return sources
}

// Templates lists, by ID, every layer that has files to lay down, whether or not a variant uses it.
func (c *Catalog) Templates() (templates []domain.Layer) {
	for _, id := range slices.Sorted(maps.Keys(c.layers)) {
		if layer := c.layers[id]; layer.holds(func(path string) bool { return !layers.IsDescriptor(path) }) {
			templates = append(templates, domain.Layer{ID: id, Checksum: layer.checksum})
		}
	}
	return templates
}

func (l *layer) holds(wanted func(path string) bool) bool {
	return slices.ContainsFunc(l.manifest, func(entry layers.Entry) bool { return !entry.Directory && wanted(entry.Path) })
}

// DirectoryOf returns where a layer lies, or nothing.
func (c *Catalog) DirectoryOf(id domain.LayerID) string {
	if layer := c.layers[id]; layer != nil {
		return layer.directory
	}
	return ""
}

// Layers returns the content of every layer, by its directory.
func (c *Catalog) Layers() map[string]layers.Manifest {
	contents := map[string]layers.Manifest{}
	for _, layer := range c.layers {
		contents[layer.directory] = layer.manifest
	}
	return contents
}

// list returns nothing for a path that is absent or is a file.
func (c *Catalog) list(directory string) []fs.DirEntry {
	if info, err := fs.Stat(c.files, directory); errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() {
		return nil
	}
	entries, err := fs.ReadDir(c.files, directory)
	if err != nil {
		c.problems.Add(directory, err)
		c.incomplete = true
	}
	return entries
}

func (c *Catalog) findDescriptor(directory string) (file string, found bool) {
	for _, entry := range c.list(directory) {
		switch name := path.Join(directory, entry.Name()); {
		case !layers.IsDescriptor(entry.Name()):
		case found:
			c.problems.Add(name, fmt.Errorf("the layer already has the descriptor %s; remove one", file))
		default:
			file, found = name, true
		}
	}
	return file, found
}

func (c *Catalog) add(directory, file string) *layer {
	// The scan comes first, so that an edit between the two steps gets a new checksum at the next load.
	manifest := c.scan(directory)
	added := &layer{
		descriptor: readDescriptor(yamlfile.Read(c.files, file, c.problems)),
		directory:  directory,
		manifest:   manifest,
		checksum:   manifest.Checksum(),
	}
	added.withSecrets = sync.OnceValue(func() []string { return c.findSecrets(added) })
	switch other, taken := c.layers[added.id.value]; {
	case added.id.Failed():
		c.incomplete = true
	case taken:
		added.id.Fail("%q is also the ID of the layer in %s", added.id.value, other.directory)
		c.incomplete = true // a copied layer that was meant to get a new ID
	default:
		c.layers[added.id.value] = added
	}
	return added
}

func (c *Catalog) scan(directory string) layers.Manifest {
	manifest, refusals := c.files.Scan(directory)
	if joined, ok := refusals.(interface{ Unwrap() []error }); ok {
		for _, err := range joined.Unwrap() {
			file := directory
			if pathError, ok := errors.AsType[*fs.PathError](err); ok {
				file = path.Join(directory, pathError.Path)
			}
			c.problems.Add(file, err)
		}
	}
	return manifest
}

// find returns the layer that a reference names, or else fails the reference.
func (c *Catalog) find(id domain.LayerID, reference *yamlfile.Value) *layer {
	if found := c.layers[id]; found != nil || c.incomplete {
		return found
	}
	if nearest, near := yamlfile.Nearest(id, slices.Sorted(maps.Keys(c.layers))); near {
		reference.Fail("%q is not the id in any %s/*/variant.yml; did you mean %q?", id, Directory, nearest)
	} else {
		reference.Fail("%q is not the id in any %s/*/variant.yml", id, Directory)
	}
	return nil
}

// Schema returns the JSON Schema of a variant.yml.
func Schema() []byte {
	return yamlfile.Schema("Spawner template layer", func(file *yamlfile.Value) { readDescriptor(file) })
}
