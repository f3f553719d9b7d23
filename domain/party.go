package domain

import (
	"iter"
	"slices"
)

// PartyLimit bounds the members of a party.
const PartyLimit = 100

// Party is two or more players who stay together from game to game.
type Party struct {
	ID PartyID `json:"id"`
	// Members are in the order in which they joined. The first leads.
	Members []PlayerID `json:"members"`
}

// Leader is the member who invites, kicks, warps and queues.
func (p *Party) Leader() PlayerID { return p.Members[0] }

// PartyOf returns nil for a player who is in none.
func (s *State) PartyOf(player PlayerID) *Party { return s.partyOf[player] }

// Parties yields every party, by ID.
func (s *State) Parties() iter.Seq[*Party] { return byID(s.parties) }

func (s *State) addParty(p *Party) {
	insert(s.parties, p.ID, p)
	for _, player := range p.Members {
		s.indexPartyMember(p, player, enter)
	}
}

func (s *State) indexPartyMember(p *Party, player PlayerID, sign sign) {
	if other := s.partyOf[player]; sign == enter && other != nil {
		contradict("player %s is in parties %s and %s", player, other.ID, p.ID)
	}
	setMember(s.partyOf, sign, player, p)
}

// PartyJoined adds a player to a leader's party. The first to join makes it.
type PartyJoined struct {
	Party  PartyID  `json:"partyId"`
	Leader PlayerID `json:"leaderId"`
	Player PlayerID `json:"playerId"`
}

// Type implements [Fact].
func (*PartyJoined) Type() EventType { return "party.joined" }

func (e *PartyJoined) apply(s *State) {
	if s.parties[e.Party] == nil {
		s.addParty(&Party{ID: e.Party, Members: []PlayerID{e.Leader}})
	}
	p := s.parties[e.Party]
	p.Members = append(p.Members, e.Player)
	s.indexPartyMember(p, e.Player, enter)
	s.useInvitation(e.Leader, e.Player, "")
	s.notePlayers(p.Members...)
}

// PartyExit says why a player is out of a party.
type PartyExit string

// The ways out of a party.
const (
	PartyExitLeft    PartyExit = "LEFT"
	PartyExitKicked  PartyExit = "KICKED"
	PartyExitOffline PartyExit = "OFFLINE"
)

// PartyLeft takes a player out of a party.
type PartyLeft struct {
	Party  PartyID   `json:"partyId"`
	Player PlayerID  `json:"playerId"`
	Reason PartyExit `json:"reason"`
	// Successor is set if the player led a party that goes on.
	Successor PlayerID `json:"successorId,omitzero"`
	// Ends says that only one member was left.
	Ends bool `json:"ends,omitempty"`
}

// Type implements [Fact].
func (*PartyLeft) Type() EventType { return "party.left" }

func (e *PartyLeft) apply(s *State) {
	p := existing(s.parties, e.Party)
	if s.partyOf[e.Player] != p {
		contradict("player %s is not in party %s", e.Player, p.ID)
	}
	s.notePlayers(p.Members...)
	p.Members = without(p.Members, slices.Index(p.Members, e.Player))
	s.indexPartyMember(p, e.Player, takeOut)
	if e.Ends {
		s.indexPartyMember(p, p.Leader(), takeOut)
		delete(s.parties, p.ID)
	}
}

// PartyWarped records that a leader called members to a server. Their transfer follows.
type PartyWarped struct {
	Party    PartyID    `json:"partyId"`
	Leader   PlayerID   `json:"leaderId"`
	Instance InstanceID `json:"instanceId"`
	Players  []PlayerID `json:"players"`
}

// Type implements [Fact].
func (*PartyWarped) Type() EventType { return "party.warped" }

func (e *PartyWarped) apply(s *State) {
	note(s, &s.changes.Instances, existing(s.instances, e.Instance))
	s.notePlayers(e.Leader)
	s.notePlayers(e.Players...)
}
