package domain

import (
	"encoding/json"
	"slices"

	"spawner/domain/teams"
)

// SessionState says where a match stands.
type SessionState string

// The states of a session.
const (
	SessionStateForming            SessionState = "FORMING"
	SessionStateWaitingForInstance SessionState = "WAITING_FOR_INSTANCE"
	SessionStateTransferring       SessionState = "TRANSFERRING"
	SessionStateWaiting            SessionState = "WAITING"
	SessionStateStarting           SessionState = "STARTING"
	SessionStateRunning            SessionState = "RUNNING"
	SessionStateFinished           SessionState = "FINISHED"
	SessionStateCancelled          SessionState = "CANCELLED"
	SessionStateFailed             SessionState = "FAILED"
)

// SessionMachine declares a session's lifecycle.
var SessionMachine = newMachine(SessionStateForming,
	arrow("await", SessionStateWaitingForInstance, SessionStateForming),
	arrow("reform", SessionStateForming, SessionStateWaitingForInstance),
	arrow("transfer", SessionStateTransferring, SessionStateForming, SessionStateWaitingForInstance),
	arrow("gather", SessionStateWaiting, SessionStateTransferring),
	arrow("lock", SessionStateStarting, SessionStateTransferring, SessionStateWaiting),
	arrow("play", SessionStateRunning, SessionStateStarting),
	arrow("finish", SessionStateFinished, SessionStateRunning),
	arrow("cancel", SessionStateCancelled,
		SessionStateForming, SessionStateWaitingForInstance, SessionStateTransferring,
		SessionStateWaiting, SessionStateStarting, SessionStateRunning),
	arrow("fail", SessionStateFailed,
		SessionStateWaitingForInstance, SessionStateTransferring, SessionStateWaiting, SessionStateStarting, SessionStateRunning),
)

// Terminal reports whether the session is over.
func (s SessionState) Terminal() bool {
	return s == SessionStateFinished || s == SessionStateCancelled || s == SessionStateFailed
}

// Open reports whether the session's game has yet to start.
func (s SessionState) Open() bool { return s.beforeTransfer() || s.inLobby() }

func (s SessionState) beforeTransfer() bool {
	return s == SessionStateForming || s == SessionStateWaitingForInstance
}

func (s SessionState) inLobby() bool {
	return s == SessionStateTransferring || s == SessionStateWaiting
}

func (s SessionState) inGame() bool { return s == SessionStateStarting || s == SessionStateRunning }

// Session is one match. It keeps the rules that it was formed under.
type Session struct {
	ID SessionID `json:"id"`
	Tracked
	State SessionState `json:"state"`
	Group GroupID      `json:"groupId"`
	Rules teams.Rules  `json:"rules"`
	// Place orders sessions by age.
	Place    Position   `json:"place"`
	Instance InstanceID `json:"instanceId,omitempty"`
	Tickets  []TicketID `json:"tickets"`
	// Members holds each player once, and those of one ticket together.
	Members []Member `json:"members"`
	// Variants is those that it may be played on, if not all.
	Variants []VariantID `json:"variants,omitzero"`
	// Teams is set if Spawner chose them or was given them. A player who leaves after the start stays listed.
	Teams [][]PlayerID `json:"teams,omitzero"`
	Rated bool         `json:"rated,omitzero"`
	// Pairing is set if it was made by rating.
	Pairing *Pairing `json:"pairing,omitzero"`
	// Private matches take no backfill, and each of their tickets is a team.
	Private bool `json:"private,omitzero"`
	// Spectators have seats of their own, and are never members.
	Spectators []PlayerID `json:"spectators,omitempty"`

	// Revision rises whenever membership changes.
	Revision int `json:"revision"`
	// Acknowledged is set only by older logs.
	Acknowledged int `json:"acknowledgedRevision,omitempty"`

	Deadlines
	BackfillClosed bool `json:"backfillClosed,omitempty"`

	FormedAt  Time `json:"formedAt"`
	LockedAt  Time `json:"lockedAt,omitzero"`
	StartedAt Time `json:"startedAt,omitzero"`
	EndedAt   Time `json:"endedAt,omitzero"`

	EndReason EndReason       `json:"endReason,omitempty"`
	EndDetail string          `json:"endDetail,omitempty"`
	Results   json.RawMessage `json:"results,omitempty"`
	// Score is set if the game itself ended a match that has a result. Scored says that the result is out.
	Score  *Score `json:"score,omitzero"`
	Scored bool   `json:"scored,omitzero"`
}

