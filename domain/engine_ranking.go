package domain

import (
	"sort"

	"github.com/tidwall/btree"
)

// ranking is a set ordered by a number, then by ID. Its zero value is empty.
type ranking[T any] struct {
	tree *btree.BTreeG[ranked[T]]
}

type ranked[T any] struct {
	rank  int64
	id    string
	value *T
}

func (r *ranking[T]) update(sign sign, rank int64, id string, value *T) {
	if r.tree == nil {
		r.tree = btree.NewBTreeGOptions(func(a, b ranked[T]) bool {
			return a.rank < b.rank || a.rank == b.rank && a.id < b.id
		}, btree.Options{NoLocks: true})
	}
	if sign == enter {
		r.tree.Set(ranked[T]{rank, id, value})
	} else {
		r.tree.Delete(ranked[T]{rank: rank, id: id})
	}
}

func (r *ranking[T]) len() int {
	if r.tree == nil {
		return 0
	}
	return r.tree.Len()
}

// first returns nil if the ranking is empty.
func (r *ranking[T]) first() *T {
	if r.tree == nil {
		return nil
	}
	item, _ := r.tree.Min()
	return item.value
}

// last takes a ranking that is not empty.
func (r *ranking[T]) last() *T {
	item, _ := r.tree.Max()
	return item.value
}

// firstWhere returns nil if nothing is acceptable.
func (r *ranking[T]) firstWhere(acceptable func(*T) bool) *T {
	for value := range r.all {
		if acceptable(value) {
			return value
		}
	}
	return nil
}

// all yields in order. The ranking must not change meanwhile.
func (r *ranking[T]) all(yield func(*T) bool) {
	if r.tree != nil {
		r.tree.Scan(func(item ranked[T]) bool { return yield(item.value) })
	}
}

func (r *ranking[T]) countBelow(rank int64) int {
	return sort.Search(r.len(), func(index int) bool {
		item, _ := r.tree.GetAt(index)
		return item.rank >= rank
	})
}

// appendOldest appends the first few.
func appendOldest[T any](to []*T, r *ranking[T], count int) []*T {
	for value := range r.all {
		if count--; count < 0 {
			break
		}
		to = append(to, value)
	}
	return to
}

// appendAround appends the few that are next to a rank on each side, and not one that has it.
func (r *ranking[T]) appendAround(to []ranked[T], rank int64, count int) []ranked[T] {
	if r.tree == nil || count <= 0 {
		return to
	}
	left := count
	take := func(item ranked[T]) bool {
		to, left = append(to, item), left-1
		return left > 0
	}
	r.tree.Descend(ranked[T]{rank: rank - 1}, take)
	left = count
	r.tree.Ascend(ranked[T]{rank: rank + 1}, take)
	return to
}
