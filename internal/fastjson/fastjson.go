// Package fastjson is the JSON of hot paths. It reads with the Go project's own next
// codec, which takes less than half the time and matches names exactly. It writes with
// encoding/json, which is still the quicker at that, and leaves <, > and & as they are.
//
// Faster libraries compile types to unsafe code, which is no way to keep a log.
package fastjson

import (
	"bytes"
	"encoding/json"
	"io"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// reading takes a game's results as it sent them, even with a name twice.
var reading = jsonv2.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

var (
	anyCase = jsonv2.JoinOptions(reading, jsonv2.MatchCaseInsensitiveNames(true), jsonv1.MatchCaseSensitiveDelimiter(true))
	strict  = jsonv2.JoinOptions(reading, jsonv2.RejectUnknownMembers(true))
	writing = jsonv2.JoinOptions(jsonv1.DefaultOptionsV1(), jsontext.EscapeForHTML(false))
)

// Marshal returns the JSON of a value.
func Marshal[T any](value T) ([]byte, error) { return NewEncoder(0).Encode(value) }

// Unmarshal fills the value that into points to, which keeps no hold on data.
func Unmarshal[P any](data []byte, into P) error { return jsonv2.Unmarshal(data, into, reading) }

// ErrUnknownName is in the error of a strict read that met a field which the type lacks.
var ErrUnknownName = jsonv2.ErrUnknownName

// UnmarshalStrictly is [Unmarshal] that refuses to lose a field.
func UnmarshalStrictly[P any](data []byte, into P) error { return jsonv2.Unmarshal(data, into, strict) }

// UnmarshalAnyCase is [Unmarshal] for what others wrote. Names match, and errors read, as in encoding/json.
func UnmarshalAnyCase[P any](data []byte, into P) error {
	if jsonv2.Unmarshal(data, into, anyCase) == nil {
		return nil
	}
	return json.Unmarshal(data, into)
}

// MarshalSparse is [Marshal] that leaves out every field whose value is zero.
func MarshalSparse[T any](value T) ([]byte, error) {
	return jsonv2.Marshal(value, writing, jsonv2.OmitZeroStructFields(true))
}

// UnmarshalExactly reads what [MarshalSparse] wrote, and refuses to lose a field.
func UnmarshalExactly[P any](data []byte, into P) error {
	return jsonv2.Unmarshal(data, into, writing, jsonv2.RejectUnknownMembers(true))
}

// Write is [Marshal] for a value so large that its JSON should not be in memory at once.
func Write[T any](w io.Writer, value T) error { return jsonv2.MarshalWrite(w, value, writing) }

// Read is the same for [UnmarshalStrictly]. It reads to the end.
func Read[P any](r io.Reader, into P) error { return jsonv2.UnmarshalRead(r, into, strict) }

// Encoder writes many values into one buffer, which saves an allocation for each.
type Encoder struct {
	buffer  bytes.Buffer
	encoder *json.Encoder
}

// NewEncoder returns an encoder that has room for so many bytes.
func NewEncoder(room int) *Encoder {
	e := new(Encoder)
	e.buffer.Grow(room)
	e.encoder = json.NewEncoder(&e.buffer)
	e.encoder.SetEscapeHTML(false)
	return e
}

// Encode returns the JSON of a value. Later calls leave it alone.
func (e *Encoder) Encode(value any) ([]byte, error) {
	start := e.buffer.Len()
	if err := e.encoder.Encode(value); err != nil {
		return nil, err
	}
	end := e.buffer.Len() - len("\n")
	return e.buffer.Bytes()[start:end:end], nil
}

// Reset gives up all that was encoded, and uses its memory again.
func (e *Encoder) Reset() { e.buffer.Reset() }
