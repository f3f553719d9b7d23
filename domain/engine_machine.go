package domain

import (
	"context"
	"slices"

	"github.com/looplab/fsm"
)

// Machine is a state machine that is declared once. An [fsm.FSM] for each entity
// would be slow, so one is walked at the program's start, and entities consult the
// table of the transitions that it made.
type Machine[S ~string] struct {
	initial S
	events  fsm.Events
	arrows  map[[2]S]bool
}

func newMachine[S ~string](initial S, events ...fsm.EventDesc) Machine[S] {
	m := Machine[S]{initial: initial, events: events, arrows: map[[2]S]bool{}}
	machine := m.build()
	for _, from := range sources(events) {
		machine.SetState(from)
		for _, name := range machine.AvailableTransitions() {
			machine.SetState(from)
			// An arrow back to the same state is an error to the library, and needs no entry.
			if machine.Event(context.Background(), name) == nil {
				m.arrows[[2]S{S(from), S(machine.Current())}] = true
			}
		}
	}
	return m
}

func (m Machine[S]) build() *fsm.FSM { return fsm.NewFSM(string(m.initial), m.events, nil) }

func sources(events fsm.Events) (states []string) {
	for _, event := range events {
		states = append(states, event.Src...)
	}
	slices.Sort(states)
	return slices.Compact(states)
}

func arrow[S ~string](name string, to S, from ...S) fsm.EventDesc {
	event := fsm.EventDesc{Name: name, Dst: string(to)}
	for _, state := range from {
		event.Src = append(event.Src, string(state))
	}
	return event
}

// Allows reports whether an arrow leads from one state to the other.
func (m Machine[S]) Allows(from, to S) bool { return m.arrows[[2]S{from, to}] }

// Diagram draws the machine as a Mermaid state diagram.
func (m Machine[S]) Diagram() (string, error) {
	return fsm.VisualizeForMermaidWithGraphType(m.build(), fsm.StateDiagram)
}

func (m Machine[S]) move(state *S, to S) {
	if !m.Allows(*state, to) {
		contradict("no arrow leads from %s to %s", *state, to)
	}
	*state = to
}
