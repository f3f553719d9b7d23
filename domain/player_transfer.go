package domain

import (
	"cmp"
	"maps"
	"slices"
)

// TransferState says whether a transfer still awaits anybody.
type TransferState string

// The states of a transfer.
const (
	TransferPending   TransferState = "PENDING"
	TransferCompleted TransferState = "COMPLETED"
	TransferExpired   TransferState = "EXPIRED"
	TransferCancelled TransferState = "CANCELLED"
)

// MoveState says what became of one player in a transfer.
type MoveState string

// The states of a move.
const (
	MovePending    MoveState = "PENDING"
	MoveArrived    MoveState = "ARRIVED"
	MoveLeft       MoveState = "LEFT"
	MoveSuperseded MoveState = "SUPERSEDED"
	MoveAbandoned  MoveState = "ABANDONED"
	MoveRefused    MoveState = "REFUSED"
)

// Transfer is a durable order to proxies to move players. It is announced again
// and again until each player is seen to arrive, or it expires.
type Transfer struct {
	ID TransferID `json:"id"`
	Tracked
	State  TransferState `json:"state"`
	Target InstanceID    `json:"instanceId"`
	Purpose
	Moves []Move `json:"moves"`
	// Generation is the position that ordered it. For each player the highest one counts.
	Generation Position `json:"generation"`
	ExpiresAt  Time     `json:"expiresAt"`

	pending int
}

// Purpose says why a transfer was ordered: to bring players to a session, or to move them off a source server.
type Purpose struct {
	Session SessionID  `json:"sessionId,omitempty"`
	Source  InstanceID `json:"sourceInstanceId,omitempty"`
	// Evacuation marks players who are moved because their session was called off.
	Evacuation bool `json:"evacuation,omitempty"`
	// Rejoin marks a member's return to a started match. The member stays away until it arrives.
	Rejoin bool `json:"rejoin,omitempty"`
}

// Move is one player's part in a transfer.
type Move struct {
	Player PlayerID  `json:"playerId"`
	State  MoveState `json:"state"`
}

// Awaited lists the players who have yet to be moved.
func (t *Transfer) Awaited() []PlayerID {
	players := make([]PlayerID, 0, t.pending)
	for _, move := range t.Moves {
		if move.State == MovePending && t.State == TransferPending {
			players = append(players, move.Player)
		}
	}
	return players
}

func (s *State) addTransfer(t *Transfer) {
	insert(s.transfers, t.ID, t)
	target := existing(s.instances, t.Target)
	if target.inbound == nil {
		target.inbound = map[TransferID]*Transfer{}
	}
	target.inbound[t.ID] = t
	s.indexAwaited(t, enter, t.Awaited()...)
}

// indexAwaited keeps the indexes of players on their way, who count toward their target's load.
func (s *State) indexAwaited(t *Transfer, sign sign, players ...PlayerID) {
	target := s.instances[t.Target]
	s.indexInstance(target, takeOut)
	for _, player := range players {
		setMember(s.transferOf, sign, player, t)
		s.groups[target.Group].countHubPlayer(player, sign)
	}
	t.pending += int(sign) * len(players)
	target.awaited += int(sign) * len(players)
	s.indexInstance(target, enter)
}

func (s *State) noteTransfer(t *Transfer) {
	note(s, &s.changes.Transfers, t)
	note(s, &s.changes.Instances, s.instances[t.Target])
}

func (s *State) endMove(t *Transfer, player PlayerID, state MoveState) {
	t.Moves[slices.IndexFunc(t.Moves, func(m Move) bool { return m.Player == player })].State = state
	s.indexAwaited(t, takeOut, player)
	s.noteTransfer(t)
	if t.pending == 0 {
		s.endTransfer(t, TransferCompleted)
	}
}

func (s *State) endTransfer(t *Transfer, state TransferState) {
	s.indexAwaited(t, takeOut, t.Awaited()...)
	t.State = state
	delete(s.instances[t.Target].inbound, t.ID)
	delete(s.transfers, t.ID)
	s.noteTransfer(t)
}

// TransferOrdered sends players to a server, and supersedes their earlier transfers.
type TransferOrdered struct {
	Transfer TransferID `json:"transferId"`
	Target   InstanceID `json:"instanceId"`
	Purpose
	Players   []PlayerID `json:"players"`
	ExpiresAt Time       `json:"expiresAt"`
}

// Type implements [Fact].
func (*TransferOrdered) Type() EventType { return "transfer.ordered" }

