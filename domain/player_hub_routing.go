package domain

import "slices"

// SendToHub moves players from a server to hubs. It is safe to repeat.
type SendToHub struct {
	Instance InstanceID
	Players  []PlayerID
}

// HubTransfer is the result of [SendToHub]. Accepted players go as soon as a hub has room.
type HubTransfer struct {
	Accepted []PlayerID `json:"acceptedPlayers"`
	// Rejected players are not on that server, or are on a hub and no other has room.
	Rejected []PlayerID `json:"rejectedPlayers"`
}

func (c SendToHub) decide(s *step) (HubTransfer, error) {
	if err := checkPlayers("playerIds", c.Players); err != nil {
		return HubTransfer{}, err
	}
	source, err := s.reportingInstance(c.Instance)
	if err != nil {
		return HubTransfer{}, err
	}
	s.sendToHubs(source, c.Players)
	return c.result(func(player PlayerID) bool { return source.Players.Has(player) && s.isProvidedFor(source, player) }), nil
}

// repeat counts a player who has left the server since as accepted.
func (c SendToHub) repeat(s *step, _ Receipt) HubTransfer {
	source := s.instances[c.Instance]
	return c.result(func(player PlayerID) bool { return source == nil || s.isProvidedFor(source, player) })
}

func (c SendToHub) result(accepted func(PlayerID) bool) HubTransfer {
	result := HubTransfer{Accepted: []PlayerID{}, Rejected: []PlayerID{}}
	for _, player := range c.Players {
		if accepted(player) {
			result.Accepted = append(result.Accepted, player)
		} else {
			result.Rejected = append(result.Rejected, player)
		}
	}
	return result
}

func (s *step) isProvidedFor(source *Instance, player PlayerID) bool {
	return source.Leaving.Has(player) || !s.needsHub(source, player)
}

// TransferDeferred keeps the wish to move players to a hub, for which none has room.
type TransferDeferred struct {
	Source  InstanceID `json:"sourceInstanceId"`
	Players []PlayerID `json:"players"`
}

// Type implements [Fact].
func (*TransferDeferred) Type() EventType { return "transfer.deferred" }

func (e *TransferDeferred) apply(s *State) {
	s.editInstance(e.Source, func(i *Instance) {
		for _, player := range e.Players {
			i.Leaving.add(player)
		}
	})
	s.notePlayers(e.Players...)
}

// fulfilWishes is for players who have been given a hub.
func (s *State) fulfilWishes(source InstanceID, players []PlayerID) {
	if i := s.instances[source]; i != nil && len(i.Leaving) > 0 {
		for _, player := range players {
			delete(i.Leaving, player)
		}
		note(s, &s.changes.Instances, i)
	}
}

// needsHub is false for a player who is on a usable hub, is being moved, or has
// moved on: a server's late request must not pull anybody out of a newer game.
func (s *step) needsHub(source *Instance, player PlayerID) bool {
	if !source.Players.Has(player) || s.usableHub(source) || s.transferOf[player] != nil || s.seenElsewhere(player, source) {
		return false
	}
	t := s.ticketOf[player]
	return t == nil || s.unsent(t) || t.Session == source.Session
}

// sendToHubs spreads the players over the hubs as far as there is room. The rest wait.
func (s *step) sendToHubs(source *Instance, players []PlayerID) {
	players = slices.DeleteFunc(slices.Clone(players), func(player PlayerID) bool { return !s.needsHub(source, player) })
	if len(players) == 0 {
		return
	}
	purpose := Purpose{Source: source.ID, Evacuation: source.DrainReason == DrainSessionCancelled}
	for _, share := range s.spread(s.hubsFor(source), s.partiesAmong(source, players)) {
		s.orderTransfer(share.hub, share.players, purpose)
	}
	if source.State == InstanceStateRunning && s.groups[source.Group].Type == Hub {
		return // its players are as well off where they are
	}
	players = slices.DeleteFunc(players, func(player PlayerID) bool { return s.isProvidedFor(source, player) })
	for chunk := range slices.Chunk(players, playersPerTransfer) {
		s.emit(&TransferDeferred{Source: source.ID, Players: chunk})
	}
}

// hubsFor returns the usable hubs. If there are none, it returns those on hosts that take no work, unless the source
// is itself a hub that still takes players.
func (s *State) hubsFor(source *Instance) *ranking[*Instance] {
	if s.hubs.len() == 0 && (s.groups[source.Group].Type != Hub || !source.routable()) {
		return &s.fallbackHubs
	}
	return &s.hubs
}

func (s *State) room(hub *Instance) int { return s.Places(hub) - hub.load() }

type hubShare struct {
	hub     *Instance
	players []PlayerID
}

// partiesAmong groups players by the ticket that they hold, or that brought them to the server.
func (s *State) partiesAmong(source *Instance, players []PlayerID) (parties [][]PlayerID) {
	places, played := map[TicketID]int{}, s.sessions[source.Session]
	for _, player := range players {
		var ticket TicketID
		if t := s.ticketOf[player]; t != nil {
			ticket = t.ID
		} else if played != nil && played.member(player) != nil {
			ticket = played.member(player).Ticket
		}
		if place, known := places[ticket]; known && ticket != "" {
			parties[place] = append(parties[place], player)
		} else {
			places[ticket], parties = len(parties), append(parties, []PlayerID{player})
		}
	}
	return parties
}

func (h *hubShare) rankID() string { return h.hub.rankID() }

// spread gives each party in turn to the least loaded hub that has room for it, and splits one that fits nowhere.
func (s *State) spread(hubs *ranking[*Instance], parties [][]PlayerID) []*hubShare {
	var shares []*hubShare
	var open ranking[*hubShare]
	rank := func(share *hubShare, sign sign) {
		open.update(sign, int64(share.hub.load()+len(share.players)), share)
	}
	largest, roomy := len(slices.MaxFunc(parties, func(a, b []PlayerID) int { return len(a) - len(b) })), 0
	for hub := range hubs.all {
		if s.room(hub) > 0 {
			shares = append(shares, &hubShare{hub: hub})
			rank(shares[len(shares)-1], enter)
		}
		if s.room(hub) >= largest {
			roomy++
		}
		if roomy == len(parties) { // no further hub could get a player
			break
		}
	}
	seat := func(party []PlayerID) bool {
		share := open.firstWhere(func(share *hubShare) bool { return len(share.players)+len(party) <= s.room(share.hub) })
		if share == nil {
			return false
		}
		rank(share, takeOut)
		if share.players = append(share.players, party...); len(share.players) < s.room(share.hub) {
			rank(share, enter)
		}
		return true
	}
	for _, party := range parties {
		if !seat(party) {
			for alone := range slices.Chunk(party, 1) {
				seat(alone)
			}
		}
	}
	return shares
}
