package domain

import (
	"cmp"
	"slices"
	"strings"
)

const (
	// ExemptLimit bounds the players whom maintenance lets in.
	ExemptLimit = 1000
	noticeLimit = 1000
)

// Gate is what proxies show of the network, and whom they let in. Operators set it with commands, so no apply undoes it.
type Gate struct {
	// Closures is sorted by group, which puts the network's own first.
	Closures []Closure `json:"maintenance,omitempty"`
	// Exempt is sorted. These players may join whatever is in maintenance.
	Exempt  []PlayerID `json:"exempt,omitempty"`
	Listing Listing    `json:"listing,omitzero"`
}

// Closure puts a group in maintenance, or without one the whole network. Those who are on it stay.
type Closure struct {
	Group GroupID `json:"groupId,omitempty"`
	// Message is for those who are turned away, in MiniMessage.
	Message string `json:"message,omitempty"`
}

// Listing is the network's entry in a player's list of servers. Where it is zero, each proxy shows its own.
type Listing struct {
	// MOTD is one or two lines of MiniMessage.
	MOTD           string `json:"motd,omitempty"`
	MaximumPlayers int    `json:"maximumPlayers,omitempty"`
}

// Gate returns a copy.
func (s *State) Gate() Gate {
	return Gate{slices.Clone(s.gate.Closures), slices.Clone(s.gate.Exempt), s.gate.Listing}
}

func (g *Gate) findClosure(group GroupID) (place int, found bool) {
	return slices.BinarySearchFunc(g.Closures, group, func(c Closure, group GroupID) int { return cmp.Compare(c.Group, group) })
}

// InMaintenance reports that of a group, or for the empty ID of the network.
func (s *State) InMaintenance(group GroupID) bool {
	_, closed := s.gate.findClosure(group)
	return closed
}

// Exempt reports whether maintenance lets the player in.
func (s *State) Exempt(player PlayerID) bool {
	_, exempt := slices.BinarySearchFunc(s.gate.Exempt, player, PlayerID.Compare)
	return exempt
}

// shutsOut reports whether a group's maintenance turns any of the players away.
func (s *State) shutsOut(group GroupID, players []PlayerID) bool {
	return s.InMaintenance(group) && slices.ContainsFunc(players, func(player PlayerID) bool { return !s.Exempt(player) })
}

// without leaves nil for an empty list, as a snapshot would restore it.
func without[T any](list []T, place int) []T {
	return slices.Concat(list[:place], list[place+1:])
}

func (g *Gate) reopen(group GroupID) {
	if place, closed := g.findClosure(group); closed {
		g.Closures = without(g.Closures, place)
	}
}

// MaintenanceChanged begins or ends the maintenance of a group, or of the whole network.
type MaintenanceChanged struct {
	Closure
	On bool `json:"on"`
}

// Type implements [Fact].
func (*MaintenanceChanged) Type() EventType { return "maintenance.changed" }

func (e *MaintenanceChanged) apply(s *State) {
	var members map[InstanceID]*Instance
	if e.Group != "" {
		g := existing(s.groups, e.Group)
		members = g.pool.members
		note(s, &s.changes.Groups, g)
	}
	s.reindexAround(members, func() {
		if s.gate.reopen(e.Group); e.On {
			place, _ := s.gate.findClosure(e.Group)
			s.gate.Closures = slices.Insert(s.gate.Closures, place, e.Closure)
		}
	})
}

// SetMaintenance is an operator's order to begin or end maintenance.
type SetMaintenance MaintenanceChanged

func (c SetMaintenance) decide(s *step) (Done, error) {
	if err := checkNotice("the message", c.Message, noticeLimit); err != nil {
		return Done{}, err
	}
	if c.Group != "" {
		g, err := s.knownGroup(c.Group)
		if err != nil {
			return Done{}, err
		}
		if c.On && g.IsProxy() {
			return Done{}, refuse(Conflict, "group %s is a proxy: put the whole network in maintenance instead", g.ID)
		}
	}
	if place, closed := s.gate.findClosure(c.Group); closed != c.On || closed && s.gate.Closures[place] != c.Closure {
		s.emit(new(MaintenanceChanged(c)))
	}
	if c.Group != "" && c.On {
		for _, t := range s.groups[c.Group].Queue(queueLimit) {
			s.touch(refTo(KindTicket, t.ID))
		}
	}
	return Done{}, nil
}

// ExemptionChanged puts a player on the list of those whom maintenance lets in, or takes one off.
type ExemptionChanged struct {
	Player PlayerID `json:"playerId"`
	Exempt bool     `json:"exempt"`
}

// Type implements [Fact].
func (*ExemptionChanged) Type() EventType { return "exemption.changed" }

func (e *ExemptionChanged) apply(s *State) {
	switch place, listed := slices.BinarySearchFunc(s.gate.Exempt, e.Player, PlayerID.Compare); {
	case e.Exempt && !listed:
		s.gate.Exempt = slices.Insert(s.gate.Exempt, place, e.Player)
	case listed && !e.Exempt:
		s.gate.Exempt = without(s.gate.Exempt, place)
	}
	s.notePlayers(e.Player)
}

// SetExemption is an operator's order to change who may join during maintenance.
type SetExemption ExemptionChanged

func (c SetExemption) decide(s *step) (Done, error) {
	if s.Exempt(c.Player) == c.Exempt {
		return Done{}, nil
	}
	if c.Exempt && len(s.gate.Exempt) >= ExemptLimit {
		return Done{}, refuse(Conflict, "maintenance already lets %d players in, which is the limit", ExemptLimit)
	}
	s.emit(new(ExemptionChanged(c)))
	if t := s.ticketOf[c.Player]; t != nil {
		s.touch(refTo(KindTicket, t.ID))
	}
	return Done{}, nil
}

// ListingChanged replaces what proxies show in a player's list of servers.
type ListingChanged struct {
	Listing
}

// Type implements [Fact].
func (*ListingChanged) Type() EventType { return "listing.changed" }

func (e *ListingChanged) apply(s *State) { s.gate.Listing = e.Listing }

// SetListing changes those parts of the listing that are not nil.
type SetListing struct {
	MOTD           *string
	MaximumPlayers *int
}

func (c SetListing) decide(s *step) (Done, error) {
	const mostPlayers = 1_000_000_000
	listing := s.gate.Listing
	listing = Listing{*cmp.Or(c.MOTD, &listing.MOTD), *cmp.Or(c.MaximumPlayers, &listing.MaximumPlayers)}
	if err := checkNotice("the MOTD", listing.MOTD, noticeLimit); err != nil {
		return Done{}, err
	}
	switch lines := strings.Count(listing.MOTD, "\n") + 1; {
	case lines > 2:
		return Done{}, refuse(Invalid, "the MOTD has %d lines, and Minecraft shows two", lines)
	case listing.MaximumPlayers < 0 || listing.MaximumPlayers > mostPlayers:
		return Done{}, refuse(Invalid, "maximumPlayers must be from 0 to %d, not %d", mostPlayers, listing.MaximumPlayers)
	case listing != s.gate.Listing:
		s.emit(&ListingChanged{listing})
	}
	return Done{}, nil
}

// checkNotice accepts lines that MiniMessage can read.
func checkNotice(field, text string, limit int) error {
	if strings.ContainsRune(text, '§') {
		return refuse(Invalid, "%s has a colour code with a section sign: use a tag such as <red>", field)
	}
	return checkText(field, strings.ReplaceAll(text, "\n", " "), 0, limit)
}
