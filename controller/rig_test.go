package controller

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/nats-io/nats.go"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/controller/health"
	"spawner/controller/installation"
	"spawner/controller/monitoring"
	"spawner/domain"
	"spawner/eventstore"
	"spawner/internal/bus"
	"spawner/internal/database"
	"spawner/internal/testkit"
	"spawner/internal/testkit/pgtest"
	"spawner/internal/testkit/relay"
	"spawner/projections"
	"spawner/projections/stage"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const network = domain.DefaultNetwork

var operator = domain.Request{Actor: domain.Operator}

// rig is a database and a bus, on which a test starts replicas.
type rig struct {
	t      *testing.T
	url    string
	pool   *pgxpool.Pool
	log    *eventstore.Log
	keys   *installation.Installation
	broker *bus.Embedded
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{t: t, url: pgtest.URL(t)}
	r.pool = r.open(r.url)
	r.log = eventstore.NewLog(r.pool, network, testkit.Logger(t))
	var err error
	r.keys, err = installation.Open(t.Context(), r.pool)
	require.NoError(t, err)
	_, err = r.keys.CreateNetwork(t.Context(), network, "")
	require.NoError(t, err)
	r.broker, err = bus.StartEmbedded(bus.EmbeddedConfig{
		Dir: t.TempDir(), Key: r.keys.Key, Logger: testkit.Logger(t),
		Admit: func(context.Context, domain.NetworkID, domain.HostID, string) error { return nil },
	})
	require.NoError(t, err)
	t.Cleanup(r.broker.Close)
	return r
}

func (r *rig) open(url string) *pgxpool.Pool {
	pool, err := database.Open(r.t.Context(), url)
	require.NoError(r.t, err)
	r.t.Cleanup(pool.Close)
	return pool
}

func (r *rig) connect() *nats.Conn {
	conn, err := r.broker.Connect()
	require.NoError(r.t, err)
	r.t.Cleanup(conn.Close)
	return conn
}

// replica follows the log directly, and writes it over a link that a test can break.
type replica struct {
	*rig
	*Gateway
	link   *relay.Relay
	config ownerConfig
	// publishing carries only what its owner relays.
	publishing *nats.Conn
}

func (r *rig) addReplica(name string) *replica {
	t, logger := r.t, testkit.Logger(r.t).With("replica", name)
	server, err := pgx.ParseConfig(r.url)
	require.NoError(t, err)
	p := &replica{rig: r, link: relay.Start(t, "unix", filepath.Join(server.Host, ".s.PGSQL.5432")), publishing: r.connect()}
	conn := r.connect()
	subscriber, err := eventstore.NewRelay(conn, network, logger)
	require.NoError(t, err)
	follower, err := projections.NewFollower(t.Context(), projections.Config{
		Network: network, Pool: r.pool, Log: r.log, Relay: subscriber, Logger: logger,
	})
	require.NoError(t, err)
	p.Gateway = newGateway(network, nil, follower, logger)
	r.background(follower.Run)
	r.background(func(ctx context.Context) error { p.tendFollower(ctx); return nil })

	p.config = ownerConfig{
		Network: network, Name: name, Settings: domain.DefaultSettings(), Key: r.keys.Key, Logger: logger,
		Follower: follower, Sampler: monitoring.NewSampler(monitoring.Store{Pool: r.pool, Network: network}, follower),
		Health: health.NewWatch(health.Config{Controller: name, Logger: logger}), Metrics: newMetrics(prometheus.NewRegistry()),
		Skew: func() time.Duration { return 0 },
	}
	overLink := fmt.Sprintf("postgres://%s@%s/%s?sslmode=disable", server.User, p.link.Address(), server.Database)
	p.config.Log = eventstore.NewLog(r.open(overLink), network, logger)
	t.Cleanup(p.link.Break)
	p.config.Relay, err = eventstore.NewRelay(p.publishing, network, logger)
	require.NoError(t, err)
	p.config.Fleet, err = bus.NewFleet(conn, network, logger)
	require.NoError(t, err)
	return p
}

// background runs a part until stop is called or the test ends. Stop returns the part's error.
func (r *rig) background(part func(context.Context) error) (stop func() error) {
	ctx, cancel := context.WithCancel(r.t.Context())
	ended := make(chan error, 1)
	go func() { ended <- part(ctx) }()
	stop = sync.OnceValue(func() error { cancel(); return <-ended })
	r.t.Cleanup(func() { _ = stop() })
	return stop
}

// own returns once the replica has claimed the log.
func (p *replica) own() (stop func() error) {
	claimed := make(chan struct{})
	stop = p.background(func(ctx context.Context) error { return p.Gateway.own(ctx, p.config, func() { close(claimed) }) })
	select {
	case <-claimed:
	case <-time.After(time.Minute):
		require.FailNow(p.t, "the log was not claimed", stop())
	}
	return stop
}

// addOwner has a duel with one warm server, once there is a host for it.
func (r *rig) addOwner() (_ *replica, stop func() error) {
	p := r.addReplica("first")
	stop = p.own()
	_, err := Do(r.t.Context(), p.Gateway, operator, domain.Configure{Configuration: stage.Configuration(stage.Duel("duel", 1))})
	require.NoError(r.t, err)
	return p, stop
}

func newParty() domain.Enqueue {
	player := domain.PlayerID(uuid.New())
	return domain.Enqueue{Group: "duel", Party: domain.PartyID(player.String()), Players: []domain.PlayerID{player}}
}

func (p *replica) enqueue(party domain.Enqueue) domain.TicketID {
	entry, err := Do(p.t.Context(), p.Gateway, operator, party)
	assert.NoError(p.t, err)
	return entry.Ticket
}

func (r *rig) head() eventstore.Mark {
	head, err := r.log.Head(r.t.Context())
	require.NoError(r.t, err)
	return head
}

// replay uses no snapshot.
func (r *rig) replay() *domain.State {
	state := domain.NewState()
	require.NoError(r.t, r.log.Advance(r.t.Context(), state, eventstore.Mark{}, r.head()))
	return state
}

func (r *rig) tickets() (ids []domain.TicketID) {
	for ticket := range r.replay().Tickets() {
		ids = append(ids, ticket.ID)
	}
	return ids
}

func describe(state *domain.State) (string, error) {
	encoded, err := json.Marshal(state.Snapshot())
	return string(encoded), err
}

// assertSameAsReplay compares the follower's state, and the owner's if it is one.
func (p *replica) assertSameAsReplay() {
	p.t.Helper()
	eventually(p.t, func(c *assert.CollectT) {
		replayed, err := describe(p.replay())
		require.NoError(c, err)
		followed, _ := projections.Read(p.follower, describe)
		assert.Equal(c, replayed, followed)
		if owner := p.direction.Load().local; owner != nil {
			owner.mu.Lock()
			defer owner.mu.Unlock()
			require.NotNil(c, owner.decider)
			decided, _ := describe(owner.decider.State)
			assert.Equal(c, replayed, decided)
		}
	})
}

func eventually(t *testing.T, holds func(*assert.CollectT)) {
	t.Helper()
	require.EventuallyWithT(t, holds, time.Minute, 10*time.Millisecond)
}
