package standin

import (
	"context"
	"maps"
	"slices"
	"sync"

	"spawner/api/client"
	"spawner/api/wire"
	"spawner/domain"
)

// Reporter is the [Connector] to real servers, which simulated players cannot
// join. It reports their arrival, presence and departure in the server's name.
type Reporter struct {
	// API must have the network's secret.
	API *client.Client

	mu      sync.Mutex
	rosters map[domain.InstanceID]*roster
}

// roster is the simulated players on one server.
type roster struct {
	players domain.PlayerSet
	lost    chan struct{}
}

// Connect implements [Connector].
func (h *Reporter) Connect(ctx context.Context, server domain.Server, player domain.PlayerID) (Connection, error) {
	id := server.Instance
	if err := h.API.Report(ctx, id, wire.GameEvent{Type: wire.PlayerJoined, Player: player}); err != nil {
		return Connection{}, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	r := h.rosters[id]
	if r == nil {
		if h.rosters == nil {
			h.rosters = map[domain.InstanceID]*roster{}
		}
		r = &roster{domain.PlayerSet{}, make(chan struct{})}
		h.rosters[id] = r
		go h.sendHeartbeats(ctx, id, r)
	}
	r.players[player] = struct{}{}
	return Connection{Lost: r.lost, Leave: func() {
		h.mu.Lock()
		delete(r.players, player)
		h.mu.Unlock()
		leaving, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaveTimeout)
		defer cancel()
		_ = h.API.Report(leaving, id, wire.GameEvent{Type: wire.PlayerLeft, Player: player}) // or else the player goes stale
	}}, nil
}

// sendHeartbeats reports a roster's players in the server's name, until the roster is empty or the server has ended.
func (h *Reporter) sendHeartbeats(ctx context.Context, id domain.InstanceID, r *roster) {
	for ended := false; pause(ctx, heartbeatInterval); {
		h.mu.Lock()
		players := slices.Collect(maps.Keys(r.players))
		if ended || len(players) == 0 {
			delete(h.rosters, id)
			close(r.lost)
			h.mu.Unlock()
			return
		}
		h.mu.Unlock()
		err := h.API.Report(ctx, id, wire.GameEvent{Type: wire.Heartbeat, Players: players})
		ended = err != nil && !client.Temporary(err)
	}
}
