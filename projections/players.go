package projections

import (
	"cmp"
	"slices"

	"spawner/api/wire"
	"spawner/domain"
)

// PlayerOf says where a player is, and leaves the name to the caller.
func PlayerOf(state *domain.State, id domain.PlayerID) wire.Player {
	player := wire.Player{ID: id}
	if i := state.ServerOf(id); i != nil {
		player.Server, player.Instance, player.Group = state.ProxyName(i), i.ID, i.Group
	}
	if t := state.TransferOf(id); t != nil {
		player.HeadingTo = state.ProxyName(state.Instance(t.Target))
	}
	if t := state.TicketOf(id); t != nil && t.State == domain.TicketStateQueued {
		player.QueuedFor = t.Group
	} else if t != nil {
		player.Session = t.Session
	}
	if session := state.WatchedBy(id); session != nil {
		player.Watching = session.ID
	}
	return player
}

// PlayerInFull adds the party and the invitations to [PlayerOf].
func PlayerInFull(state *domain.State, id domain.PlayerID) wire.Player {
	player := PlayerOf(state, id)
	if p := state.PartyOf(id); p != nil {
		player.Party = &wire.Party{ID: p.ID}
		for _, member := range p.Members {
			server := PlayerOf(state, member).Server
			player.Party.Members = append(player.Party.Members, wire.PartyMember{Named: wire.Named{ID: member}, Server: server})
		}
	}
	for _, v := range state.InvitationsTo(id, now()) {
		player.Invitations = append(player.Invitations, wire.PlayerInvitation{From: wire.Named{ID: v.From}, Duel: v.Duel, ExpiresAt: v.ExpiresAt})
	}
	return player
}

// PlayersOn lists up to so many players of a group or a server, or without one of the whole network.
func PlayersOn(state *domain.State, place string, limit int) (wire.Players, error) {
	byID := func(a, b *domain.Instance) int { return cmp.Compare(a.ID, b.ID) }
	online, servers := wire.Players{Total: state.PlayersOnline(), Items: []wire.Player{}}, state.Instances()
	if place != "" {
		switch g, i, err := state.Place(place); {
		case err != nil:
			return online, err
		case i != nil:
			online.Total, servers = i.PlayerCount(), slices.Values([]*domain.Instance{i})
		default:
			online.Total, servers = g.Census().Players, slices.Values(slices.SortedFunc(g.Members(), byID))
		}
	}
	listed := domain.PlayerSet{}
	for i := range servers {
		for _, id := range i.Players.Sorted() { // so that a list which is cut short holds still
			if len(listed) == limit {
				return online, nil
			}
			if !listed.Has(id) {
				listed[id], online.Items = struct{}{}, append(online.Items, PlayerOf(state, id))
			}
		}
	}
	return online, nil
}
