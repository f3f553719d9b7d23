// Package v0 holds the shapes of the /v0 API, which follows SimpleCloud's, and translates
// between them and the domain. It stores nothing and decides nothing.
//
// A read is a function of a [domain.State], and its result shares nothing that the state may
// later change. A write is a function from a request and a state to a command, which
// names the edition that it builds on, so that its caller can try again if that has changed.
package v0

import (
	"cmp"
	"fmt"

	"github.com/google/uuid"

	"spawner/domain"
)

const (
	// Prefix begins the path of every route.
	Prefix = "/v0"
	// HeaderCredential is another name for the header that holds a network's secret.
	HeaderCredential = "X-Network-Credential"
)

// Error is the body of every reply that is no success.
type Error struct {
	Error string `json:"error"`
}

// Note is the part of a reply that is meant for people.
type Note struct {
	Message string `json:"message"`
}

// Notef returns a formatted note.
func Notef(format string, args ...any) Note { return Note{fmt.Sprintf(format, args...)} }

// Times says when something was made, and last changed.
type Times struct {
	CreatedAt domain.Time `json:"created_at"`
	UpdatedAt domain.Time `json:"updated_at"`
}

func timesOf(edited domain.Edited) Times {
	return Times{CreatedAt: edited.CreatedAt, UpdatedAt: edited.UpdatedAt}
}

// Megabytes is an amount of memory, in units of 1024 × 1024 bytes.
type Megabytes int32

func megabytes(amount domain.Bytes) Megabytes { return Megabytes(amount / domain.MiB) }

func (m *Megabytes) bytes() *domain.Bytes {
	if m == nil {
		return nil
	}
	return new(domain.Bytes(*m) * domain.MiB)
}

// Write says what becomes of the fields that a request leaves out.
type Write int

// The kinds of write.
const (
	Patch   Write = iota // they stay
	Replace              // they get their defaults
)

// IDs is the source of one request's new IDs. It gives the same on each attempt at that request.
type IDs uuid.UUID

// RandomIDs is for a request that nobody can send again.
func RandomIDs() IDs { return IDs(uuid.New()) }

// IDsOf takes all that tells a request from others.
func IDsOf(request []byte) IDs { return IDs(uuid.NewSHA1(uuid.Nil, request)) }

func (ids IDs) derive(purpose ...string) string {
	return uuid.NewSHA1(uuid.UUID(ids), fmt.Appendf(nil, "%q", purpose)).String()
}

func invalid(format string, args ...any) error {
	return &domain.Refusal{Kind: domain.Invalid, Message: fmt.Sprintf(format, args...)}
}

func notFound(format string, args ...any) error {
	return &domain.Refusal{Kind: domain.NotFound, Message: fmt.Sprintf(format, args...)}
}

// Require refuses a field or parameter that is empty.
func Require[T ~string](name string, value T) error {
	if value == "" {
		return invalid("%s is required", name)
	}
	return nil
}

// set copies a field, if the request gave it.
func set[T any](field, given *T) { *field = *cmp.Or(given, field) }

// setList stores an empty list as nil, which is how the log returns it.
func setList[T any](field *[]T, given []T) {
	if given != nil {
		*field = append([]T(nil), given...)
	}
}

// neverNil makes an empty list encode as [] and not as null.
func neverNil[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}
