package applies

import (
	"cmp"
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/groups"
	"spawner/internal/layers"
	"spawner/templates"
)

// itemsListed keeps a page small, however many files a folder has.
const itemsListed = 200

// Place is what the latest apply has at a path: a folder, a file, or nothing yet.
type Place struct {
	layers.Entry
	Exists bool
	// Version is for [wire.FileEdit.Seen]. Locked says why the author may not change the place, which then has no version or text.
	Version domain.Checksum
	Locked  string
	IsText  bool
	Text    string
	// Items are a folder's, and Unlisted counts those beyond the limit. The top has those of groups/ and templates/.
	Items    []layers.Entry
	Unlisted int
	// Layers lists the IDs that groups and templates can refer to.
	Layers []domain.LayerID
}

// Browse reads only the template that the path is in.
func (k Keeper) Browse(ctx context.Context, by Author, name string) (Place, error) {
	h, p, tree, err := k.open(ctx, by, name)
	if err != nil {
		return Place{}, err
	}
	place := Place{Entry: tree.File(name), Layers: h.layerIDs()}
	if name == "" || name == groups.Directory || name == templates.Directory {
		place.Entry, place.Exists = layers.Entry{Directory: true}, true
		root, err := h.root(h.latest.Tree)
		place.list(root, func(item layers.Entry) bool { return path.Dir(item.Path) != "." && p.shows(item.Path) })
		return place, err
	}
	directory, within := layers.SplitAtLayer(name)
	layer := tree.Layer(directory)
	if folder, _ := layer.Find(within); folder.Directory || within == "" && layer != nil {
		place.Directory = true
		place.list(contentOf(tree, name), func(item layers.Entry) bool { return strings.LastIndexByte(item.Path, '/') <= len(within) })
		for n := range place.Items {
			place.Items[n].Path = path.Join(directory, place.Items[n].Path)
		}
	}
	if place.Exists, place.Path = place.Directory || place.Hash != "", name; !place.Exists {
		if err := checkPlace(place.Entry); err != nil {
			return Place{}, err
		}
	}
	return place, place.unlock(h, p, tree)
}

// open refuses a path that the author may not know of.
func (k Keeper) open(ctx context.Context, by Author, name string) (h *history, p permit, tree layers.Tree, err error) {
	if name != "" && !fs.ValidPath(name) {
		return nil, p, tree, checkPlace(layers.Entry{Path: name})
	}
	if h, err = k.read(ctx); err != nil {
		return nil, p, tree, err
	}
	if h.latest.Number != 0 && h.latest.Tree == "" {
		return nil, p, tree, refuse(domain.NotFound, "apply %d came without its files: run `spawner apply` once", h.latest.Number)
	}
	if p, err = k.permitOf(h, by); err != nil {
		return nil, p, tree, err
	} else if !p.shows(name) {
		return nil, p, tree, refuse(domain.Forbidden, "%.200q: %s", name, othersRule)
	}
	directory, _ := layers.SplitAtLayer(name)
	tree, err = h.part(h.latest.Tree, func(layer layers.Entry) bool { return layer.Path == directory })
	return h, p, tree, err
}

// list puts folders first.
func (p *Place) list(entries layers.Manifest, wanted func(layers.Entry) bool) {
	for _, folders := range []bool{true, false} {
		for _, entry := range entries {
			switch {
			case entry.Directory != folders || !wanted(entry):
			case len(p.Items) == itemsListed:
				p.Unlisted++
			default:
				p.Items = append(p.Items, layers.Entry{Path: entry.Path, Directory: entry.Directory, Size: entry.Size})
			}
		}
	}
}

func (p *Place) unlock(h *history, permitted permit, tree layers.Tree) (err error) {
	if refusal := permitted.check(p.Entry); refusal != nil {
		p.Hash, p.Locked = "", refusal.Error()
		return nil
	}
	if p.Version = versionOf(tree, p.Path); p.Directory {
		return nil
	}
	p.Text, p.IsText, err = (&draft{history: h}).text(p.Entry)
	if !p.IsText {
		p.Text = ""
	} else if !permitted.all && !permitted.groupFiles[p.Path] && mayHoldPassword(p.Path, p.Text) {
		*p = Place{Entry: layers.Entry{Path: p.Path, Size: p.Size}, Exists: true, Locked: passwordRule}
	}
	return err
}