// Deadlines are those of a session's current state.
type Deadlines struct {
	Acquisition Time `json:"acquisitionDeadline,omitzero"`
	Lobby       Time `json:"lobbyDeadline,omitzero"`
	// Start bounds a game's preparation, from GAME_STARTING to GAME_STARTED.
	Start Time `json:"startDeadline,omitzero"`
	// Backfill leaves a new ticket its whole transfer time before the lobby's deadline.
	Backfill Time `json:"backfillDeadline,omitzero"`
}

// MemberState says how far a player has come into a session.
type MemberState string

// The states of a member. All but the last are active.
const (
	MemberSelected     MemberState = "SELECTED"
	MemberTransferring MemberState = "TRANSFERRING"
	MemberConnected    MemberState = "CONNECTED"
	MemberAway         MemberState = "AWAY" // from a started match, which keeps the place
	MemberLeft         MemberState = "LEFT"
)

// LeaveReason says why a member is [MemberLeft], which decides whether it can come back.
type LeaveReason string

// The reasons to leave.
const (
	LeftWithdrawn       LeaveReason = "WITHDRAWN"
	LeftDisconnected    LeaveReason = "DISCONNECTED"
	LeftTransferTimeout LeaveReason = "TRANSFER_TIMEOUT"
	LeftRefused         LeaveReason = "REFUSED" // by its server, as with a ban
	LeftQuit            LeaveReason = "QUIT"
	LeftStale           LeaveReason = "STALE"
	LeftEliminated      LeaveReason = "ELIMINATED"
	LeftBehind          LeaveReason = "LEFT_BEHIND" // not there when the game started or the session ended
)

// Member is a player's part in a session.
type Member struct {
	Player           PlayerID    `json:"playerId"`
	Ticket           TicketID    `json:"ticketId"`
	Party            PartyID     `json:"partyId"`
	State            MemberState `json:"state"`
	SelectedAt       Time        `json:"selectedAt"`
	TransferDeadline Time        `json:"transferDeadline,omitzero"`
	RejoinDeadline   Time        `json:"rejoinDeadline,omitzero"`
	// Left is also set while the member is away.
	Left LeaveReason `json:"leftReason,omitempty"`
	// Began marks those who were there when a rated match started.
	Began     bool      `json:"began,omitzero"`
	Departure Departure `json:"departure,omitzero"`
}

func (m *Member) active() bool    { return m.State != MemberLeft }
func (m *Member) connected() bool { return m.State == MemberConnected }

// member returns nil if the player is not a member.
func (s *Session) member(player PlayerID) *Member {
	for n := range s.Members {
		if s.Members[n].Player == player {
			return &s.Members[n]
		}
	}
	return nil
}

func (s *Session) count(counts func(*Member) bool) (total int) {
	for n := range s.Members {
		if counts(&s.Members[n]) {
			total++
		}
	}
	return total
}

// byTicket yields the members of each ticket.
func (s *Session) byTicket(yield func([]Member) bool) {
	for rest := s.Members; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].Ticket == rest[0].Ticket {
			n++
		}
		if !yield(rest[:n]) {
			return
		}
		rest = rest[n:]
	}
}

// parties sizes each ticket by those of its members that count.
func (s *Session) parties(counts func(*Member) bool) teams.Parties {
	return teams.PartiesOf(s.appendSizes(make([]int, 0, 16), counts)...)
}

func (s *Session) appendSizes(sizes []int, counts func(*Member) bool) []int {
	for members := range s.byTicket {
		size := 0
		for n := range members {
			if counts(&members[n]) {
				size++
			}
		}
		sizes = append(sizes, size)
	}
	return sizes
}

// playable reports whether the members who count would make a match. A private one needs only two of its teams.
func (s *Session) playable(matcher *teams.Matcher, counts func(*Member) bool) bool {
	if s.Private {
		return len(s.privateProfile(counts)) >= min(2, len(s.Tickets))
	}
	return matcher.Dispatchable(s.parties(counts))
}

// Stranded lists the members of a lobby that has too few left to play, and is empty for any other session.
func (s *Session) Stranded() (players []PlayerID) {
	if !s.State.inLobby() || s.playable(teams.NewMatcher(s.Rules), (*Member).active) {
		return nil
	}
	for n := range s.Members {
		if m := &s.Members[n]; m.active() {
			players = append(players, m.Player)
		}
	}
	return players
}

