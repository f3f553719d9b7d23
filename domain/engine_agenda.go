package domain

import "slices"

// task is an entity to settle, and the event that made it necessary.
type task struct {
	ref   Ref
	cause Position
	// strand tells apart the unrelated things that one step does; see [step.apart].
	strand int
	// priority is set for groups. A group with a higher one is settled first, and so gets room on hosts first.
	priority int
	// servers is set for groups that wait for room. Of equal priority, the one with the fewest goes first, so none is starved.
	servers int
}

func (t task) precedes(other task) bool {
	return t.priority > other.priority || t.priority == other.priority && t.servers < other.servers
}

// agenda holds the entities that the current step has yet to settle. Groups go
// last, so that they match and scale on facts that have stopped moving.
type agenda struct {
	entities, groups worklist
}

func (a *agenda) take() (task, bool) {
	if t, ok := a.entities.pop(); ok {
		return t, true
	}
	return a.groups.pop()
}

// worklist is a queue, by priority, that holds each entity once, and reuses its memory whenever it runs empty.
type worklist struct {
	tasks []task
	next  int
	// listed is nil while the queue is short, since searching it is then quicker than hashing.
	listed map[Ref]struct{}
}

const shortWorklist = 16

// push reports whether the entity was waiting already.
func (w *worklist) push(t task) (repeated bool) {
	waiting := w.tasks[w.next:]
	if w.listed == nil && len(waiting) >= shortWorklist {
		w.listed = map[Ref]struct{}{}
		for _, other := range waiting {
			w.listed[other.ref] = struct{}{}
		}
	}
	sameEntity := func(other task) bool { return other.ref == t.ref }
	if _, listed := w.listed[t.ref]; listed || w.listed == nil && slices.ContainsFunc(waiting, sameEntity) {
		return true
	}
	if w.listed != nil {
		w.listed[t.ref] = struct{}{}
	}
	place := len(w.tasks)
	for place > w.next && t.precedes(w.tasks[place-1]) {
		place--
	}
	w.tasks = slices.Insert(w.tasks, place, t)
	return false
}

// disown takes the cause from a waiting task if another strand makes it necessary too, since nothing says which of the
// two its events will follow from.
func (w *worklist) disown(again task) {
	for n := w.next; n < len(w.tasks); n++ {
		if waiting := &w.tasks[n]; waiting.ref == again.ref {
			if waiting.strand != again.strand {
				waiting.cause = 0
			}
			return
		}
	}
}

func (w *worklist) pop() (task, bool) {
	if w.next == len(w.tasks) {
		*w = worklist{tasks: w.tasks[:0]}
		return task{}, false
	}
	t := w.tasks[w.next]
	w.next++
	delete(w.listed, t.ref)
	return t, true
}
