package domain

import (
	"sort"

	"github.com/tidwall/btree"
)

// ranking is a set ordered by a number, then by ID. Its zero value is empty.
type ranking[T rankable] struct {
	tree *btree.BTreeG[ranked[T]]
}

// rankable is a pointer to an entity.
type rankable interface {
	comparable
	rankID() string
}

func (t *Ticket) rankID() string   { return string(t.ID) }
func (s *Session) rankID() string  { return string(s.ID) }
func (i *Instance) rankID() string { return string(i.ID) }
func (h *Host) rankID() string     { return string(h.ID) }

// ranked without a value comes before all that have its rank.
type ranked[T rankable] struct {
	rank  int64
	value T
}

func (a ranked[T]) before(b ranked[T]) bool {
	var none T
	if a.rank != b.rank || a.value == b.value || b.value == none {
		return a.rank < b.rank
	}
	return a.value == none || a.value.rankID() < b.value.rankID()
}

func (r *ranking[T]) update(sign sign, rank int64, value T) {
	if r.tree == nil {
		r.tree = btree.NewBTreeGOptions(ranked[T].before, btree.Options{NoLocks: true})
	}
	if sign == enter {
		r.tree.Set(ranked[T]{rank, value})
	} else {
		r.tree.Delete(ranked[T]{rank, value})
	}
}

func (r *ranking[T]) len() int {
	if r.tree == nil {
		return 0
	}
	return r.tree.Len()
}

// first returns nil if the ranking is empty.
func (r *ranking[T]) first() (none T) {
	if r.tree == nil {
		return none
	}
	item, _ := r.tree.Min()
	return item.value
}

// last takes a ranking that is not empty.
func (r *ranking[T]) last() T {
	item, _ := r.tree.Max()
	return item.value
}

// firstWhere returns nil if nothing is acceptable.
func (r *ranking[T]) firstWhere(acceptable func(T) bool) (none T) {
	for value := range r.all {
		if acceptable(value) {
			return value
		}
	}
	return none
}

// all yields in order. The ranking must not change meanwhile.
func (r *ranking[T]) all(yield func(T) bool) {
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
func appendOldest[T rankable](to []T, r *ranking[T], count int) []T {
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
	r.tree.Descend(ranked[T]{rank: rank}, take)
	left = count
	r.tree.Ascend(ranked[T]{rank: rank + 1}, take)
	return to
}

// below returns the last that has a lower rank, or nil.
func (r *ranking[T]) below(rank int64) (found T) {
	if r.tree != nil {
		r.tree.Descend(ranked[T]{rank: rank}, func(item ranked[T]) bool { found = item.value; return false })
	}
	return found
}

// above returns the first that has a higher rank, or nil.
func (r *ranking[T]) above(rank int64) (found T) {
	if r.tree != nil {
		r.tree.Ascend(ranked[T]{rank: rank + 1}, func(item ranked[T]) bool { found = item.value; return false })
	}
	return found
}
