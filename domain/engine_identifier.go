package domain

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"

	"github.com/google/uuid"
)

// Operators choose these identifiers; [CheckConfigID] states their form.
//
//nolint:revive // one comment serves the group
type (
	NetworkID string
	GroupID   string
	LayerID   string
	HostID    string
)

// VariantID names a final variant, which is a layer that a group refers to.
type VariantID = LayerID

// Spawner draws these identifiers; [CheckGeneratedID] states their form.
//
//nolint:revive // one comment serves the group
type (
	InstanceID string
	SessionID  string
	TicketID   string
	TransferID string
	CommandID  string
	IncidentID string
)

// DefaultNetwork is the network that the first start creates.
const DefaultNetwork NetworkID = "default"

// Position numbers a network's events from 1, with no gaps.
type Position int64

// PartyID names a [Party]. In a ticket it is the caller's name for those who queue together, which a later ticket may reuse.
type PartyID string

const (
	generatedIDLength   = 16
	generatedIDAlphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
)

var (
	configIDPattern    = regexp.MustCompile(`^[a-z0-9][a-z0-9-]{1,62}$`)
	generatedIDPattern = regexp.MustCompile(`^[A-Za-z0-9]{16}$`)
)

// CheckConfigID accepts only names that are safe in subjects, paths and container names.
func CheckConfigID[ID ~string](id ID) error {
	if !configIDPattern.MatchString(string(id)) {
		return fmt.Errorf("%.80q is not an ID: use 2 to 63 lowercase letters, digits or dashes, and no dash first", id)
	}
	return nil
}

var notInID = regexp.MustCompile(`[^a-z0-9]+`)

// IDStem makes an ID from any name, and leaves room for a suffix. The noun fills out one that would be too short.
func IDStem(noun, name string) string {
	stem := strings.Trim(notInID.ReplaceAllString(strings.ToLower(name), "-"), "-")
	if stem = stem[:min(len(stem), 50)]; len(stem) < 2 {
		stem = strings.TrimSuffix(noun+"-"+stem, "-")
	}
	return stem
}

// CheckName accepts what people may call a thing that also has an ID.
func CheckName(name string) error { return checkText("name", name, 1, 100) }

// CheckGeneratedID accepts only what Spawner could have drawn.
func CheckGeneratedID[ID ~string](id ID) error {
	if !generatedIDPattern.MatchString(string(id)) {
		return fmt.Errorf("%.80q is not an ID: expected %d letters or digits", id, generatedIDLength)
	}
	return nil
}

// ShortIDLength is how much of a generated ID or a UUID the dashboard prints.
const ShortIDLength = 8

// IsShortID reports whether the text could be the printed start of an ID.
func IsShortID(text string) bool {
	return len(text) == ShortIDLength && strings.Trim(text, generatedIDAlphabet) == ""
}

// PlayerID is a player's UUID. Any version is a player, since offline mode and
// Bedrock gateways make their own.
type PlayerID [16]byte

// ParsePlayerID reads a UUID with or without dashes, in either case.
func ParsePlayerID(text string) (PlayerID, error) {
	var player PlayerID
	err := player.UnmarshalText([]byte(text))
	return player, err
}

func (p PlayerID) String() string { return uuid.UUID(p).String() }

// Compare orders players as their text does.
func (p PlayerID) Compare(other PlayerID) int { return bytes.Compare(p[:], other[:]) }

// MarshalText writes the dashed, lowercase form.
func (p PlayerID) MarshalText() ([]byte, error) { return uuid.UUID(p).MarshalText() }

// UnmarshalText reads what [ParsePlayerID] does.
func (p *PlayerID) UnmarshalText(text []byte) error {
	id, err := uuid.ParseBytes(text)
	if err != nil {
		return fmt.Errorf("%.80q is not a player UUID", text)
	}
	*p = PlayerID(id)
	return nil
}
