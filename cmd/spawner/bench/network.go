package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net/http"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"spawner/api/client"
	"spawner/api/wire"
	"spawner/cmd/spawner/standin"
	"spawner/domain"
	"spawner/internal/auth"
	"spawner/internal/bus"
	"spawner/internal/certificate"
	"spawner/internal/layers"
)

const (
	// These two are those of the Java bridges.
	heartbeat = 5 * time.Second
	patience  = 30 * time.Second

	joinsAtOnce = 8
	// bootsAtOnce stands for the time that real servers take to boot. Thousands that dial at once overrun a listener's backlog.
	bootsAtOnce  = 64
	pollInterval = 100 * time.Millisecond
	// stallLimit is how long a network may come no nearer to what is awaited.
	stallLimit = time.Minute
)

// network is a throwaway network, and all that is simulated on it.
type network struct {
	Config
	id                  domain.NetworkID
	operator, anonymous *client.Client
	metered             *http.Client
	meter               *meter
	crowd               *crowd
	hosts               []*host
	boots               *semaphore.Weighted
	// fail ends the run. The hosts keep running, because they still have to stop their servers.
	fail    context.CancelCauseFunc
	running sync.WaitGroup
}

func newNetwork(config Config, credentials wire.Credentials, fail context.CancelCauseFunc) (_ *network, err error) {
	n := &network{Config: config, id: credentials.Network, metered: client.NewHTTPClient(config.Pin), fail: fail}
	n.boots, n.meter = semaphore.NewWeighted(bootsAtOnce), &meter{transport: n.metered.Transport, tally: newTally()}
	n.metered.Transport = n.meter

	n.crowd = &crowd{shape: config.Shape, meter: n.meter, servers: map[domain.InstanceID]server{}, players: map[domain.PlayerID]*player{}}
	access := client.Config{URL: config.URL, Pin: config.Pin, Patience: patience}
	if n.anonymous, err = client.New(access); err != nil {
		return nil, err
	}
	access.Network, access.Secret = n.id, credentials.Secret
	if n.operator, err = client.New(access); err != nil {
		return nil, err
	}
	access.HTTP, n.crowd.stream = n.metered, n.operator
	n.crowd.api, err = client.New(access)
	return n, err
}

func (n *network) background(part func() error) {
	n.running.Go(func() {
		if err := part(); err != nil {
			n.fail(err)
		}
	})
}

// addHosts joins each as an agent would. They run until hostsCtx ends.
func (n *network) addHosts(ctx, hostsCtx context.Context) error {
	var mu sync.Mutex
	joins, ctx := errgroup.WithContext(ctx)
	joins.SetLimit(joinsAtOnce)
	for number := range n.Hosts {
		joins.Go(func() error {
			link, err := n.join(ctx, domain.HostID(fmt.Sprint("host-", number+1)))
			if err != nil {
				return fmt.Errorf("join a host: %w", err)
			}
			h := &host{link: link, offer: n.offer(), serve: n.serve, runtimes: map[domain.InstanceID]*hosted{}, stamp: domain.Stamp{Boot: 1}}
			n.background(func() error {
				defer link.Close()
				return h.run(hostsCtx)
			})
			mu.Lock()
			defer mu.Unlock()
			n.hosts = append(n.hosts, h)
			return nil
		})
	}
	return joins.Wait()
}

func (n *network) join(ctx context.Context, id domain.HostID) (*bus.HostLink, error) {
	invitation, err := n.operator.AddHost(ctx, id)
	if err != nil {
		return nil, err
	}
	token, err := wire.ParseJoinToken(invitation.Token)
	if err != nil {
		return nil, err
	}
	secret := auth.NewSecret()
	welcome, err := n.anonymous.Join(ctx, wire.Join{Network: n.id, Host: id, Secret: secret, Invitation: token.Invitation})
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return bus.DialHost(ctx, bus.HostConfig{
		URL: welcome.NATSURL, TLS: cmp.Or(certificate.ClientConfig(welcome.NATSPin), bus.Trust(welcome.NATSCA)),
		Network: n.id, Host: id, Password: secret, Logger: slog.New(slog.DiscardHandler),
	})
}

var discardLog = log.New(io.Discard, "", 0)

func (n *network) serve(ctx context.Context, order domain.Order, token string) {
	if n.boots.Acquire(ctx, 1) != nil {
		return
	}
	booted := sync.OnceFunc(func() { n.boots.Release(1) })
	defer booted()
	api, err := client.New(client.Config{URL: n.URL, Pin: n.Pin, Token: token, Patience: patience, HTTP: n.metered})
	if err == nil {
		s := &standin.Server{
			API: api, Instance: order.Instance, GameLength: n.GameLength(), Heartbeat: heartbeat, Log: discardLog,
			Answered: func(event wire.GameEventType, took time.Duration, refusal error) {
				booted()
				n.meter.countReport(event, took, refusal)
			},
		}
		defer n.crowd.open(server{s, order.Group == hubGroup})()
		err = s.Play(ctx)
	}
	if err != nil {
		n.fail(fmt.Errorf("server %s: %w", order.Instance, err))
	}
}

func (n *network) configure(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "spawner-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	files, err := n.load(dir)
	if err != nil {
		return err
	}
	if err := files.Send(ctx, n.operator, func(layers.Entry) {}); err != nil {
		return err
	}
	return n.operator.Configure(ctx, files.Configuration)
}

// await polls until count returns the wanted number, for as long as that keeps changing.
func await(ctx context.Context, what string, wanted int, count func(context.Context) (int, error)) error {
	for last, changed := -1, time.Now(); ; {
		switch now, err := count(ctx); {
		case err != nil || now == wanted:
			return err
		case now != last:
			last, changed = now, time.Now()
		case time.Since(changed) > stallLimit:
			return fmt.Errorf("%s: still %d, not %d, after %s", what, now, wanted, stallLimit)
		}
		if !pause(ctx, pollInterval) {
			return ctx.Err()
		}
	}
}

// sum counts over a list.
func sum[T any](list func(context.Context) ([]T, error), of func(T) int) func(context.Context) (int, error) {
	return func(ctx context.Context) (total int, _ error) {
		items, err := list(ctx)
		for _, item := range items {
			total += of(item)
		}
		return total, err
	}
}

// stopEverything ends the games and then the servers in the way that raises no incident, so no webhook hears of it.
func (n *network) stopEverything(ctx context.Context) error {
	if err := n.operator.Configure(ctx, domain.Configuration{}); err != nil {
		return err
	}
	sessions, err := n.operator.Sessions(ctx, client.Filter{})
	if err != nil {
		return err
	}
	calls := new(errgroup.Group)
	calls.SetLimit(32)
	for _, session := range slices.DeleteFunc(sessions, func(s wire.Session) bool { return s.Instance == "" }) {
		calls.Go(func() error {
			cancelled := wire.GameEvent{Type: wire.GameCancelled, Session: session.ID, Reason: "the benchmark is over"}
			err := n.operator.Report(ctx, session.Instance, cancelled)
			if client.HasCode(err, wire.CodeConflict) { // it has just finished
				return nil
			}
			return err
		})
	}
	return errors.Join(calls.Wait(), await(ctx, "servers left", 0, func(ctx context.Context) (int, error) {
		for _, h := range n.hosts {
			h.shutDown()
		}
		return sum(n.operator.Hosts, func(h wire.Host) int { return h.Instances })(ctx)
	}))
}
