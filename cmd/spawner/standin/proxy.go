package standin

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"spawner/api/client"
	"spawner/api/wire"
	"spawner/domain"
)

// leaveTimeout bounds what is still reported once the players have been told to go.
const leaveTimeout = 3 * time.Second

// Connector is how a simulated player gets onto a server.
type Connector interface {
	Connect(context.Context, domain.Server, domain.PlayerID) (Connection, error)
}

// Connection is a player's stay on one server.
type Connection struct {
	// Lost is closed if the server goes away.
	Lost  <-chan struct{}
	Leave func()
}

// proxy stands in for Velocity: it follows the proxy stream and moves its own players.
type proxy struct {
	api       *client.Client
	connector Connector

	mu      sync.Mutex
	servers map[domain.InstanceID]domain.Server
	players map[domain.PlayerID]*player
}

type player struct {
	id domain.PlayerID
	// name is empty for a player whose logins are not reported.
	name string
	// joined says that the player has accepted the invitation of their party's leader.
	joined bool

	// The rest belongs to the proxy's lock.

	// at is zero while the player is on no server.
	at domain.Server
	// move is the latest order, or zero once it has been tried.
	move       move
	generation domain.Position
	moved      chan struct{}
}

// move takes a player to a server, or with none off the one that it names as its source.
type move struct {
	to     domain.Server
	source domain.InstanceID
}

// follow returns only an error that a new connection would not mend.
func (p *proxy) follow(ctx context.Context) error {
	for {
		for event, err := range p.api.ProxyEvents(ctx) {
			if err == nil {
				p.apply(event)
			} else if !client.Temporary(err) {
				return err
			}
		}
		if !pause(ctx, retryPause) {
			return nil
		}
	}
}

func (p *proxy) apply(event client.ProxyEvent) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch event.Type {
	case wire.RegistrySnapshot:
		clear(p.servers)
		for _, server := range event.Registry.Servers {
			p.servers[server.Instance] = server
		}
	case wire.ServerRegistered, wire.ServerUpdated:
		p.servers[event.Server.Instance] = event.Server
	case wire.ServerUnregistered:
		delete(p.servers, event.Server.Instance)
	case wire.TransferPlayers:
		transfer := event.Transfer
		target := p.servers[transfer.Instance]
		target.Instance, target.Endpoint = transfer.Instance, transfer.Endpoint
		for _, id := range transfer.Players {
			if pl := p.players[id]; pl != nil && transfer.Generations[id] >= pl.generation {
				pl.generation, pl.move = transfer.Generations[id], move{target, transfer.Source}
				raise(pl.moved)
			}
		}
	case wire.KickPlayer: // the player comes straight back, through a hub
		if pl := p.players[event.Order.Player]; pl != nil {
			pl.move = move{source: pl.at.Instance}
			raise(pl.moved)
		}
	default: // parties read their own tickets, and nobody reads chat
	}
}

// serve keeps a player on the network until ctx ends, and on a hub whenever there is nowhere else.
func (p *proxy) serve(ctx context.Context, pl *player) {
	nowhere := Connection{Leave: func() {}}
	connection := nowhere
	arrive := func(server domain.Server, next Connection) {
		connection.Leave()
		connection = next
		p.mu.Lock()
		defer p.mu.Unlock()
		pl.at = server
	}
	// After a failure the player stays put, and the transfer repeats.
	enter := func(server domain.Server) {
		if next, err := p.connector.Connect(ctx, server, pl.id); err == nil {
			arrive(server, next)
			p.reportConnection(ctx, pl, server.Instance)
		}
	}
	for {
		var retry <-chan time.Time
		if p.whereIs(pl).Instance == "" {
			if hub, found := p.chooseHub(); found {
				p.reportConnection(ctx, pl, "")
				enter(hub)
			}
			retry = time.After(retryPause)
		}
		select {
		case <-ctx.Done():
			connection.Leave()
			leaving, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaveTimeout)
			_ = p.api.Disconnect(leaving, pl.id) // or else the ticket expires
			cancel()
			return
		case <-retry:
		case <-connection.Lost:
			arrive(domain.Server{}, nowhere)
		case <-pl.moved:
			if to, due := p.takeMove(pl); due && to.Instance == "" {
				arrive(to, nowhere)
			} else if due {
				enter(to)
			}
		}
	}
}

// reportConnection tells of a login, or of the server that a player has reached.
func (p *proxy) reportConnection(ctx context.Context, pl *player, at domain.InstanceID) {
	if pl.name != "" {
		_ = p.api.Connected(ctx, pl.id, wire.Connection{Name: pl.name, Instance: at}) // the next move reports the name again
	}
}

func (p *proxy) takeMove(pl *player) (to domain.Server, due bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	next, here := pl.move, pl.at.Instance
	pl.move = move{}
	return next.to, next != move{} && next.to.Instance != here && (next.source == "" || next.source == here)
}

// withdraw takes a player off a server, unless a transfer is about to.
func (p *proxy) withdraw(pl *player, from domain.InstanceID) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if pl.move == (move{}) {
		pl.move = move{source: from}
		raise(pl.moved)
	}
}

func (p *proxy) whereIs(pl *player) domain.Server {
	p.mu.Lock()
	defer p.mu.Unlock()
	return pl.at
}

// chooseHub draws among those with room, since counts lag behind a burst of logins.
func (p *proxy) chooseHub() (hub domain.Server, found bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	free := 0
	for _, server := range p.servers {
		if room := server.MaximumPlayers - server.PlayerCount; server.GroupType == domain.Hub && room > 0 {
			if free += room; rand.IntN(free) < room {
				hub = server
			}
		}
	}
	return hub, free > 0
}