func (e *TransferOrdered) apply(s *State) {
	t := &Transfer{
		ID: e.Transfer, State: TransferPending, Target: e.Target, Purpose: e.Purpose,
		Moves: make([]Move, len(e.Players)), Generation: s.position, ExpiresAt: e.ExpiresAt,
	}
	for n, player := range e.Players {
		t.Moves[n] = Move{player, MovePending}
		if earlier := s.transferOf[player]; earlier != nil {
			s.endMove(earlier, player, MoveSuperseded)
		}
	}
	s.addTransfer(t)
	s.noteTransfer(t)
	s.notePlayers(e.Players...)
	s.fulfilWishes(e.Source, e.Players)
	if e.Session == "" || e.Rejoin {
		return
	}
	s.editSession(e.Session, func(session *Session) {
		for n := range session.Members {
			if m := &session.Members[n]; s.transferOf[m.Player] == t {
				m.State, m.TransferDeadline = MemberTransferring, e.ExpiresAt
			}
		}
	})
}

// TransferPlayerDropped stops awaiting one player.
type TransferPlayerDropped struct {
	Transfer TransferID `json:"transferId"`
	Player   PlayerID   `json:"playerId"`
	State    MoveState  `json:"state"`
}

// Type implements [Fact].
func (*TransferPlayerDropped) Type() EventType { return "transfer.player_dropped" }

func (e *TransferPlayerDropped) apply(s *State) {
	t := existing(s.transfers, e.Transfer)
	if s.transferOf[e.Player] != t {
		contradict("transfer %s does not await player %s", t.ID, e.Player)
	}
	s.endMove(t, e.Player, e.State)
	s.notePlayers(e.Player)
}

// TransferEnded stops awaiting everybody.
type TransferEnded struct {
	Transfer TransferID    `json:"transferId"`
	State    TransferState `json:"state"`
}

// Type implements [Fact].
func (*TransferEnded) Type() EventType { return "transfer.ended" }

func (e *TransferEnded) apply(s *State) {
	t := existing(s.transfers, e.Transfer)
	s.notePlayers(t.Awaited()...)
	s.endTransfer(t, e.State)
	if e.State == TransferExpired {
		g := s.groups[s.instances[t.Target].Group]
		s.countFailure(g, &g.Failures.Transfers)
	}
}

// playersPerTransfer keeps a transfer's event small when a large hub is emptied.
const playersPerTransfer = 1000

func (s *step) orderTransfer(target *Instance, players []PlayerID, purpose Purpose) {
	for chunk := range slices.Chunk(players, playersPerTransfer) {
		expiresAt := s.now.Add(s.timeouts(target).Transfer)
		s.emit(&TransferOrdered{Transfer: newID[TransferID](s), Target: target.ID, Purpose: purpose, Players: chunk, ExpiresAt: expiresAt})
	}
}

func (s *step) settleTransfer(t *Transfer) {
	if s.due(t.ExpiresAt) {
		s.expire(t)
	}
}

func (s *step) expire(t *Transfer) { s.callOff(t, TransferExpired) }

// callOff finds hubs again for those who were on their way to one.
func (s *step) callOff(t *Transfer, state TransferState) {
	players := t.Awaited()
	s.emit(&TransferEnded{Transfer: t.ID, State: state})
	if source := s.instances[t.Source]; source != nil {
		s.sendToHubs(source, players)
	}
}

func (s *step) cancelTransfersTo(target *Instance) {
	if len(target.inbound) == 0 {
		return
	}
	byGeneration := func(a, b *Transfer) int { return cmp.Compare(a.Generation, b.Generation) }
	for _, t := range slices.SortedFunc(maps.Values(target.inbound), byGeneration) {
		s.callOff(t, TransferCancelled)
	}
}

// AbandonTransfer is a proxy's report that it has given up on moving a player. It
// has no effect unless it quotes the generation that awaits the player.
type AbandonTransfer struct {
	Transfer   TransferID
	Player     PlayerID
	Generation Position
	// Refused says that the target turned the player away, which takes a member out of its session.
	Refused bool `json:",omitempty"`
}

func (c AbandonTransfer) decide(s *step) (Done, error) {
	if c.Generation < 1 {
		return Done{}, refuse(Invalid, "generation must be 1 or more, not %d", c.Generation)
	}
	switch t := s.transferOf[c.Player]; {
	case t == nil || t.ID != c.Transfer || t.Generation != c.Generation:
	case c.Refused:
		s.emit(&TransferPlayerDropped{Transfer: t.ID, Player: c.Player, State: MoveRefused})
		if t.Session != "" {
			s.emit(&SessionMemberLeft{Session: t.Session, Player: c.Player, Reason: LeftRefused})
		}
	default:
		s.emit(&TransferPlayerDropped{Transfer: t.ID, Player: c.Player, State: MoveAbandoned})
	}
	return Done{}, nil
}
