package domain

import "fmt"

// Refusal is the error of a command that changed nothing.
type Refusal struct { //nolint:errname // a refusal is an answer, not a fault
	Kind    RefusalKind `json:"kind"`
	Message string      `json:"message"`
	Denial  Denial      `json:"denial,omitempty"`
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
	return &Refusal{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

// Denial names a conflict that a player has run into, so that a proxy can word it in the network's own language.
type Denial string

// What players run into.
const (
	DeniedSelf               Denial = "SELF"
	DeniedOffline            Denial = "OFFLINE"
	DeniedBusy               Denial = "BUSY"
	DeniedAlreadyInvited     Denial = "ALREADY_INVITED"
	DeniedTooManyInvitations Denial = "TOO_MANY_INVITATIONS"
	DeniedNotInvited         Denial = "NOT_INVITED"
	DeniedNoParty            Denial = "NO_PARTY"
	DeniedInParty            Denial = "IN_PARTY"
	DeniedNotLeader          Denial = "NOT_LEADER"
	DeniedAlreadyMember      Denial = "ALREADY_MEMBER"
	DeniedNotMember          Denial = "NOT_MEMBER"
	DeniedPartyFull          Denial = "PARTY_FULL"
	DeniedTooManyPlayers     Denial = "TOO_MANY_PLAYERS"
	DeniedTooFewPlayers      Denial = "TOO_FEW_PLAYERS"
	DeniedNobodyToWarp       Denial = "NOBODY_TO_WARP"
	DeniedServerClosed       Denial = "SERVER_CLOSED"
	DeniedServerFull         Denial = "SERVER_FULL"
	DeniedNoServer           Denial = "NO_SERVER"
	DeniedGameClosed         Denial = "GAME_CLOSED"
	DeniedNoMap              Denial = "NO_MAP"
	DeniedNotPlaying         Denial = "NOT_PLAYING"
	DeniedOwnMatch           Denial = "OWN_MATCH"
	DeniedPrivate            Denial = "PRIVATE"
	DeniedNoSeat             Denial = "NO_SEAT"
)

func deny(denial Denial, format string, args ...any) error {
	return &Refusal{Kind: Conflict, Message: fmt.Sprintf(format, args...), Denial: denial}
}