func (s *Session) acceptingTickets() bool {
	return s.State.Open() && !s.Private && !s.BackfillClosed && s.count((*Member).active) < s.Rules.MaximumPlayers
}

func (s *State) addSession(session *Session) {
	insert(s.sessions, session.ID, session)
	s.indexSession(session, enter)
	s.holdMembers(session, enter)
	s.retireSession(session)
}

// retireSession queues an ended session to be forgotten. One that has an instance is forgotten with that instance
// instead, since the server may read its assignment until it stops.
func (s *State) retireSession(session *Session) {
	if session.State.Terminal() && session.Instance == "" {
		s.retiring = append(s.retiring, retirement{session.EndedAt, refTo(KindSession, session.ID)})
	}
}

func (s *State) holdMembers(session *Session, sign sign) {
	for n := range session.Members {
		if m := &session.Members[n]; m.active() && !session.State.Terminal() {
			s.hold(m.Player, s.tickets[m.Ticket], sign)
			if m.away() {
				setMember(s.awayFrom, sign, m.Player, session)
			}
		}
	}
}

func (s *State) indexSession(session *Session, sign sign) {
	q, place := &existing(s.groups, session.Group).queue, int64(session.Place)
	if session.State == SessionStateWaitingForInstance {
		q.waiting.update(sign, place, session)
		if session.Instance == "" {
			q.unserved.update(sign, place, session)
		}
	}
	if session.State == SessionStateForming || !session.acceptingTickets() {
		return
	}
	shape := lobbyShape{session.Rules, session.parties((*Member).active)}
	if q.lobbies[shape] == nil {
		q.lobbies[shape] = new(ranking[*Session])
	}
	if q.lobbies[shape].update(sign, place, session); q.lobbies[shape].len() == 0 {
		delete(q.lobbies, shape)
	}
}

func (s *State) editSession(id SessionID, edit func(*Session)) {
	session := existing(s.sessions, id)
	s.indexSession(session, takeOut)
	edit(session)
	s.indexSession(session, enter)
	note(s, &s.changes.Sessions, session)
}

func (s *State) editMember(id SessionID, player PlayerID, edit func(*Session, *Member)) {
	s.editSession(id, func(session *Session) {
		m := session.member(player)
		if m == nil {
			contradict("player %s is no member of session %s", player, id)
		}
		edit(session, m)
		session.Revision++
	})
}

// seat moves a ticket from the queue into a session. A former member starts afresh.
func (s *State) seat(session *Session, id TicketID) {
	t := s.editTicket(id, func(t *Ticket) {
		if t.State != TicketStateQueued {
			contradict("ticket %s is %s, not queued", t.ID, t.State)
		}
		t.State, t.Session = TicketStateSelected, session.ID
	})
	session.Tickets, session.Variants = append(session.Tickets, id), narrow(session.Variants, t.Variants)
	session.Members = slices.DeleteFunc(session.Members, func(m Member) bool { return !m.active() && slices.Contains(t.Players, m.Player) })
	for _, player := range t.Players {
		session.Members = append(session.Members, Member{Player: player, Ticket: id, Party: t.Party, State: MemberSelected, SelectedAt: s.time})
		s.hold(player, t, enter)
	}
	s.notePlayers(t.Players...)
}

func (s *State) connectMember(m *Member) {
	if !m.active() {
		t := s.editTicket(m.Ticket, func(t *Ticket) { t.become(TicketStateSelected, "", 0) })
		s.hold(m.Player, t, enter)
	}
	delete(s.awayFrom, m.Player)
	m.State, m.Left, m.TransferDeadline, m.RejoinDeadline, m.Departure = MemberConnected, "", 0, 0, ""
}

func (s *State) dropMember(session *Session, m *Member, reason LeaveReason) {
	if m.active() {
		delete(s.ticketOf, m.Player)
		delete(s.awayFrom, m.Player)
	}
	m.State, m.Left, m.TransferDeadline, m.RejoinDeadline = MemberLeft, reason, 0, 0
	if t := s.transferOf[m.Player]; t != nil && t.Session == session.ID {
		s.endMove(t, m.Player, MoveLeft)
	}
}
