package api

import (
	"net/http"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/projections"
)

func (s *service) addGateRoutes() {
	handle(s, route{
		pattern: "GET /gate", name: "readGate", tag: tagPlayers,
		summary: "Read what is in maintenance, who may join regardless, the MOTD and the number of players.",
	}, readGate)
	handleWithPlan(s, route{
		pattern: "PUT /gate/maintenance", name: "setMaintenance", tag: tagPlayers, status: http.StatusNoContent,
		summary: "Begin or end the maintenance of the network, or of a group. Players who are on it stay.",
	}, func(c *call, body wire.MaintenanceRequest) (none, error) {
		_, err := decide(c, domain.SetMaintenance{Closure: domain.Closure{Group: body.Group, Message: body.Message}, On: body.On})
		return none{}, err
	})
	handle(s, route{
		pattern: "PUT /gate/exempt/{player}", name: "exemptPlayer", tag: tagPlayers, status: http.StatusNoContent,
		moderators: true, summary: "Let a player join during maintenance.",
	}, setExemption(true))
	handle(s, route{
		pattern: "DELETE /gate/exempt/{player}", name: "endExemption", tag: tagPlayers, status: http.StatusNoContent,
		moderators: true, summary: "No longer let a player join during maintenance.",
	}, setExemption(false))
	handle(s, route{
		pattern: "PATCH /gate/listing", name: "setListing", tag: tagPlayers, status: http.StatusNoContent,
		summary: "Change the MOTD, or the maximum of players, that every proxy shows.",
	}, func(c *call, body wire.ListingChange) (none, error) {
		_, err := decide(c, domain.SetListing(body))
		return none{}, err
	})
}

func readGate(c *call, _ none) (wire.GateStatus, error) {
	status, err := view(c, func(state *domain.State) (wire.GateStatus, error) {
		gate := state.Gate()
		status := wire.GateStatus{
			Maintenance: append([]domain.Closure{}, gate.Closures...), Exempt: []wire.Player{},
			Listing: gate.Listing, Players: state.PlayersOnline(),
		}
		for _, player := range gate.Exempt {
			status.Exempt = append(status.Exempt, projections.PlayerOf(state, player))
		}
		return status, nil
	})
	if err == nil {
		err = c.addNames(status.Exempt)
	}
	return status, err
}

func setExemption(exempt bool) func(*call, none) (none, error) {
	return func(c *call, _ none) (none, error) {
		known, err := c.namedPlayer()
		if err == nil {
			_, err = decide(c, domain.SetExemption{Player: known.ID, Exempt: exempt})
		}
		return none{}, err
	}
}
