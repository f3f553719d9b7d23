package applies

import (
	"math"
	"slices"
	"strings"
	"unicode"

	"spawner/domain"
	"spawner/internal/layers"
)

// undone lists the changes of others that the draft would undo. Edits in place count as others', whoever made them.
func (d *draft) undone(by domain.Actor) (undone []domain.Provenance, _ error) {
	if d.basis.Number != 0 && d.basis.Tree == "" && d.basis.By != by { // nothing tells what it changed
		return []domain.Provenance{{Apply: d.basis.Number, By: d.basis.By, At: d.basis.At}}, nil
	}
	t := trail{by: by, applies: slices.DeleteFunc(slices.Clone(d.applies), func(a domain.Apply) bool { return a.Tree == "" })}
	overtaken, unseen := d.sortChanges()
	if overtaken == nil {
		first := slices.IndexFunc(t.applies[min(1, len(t.applies)):], t.isAnothers)
		if first < 0 || unseen == nil {
			return nil, nil
		}
		t.applies = t.applies[first:] // from the one before the first of another's
	}
	t.trees, t.undone = make([]layers.Tree, len(t.applies)), make([][]string, len(t.applies))
	for n, apply := range t.applies {
		var err error
		if t.trees[n], err = layers.ReadTree(apply.Tree, d.manifest); err != nil {
			return nil, err
		}
	}
	for _, name := range overtaken {
		t.noteSince(name, d.seen[name])
	}
	for _, name := range unseen {
		if err := t.noteLikely(d, name); err != nil {
			return nil, err
		}
	}
	for n, apply := range t.applies {
		if paths := t.undone[n]; paths != nil {
			undone = append(undone, domain.Provenance{Apply: apply.Number, By: apply.By, At: apply.At, ChangedFiles: domain.NameFiles(paths)})
		}
	}
	return undone, nil
}

// sortChanges returns the changed places that are no longer as the editor saw them, and the changed files of which it does not say.
func (d *draft) sortChanges() (overtaken, unseen []string) {
	compared := map[string]bool{}
	for _, change := range d.changes {
		covered := false
		for name := range upwards(change.Path) {
			version, given := d.seen[name]
			if given && !compared[name] && version != versionOf(d.before, name) {
				overtaken = append(overtaken, name)
			}
			covered, compared[name] = covered || given, true
		}
		if !covered {
			unseen = append(unseen, change.Path)
		}
	}
	return overtaken, unseen
}

// trail is a run of applies, each with its files and with those of its changes that are undone.
type trail struct {
	by      domain.Actor
	applies []domain.Apply
	trees   []layers.Tree
	undone  [][]string
}

func (t trail) isAnothers(a domain.Apply) bool { return a.By != t.by || a.InPlace }

// noteSince notes all changes to a place since it had a version. The oldest apply stands for those that are no longer kept.
func (t trail) noteSince(name string, seen domain.Checksum) {
	noted := false
	for n, tree := range slices.Backward(t.trees) {
		version := versionOf(tree, name)
		if version == seen {
			return
		} else if n == 0 && !noted || n > 0 && version != versionOf(t.trees[n-1], name) {
			t.undone[n], noted = append(t.undone[n], name), true
		}
	}
}

// noteLikely is for a directory, which does not say which apply it was copied from. Its file is taken to descend from
// the kept version that it is most like, and to undo all changes since.
func (t trail) noteLikely(d *draft, name string) error {
	file, versions, last := d.tree.File(name), make([]layers.Entry, len(t.trees)), 0
	var theirs []int
	for n, tree := range t.trees {
		if versions[n] = tree.File(name); n > 0 && versions[n] != versions[n-1] {
			if last = n; t.isAnothers(t.applies[n]) {
				theirs = append(theirs, n)
			}
		}
	}
	if theirs == nil {
		return nil
	}
	ancestor, err := d.mostLike(file, versions)
	if err == nil && ancestor >= last && t.applies[last].InPlace { // it has no other copy, so doubt is enough
		var follows bool
		if follows, err = d.clearlyFollows(file, versions[last-1], versions[last]); !follows {
			ancestor = last - 1
		}
	}
	for _, n := range theirs {
		if n > ancestor {
			t.undone[n] = append(t.undone[n], name)
		}
	}
	return err
}

// clearlyFollows reports whether a file is text, and more like the newer of two versions than like the older.
func (d *draft) clearlyFollows(file, older, newer layers.Entry) (bool, error) {
	var texts [3]string
	for n, entry := range []layers.Entry{file, older, newer} {
		text, isText, err := d.text(entry)
		if texts[n] = text; !isText || file.Hash == "" {
			return false, err
		}
	}
	return distance(texts[0], texts[2]) < distance(texts[0], texts[1]), nil
}

// mostLike returns the index of the version that a file is most like, and of equals the latest.
func (d *draft) mostLike(file layers.Entry, versions []layers.Entry) (int, error) {
	for n, version := range slices.Backward(versions) {
		if version == file {
			return n, nil
		}
	}
	latest := len(versions) - 1
	text, isText, err := d.text(file)
	if !isText || file.Hash == "" {
		return latest, err
	}
	best, least := latest, math.MaxInt
	for n, version := range slices.Backward(versions) {
		if version.Hash == "" || n < latest && version == versions[n+1] {
			continue
		}
		other, isText, err := d.text(version)
		if err != nil {
			return 0, err
		}
		if far := distance(text, other); isText && far < least {
			best, least = n, far
		}
	}
	return best, nil
}

// distance counts the pairs of neighbouring words that only one of two texts has. Pairs tell "max: 5" from "min: 5", and
// unlike lines they tell apart two edits within one line.
func distance(a, b string) (pairs int) {
	surplus := map[[2]string]int{}
	for sign, text := range map[int]string{1: a, -1: b} {
		previous := ""
		for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
			surplus[[2]string{previous, word}] += sign
			previous = word
		}
	}
	for _, count := range surplus {
		pairs += max(count, -count)
	}
	return pairs
}
