package domain

import (
	"iter"
	"slices"
)

// sign tells an index function whether to add an entity or to remove it. An edit removes the entity, changes it and
// adds it again. So one function serves both directions, and also builds the indexes of a restored snapshot.
type sign int

const (
	enter   sign = 1
	takeOut sign = -1
)

func setMember[K comparable, V any](set map[K]V, sign sign, key K, value V) {
	if sign == enter {
		set[key] = value
	} else {
		delete(set, key)
	}
}

// setListed keeps a short list for each key, and no key without one.
func setListed[K, V comparable](lists map[K][]V, sign sign, key K, value V) {
	list := lists[key]
	if sign == enter {
		lists[key] = append(list, value)
	} else if list = slices.DeleteFunc(list, func(v V) bool { return v == value }); len(list) > 0 {
		lists[key] = list
	} else {
		delete(lists, key)
	}
}

// sparseLists is for many keys that nearly all have one value, where a list for each would double the memory.
type sparseLists[K, V comparable] struct {
	first  map[K]V
	others map[K][]V
}

func newSparseLists[K, V comparable]() sparseLists[K, V] {
	return sparseLists[K, V]{first: map[K]V{}, others: map[K][]V{}}
}

func (l sparseLists[K, V]) set(sign sign, key K, value V) {
	first, known := l.first[key]
	switch others := l.others[key]; {
	case known && first != value:
		setListed(l.others, sign, key, value)
	case sign == takeOut && len(others) > 0:
		l.first[key] = others[0]
		setListed(l.others, takeOut, key, others[0])
	default:
		setMember(l.first, sign, key, value)
	}
}

func (l sparseLists[K, V]) of(key K) iter.Seq[V] {
	return func(yield func(V) bool) {
		if first, known := l.first[key]; known && yield(first) {
			slices.Values(l.others[key])(yield)
		}
	}
}

// byID yields a map's values in a fixed order, so that map order decides nothing.
func byID[K ~string, V any](entities map[K]V) iter.Seq[V] {
	return func(yield func(V) bool) {
		ids := make([]K, 0, len(entities))
		for id := range entities {
			ids = append(ids, id)
		}
		slices.Sort(ids)
		for _, id := range ids {
			if value, ok := entities[id]; ok && !yield(value) {
				return
			}
		}
	}
}
