package api

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"spawner/api/wire"
	"spawner/controller"
	"spawner/controller/freetext"
	"spawner/controller/players"
	"spawner/domain"
	"spawner/projections"
)

// Proxies may call most of these routes, for the commands of staff in the game.
func (s *service) addPlayerRoutes() {
	handle(s, route{
		pattern: "GET /players", name: "listPlayers", tag: tagPlayers, access: proxies,
		summary: "List the players who are online, by server.",
		query: []parameter{
			{"on", "Only those on this group or server."},
			{"limit", "How many to list: 1 to 100000, and 1000 by default."},
		},
	}, listPlayers)
	handle(s, route{
		pattern: "GET /players/{player}", name: "findPlayer", tag: tagPlayers, access: proxies,
		summary: "Find a player by name, in any case, or by UUID, with their party and invitations.",
	}, findPlayer)
	handleWithPlan(s, route{
		pattern: "POST /players/{player}/send", name: "sendPlayer", tag: tagPlayers, access: proxies, status: http.StatusAccepted,
		moderators: true, summary: "Order a player's move to a server or a group, or queue the player for a minigame.",
	}, sendPlayer)
	handleWithPlan(s, route{
		pattern: "POST /players/{player}/kick", name: "kickPlayer", tag: tagPlayers, access: proxies, status: http.StatusAccepted,
		moderators: true, summary: "Have every proxy disconnect a player.",
	}, kickPlayer)
	handle(s, route{
		pattern: "POST /broadcasts", name: "broadcast", tag: tagPlayers, access: proxies, status: http.StatusAccepted,
		moderators: true, summary: "Have every proxy show a text to all its players.",
	}, broadcast)
	handle(s, route{
		pattern: "POST /groups/{groupId}/console", name: "typeIntoGroup", tag: tagPlayers, access: proxies,
		summary: "Type one line into the console of each running server of a group, at most once.",
	}, typeIntoGroup)
	handle(s, route{
		pattern: "DELETE /players/{player}", name: "forgetPlayer", tag: tagPlayers, status: http.StatusNoContent,
		summary: "Erase a player's name, and the text that mentions it.",
	}, forgetPlayer)
}

func (c *call) namedPlayer() (players.Known, error) {
	return c.network.Names.Find(c.context(), c.param("player"))
}

func findPlayer(c *call, _ none) (wire.Player, error) { return c.describePlayer(c.param("player")) }

func (c *call) describePlayer(nameOrID string) (wire.Player, error) {
	known, err := c.network.Names.Find(c.context(), nameOrID)
	if err != nil {
		return wire.Player{}, err
	}
	player, err := view(c, func(state *domain.State) (wire.Player, error) { return projections.PlayerInFull(state, known.ID), nil })
	player.Name, player.SeenAt = known.Name, known.SeenAt
	if err == nil {
		err = c.nameCompany(&player)
	}
	return player, err
}

func listPlayers(c *call, _ none) (wire.Players, error) {
	limit, err := c.number("limit", 1000, 1, 100_000)
	if err != nil {
		return wire.Players{}, err
	}
	return c.playersOnline(int(limit))
}

func (c *call) playersOnline(limit int) (wire.Players, error) {
	online, err := view(c, func(state *domain.State) (wire.Players, error) {
		return projections.PlayersOn(state, c.QueryParam("on"), limit)
	})
	if err == nil {
		err = c.addNames(online.Items)
	}
	slices.SortFunc(online.Items, func(a, b wire.Player) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(len(a.Server), len(b.Server)), cmp.Compare(a.Server, b.Server),
			cmp.Compare(a.Name, b.Name), a.ID.Compare(b.ID))
	})
	return online, err
}

func (c *call) addNames(listed []wire.Player) error {
	return nameAll(c, listed, func(p *wire.Player) (domain.PlayerID, *string) { return p.ID, &p.Name })
}

// nameAll fills in the name of each item's player.
func nameAll[T any](c *call, items []T, fields func(*T) (domain.PlayerID, *string)) error {
	ids := make([]domain.PlayerID, len(items))
	for n := range items {
		ids[n], _ = fields(&items[n])
	}
	names, err := c.network.Names.Of(c.context(), ids)
	for n := range items {
		id, name := fields(&items[n])
		*name = names[id]
	}
	return err
}

func sendPlayer(c *call, body wire.SendRequest) (domain.Sending, error) {
	known, err := c.namedPlayer()
	if err != nil {
		return domain.Sending{}, err
	}
	ratings, err := c.ladders().Ratings(c.context(), domain.GroupID(strings.ToLower(body.To)), []domain.PlayerID{known.ID}, nil)
	if err != nil {
		return domain.Sending{}, err
	}
	return decide(c, domain.SendPlayer{Player: known.ID, To: body.To, By: body.By, Known: ratings})
}

func kickPlayer(c *call, body wire.Words) (encoded[wire.Accepted], error) {
	known, err := c.namedPlayer()
	if err == nil {
		err = c.orderProxies(domain.NoteStaffAct{Act: domain.ActKick, Player: known.ID, By: body.By}, wire.KickPlayer, body.Text)
	}
	return accepted, err
}

func broadcast(c *call, body wire.Words) (encoded[wire.Accepted], error) {
	if body.Text == "" {
		return nil, invalid("text is required")
	}
	return accepted, c.orderProxies(domain.NoteStaffAct{Act: domain.ActBroadcast, By: body.By}, wire.Broadcast, body.Text)
}

// orderProxies logs the act, and sends its words past the log.
func (c *call) orderProxies(act domain.NoteStaffAct, kind wire.EnvelopeType, text string) error {
	if err := domain.CheckWords(text); err != nil {
		return err
	}
	if _, err := decide(c, act); err != nil {
		return err
	}
	order := wire.StaffOrder{Request: c.Response().Header().Get(wire.HeaderRequest), Player: act.Player, Text: text}
	if err := c.network.Fleet.OrderProxies(c.context(), projections.EncodeOrder(kind, order)); err != nil {
		return unavailable("the proxies cannot be reached: %v", err)
	}
	return nil
}

func forgetPlayer(c *call, _ none) (none, error) {
	known, err := c.namedPlayer()
	if err == nil {
		_, err = decide(c, domain.NoteStaffAct{Act: domain.ActForget, Player: known.ID})
	}
	var names []string
	if err == nil {
		names, err = c.network.Names.Ever(c.context(), known.ID)
	}
	if err == nil { // before the names, without which a second try could not find the text
		words := slices.DeleteFunc(append(names, known.ID.String()), controller.TooShortToErase)
		_, err = c.network.EraseText(c.context(), freetext.Search{Words: words, Whole: true})
	}
	if err == nil {
		err = c.network.Names.Forget(c.context(), known.ID)
	}
	return none{}, err
}
