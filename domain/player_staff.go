package domain

import (
	"strconv"
	"strings"
)

// StaffAct is something that staff do to players.
type StaffAct string

// The acts of staff.
const (
	ActSend      StaffAct = "SEND"
	ActKick      StaffAct = "KICK"
	ActBroadcast StaffAct = "BROADCAST"
	ActCommand   StaffAct = "COMMAND" // on every server of a group
	ActForget    StaffAct = "FORGET"  // a player's name
)

// CheckPlayerName is wide enough for Bedrock gateways, whose names have prefixes and spaces.
func CheckPlayerName(name string) error { return checkText("a player's name", name, 1, 64) }

// CheckWords accepts a kick's reason or a broadcast.
func CheckWords(text string) error { return checkText("the text", text, 0, noticeLimit) }

// StaffActed records who did what to players. Names, reasons and other words stay out of the log.
type StaffActed struct {
	Act    StaffAct `json:"act"`
	Player PlayerID `json:"playerId,omitzero"`
	Group  GroupID  `json:"groupId,omitempty"`
	// By is the member of staff, if the order was given in the game.
	By PlayerID `json:"by,omitzero"`
}

// Type implements [Fact].
func (*StaffActed) Type() EventType { return "staff.acted" }

func (e *StaffActed) apply(s *State) {
	if e.Act == ActSend || e.Player != (PlayerID{}) { // a send has a player, even one with the nil UUID
		s.notePlayers(e.Player)
	}
	if e.By != e.Player && e.By != (PlayerID{}) {
		s.notePlayers(e.By)
	}
	if e.Group != "" {
		note(s, &s.changes.Groups, existing(s.groups, e.Group))
	}
}

// NoteStaffAct records an act that its caller then carries out.
type NoteStaffAct StaffActed

func (c NoteStaffAct) decide(s *step) (Done, error) {
	if c.Group != "" {
		if _, err := s.knownGroup(c.Group); err != nil {
			return Done{}, err
		}
	}
	if c.Act == ActKick {
		if err := s.checkOnline(c.Player); err != nil {
			return Done{}, err
		}
	}
	s.emit(new(StaffActed(c)))
	return Done{}, nil
}

func (s *step) checkOnline(player PlayerID) error {
	if !s.online(player) {
		return refuse(Conflict, "the player is not online")
	}
	return nil
}

// SendPlayer moves a player to a server, or to the best one of a group. For a minigame it queues the player.
// Neither a closed group nor maintenance holds it back.
type SendPlayer struct {
	Player PlayerID
	To     string
	By     PlayerID `json:",omitzero"`
	// Known is as in [Enqueue].
	Known map[PlayerID]int `json:",omitzero"`
}

func (c SendPlayer) asked() any {
	c.Known = nil
	return c
}

// Sending says where a [SendPlayer] leads: to a server, or else into a group's queue.
type Sending struct {
	Group    GroupID    `json:"groupId"`
	Instance InstanceID `json:"instanceId,omitempty"`
	Server   string     `json:"server,omitempty"`
}

func (c SendPlayer) decide(s *step) (Sending, error) {
	g, target, err := s.Place(c.To)
	if err == nil {
		err = s.checkOnline(c.Player)
	}
	if err != nil {
		return Sending{}, err
	}
	acted := &StaffActed{Act: ActSend, Player: c.Player, Group: g.ID, By: c.By}
	if target == nil && g.Type == Minigame {
		alone := Enqueue{Group: g.ID, Party: PartyID(c.Player.String()), Players: []PlayerID{c.Player}, Known: c.Known}
		if _, err := alone.queue(s); err != nil {
			return Sending{}, err
		}
		s.apart()
		s.emit(acted)
		return Sending{Group: g.ID}, nil
	}
	if target == nil {
		target = s.bestServer(g, c.Player)
	}
	switch {
	case g.IsProxy():
		return Sending{}, refuse(Conflict, "%s is a proxy, and players are sent only to the servers behind it", g.ID)
	case target == nil:
		return Sending{}, refuse(Conflict, "no server of %s is running and has room", g.ID)
	case !s.Registered(target):
		return Sending{}, refuse(Conflict, "%s takes no players now; `why %s` says what it waits for", s.ProxyName(target), target.Name())
	case target.Players.Has(c.Player):
		return Sending{}, refuse(Conflict, "the player is already on %s", s.ProxyName(target))
	case g.Type == Hub && s.room(target) <= 0:
		return Sending{}, refuse(Conflict, "%s is full", target.Name())
	}
	s.emit(acted)
	if t := s.transferOf[c.Player]; t == nil || t.Target != target.ID {
		if t != nil && t.Session != "" {
			s.emit(&SessionMemberLeft{Session: t.Session, Player: c.Player, Reason: LeftQuit})
		}
		s.orderTransfer(target, []PlayerID{c.Player}, Purpose{})
	}
	return s.sendingTo(target), nil
}

func (c SendPlayer) repeat(s *step, _ Receipt) Sending {
	g, target, err := s.Place(c.To)
	switch t := s.transferOf[c.Player]; {
	case err != nil:
		return Sending{}
	case target != nil:
	case g.Type == Minigame:
		return Sending{Group: g.ID}
	case t != nil:
		target = s.instances[t.Target]
	case s.onAServer(c.Player):
		target = s.whereabouts.first[c.Player]
	default:
		return Sending{Group: g.ID}
	}
	return s.sendingTo(target)
}

func (s *State) sendingTo(i *Instance) Sending { return Sending{i.Group, i.ID, s.ProxyName(i)} }

// Place finds a group by its ID, or else a server, with its group, by its name or ID. Names may be in any case.
func (s *State) Place(name string) (*Group, *Instance, error) {
	if i := s.instances[InstanceID(name)]; i != nil && i.State.Active() {
		return s.groups[i.Group], i, nil
	}
	folded := strings.ToLower(name)
	if g, err := s.knownGroup(GroupID(folded)); err == nil {
		return g, nil, nil
	}
	dash := strings.LastIndex(folded, "-")
	if g := s.groups[GroupID(folded[:max(dash, 0)])]; g != nil {
		for _, i := range g.pool.members {
			if strconv.Itoa(i.Number) == folded[dash+1:] {
				return g, i, nil
			}
		}
	}
	return nil, nil, refuse(NotFound, "no group or server is called %.80q", name)
}

// bestServer is the one of the group that the player is on, or else the emptiest with room. It may be nil.
func (s *State) bestServer(g *Group, player PlayerID) (best *Instance) {
	for i := range byID(g.pool.members) {
		switch {
		case !s.Registered(i):
		case i.Players.Has(player):
			return i
		case !i.Held && (s.Places(i) == 0 || s.room(i) > 0) && (best == nil || i.load() < best.load()):
			best = i
		}
	}
	return best
}
