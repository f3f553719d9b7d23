package domain

import (
	"cmp"
	"container/heap"
)

// timers holds one wake-up for each entity that waits for a deadline.
type timers struct {
	byTime timerHeap
	byRef  map[Ref]*timer
}

type timer struct {
	at    Time
	ref   Ref
	cause Position
	index int // in the heap
}

func newTimers() timers { return timers{byRef: map[Ref]*timer{}} }

// set replaces the entity's wake-up; zero removes it.
func (t *timers) set(task task, at Time) {
	switch booked := t.byRef[task.ref]; {
	case booked == nil && at == 0:
	case booked == nil:
		booked = &timer{at: at, ref: task.ref, cause: task.cause}
		t.byRef[task.ref] = booked
		heap.Push(&t.byTime, booked)
	case at == 0:
		delete(t.byRef, task.ref)
		heap.Remove(&t.byTime, booked.index)
	case at != booked.at:
		booked.at, booked.cause = at, task.cause
		heap.Fix(&t.byTime, booked.index)
	}
}

// advance moves the entity's wake-up earlier, never later.
func (t *timers) advance(task task, at Time) {
	if booked := t.byRef[task.ref]; booked == nil || at < booked.at {
		t.set(task, at)
	}
}

// overdue reports whether the entity's wake-up has come, and has yet to be acted on.
func (t *timers) overdue(ref Ref, now Time) bool {
	if len(t.byTime) == 0 || t.byTime[0].at > now {
		return false
	}
	booked := t.byRef[ref]
	return booked != nil && booked.at <= now
}

// first returns the zero timer if there is none.
func (t *timers) first() timer {
	if len(t.byTime) == 0 {
		return timer{}
	}
	return *t.byTime[0]
}

func (t *timers) popDue(now Time) (task, bool) {
	first := t.first()
	if first.at == 0 || first.at > now {
		return task{}, false
	}
	due := task{ref: first.ref, cause: first.cause}
	t.set(due, 0)
	return due, true
}

// timerHeap implements [heap.Interface].
type timerHeap []*timer

func (h *timerHeap) Len() int { return len(*h) }

func (h *timerHeap) Less(i, j int) bool {
	a, b := (*h)[i], (*h)[j]
	if a.at != b.at {
		return a.at < b.at
	}
	return cmp.Or(cmp.Compare(a.ref.ID, b.ref.ID), cmp.Compare(a.ref.Kind, b.ref.Kind)) < 0
}

func (h *timerHeap) Swap(i, j int) {
	all := *h
	all[i], all[j] = all[j], all[i]
	all[i].index, all[j].index = i, j
}

func (h *timerHeap) Push(added any) {
	t := added.(*timer)
	t.index, *h = len(*h), append(*h, t)
}

func (h *timerHeap) Pop() any {
	last := len(*h) - 1
	t := (*h)[last]
	(*h)[last], *h = nil, (*h)[:last]
	return t
}