// contentOf returns all that lies in a folder of a template, with paths from the template's top.
func contentOf(tree layers.Tree, folder string) layers.Manifest {
	directory, within := layers.SplitAtLayer(folder)
	if within == "" {
		return tree.Layer(directory)
	}
	return tree.Layer(directory).Within(within)
}

// versionOf is the same only for the same content of a file or a folder. It is empty if there is none.
func versionOf(tree layers.Tree, name string) domain.Checksum {
	if content := contentOf(tree, name); len(content) > 0 {
		return content.Checksum()
	}
	return tree.File(name).Hash
}

func (h *history) layerIDs() (ids []domain.LayerID) {
	for _, layer := range h.templates {
		ids = append(ids, layer.ID)
	}
	for _, variant := range h.variants {
		for _, layer := range cmp.Or(variant, &domain.Variant{}).Layers {
			ids = append(ids, layer.ID)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func (h *history) root(tree domain.Checksum) (layers.Manifest, error) {
	if tree == "" {
		return nil, nil
	}
	return h.manifest(tree)
}

// part reads a tree in which only the wanted templates have their content.
func (h *history) part(tree domain.Checksum, wanted func(layer layers.Entry) bool) (layers.Tree, error) {
	root, err := h.root(tree)
	if err != nil {
		return layers.Tree{}, err
	}
	needed := map[domain.Checksum]bool{tree: true}
	for _, entry := range root {
		needed[entry.Hash] = needed[entry.Hash] || entry.Directory && wanted(entry)
	}
	return layers.ReadTree(tree, func(checksum domain.Checksum) (layers.Manifest, error) {
		if !needed[checksum] {
			return nil, nil
		}
		return h.manifest(checksum)
	})
}

// Record is what one apply changed.
type Record struct {
	domain.Apply
	Latest bool
	// Changes leaves out what the author may not know of, and is nil if the apply before is not kept.
	Changes []wire.FileChange
	// Undoable says that the author may make the opposite changes.
	Undoable bool
	// Layers are the versions of templates that it brought.
	Layers []domain.Checksum
}

// Recall reads only the templates that the apply changed.
func (k Keeper) Recall(ctx context.Context, by Author, number domain.ApplyNumber) (Record, error) {
	h, err := k.read(ctx)
	if err != nil {
		return Record{}, err
	}
	n := h.index(number)
	if n < 0 {
		_, err := h.keptTree(number)
		return Record{}, err
	}
	record := Record{Apply: h.applies[n], Latest: number == h.latest.Number}
	if n == 0 || record.Tree == "" || h.applies[n-1].Tree == "" {
		return record, nil
	}
	p, err := k.permitOf(h, by)
	if err != nil {
		return record, err
	}
	d := &draft{history: h, basis: h.applies[n-1]}
	if d.before, _, err = h.partUnlike(d.basis.Tree, record.Tree); err != nil {
		return record, err
	}
	if d.tree, record.Layers, err = h.partUnlike(record.Tree, d.basis.Tree); err != nil {
		return record, err
	}
	d.changes = changedFiles(d.before.Entries(), d.tree.Entries())
	all := len(d.changes)
	d.changes = slices.DeleteFunc(d.changes, func(c layers.Change) bool { return p.check(layers.Entry{Path: c.Path}) != nil })
	record.Undoable = all > 0 && len(d.changes) == all
	record.Changes, err = d.describeChanges()
	return record, err
}

// partUnlike reads, and lists, the templates of a tree that another lacks.
func (h *history) partUnlike(tree, other domain.Checksum) (_ layers.Tree, unlike []domain.Checksum, _ error) {
	others, err := h.root(other)
	if err != nil {
		return layers.Tree{}, nil, err
	}
	part, err := h.part(tree, func(layer layers.Entry) bool {
		same, _ := others.Find(layer.Path)
		if same != layer && strings.Contains(layer.Path, "/") {
			unlike = append(unlike, layer.Hash)
		}
		return same != layer
	})
	return part, unlike, err
}
