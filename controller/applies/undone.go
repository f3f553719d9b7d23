package applies

import (
	"maps"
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
	if len(t.applies) == 0 || overtaken == nil && unseen == nil {
		return nil, nil
	}
	if err := t.reachBack(d, overtaken != nil); err != nil {
		return nil, err
	}
	if overtaken == nil && !slices.ContainsFunc(t.earlier, t.isNews) {
		first := slices.IndexFunc(t.applies[1:], t.isAnothers)
		if first < 0 {
			return nil, nil
		}
		t.applies = t.applies[first:] // from the one before the first of another's
	}
	t.trees, t.undone = make([]layers.Tree, len(t.applies)), map[domain.ApplyNumber][]string{}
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
	for _, apply := range slices.Concat(t.earlier, t.applies) {
		if paths := t.undone[apply.Number]; paths != nil {
			undone = append(undone, domain.Provenance{Apply: apply.Number, By: apply.By, At: apply.At, ChangedFiles: domain.NameFiles(paths)})
			delete(t.undone, apply.Number) // the oldest that is kept is in both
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
	// earlier are the applies up to the oldest that is kept. Only their events tell what they changed.
	earlier []domain.Apply
	// had is the latest apply whose files the edit's directory is known to have had, or zero.
	had    domain.ApplyNumber
	undone map[domain.ApplyNumber][]string
}

func (t trail) isAnothers(a domain.Apply) bool { return a.By != t.by || a.InPlace }

// isNews reports whether an apply is another's that the directory may lack. The first one is nobody's change.
func (t trail) isNews(a domain.Apply) bool { return t.isAnothers(a) && a.Number > max(t.had, 1) }

func (t trail) note(a domain.Apply, name string) {
	t.undone[a.Number] = append(t.undone[a.Number], name)
}

// reachBack finds the edit's origin, and reads the earlier applies if they matter.
func (t *trail) reachBack(d *draft, overtaken bool) (err error) {
	if t.had = latestWith(t.applies, d.origin); t.applies[0].Number > 1 && (t.had == 0 || overtaken) {
		t.earlier, err = d.loggedUpTo(t.applies[0].Number)
		t.had = max(t.had, latestWith(t.earlier, d.origin))
	}
	return err
}

func latestWith(applies []domain.Apply, tree domain.Checksum) domain.ApplyNumber {
	for _, apply := range slices.Backward(applies) {
		if tree != "" && apply.Tree == tree {
			return apply.Number
		}
	}
	return 0
}

// names reports whether an apply's event names a file, or one in a folder.
func names(a domain.Apply, place string) bool {
	return slices.ContainsFunc(a.Files, func(file string) bool { return file == place || strings.HasPrefix(file, place+"/") })
}

// mayHaveChanged also counts the files that the event had no room for, which follow the others by path.
func mayHaveChanged(a domain.Apply, place string) bool {
	return names(a, place) || a.MoreFiles > 0 && len(a.Files) > 0 && place > a.Files[len(a.Files)-1]
}

// noteSince notes all changes to a place since it had a version.
func (t trail) noteSince(name string, seen domain.Checksum) {
	noted := false
	for n, tree := range slices.Backward(t.trees) {
		version := versionOf(tree, name)
		if version == seen {
			return
		} else if n > 0 && version != versionOf(t.trees[n-1], name) {
			t.note(t.applies[n], name)
			noted = true
		}
	}
	if noted {
		return
	}
	for _, apply := range slices.Backward(t.earlier) {
		if mayHaveChanged(apply, name) {
			t.note(apply, name)
			return
		}
	}
	t.note(t.applies[0], name) // it stands for those that the log no longer has
}

// noteLikely is for a directory. Its file undoes all changes since the kept version that it is most like, since even a directory
// that has had them can get an older copy back. It also undoes any that the directory may never have had, unless it plainly keeps them.
func (t trail) noteLikely(d *draft, name string) error {
	file, versions, changed := d.tree.File(name), make([]layers.Entry, len(t.trees)), false
	var theirs []int
	for n, tree := range t.trees {
		if versions[n] = tree.File(name); n > 0 && versions[n] != versions[n-1] {
			if changed = true; t.isAnothers(t.applies[n]) {
				theirs = append(theirs, n)
			}
		}
	}
	if t.noteEarlier(name, changed); theirs == nil {
		return nil
	}
	ancestor, err := d.mostLike(file, versions)
	if err != nil {
		return err
	}
	for _, n := range theirs {
		kept := n <= ancestor
		if kept && t.isNews(t.applies[n]) {
			if kept, err = d.keeps(file, versions[n-1], versions[n], versions[len(versions)-1]); err != nil {
				return err
			}
		}
		if !kept {
			t.note(t.applies[n], name)
		}
	}
	return nil
}

// noteEarlier notes the changes to a file that came after the directory's origin. If that is unknown, only the file's last one counts.
func (t trail) noteEarlier(name string, changedSince bool) {
	for _, apply := range slices.Backward(t.earlier) {
		switch {
		case t.had != 0:
			if t.isNews(apply) && mayHaveChanged(apply, name) {
				t.note(apply, name)
			}
		case changedSince:
			return
		case names(apply, name):
			if t.isNews(apply) {
				t.note(apply, name)
			}
			return
		}
	}
}

// keeps reports whether a file has all that the latest version still has of the change from one version to another.
func (d *draft) keeps(file, from, to, latest layers.Entry) (bool, error) {
	var counts [4]map[[2]string]int
	for n, entry := range []layers.Entry{file, from, to, latest} {
		text, isText, err := d.text(entry)
		if !isText { // any later change has replaced all of it
			return to != latest, err
		}
		counts[n] = pairsIn(text, unicode.IsSpace)
	}
	mine, before, after, now := counts[0], counts[1], counts[2], counts[3]
	for _, pairs := range []map[[2]string]int{before, after} {
		for pair := range pairs {
			if gain := after[pair] - before[pair]; now[pair] == after[pair] && gain*(mine[pair]-after[pair]) < 0 {
				return false, nil
			}
		}
	}
	return !maps.Equal(before, after) || to != latest, nil // a change of spacing or of the mode leaves nothing to go by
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

// distance counts the pairs of neighbouring words that only one of two texts has.
func distance(a, b string) (pairs int) {
	parts := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	surplus := pairsIn(a, parts)
	for pair, count := range pairsIn(b, parts) {
		surplus[pair] -= count
	}
	for _, count := range surplus {
		pairs += max(count, -count)
	}
	return pairs
}

// pairsIn counts neighbouring words. Pairs tell "max: 5" from "min: 5", and unlike lines they tell apart two edits within one line.
func pairsIn(text string, parts func(rune) bool) map[[2]string]int {
	pairs, previous := map[[2]string]int{}, ""
	for word := range strings.FieldsFuncSeq(text, parts) {
		pairs[[2]string{previous, word}]++
		previous = word
	}
	return pairs
}
