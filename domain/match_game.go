package domain

import (
	"bytes"
	"encoding/json"
	"unicode/utf8"
)

const (
	// ResultsLimit bounds a game's results, in bytes, so that their event fits in a message.
	ResultsLimit      = 512 << 10
	cancelReasonLimit = 512
)

// reportingInstance finds the instance that a server's command names.
func (s *step) reportingInstance(id InstanceID) (*Instance, error) {
	i := s.instances[id]
	if i == nil || i.orphan() {
		return nil, refuse(Conflict, "no instance has the ID %.80q", id)
	}
	if i.Host == "" {
		return nil, refuse(Conflict, "instance %s was never given a host", id)
	}
	return i, nil
}

// reportingSession finds the instance's session, which must be the one that the server names.
func (s *step) reportingSession(id InstanceID, named SessionID) (*Session, error) {
	if named == "" {
		return nil, refuse(Invalid, "sessionId is required")
	}
	i, err := s.reportingInstance(id)
	if err != nil {
		return nil, err
	}
	return s.sessions[i.Session], checkSession(i, named)
}

func checkSession(i *Instance, named SessionID) error {
	if named != "" && named != i.Session {
		return refuse(Conflict, "session %.80q is not the one on instance %s", named, i.ID)
	}
	return nil
}

func wrongState(event string, session *Session) error {
	return refuse(Conflict, "%s does not apply to session %s, which is %s", event, session.ID, session.State)
}

// ServerReady says that a server can take players. It may overtake the agent's
// report of the launch.
type ServerReady struct {
	Instance InstanceID
	// Endpoint optionally replaces the one that the agent reports.
	Endpoint string
}

func (c ServerReady) decide(s *step) (Done, error) {
	if c.Endpoint != "" {
		if err := checkEndpoint(c.Endpoint); err != nil {
			return Done{}, err
		}
	}
	i, err := s.reportingInstance(c.Instance)
	if err != nil {
		return Done{}, err
	}
	if !i.State.beforeReady() && i.State != InstanceStateRunning {
		return Done{}, refuse(Conflict, "instance %s is %s, so it cannot become ready", i.ID, i.State)
	}
	s.hear(i)
	if i.State.beforeReady() {
		s.markReady(i, c.Endpoint)
	}
	return Done{}, nil
}

// GameStarting locks a session: backfill closes, and members who have not arrived are left behind.
type GameStarting struct {
	Instance InstanceID
	Session  SessionID
}

func (c GameStarting) decide(s *step) (Done, error) {
	session, err := s.reportingSession(c.Instance, c.Session)
	switch {
	case err != nil:
		return Done{}, err
	case session.State == SessionStateStarting:
	case session.State.inLobby():
		s.lock(session)
	default:
		return Done{}, wrongState("GAME_STARTING", session)
	}
	return Done{}, nil
}

func (s *step) lock(session *Session) {
	s.cancelTransfersTo(s.instances[session.Instance])
	deadlines := Deadlines{Start: s.now.Add(s.groups[session.Group].Timeouts.Drain)}
	s.emit(&SessionAdvanced{Session: session.ID, State: SessionStateStarting, Deadlines: deadlines})
	s.closeDesertedTickets(session)
}

// GameStarted says that play has begun.
type GameStarted struct {
	Instance InstanceID
	Session  SessionID
}

func (c GameStarted) decide(s *step) (Done, error) {
	session, err := s.reportingSession(c.Instance, c.Session)
	if err != nil {
		return Done{}, err
	}
	if !session.State.inGame() {
		return Done{}, wrongState("GAME_STARTED", session)
	}
	s.beginPlay(session)
	return Done{}, nil
}

func (s *step) beginPlay(session *Session) {
	if session.State == SessionStateStarting {
		s.emit(&SessionAdvanced{Session: session.ID, State: SessionStateRunning})
	}
}

// GameFinished ends a session and drains its server. If it is repeated, the first results are kept.
type GameFinished struct {
	Instance InstanceID
	Session  SessionID
	Results  json.RawMessage
	Score    Score `json:",omitzero"`
}

func (c GameFinished) decide(s *step) (Done, error) {
	results, err := compactResults(c.Results)
	if err != nil {
		return Done{}, err
	}
	session, err := s.reportingSession(c.Instance, c.Session)
	switch {
	case err != nil:
		return Done{}, err
	case session.State == SessionStateFinished:
	case session.State.inGame():
		if err := c.Score.check(session); err != nil {
			return Done{}, err
		}
		s.excuseThoseWhoLeftSince(session)
		s.beginPlay(session)
		s.endSession(session, SessionEnded{
			State: SessionStateFinished, Reason: EndGameFinished, Results: results, Score: c.Score.keptFor(session),
		})
	default:
		return Done{}, wrongState("GAME_FINISHED", session)
	}
	return Done{}, nil
}

// compactResults gives results the form that they will have when read back from the log.
func compactResults(results json.RawMessage) (json.RawMessage, error) {
	if len(results) > ResultsLimit {
		return nil, refuse(Invalid, "results take %d bytes, and the limit is %d", len(results), ResultsLimit)
	}
	if len(results) == 0 {
		return nil, nil
	}
	var compact bytes.Buffer
	if !utf8.Valid(results) || json.Compact(&compact, results) != nil {
		return nil, refuse(Invalid, "results are not valid JSON in UTF-8")
	}
	if nesting(results) > depthLimit {
		return nil, refuse(Invalid, "results are nested more than %d levels deep", depthLimit)
	}
	return compact.Bytes(), nil
}

// GameCancelled calls a session off and sends its players to hubs.
type GameCancelled struct {
	Instance InstanceID
	Session  SessionID
	// Reason is only checked. It may name a player, so it is kept beside the log.
	Reason string
}

func (c GameCancelled) decide(s *step) (Done, error) {
	if length := utf8.RuneCountInString(c.Reason); length > cancelReasonLimit {
		return Done{}, refuse(Invalid, "reason must have at most %d characters, not %d", cancelReasonLimit, length)
	}
	session, err := s.reportingSession(c.Instance, c.Session)
	switch {
	case err != nil:
		return Done{}, err
	case session.State == SessionStateCancelled:
	case session.State.inLobby() || session.State.inGame():
		s.excuseThoseWhoLeftSince(session)
		s.endSession(session, SessionEnded{State: SessionStateCancelled, Reason: EndGameCancelled, Score: Score{}.keptFor(session)})
	default:
		return Done{}, wrongState("GAME_CANCELLED", session)
	}
	return Done{}, nil
}

// PlayerEliminated frees a player to queue again while still on the server.
type PlayerEliminated struct {
	Instance InstanceID
	Session  SessionID
	Player   PlayerID
}

func (c PlayerEliminated) decide(s *step) (Done, error) {
	session, err := s.reportingSession(c.Instance, c.Session)
	if err != nil {
		return Done{}, err
	}
	if session.State != SessionStateRunning {
		return Done{}, wrongState("PLAYER_ELIMINATED", session)
	}
	m := session.member(c.Player)
	if m == nil {
		return Done{}, refuse(Conflict, "player %s is no member of session %s", c.Player, session.ID)
	}
	switch overtaken := s.leftSince(session, m); {
	case !overtaken && m.missing() && m.away() && m.Left != LeftStale: // that takes the place, and does not excuse the absence
		s.emit(&SessionMemberLeft{Session: session.ID, Player: c.Player, Reason: m.Left})
	case overtaken || m.active() || m.Left == LeftStale:
		s.emit(&SessionMemberLeft{Session: session.ID, Player: c.Player, Reason: LeftEliminated})
	}
	return Done{}, nil
}
