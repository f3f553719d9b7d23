package domain

import (
	"cmp"
	"slices"

	"spawner/domain/teams"
)

// Assignment is a session as its game server sees it.
type Assignment struct {
	Session  SessionID    `json:"sessionId"`
	Group    GroupID      `json:"groupId"`
	State    SessionState `json:"state"`
	Revision int          `json:"revision"`
	// Version rises with every change, where Revision follows only membership.
	// Of two assignments of one server, the higher version is the newer.
	Version          Position `json:"version"`
	Expected         int      `json:"expectedPlayerCount"`
	Connected        int      `json:"connectedPlayerCount"`
	AcceptingTickets bool     `json:"acceptingTickets"`
	// LockEligible says that the connected players would make a valid match. Starting is still the game's choice.
	LockEligible bool `json:"lockEligible"`
	// The profiles are those of the connected players.
	Feasible    []teams.Profile  `json:"feasibleProfiles"`
	Recommended teams.Profile    `json:"recommendedProfile"`
	Players     []AssignedPlayer `json:"players"`
	// Teams is set if Spawner chose them or was given them. Until the start, those of a ranked match change with its players.
	Teams [][]PlayerID `json:"teams,omitzero"`
	// Rated says that the game should report placements.
	Rated   bool `json:"rated,omitzero"`
	Private bool `json:"private,omitzero"`
	// Spectators have a seat, and are on the server or on their way to it.
	Spectators []PlayerID `json:"spectators,omitempty"`
}

// AssignedPlayer is a member of an [Assignment].
type AssignedPlayer struct {
	Player PlayerID    `json:"playerId"`
	Party  PartyID     `json:"partyId"`
	Ticket TicketID    `json:"ticketId"`
	State  MemberState `json:"state"`
}

// Assignment derives the game server's view of the session.
func (s *Session) Assignment() Assignment {
	connected := s.parties((*Member).connected)
	a := Assignment{
		Session:          s.ID,
		Group:            s.Group,
		State:            s.State,
		Revision:         s.Revision,
		Version:          s.ChangedAt,
		Expected:         s.count((*Member).active),
		Connected:        connected.Players(),
		AcceptingTickets: s.acceptingTickets(),
		Feasible:         s.Rules.Profiles(connected),
		Players:          make([]AssignedPlayer, len(s.Members)),
		Teams:            s.Teams,
		Rated:            s.Rated,
		Private:          s.Private,
		Spectators:       slices.Clone(s.Spectators),
	}
	if s.Private {
		a.fixTeams(s)
	} else if len(a.Feasible) > 0 {
		a.Recommended = slices.MinFunc(a.Feasible, teams.Profile.Compare)
		a.LockEligible = a.Connected >= s.Rules.MinimumPlayers && (a.Connected == s.Rules.MaximumPlayers || s.Rules.Balanced(a.Recommended))
		a.LockEligible = a.LockEligible && (s.Pairing == nil || a.Connected == a.Expected) // the teams count on all who are expected
	}
	bySelection := func(a, b Member) int {
		return cmp.Or(cmp.Compare(a.SelectedAt, b.SelectedAt), a.Player.Compare(b.Player))
	}
	for n, m := range slices.SortedFunc(slices.Values(s.Members), bySelection) {
		a.Players[n] = AssignedPlayer{Player: m.Player, Party: m.Party, Ticket: m.Ticket, State: m.State}
	}
	return a
}

// SessionSentTo returns a server's session once its players are being sent. Until then it may yet move to another server.
func (s *State) SessionSentTo(id InstanceID) *Session {
	if i := s.instances[id]; i != nil {
		if session := s.sessions[i.Session]; session != nil && !session.State.beforeTransfer() {
			return session
		}
	}
	return nil
}

// Acknowledge tells a server whether a revision of its assignment is the current one. No rule depends on it.
type Acknowledge struct {
	Instance InstanceID
	Revision int
}

func (Acknowledge) isObservation() {}

func (c Acknowledge) decide(s *step) (current bool, _ error) {
	if c.Revision < 1 {
		return false, refuse(Invalid, "revision must be 1 or more, not %d", c.Revision)
	}
	i, err := s.reportingInstance(c.Instance)
	if err != nil {
		return false, err
	}
	session := s.sessions[i.Session]
	return session != nil && session.Revision == c.Revision, nil
}
