package applies

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"

	"spawner/domain"
	"spawner/groups"
)

// resolve loads the draft's configuration, unless the caller has, and compares its variants with those that are applied.
func (d *draft) resolve(given *domain.Configuration) (c domain.Configuration, err error) {
	if given != nil {
		c = *given
	} else {
		files := d.source(d.tree)
		if c, _, err = groups.LoadNetwork(files); err != nil || files.failure != nil {
			return c, cmp.Or(files.failure, refuse(domain.Invalid, "%v", err))
		}
	}
	c.Variants, c.Groups = slices.Clone(c.Variants), slices.Clone(c.Groups)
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
	c.Templates, _, err = d.compareStack(c.Templates, d.templates)
	return c, err
}

// compareVariant names the files that changed. A variant that has only lost its litter stays the release that it was.
func (d *draft) compareVariant(v *domain.Variant) error {
	applied := cmp.Or(d.variants[v.ID], &domain.Variant{})
	_, changed, err := d.compareStack(v.Layers, applied.Layers)
	if v.Origin.ChangedFiles = domain.NameFiles(changed); err != nil || v.Checksum == applied.Checksum {
		return err
	}
	for _, known := range slices.Concat([]*domain.Variant{applied}, d.untraced) {
		if known.ID != v.ID {
			continue
		}
		if stack, _, err := d.compareStack(v.Layers, known.Layers); err != nil {
			return err
		} else if slices.Equal(stack, known.Layers) {
			v.Checksum, v.Layers = known.Checksum, known.Layers
			break
		}
	}
	return nil
}

// compareStack gives each layer's place to the applied one if that has the same content, and lists the changed files of the others.
func (d *draft) compareStack(stack, applied []domain.Layer) (same []domain.Layer, changed []string, _ error) {
	for _, layer := range stack {
		var old domain.Layer
		if n := slices.IndexFunc(applied, func(other domain.Layer) bool { return other.ID == layer.ID }); n >= 0 {
			old = applied[n]
		}
		difference, err := d.compareLayers(old.Checksum, layer.Checksum)
		if err != nil {
			return nil, nil, err
		} else if difference.none {
			layer = old
		}
		same, changed = append(same, layer), append(changed, difference.files...)
	}
	return same, changed, nil
}

// difference is between two versions of a layer. It may lie in directories alone.
type difference struct {
	none  bool
	files []string
}

// compareLayers remembers its results, since many variants share a parent.
func (d *draft) compareLayers(old, current domain.Checksum) (difference, error) {
	pair := [2]domain.Checksum{old, current}
	if known, compared := d.differences[pair]; compared {
		return known, nil
	} else if old == current {
		return difference{none: old != ""}, nil
	}
	before, err := d.manifest(old)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrInvalid) { // a layer that is new, or lost
		return difference{}, err
	}
	before = before.WithoutLitter()
	directory := d.tree.DirectoryOf(current)
	d.differences[pair] = difference{
		none: err == nil && before.Checksum() == current, files: pathsOf(directory, changedFiles(before, d.tree.Layer(directory))),
	}
	return d.differences[pair], nil
}
