package domain

import (
	"bytes"
	"cmp"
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
	// Deadline, if set, is when the caller stops waiting. The request must not take effect later.
	Deadline Time `json:",omitzero"`
}

// RequestID is a caller's name for one request, the same on each retry.
type RequestID string

// Fingerprint digests an actor, a request ID and a command. Covering the command
// keeps a caller that reuses one ID for different requests from losing them.
type Fingerprint int64

const requestIDLimit = 128

// releasedNames has the commands whose Go names have changed since a release.
var releasedNames = map[string]string{"ReportJoin": "PlayerJoined", "ReportQuit": "PlayerLeft", "AuthorizeLaunch": "Launch"}

// CommandName is a command's name in stored fingerprints and between controllers. It outlasts a change of the Go name.
func CommandName[R any](command Command[R]) string {
	name := reflect.TypeOf(command).Name()
	return cmp.Or(releasedNames[name], name)
}

// informed is a command that also carries what was looked up for it, which may differ when it is repeated.
type informed interface{ asked() any }

func fingerprint[R any](encoded *bytes.Buffer, request Request, command Command[R]) Fingerprint {
	encoded.Reset()
	for _, part := range [...]string{string(request.Actor), "\n", string(request.ID), "\ndomain.", CommandName(command), "\n"} {
		encoded.WriteString(part)
	}
	var asked any = command
	if informed, ok := command.(informed); ok {
		asked = informed.asked()
	}
	_ = json.NewEncoder(encoded).Encode(asked) // one that cannot be encoded is refused as invalid
	digest := sha256.Sum256(encoded.Bytes())
	return Fingerprint(binary.BigEndian.Uint64(digest[:]) | 1)
}
