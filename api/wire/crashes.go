package wire

import "spawner/domain"

// TraceID names the crashes of one group that have the same stack trace.
type TraceID string

// Trace is the crashes of one group that have the same stack trace, or that have none and ended alike.
type Trace struct {
	ID    TraceID        `json:"traceId"`
	Group domain.GroupID `json:"groupId"`
	Count int            `json:"count"`
	// First is the crash with which they began.
	First Crash `json:"first"`
	// Latest holds the last few, newest first.
	Latest []Crash `json:"latest"`
}

// Crash is one server that failed by itself, while it started or later.
type Crash struct {
	Instance domain.InstanceID `json:"instanceId"`
	Name     string            `json:"name"`
	Group    domain.GroupID    `json:"groupId"`
	Host     domain.HostID     `json:"hostId"`
	Session  domain.SessionID  `json:"sessionId,omitempty"`
	At       domain.Time       `json:"at"`
	WasReady bool              `json:"wasReady"`
	Failure  domain.Failure    `json:"failure"`
	// Headline names the exception and where it was thrown, without its message, or else says how the server ended.
	Headline string `json:"headline"`

	Variant  domain.VariantID `json:"variantId"`
	Revision int              `json:"revision"`
	// Origin is the apply that brought the revision, if that is known.
	Origin domain.Provenance `json:"origin,omitzero"`
}

// CrashDetail is one crash with what it left behind.
type CrashDetail struct {
	Crash
	Trace Trace `json:"trace"`
	// Matches lists the last 1,000 that were on a server which crashed with this trace, newest first.
	Matches []domain.SessionID `json:"sessionIds"`
	// Texts holds its crash reports by their paths, and its last output as "output".
	Texts []Text `json:"texts"`
}

// Text is something that a server or a person wrote.
type Text struct {
	Name string `json:"name"`
	Body string `json:"body"`
}

// EraseRequest says which text to erase.
type EraseRequest struct {
	Containing []string `json:"containing" doc:"Whatever has one of these is erased, in any case. 1 to 16 words of 3 to 256 bytes."`
}

// Erasure counts what was erased.
type Erasure struct {
	// Lines are those of crash reports, last output, console input and reasons.
	Lines int `json:"lines"`
	// Batches are pieces of servers' output, which go whole.
	Batches int `json:"batches"`
}
