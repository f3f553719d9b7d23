package domain

import "fmt"

// Refusal is the error of a command that changed nothing.
type Refusal struct { //nolint:errname // a refusal is an answer, not a fault
	Kind    RefusalKind `json:"kind"`
	Message string      `json:"message"`
}

func (r *Refusal) Error() string { return r.Message }

// RefusalKind tells a caller what to do about a [Refusal].
type RefusalKind int

// The kinds of refusal.
const (
	Invalid     RefusalKind = iota + 1 // wrong whatever the state
	Conflict                           // not possible as things stand
	NotFound                           // names something unknown
	Forbidden                          // the actor may not, or no longer
	Stale                              // builds on what has changed since it was read
	Late                               // came after its caller's deadline
	Unconfirmed                        // would do harm, to which the caller has yet to agree
)

func refuse(kind RefusalKind, format string, args ...any) error {
	return &Refusal{kind, fmt.Sprintf(format, args...)}
}
