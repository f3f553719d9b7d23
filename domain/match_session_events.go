package domain

import (
	"cmp"
	"encoding/json"

	"spawner/domain/teams"
)

// EndReason says why a session is over.
type EndReason string

// The reasons for a session to end.
const (
	EndGameFinished       EndReason = "GAME_FINISHED"
	EndGameCancelled      EndReason = "GAME_CANCELLED"
	EndTooFewPlayers      EndReason = "TOO_FEW_PLAYERS"
	EndGroupDisabled      EndReason = "GROUP_DISABLED"
	EndAcquisitionTimeout EndReason = "ACQUISITION_TIMEOUT"
	EndLobbyTimeout       EndReason = "LOBBY_TIMEOUT"
	EndInstanceLost       EndReason = "INSTANCE_LOST"
	EndNoPlayersLeft      EndReason = "NO_PLAYERS_LEFT"
	EndStartTimeout       EndReason = "START_TIMEOUT"
	EndAbandoned          EndReason = "ABANDONED"
)

// SessionFormed makes a match of queued tickets.
type SessionFormed struct {
	Session SessionID   `json:"sessionId"`
	Group   GroupID     `json:"groupId"`
	Rules   teams.Rules `json:"rules"`
	Tickets []TicketID  `json:"tickets"`
	// Variants is those that it may be played on, before its tickets narrow them.
	Variants []VariantID `json:"variants,omitzero"`
	// Teams is set if they were given.
	Teams [][]PlayerID `json:"teams,omitzero"`
	Rated bool         `json:"rated,omitzero"`
	// Pairing is set if it was made by rating.
	Pairing *Pairing `json:"pairing,omitzero"`
	Private bool     `json:"private,omitzero"`
}

// Type implements [Fact].
func (*SessionFormed) Type() EventType { return "session.formed" }

func (e *SessionFormed) apply(s *State) {
	s.addSession(&Session{
		ID: e.Session, State: SessionStateForming, Group: e.Group, Rules: e.Rules, Private: e.Private,
		Place: s.position, Revision: 1, FormedAt: s.time,
		Variants: e.Variants, Teams: e.Teams, Rated: e.Rated, Pairing: e.Pairing,
		Tickets: make([]TicketID, 0, len(e.Tickets)), Members: make([]Member, 0, len(e.Tickets)),
	})
	s.editSession(e.Session, func(session *Session) {
		for _, ticket := range e.Tickets {
			s.seat(session, ticket)
		}
	})
	if e.Private && len(e.Teams) == 2 {
		s.useInvitation(e.Teams[0][0], e.Teams[1][0], e.Group)
	}
}

// SessionAdvanced takes an arrow of [SessionMachine] that does not end the session.
type SessionAdvanced struct {
	Session SessionID    `json:"sessionId"`
	State   SessionState `json:"state"`
	// Deadlines replace those of the state before.
	Deadlines
}

// Type implements [Fact].
func (*SessionAdvanced) Type() EventType { return "session.advanced" }

func (e *SessionAdvanced) apply(s *State) {
	s.editSession(e.Session, func(session *Session) {
		SessionMachine.move(&session.State, e.State)
		session.Deadlines = e.Deadlines
		switch e.State {
		case SessionStateStarting:
			session.LockedAt = s.time
			s.leaveBehind(session)
			session.noteWhoBegan()
		case SessionStateRunning:
			session.StartedAt = s.time
		default:
		}
	})
}

// leaveBehind drops the members who have not arrived, or not come back.
func (s *State) leaveBehind(session *Session) {
	before := len(s.changes.Players)
	for n := range session.Members {
		if m := &session.Members[n]; m.active() && !m.connected() {
			s.dropMember(session, m, cmp.Or(m.Left, LeftBehind))
			s.notePlayers(m.Player)
		}
	}
	if len(s.changes.Players) > before {
		session.Revision++
	}
}

// SessionEnded ends a session and frees its players. If its game had started,
// it closes the tickets as played; otherwise events of their own follow.
type SessionEnded struct {
	Session SessionID       `json:"sessionId"`
	State   SessionState    `json:"state"`
	Reason  EndReason       `json:"reason"`
	Detail  string          `json:"detail,omitempty"`
	Results json.RawMessage `json:"results,omitempty"`
	// Score is set if the game itself ended a match that has a result.
	Score *Score `json:"score,omitzero"`
}

// Type implements [Fact].
func (*SessionEnded) Type() EventType { return "session.ended" }

func (e *SessionEnded) apply(s *State) {
	s.editSession(e.Session, func(session *Session) {
		s.leaveBehind(session)
		s.holdMembers(session, takeOut)
		for _, m := range session.Members {
			if m.connected() {
				s.notePlayers(m.Player)
			}
		}
		for _, id := range session.Tickets {
			if session.State.inGame() && s.tickets[id].State == TicketStateSelected {
				s.closeTicket(id, ClosedPlayed)
			}
		}
		SessionMachine.move(&session.State, e.State)
		session.Deadlines, session.EndedAt = Deadlines{}, s.time
		session.EndReason, session.EndDetail, session.Results, session.Score = e.Reason, e.Detail, e.Results, e.Score
		s.retireSession(session)
	})
}

// SessionBackfillClosed records that a lobby has too little time left for another transfer.
type SessionBackfillClosed struct {
	Session SessionID `json:"sessionId"`
}

// Type implements [Fact].
func (*SessionBackfillClosed) Type() EventType { return "session.backfill_closed" }

func (e *SessionBackfillClosed) apply(s *State) {
	s.editSession(e.Session, func(session *Session) { session.BackfillClosed = true })
}

// SessionMemberLeft takes a player out of a session, but not off its server.
type SessionMemberLeft struct {
	Session SessionID   `json:"sessionId"`
	Player  PlayerID    `json:"playerId"`
	Reason  LeaveReason `json:"reason"`
}

// Type implements [Fact].
func (*SessionMemberLeft) Type() EventType { return "session.member_left" }

func (e *SessionMemberLeft) apply(s *State) {
	s.editMember(e.Session, e.Player, func(session *Session, m *Member) { s.dropMember(session, m, e.Reason) })
	s.notePlayers(e.Player)
}

// SessionAcknowledged is only in older logs, where it records that the server has seen a revision.
type SessionAcknowledged struct {
	Session  SessionID `json:"sessionId"`
	Revision int       `json:"revision"`
}

// Type implements [Fact].
func (*SessionAcknowledged) Type() EventType { return "session.acknowledged" }

func (e *SessionAcknowledged) apply(s *State) {
	s.editSession(e.Session, func(session *Session) { session.Acknowledged = e.Revision })
}
