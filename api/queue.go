package api

import (
	"net/http"
	"slices"
	"time"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/projections"
)

func (s *service) addQueueRoutes() {
	handle(s, route{
		pattern: "POST /queue/entries", name: "enqueue", tag: tagQueue, access: anyServer, status: http.StatusCreated,
		summary: "Queue a party for a minigame. A repeat returns the same ticket.",
	}, enqueue)
	handle(s, route{
		pattern: "DELETE /queue/groups/{groupId}/parties/{partyId}", name: "leaveQueue", tag: tagQueue, access: anyServer,
		summary: "Withdraw a party's ticket, unless its players are already being sent to their game.",
	}, leaveQueue)
	handle(s, route{
		pattern: "GET /queue/entries/{ticketId}", name: "readTicket", tag: tagQueue, access: anyServer,
		summary: "Read a ticket, with its place in the queue and what it waits for.",
	}, readTicket)
	handle(s, route{
		pattern: "GET /queue/players/{playerId}", name: "readPlayerTicket", tag: tagQueue, access: anyServer,
		summary: "Read the ticket that holds a player now.",
	}, readPlayerTicket)
}

func enqueue(c *call, body wire.Enqueue) (domain.Entry, error) {
	if body.Group == "" {
		return domain.Entry{}, invalid("groupId is required")
	}
	if err := checkNoNull("players", body.Players); err != nil {
		return domain.Entry{}, err
	}
	known, err := c.ladders().Ratings(c.context(), body.Group, body.Players, body.Ratings)
	if err != nil {
		return domain.Entry{}, err
	}
	return decide(c, domain.Enqueue{
		Group: body.Group, Party: body.Party, Players: body.Players, Ratings: body.Ratings, Known: known, Variants: body.Variants,
	})
}

// checkNoNull is needed because the decoder reads null as the nil UUID.
func checkNoNull(field string, players []domain.PlayerID) error {
	if slices.Contains(players, domain.PlayerID{}) {
		return invalid("%s must not list null or the nil UUID", field)
	}
	return nil
}

func leaveQueue(c *call, _ none) (wire.Removal, error) {
	removed, err := decide(c, domain.Leave{Group: domain.GroupID(c.param("groupId")), Party: domain.PartyID(c.param("partyId"))})
	return wire.Removal{Removed: removed}, err
}

func readTicket(c *call, _ none) (domain.TicketStatus, error) {
	id := domain.TicketID(c.param("ticketId"))
	return ticketStatus(c, func(state *domain.State) *domain.Ticket { return state.Ticket(id) },
		notFound("no ticket has the ID %.80q; a closed one is forgotten after a minute", id))
}

func readPlayerTicket(c *call, _ none) (domain.TicketStatus, error) {
	player, err := c.player()
	if err != nil {
		return domain.TicketStatus{}, err
	}
	return ticketStatus(c, func(state *domain.State) *domain.Ticket { return state.TicketOf(player) },
		notFound("player %s is neither queued nor in a match", player))
}

func ticketStatus(c *call, find func(*domain.State) *domain.Ticket, missing error) (domain.TicketStatus, error) {
	if err := c.awaitOwnWrites(); err != nil {
		return domain.TicketStatus{}, err
	}
	return projections.Read(c.network.Follower, func(state *domain.State) (domain.TicketStatus, error) {
		if t := find(state); t != nil {
			return state.TicketStatus(t, domain.TimeOf(time.Now())), nil
		}
		return domain.TicketStatus{}, missing
	})
}
