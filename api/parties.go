package api

import (
	"net/http"

	"spawner/api/wire"
	"spawner/domain"
)

// In these routes a proxy acts for the player of the path.
func (s *service) addPartyRoutes() {
	handle(s, route{
		pattern: "POST /players/{player}/party/invite", name: "inviteToParty", tag: tagPlayers, access: proxies, status: http.StatusNoContent,
		summary: "Invite another player to this one's party, for a minute. The first to accept makes the party.",
	}, func(c *call, body wire.Other) (none, error) {
		return decideFor(c, body, func(leader, other domain.PlayerID) domain.Command[domain.Done] {
			return domain.InviteToParty{Leader: leader, Player: other}
		})
	})
	handle(s, route{
		pattern: "POST /players/{player}/party/accept", name: "joinParty", tag: tagPlayers, access: proxies, status: http.StatusNoContent,
		summary: "Accept an invitation to a party.",
	}, func(c *call, body wire.Acceptance) (none, error) {
		if body.Player == "" {
			return decideAs(c, func(player domain.PlayerID) domain.Command[domain.Done] { return domain.JoinParty{Player: player} })
		}
		return decideFor(c, wire.Other(body), func(player, leader domain.PlayerID) domain.Command[domain.Done] {
			return domain.JoinParty{Player: player, Leader: leader}
		})
	})
	handle(s, route{
		pattern: "POST /players/{player}/party/leave", name: "leaveParty", tag: tagPlayers, access: proxies, status: http.StatusNoContent,
		summary: "Leave a party. After its leader, the member who has been in it longest leads.",
	}, func(c *call, _ none) (none, error) {
		return decideAs(c, func(player domain.PlayerID) domain.Command[domain.Done] { return domain.LeaveParty{Player: player} })
	})
	handle(s, route{
		pattern: "POST /players/{player}/party/kick", name: "kickFromParty", tag: tagPlayers, access: proxies, status: http.StatusNoContent,
		summary: "Take a member out of the party that this player leads.",
	}, func(c *call, body wire.Other) (none, error) {
		return decideFor(c, body, func(leader, member domain.PlayerID) domain.Command[domain.Done] {
			return domain.KickFromParty{Leader: leader, Player: member}
		})
	})
	handle(s, route{
		pattern: "POST /players/{player}/party/warp", name: "warpParty", tag: tagPlayers, access: proxies, status: http.StatusNoContent,
		summary: "Order a party's move to its leader's server.",
	}, func(c *call, _ none) (none, error) {
		return decideAs(c, func(leader domain.PlayerID) domain.Command[domain.Done] { return domain.WarpParty{Leader: leader} })
	})
	handle(s, route{
		pattern: "POST /players/{player}/watch", name: "watchMatch", tag: tagPlayers, access: proxies, status: http.StatusNoContent,
		summary: "Give this player a spectator's seat in the match that another plays, and order the move there.",
	}, func(c *call, body wire.Other) (none, error) {
		return decideFor(c, body, func(player, of domain.PlayerID) domain.Command[domain.Done] {
			return domain.WatchMatch{Player: player, Of: of}
		})
	})
	handle(s, route{
		pattern: "POST /players/{player}/challenge", name: "challenge", tag: tagPlayers, access: proxies,
		summary: "Challenge another player to a duel, for a minute. A private match with `duel` accepts it.",
	}, func(c *call, body wire.Challenge) (domain.Challenged, error) {
		from, to, err := c.playerAnd(body.Other)
		if err != nil {
			return domain.Challenged{}, err
		}
		return decide(c, domain.Challenge{From: from, To: to, Group: body.Group})
	})
	handle(s, route{
		pattern: "POST /sessions", name: "startPrivateMatch", tag: tagQueue, access: proxies, status: http.StatusCreated,
		summary: "Start a private match of these teams, and send its players there.",
	}, startPrivateMatch)
}

func startPrivateMatch(c *call, body wire.PrivateMatchRequest) (domain.PrivateMatch, error) {
	if body.Group == "" {
		return domain.PrivateMatch{}, invalid("groupId is required")
	}
	for _, team := range body.Teams {
		if err := checkNoNull("teams", team); err != nil {
			return domain.PrivateMatch{}, err
		}
	}
	return decide(c, domain.StartPrivateMatch(body))
}

// decideAs runs a command of the path's player.
func decideAs(c *call, command func(domain.PlayerID) domain.Command[domain.Done]) (none, error) {
	known, err := c.namedPlayer()
	if err == nil {
		_, err = decide(c, command(known.ID))
	}
	return none{}, err
}

// decideFor is [decideAs] for a command that concerns another player too.
func decideFor(c *call, other wire.Other, command func(player, other domain.PlayerID) domain.Command[domain.Done]) (none, error) {
	player, second, err := c.playerAnd(other)
	if err == nil {
		_, err = decide(c, command(player, second))
	}
	return none{}, err
}

func (c *call) playerAnd(other wire.Other) (player, second domain.PlayerID, _ error) {
	if other.Player == "" {
		return player, second, invalid("player is required")
	}
	known, err := c.namedPlayer()
	if err != nil {
		return player, second, err
	}
	named, err := c.network.Names.Find(c.context(), other.Player)
	return known.ID, named.ID, err
}

// nameCompany names the members of a player's party, and those who have invited the player.
func (c *call) nameCompany(player *wire.Player) error {
	var company []*wire.Named
	if player.Party != nil {
		for n := range player.Party.Members {
			company = append(company, &player.Party.Members[n].Named)
		}
	}
	for n := range player.Invitations {
		company = append(company, &player.Invitations[n].From)
	}
	if company == nil {
		return nil
	}
	ids := make([]domain.PlayerID, len(company))
	for n, named := range company {
		ids[n] = named.ID
	}
	names, err := c.network.Names.Of(c.context(), ids)
	for _, named := range company {
		named.Name = names[named.ID]
	}
	return err
}
