package wire

import (
	"encoding/json"

	"spawner/domain"
)

// Line is an event in words.
type Line struct {
	Position domain.Position  `json:"position"`
	Time     domain.Time      `json:"time"`
	Type     domain.EventType `json:"type"`
	Actor    domain.Actor     `json:"actor"`
	// Cause is the event that this one follows from. It is left out if a command caused it.
	Cause domain.Position `json:"cause,omitempty"`
	// Text is for people, and may change between releases.
	Text string `json:"text"`
}

// Event is one recorded decision.
type Event struct {
	Line
	Version int              `json:"version"`
	Request domain.RequestID `json:"requestId,omitempty"`
	// Concerns names entities as kind:id.
	Concerns []string        `json:"concerns"`
	Body     json.RawMessage `json:"body"`
	Hash     domain.Checksum `json:"hash"`
}

// EventFilter selects the events that meet all its conditions.
type EventFilter struct {
	// Types lists types, and families such as "instance".
	Types []domain.EventType
	Actor domain.Actor
	// Concerns may give a server by its name.
	Concerns []domain.Ref
	// The range includes Since, Until and UpTo. Zero leaves that end open.
	Since, Until domain.Time
	After, UpTo  domain.Position
}

// Events is part of the log, oldest first.
type Events struct {
	Items []Event `json:"items"`
	// Position is how far the search went. As the next request's after, it misses and repeats nothing.
	Position domain.Position `json:"position"`
	// More says that the limit ended the search before the end of its range.
	More bool `json:"more"`
}

// Explanation says how something came to be as it is, and what it waits for.
type Explanation struct {
	Kind domain.Kind `json:"kind"`
	ID   string      `json:"id"`
	// Name is a server's short name.
	Name    string    `json:"name,omitempty"`
	History []Episode `json:"history"`
	// Earlier says that the limit left out the start of the history.
	Earlier bool `json:"earlier"`
	// PrunedUpTo is set if the log has been pruned, so that the history may have begun before.
	PrunedUpTo domain.Position `json:"prunedUpTo,omitempty"`
	Now        []string        `json:"now"`
	Obstacles  []Obstacle      `json:"obstacles"`
}

// Episode is a line of a history.
type Episode struct {
	Line
	// Causes leads back from the nearest cause, as far as the history does not tell of them itself.
	Causes []Line `json:"causes,omitempty"`
	// Output is the end of a failed server's log.
	Output []string `json:"output,omitempty"`
}

// Obstacle is a blocker with what would remove it.
type Obstacle struct {
	domain.Blocker
	Remedy string `json:"remedy,omitempty"`
	// Output is the end of the log of a server whose failure it stems from.
	Output []string `json:"output,omitempty"`
}

// Moment is a whole network at one position of its log.
type Moment struct {
	domain.LogMark
	// Time is the one asked for, or else that of the position.
	Time      domain.Time `json:"time,omitzero"`
	Players   int         `json:"players"`
	Groups    []Group     `json:"groups"`
	Hosts     []Host      `json:"hosts"`
	Instances []Instance  `json:"instances"`
	Sessions  []Session   `json:"sessions"`
	Queues    []Queue     `json:"queues"`
	Incidents []Incident  `json:"incidents"`
}

// Progress is a message of a verification or a rebuild. The last one has the report, or the error.
type Progress struct {
	Position domain.Position `json:"position"`
	Head     domain.Position `json:"head"`
	Report   *Report         `json:"report,omitempty"`
	Error    string          `json:"error,omitempty"`
}

// Report is what a replay of the whole log found.
type Report struct {
	// Base is where the log begins, if it has been pruned.
	Base domain.LogMark `json:"base,omitzero"`
	// From is where the replay began, if it went on from an earlier verification.
	From domain.LogMark `json:"from,omitzero"`
	Head domain.LogMark `json:"head"`
	// Events counts those that were found sound.
	Events    int64 `json:"events"`
	Snapshots int   `json:"snapshots"`
	// Faults are in the order of their positions.
	Faults []Fault `json:"faults"`
}

// Verification says what a verification is given. Both are heads that an earlier one printed, as position:hash.
type Verification struct {
	// Against must be in the log.
	Against string
	// From must be in the log too, and what lies before it is taken on trust.
	From string
}

// Fault is one thing that is not as the log's hashes or its replay say.
type Fault struct {
	Kind     FaultKind       `json:"kind"`
	Position domain.Position `json:"position"`
	Message  string          `json:"message"`
	// Mended says that a rebuild has put it right.
	Mended bool `json:"mended,omitempty"`
}

// FaultKind classifies a [Fault].
type FaultKind string

// The kinds of fault.
const (
	EventAltered       FaultKind = "ALTERED"
	EventMissing       FaultKind = "MISSING"
	EventReordered     FaultKind = "REORDERED"
	EventContradictory FaultKind = "CONTRADICTORY"
	EventTooNew        FaultKind = "TOO_NEW"
	HeadUnknown        FaultKind = "HEAD_UNKNOWN"
	SnapshotDiffers    FaultKind = "SNAPSHOT"
	ReadModelDiffers   FaultKind = "READ_MODEL"
	IndexDiffers       FaultKind = "INDEX"
)

// Mendable reports whether the fault lies in something that derives from the log.
func (k FaultKind) Mendable() bool {
	return k == SnapshotDiffers || k == ReadModelDiffers || k == IndexDiffers
}

// PruneRequest says which events to archive and delete.
type PruneRequest struct {
	Before domain.Time `json:"before"`
}

// Pruning is what became of a [PruneRequest].
type Pruning struct {
	Events int64 `json:"events"`
	// Archive is the file that holds them, on the controller that answered.
	Archive string         `json:"archive,omitempty"`
	Base    domain.LogMark `json:"base,omitzero"`
}
