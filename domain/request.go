package domain

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"reflect"
)

// Request says who sends a command.
type Request struct {
	Actor Actor
	// ID is optional. The same command from the same actor under the same ID
	// takes effect once, for as long as its receipt is kept.
	ID RequestID
	// Retry says that an earlier attempt under this ID went unanswered.
	Retry bool
	// Age is how long the caller has held the request back, or tried to deliver it.
	Age Duration `json:",omitempty"`
}

// RequestID is a caller's name for one request, the same on each retry.
type RequestID string

// Fingerprint digests an actor, a request ID and a command. Covering the command
// keeps a caller that reuses one ID for different requests from losing them.
type Fingerprint int64

// Receipt remembers that a request took effect.
type Receipt struct {
	Fingerprint Fingerprint `json:"fingerprint"`
	At          Time        `json:"at"`
	Ticket      TicketID    `json:"ticketId,omitempty"`
	Host        HostID      `json:"hostId,omitempty"`
	Instance    InstanceID  `json:"instanceId,omitempty"`
	// Answer is set if the request changed nothing.
	Answer *Answer `json:"answer,omitempty"`
}

const (
	requestIDLimit  = 128
	receiptLifetime = 5 * Minute
	receiptLimit    = 200_000
)

func fingerprint[R any](encoded *bytes.Buffer, request Request, command Command[R]) Fingerprint {
	encoded.Reset()
	for _, part := range [...]string{string(request.Actor), string(request.ID), reflect.TypeOf(command).String()} {
		encoded.WriteString(part)
		encoded.WriteByte('\n')
	}
	_ = json.NewEncoder(encoded).Encode(command) // one that cannot be encoded is refused as invalid
	digest := sha256.Sum256(encoded.Bytes())
	return Fingerprint(binary.BigEndian.Uint64(digest[:]) | 1)
}

type receipts struct {
	byFingerprint map[Fingerprint]Receipt
	order         []Fingerprint
}

func (r *receipts) add(receipt Receipt) {
	r.byFingerprint[receipt.Fingerprint] = receipt
	r.order = append(r.order, receipt.Fingerprint)
}

func (r *receipts) record(event *Event) {
	if event.Fingerprint == 0 {
		return
	}
	receipt := Receipt{Fingerprint: event.Fingerprint, At: event.Time}
	switch fact := event.Fact.(type) {
	case *TicketOpened:
		receipt.Ticket = fact.Ticket
	case *HostConfigured:
		receipt.Host = fact.Host
	case *InstanceCreated:
		receipt.Instance = fact.Instance
	case *RetryAnswered:
		receipt.Answer = &fact.Answer
	}
	r.add(receipt)
}

func (r *receipts) prune(now Time) {
	for len(r.order) > receiptLimit || len(r.order) > 0 && r.byFingerprint[r.order[0]].At.Add(receiptLifetime) <= now {
		delete(r.byFingerprint, r.order[0])
		r.order = r.order[1:]
	}
}
