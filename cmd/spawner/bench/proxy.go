package bench

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"

	"golang.org/x/sync/errgroup"

	"spawner/api/client"
	"spawner/api/wire"
	"spawner/domain"
)

const (
	playersPerProxy = 1000
	// reportsAtOnce is that of the Java bridge.
	reportsAtOnce = 8
)

// proxy tells the controller where its share of the players is.
type proxy struct {
	id  domain.ProxyID
	api *client.Client
	// moved holds those whose move is yet to be reported.
	moved chan *player

	mu sync.Mutex
	on map[domain.PlayerID]domain.InstanceID
}

func newProxy(number int, api *client.Client) *proxy {
	return &proxy{
		id: domain.ProxyID(fmt.Sprint("proxy-", number)), api: api,
		moved: make(chan *player, playersPerProxy), on: map[domain.PlayerID]domain.InstanceID{},
	}
}

func (x *proxy) seat(p *player, server domain.InstanceID) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.on[p.id] = server
}

// report does not block. If a proxy falls that far behind, its roster makes up for it.
func (x *proxy) report(p *player) {
	select {
	case x.moved <- p:
	default:
	}
}

func (x *proxy) run(ctx context.Context) error {
	parts, running := errgroup.WithContext(ctx)
	parts.Go(func() error { return x.keepSendingRosters(running) })
	for range reportsAtOnce {
		parts.Go(func() error { return x.keepReportingMoves(running) })
	}
	if err := parts.Wait(); ctx.Err() == nil {
		return fmt.Errorf("%s: %w", x.id, err)
	}
	return nil
}

func (x *proxy) keepReportingMoves(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case p := <-x.moved:
			x.mu.Lock()
			connection := wire.Connection{Name: p.name, Instance: x.on[p.id]}
			x.mu.Unlock()
			// A conflict means that the server has stopped since.
			if err := x.api.ConnectedAt(ctx, x.id, p.id, connection); err != nil && !client.HasCode(err, wire.CodeConflict) {
				return err
			}
		}
	}
}

func (x *proxy) keepSendingRosters(ctx context.Context) error {
	for wait := rand.N(heartbeat); pause(ctx, wait); wait = heartbeat { // real proxies are not in step
		if err := x.api.ReportRoster(ctx, x.id, x.roster()); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (x *proxy) roster() wire.Roster {
	x.mu.Lock()
	defer x.mu.Unlock()
	servers := map[domain.InstanceID][]domain.PlayerID{}
	for player, server := range x.on {
		servers[server] = append(servers[server], player)
	}
	return wire.Roster{Servers: servers}
}
