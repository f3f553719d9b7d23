package applies

import (
	"math"
	"slices"
	"strings"
	"unicode"

	"spawner/domain"
	"spawner/internal/layers"
)

// undone lists the changes of other credentials that the draft would undo. A directory does not say which apply it was
// copied from. So each changed file is taken to descend from the kept version that it is most like, and to undo all changes since.
func (d *draft) undone(by domain.Actor) (undone []domain.Provenance, _ error) {
	if d.basis.Number != 0 && d.basis.Tree == "" && d.basis.By != by { // nothing tells what it changed
		return []domain.Provenance{{Apply: d.basis.Number, By: d.basis.By, At: d.basis.At}}, nil
	}
	applies := slices.DeleteFunc(slices.Clone(d.applies), func(a domain.Apply) bool { return a.Tree == "" })
	first := slices.IndexFunc(applies[min(1, len(applies)):], func(a domain.Apply) bool { return a.By != by })
	if first < 0 || len(d.changes) == 0 {
		return nil, nil
	}
	applies = applies[first:] // from the one before the first of another's
	trees := make([]layers.Tree, len(applies))
	for n, apply := range applies {
		var err error
		if trees[n], err = layers.ReadTree(apply.Tree, d.manifest); err != nil {
			return nil, err
		}
	}
	paths, versions := make([][]string, len(applies)), make([]layers.Entry, len(applies))
	for _, change := range d.changes {
		var theirs []int
		for n, tree := range trees {
			if versions[n] = tree.File(change.Path); n > 0 && versions[n] != versions[n-1] && applies[n].By != by {
				theirs = append(theirs, n)
			}
		}
		if theirs == nil {
			continue
		}
		ancestor, err := d.mostLike(d.tree.File(change.Path), versions)
		if err != nil {
			return nil, err
		}
		for _, n := range theirs {
			if n > ancestor {
				paths[n] = append(paths[n], change.Path)
			}
		}
	}
	for n, apply := range applies {
		if paths[n] != nil {
			undone = append(undone, domain.Provenance{Apply: apply.Number, By: apply.By, At: apply.At, ChangedFiles: domain.NameFiles(paths[n])})
		}
	}
	return undone, nil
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
