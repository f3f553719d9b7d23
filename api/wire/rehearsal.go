package wire

import (
	"spawner/domain"
	"spawner/domain/rehearsal"
)

// RehearsalRequest asks how a stretch of the past would have gone with changes.
type RehearsalRequest struct {
	From domain.Time `json:"from"`
	// To is now unless it is given.
	To domain.Time `json:"to,omitzero"`
	rehearsal.Changes
}
