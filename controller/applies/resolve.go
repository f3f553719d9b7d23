package applies

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"

	"spawner/domain"
	"spawner/groups"
	"spawner/internal/layers"
)

// resolve loads the draft's configuration, unless the caller has, and compares its variants with those that are applied.
func (d *draft) resolve(given *domain.Configuration) (c domain.Configuration, err error) {
	if given != nil {
		c = *given
	} else {
		files := &source{draft: d}
		if c, _, err = groups.LoadNetwork(files); err != nil || files.failure != nil {
			return c, cmp.Or(files.failure, refuse(domain.Invalid, "%v", err))
		}
	}
	c.Variants, c.Templates, c.Groups = slices.Clone(c.Variants), slices.Clone(c.Templates), slices.Clone(c.Groups)
	checksums := map[domain.VariantID]domain.Checksum{}
	for n := range c.Variants {
		if err := d.compareVariant(&c.Variants[n]); err != nil {
			return c, err
		}
		checksums[c.Variants[n].ID] = c.Variants[n].Checksum
	}
	for n := range c.Groups {
		c.Groups[n].Variants = slices.Clone(c.Groups[n].Variants)
		for at, choice := range c.Groups[n].Variants {
			c.Groups[n].Variants[at].Checksum = checksums[choice.ID]
		}
	}
	for n, template := range c.Templates {
		if c.Templates[n], _, err = d.compareLayer(template, d.templates); err != nil {
			return c, err
		}
	}
	return c, nil
}

// compareVariant names the files that changed. A variant that has only lost its litter stays the release that it was.
func (d *draft) compareVariant(v *domain.Variant) error {
	applied := cmp.Or(d.variants[v.ID], &domain.Variant{})
	var stack []domain.Layer
	var changed []string
	for _, layer := range v.Layers {
		same, paths, err := d.compareLayer(layer, applied.Layers)
		if err != nil {
			return err
		}
		stack, changed = append(stack, same), append(changed, paths...)
	}
	if v.Origin.ChangedFiles = domain.NameFiles(changed); applied.ID != "" && slices.Equal(stack, applied.Layers) {
		v.Checksum, v.Layers = applied.Checksum, applied.Layers
	}
	return nil
}

// compareLayer returns the applied layer if that has the same content, and otherwise the new one with its changed files.
func (d *draft) compareLayer(layer domain.Layer, applied []domain.Layer) (_ domain.Layer, changed []string, err error) {
	if slices.Contains(applied, layer) {
		return layer, nil, nil
	}
	var old layers.Manifest
	if n := slices.IndexFunc(applied, func(other domain.Layer) bool { return other.ID == layer.ID }); n >= 0 {
		if old, err = d.manifest(applied[n].Checksum); err != nil && !errors.Is(err, fs.ErrNotExist) { // an apply mends that
			return layer, nil, err
		}
		if old = old.WithoutLitter(); old.Checksum() == layer.Checksum {
			return applied[n], nil, nil
		}
	}
	directory := d.tree.DirectoryOf(layer.Checksum)
	return layer, pathsOf(directory, changedFiles(old, d.tree.Layer(directory))), nil
}
