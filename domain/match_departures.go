package domain

import "slices"

// Departure says whose doing it is that a member left a rated match before its end.
type Departure string

// The judgements.
const (
	Abandoned Departure = "ABANDONED"
	CutOff    Departure = "CUT_OFF" // by a failure of the server or of the player's proxy
)

// SessionDepartureJudged says why a player is missing from a rated match. It lapses if the player comes back.
type SessionDepartureJudged struct {
	Session   SessionID `json:"sessionId"`
	Player    PlayerID  `json:"playerId"`
	Departure Departure `json:"departure"`
}

// Type implements [Fact].
func (*SessionDepartureJudged) Type() EventType { return "session.departure_judged" }

func (e *SessionDepartureJudged) apply(s *State) {
	session := existing(s.sessions, e.Session)
	m := session.member(e.Player)
	if m == nil {
		contradict("player %s is no member of session %s", e.Player, e.Session)
	}
	m.Departure = e.Departure
	note(s, &s.changes.Sessions, session)
	s.notePlayers(e.Player)
}

func (s *Session) noteWhoBegan() {
	for n := range s.Members {
		s.Members[n].Began = s.Rated && s.Members[n].connected()
	}
}

// missing reports whether a member who began a rated match is gone, though the game had not let the player go.
func (m *Member) missing() bool { return m.Began && !m.connected() && m.Left != LeftEliminated }

// doubt is a departure that the player's proxy has yet to confirm. A server sees a quit either way, but a proxy that
// has crashed says nothing.
type doubt struct {
	proxy ProxyID
	until Time
}

// reviewDoubts is for a player of whom a proxy has news.
func (s *step) reviewDoubts(player PlayerID) {
	var sessions []SessionID
	for session, doubts := range s.observations.doubts {
		if _, doubted := doubts[player]; doubted {
			sessions = append(sessions, session)
		}
	}
	slices.Sort(sessions)
	for _, session := range sessions {
		s.touch(refTo(KindSession, session))
	}
}

// judgeDepartures reports whether none is left in doubt.
func (s *step) judgeDepartures(session *Session) (judged bool) {
	doubts := s.observations.doubts[session.ID]
	delete(s.observations.doubts, session.ID)
	var remaining map[PlayerID]doubt
	for n := range session.Members {
		m := &session.Members[n]
		if !m.missing() || m.Departure != "" {
			continue
		}
		d, known := doubts[m.Player]
		if !known {
			d = doubt{s.proxyThatHad(m.Player, session), s.now.Add(ReportRound)}
		}
		if departure := s.judge(session, m, d); departure != "" {
			s.emit(&SessionDepartureJudged{session.ID, m.Player, departure})
			if departure == Abandoned && !known && session.State.inGame() {
				s.noteAbandonment(session, m.Player)
			}
			continue
		}
		if remaining == nil {
			remaining = map[PlayerID]doubt{}
			s.observations.doubts[session.ID] = remaining
		}
		remaining[m.Player] = d
	}
	return remaining == nil
}

func (s *step) noteAbandonment(session *Session, player PlayerID) {
	w := s.watch(s.instances[session.Instance])
	if w.abandonedAt == nil {
		w.abandonedAt = map[PlayerID]Time{}
	}
	w.abandonedAt[player] = s.reportedAt()
}

// ageError is how far the times of two reports may be out, since their ages leave out the time under way.
const ageError = Second

// leftSince reports whether a member left only after what the game now reports. After an outage, a proxy may be heard first.
func (s *step) leftSince(session *Session, m *Member) bool {
	return m.missing() && m.Departure == Abandoned &&
		s.reportedAt().Add(ageError) < s.watch(s.instances[session.Instance]).abandonedAt[m.Player]
}

// excuseThoseWhoLeftSince is for a game that reports its end. It had let them go.
func (s *step) excuseThoseWhoLeftSince(session *Session) {
	for n := range session.Members {
		if m := &session.Members[n]; s.leftSince(session, m) {
			s.emit(&SessionMemberLeft{Session: session.ID, Player: m.Player, Reason: LeftEliminated})
			s.apart()
		}
	}
}

// proxyThatHad returns the proxy that still shows the player in the match, or else the last to speak of the player.
func (s *step) proxyThatHad(player PlayerID, session *Session) (proxy ProxyID) {
	var latest Time
	for id, w := range s.observations.proxies {
		l, known := w.logins[player]
		at := max(l.reportedAt, l.listedAt)
		if l.server == session.Instance {
			at = never
		}
		if known && (proxy == "" || at > latest || at == latest && id < proxy) {
			proxy, latest = id, at
		}
	}
	return proxy
}

// judge returns nothing while it has to wait for the proxy.
func (s *step) judge(session *Session, m *Member, d doubt) Departure {
	if d.proxy == "" { // there is only the server's word
		if m.Left == LeftStale || s.listeningSince > session.LockedAt && s.now < s.listeningSince.Add(loginLifetime) {
			return CutOff
		}
		return Abandoned
	}
	var l login
	if w := s.observations.proxies[d.proxy]; w != nil {
		l = w.logins[m.Player]
	}
	proxy := s.instances[InstanceID(d.proxy)]
	switch moved := l.server != "" && l.server != session.Instance; {
	case l.thrownOut, l.ended && proxy != nil && !proxy.State.Active(): // a proxy that is stopped disconnects everybody
		return CutOff
	case moved && s.instances[session.Instance].Silent: // a proxy rescues players from a server that hangs
		return CutOff
	case l.ended, moved:
		return Abandoned
	case s.reached(d.until):
		return CutOff
	default:
		return ""
	}
}
