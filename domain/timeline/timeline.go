// Package timeline runs a world in simulated time. The simulation and rehearsals both play the real rules on one.
package timeline

import "container/heap"

// Timeline holds what is yet to happen. The zero value is empty.
type Timeline[T ~int64] struct {
	future  future[T]
	planned int
}

// Plan has something happen at a time, after all that was planned for that time before.
func (t *Timeline[T]) Plan(at T, do func()) {
	t.planned++
	heap.Push(&t.future, &happening[T]{at, t.planned, do})
}

// Advance moves now to the next happening and runs it, unless the owner's alarm comes first. An alarm of zero is none.
// Something must be planned.
func (t *Timeline[T]) Advance(now *T, alarm T, ring func()) {
	if alarm != 0 && alarm < t.future[0].at {
		*now = max(*now, alarm)
		ring()
		return
	}
	next := heap.Pop(&t.future).(*happening[T])
	*now = next.at
	next.do()
}

type happening[T ~int64] struct {
	at    T
	order int
	do    func()
}

// future implements [heap.Interface].
type future[T ~int64] []*happening[T]

func (f *future[T]) Len() int      { return len(*f) }
func (f *future[T]) Swap(i, j int) { (*f)[i], (*f)[j] = (*f)[j], (*f)[i] }
func (f *future[T]) Push(h any)    { *f = append(*f, h.(*happening[T])) }

func (f *future[T]) Less(i, j int) bool {
	a, b := (*f)[i], (*f)[j]
	return a.at < b.at || a.at == b.at && a.order < b.order
}

func (f *future[T]) Pop() any {
	last := len(*f) - 1
	h := (*f)[last]
	(*f)[last], *f = nil, (*f)[:last]
	return h
}
