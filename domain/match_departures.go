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
	// stalled says that the server seemed to stand still at the time, so that no proxy's word makes it the player's doing.
	stalled bool
}

const (
	// stallAfter is the silence from which a server counts as standing still. It is less than a proxy waits before it rescues players.
	stallAfter = ReportRound
	// rescueTime is how long a rescue that began during a stall may outlast it.
	rescueTime = 5 * Second
)

// stall is the time in which a departure is put down to a server that stood still.
type stall struct{ from, to Time }

func (s *step) stallsAt(i *Instance) Time {
	return s.sinceListening(s.watch(i).HeardAt).Add(stallAfter)
}

func (s *step) stalled(i *Instance) bool {
	at, last := s.reportedAt(), s.watch(i).stall
	return i.Hung || s.stallsAt(i) <= at || last.from <= at && at < last.to
}

// endStall is for a server that is about to be heard. A report that was only held up on its way shows that it had not stood still.
func (s *step) endStall(i *Instance) {
	session, from := s.sessions[i.Session], s.stallsAt(i)
	if s.now < from || session == nil || session.LockedAt == 0 {
		return
	}
	if from <= s.reportedAt() {
		s.watch(i).stall = stall{from, s.reportedAt().Add(rescueTime)}
		return
	}
	doubts := s.observations.doubts[session.ID]
	for player, d := range doubts {
		d.stalled = false
		doubts[player] = d
		s.touch(refTo(KindSession, session.ID))
	}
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
			d = s.doubtDeparture(session, m.Player)
		}
		if departure := s.judge(session, m, d); departure != "" {
			s.emit(&SessionDepartureJudged{session.ID, m.Player, departure})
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

func (s *step) doubtDeparture(session *Session, player PlayerID) doubt {
	d := doubt{proxy: s.proxyThatHad(player, session), until: s.now.Add(ReportRound)}
	if !session.State.inGame() {
		return d
	}
	i := s.instances[session.Instance]
	if w := s.watch(i); s.loginAt(d.proxy, player).hasLeft(i.ID) {
		if w.leftAt == nil {
			w.leftAt = map[PlayerID]Time{}
		}
		w.leftAt[player] = s.reportedAt()
	}
	d.stalled = s.stalled(i)
	return d
}

func (s *step) loginAt(proxy ProxyID, player PlayerID) login {
	if w := s.observations.proxies[proxy]; w != nil {
		return w.logins[player]
	}
	return login{}
}

func (l login) hasLeft(server InstanceID) bool {
	return l.ended || l.server != "" && l.server != server
}

// ageError is how far the times of two reports may be out, since their ages leave out the time under way.
const ageError = Second

// leftSince reports whether a member left only after what the game now reports. After an outage, a proxy may be heard first.
func (s *step) leftSince(session *Session, m *Member) bool {
	return m.missing() && s.reportedAt().Add(ageError) < s.watch(s.instances[session.Instance]).leftAt[m.Player]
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

// judge returns nothing while it has to wait for the proxy, or for a server that seems to stand still.
func (s *step) judge(session *Session, m *Member, d doubt) Departure {
	if d.proxy == "" { // there is only the server's word
		if m.Left == LeftStale || d.stalled || s.listeningSince > session.LockedAt && s.now < s.listeningSince.Add(loginLifetime) {
			return CutOff
		}
		return Abandoned
	}
	switch l, proxy := s.loginAt(d.proxy, m.Player), s.instances[InstanceID(d.proxy)]; {
	case l.thrownOut, l.ended && proxy != nil && !proxy.State.Active(): // a proxy that is stopped disconnects everybody
		return CutOff
	case l.hasLeft(session.Instance) && !d.stalled:
		return Abandoned
	case s.reached(d.until):
		return CutOff
	default:
		return ""
	}
}
