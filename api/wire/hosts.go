package wire

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"strings"

	"spawner/domain"
)

// NewHost asks for a token with which one machine can join.
type NewHost struct {
	// ID is optional. With it, the token also replaces the credential that the host has.
	ID domain.HostID `json:"hostId,omitempty"`
}

// Invitation lets one machine join.
type Invitation struct {
	Token     string      `json:"token"`
	URL       string      `json:"url"`
	ExpiresAt domain.Time `json:"expiresAt"`
}

// JoinToken is all that a new machine needs to find its controller and trust it.
type JoinToken struct {
	URL        string           `json:"u"`
	Pin        Pin              `json:"p,omitempty"`
	Network    domain.NetworkID `json:"n"`
	Host       domain.HostID    `json:"h,omitempty"`
	Invitation string           `json:"i"`
}

const joinTokenPrefix = "spawner1."

// Encode returns text that needs no quoting in a shell.
func (t JoinToken) Encode() string {
	fields, _ := json.Marshal(t) // it holds only strings
	return joinTokenPrefix + base64.RawURLEncoding.EncodeToString(fields)
}

// ParseJoinToken reverses [JoinToken.Encode]. Its error never repeats the token.
func ParseJoinToken(text string) (token JoinToken, err error) {
	encoded, found := strings.CutPrefix(strings.TrimSpace(text), joinTokenPrefix)
	fields, err := base64.RawURLEncoding.DecodeString(encoded)
	if !found || err != nil || json.Unmarshal(fields, &token) != nil || token.URL == "" || token.Invitation == "" {
		return JoinToken{}, errors.New("the join token is damaged or cut short; copy the whole of what `spawner host add` prints")
	}
	return token, nil
}

// Join is how an agent presents itself at each start.
type Join struct {
	Network domain.NetworkID `json:"networkId"`
	Host    domain.HostID    `json:"hostId"`
	// Secret is the host's credential, which it draws itself.
	Secret string `json:"secret"`
	// Invitation is needed only until the controller knows that secret.
	Invitation string `json:"invitation,omitempty"`
}

// Welcome tells an agent where to take its orders.
type Welcome struct {
	// Controllers lists the URLs of those that live, with commas between them.
	Controllers string `json:"controllers"`
	NATSURL     string `json:"natsUrl"`
	NATSPin     Pin    `json:"natsPin,omitempty"`
	// NATSCA is the authority, in PEM, that vouches for external servers.
	NATSCA string `json:"natsCa,omitempty"`
}

// HostRegistration makes a host known before its agent has joined.
type HostRegistration struct {
	// ID is made from the name if it is left out.
	ID domain.HostID `json:"hostId,omitempty"`
	domain.HostEdit
}

// VersionChoice asks a host's agent to update.
type VersionChoice struct {
	// Version becomes the host's target. Without it, the agent is asked for its target or the controller's version.
	Version domain.Version `json:"version,omitempty"`
	// Downgrade permits a version that is older than the agent's.
	Downgrade bool `json:"downgrade,omitempty"`
}
