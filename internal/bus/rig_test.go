package bus

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain"
	"spawner/internal/auth"
	"spawner/internal/testkit"
	"spawner/internal/testkit/natstest"
)

const (
	network  domain.NetworkID = "main"
	patience                  = time.Minute
)

// rig is a broker with a controller that serves one network.
type rig struct {
	t      testing.TB
	config EmbeddedConfig
	// Either server or cluster is set.
	server  *Embedded
	cluster *natstest.Cluster
	broker  Broker
	conn    *nats.Conn
	fleet   *Fleet
	owner   *recorder
	// resign ends the fleet's Serve, and stop the whole controller.
	resign, stop func()
}

func newRig(t testing.TB) *rig {
	r := &rig{t: t, config: EmbeddedConfig{
		Dir: t.TempDir(), Listen: testkit.FreeAddress(t), Key: auth.NewKey(), Admit: admit, Logger: testkit.Logger(t),
	}}
	r.start()
	return r
}

func newClusterRig(t testing.TB, cluster *natstest.Cluster) *rig {
	r := &rig{t: t, cluster: cluster, config: EmbeddedConfig{Admit: admit, Logger: testkit.Logger(t)}}
	r.start()
	return r
}

func passwordOf(network domain.NetworkID, host domain.HostID) string {
	return fmt.Sprintf("password of %s in %s", host, network)
}

func admit(_ context.Context, network domain.NetworkID, host domain.HostID, password string) error {
	if password != passwordOf(network, host) {
		return ErrRefused
	}
	return nil
}

func (r *rig) restart(change func(*EmbeddedConfig)) {
	r.stop()
	change(&r.config)
	r.start()
}

func (r *rig) clusterConfig() ClusterConfig {
	return ClusterConfig{URL: r.cluster.URL(), Secret: r.cluster.Secret, TLS: r.cluster.TLS, Admit: r.config.Admit, Logger: r.config.Logger}
}

func (r *rig) start() {
	var err error
	if r.cluster != nil {
		r.broker, err = DialCluster(r.t.Context(), r.clusterConfig())
	} else {
		r.server, err = StartEmbedded(r.config)
		r.broker = r.server
	}
	require.NoError(r.t, err)
	r.conn, err = r.broker.Connect()
	require.NoError(r.t, err)
	broker, conn := r.broker, r.conn
	r.fleet, err = NewFleet(conn, network, r.config.Logger)
	require.NoError(r.t, err)
	r.owner = &recorder{
		heard: make(chan domain.KeepAlive, 4096),
		credentials: func(host domain.HostID, instance domain.InstanceID) (Credentials, error) {
			return Credentials{Token: string(host) + "/" + string(instance)}, nil
		},
	}
	r.stop = sync.OnceFunc(func() {
		r.resign()
		conn.Close()
		broker.Close()
	})
	r.resign = func() {}
	r.t.Cleanup(r.stop)
	r.serve()
}

// serve returns once the fleet listens and has its streams.
func (r *rig) serve() {
	fleet, owner := r.fleet, r.owner
	r.eventually(func() error {
		_, commands := fleet.commands.ensure(r.t.Context())
		_, logs := fleet.ensureLogStream(r.t.Context())
		return errors.Join(commands, logs)
	})
	calls, err := r.conn.SubscribeSync(namesOfAnyHost(network).keepAliveRequest())
	require.NoError(r.t, err)
	r.resign = background(r.t, func(ctx context.Context) error { return fleet.Serve(ctx, owner) })
	_, err = calls.NextMsg(patience)
	require.NoError(r.t, err)
}

func (r *rig) eventually(attempt func() error) {
	r.t.Helper()
	require.EventuallyWithT(r.t, func(t *assert.CollectT) { assert.NoError(t, attempt()) }, patience, 20*time.Millisecond)
}

func (r *rig) hostConfig(host domain.HostID) HostConfig {
	config := HostConfig{
		URL: "nats://" + r.config.Listen, Network: network, Host: host, Password: passwordOf(network, host), Logger: r.config.Logger,
	}
	if r.cluster != nil {
		config.URL, config.TLS = r.cluster.URL(), r.cluster.TLS
	}
	return config
}

// connect is any NATS client.
func (r *rig) connect(options ...nats.Option) (*nats.Conn, error) {
	where := r.hostConfig("any")
	if where.TLS != nil {
		options = append(options, nats.Secure(where.TLS))
	}
	return nats.Connect(where.URL, append(options, nats.Timeout(patience))...)
}

func (r *rig) dial(config HostConfig) *HostLink {
	link, err := DialHost(r.t.Context(), config)
	require.NoError(r.t, err)
	r.t.Cleanup(link.Close)
	return link
}

// agent connects a host, and returns once it can receive orders.
func (r *rig) agent(host domain.HostID) (*HostLink, <-chan domain.Order) {
	link := r.dial(r.hostConfig(host))
	return link, r.obey(link)
}

func (r *rig) obey(link *HostLink) <-chan domain.Order {
	orders := make(chan domain.Order, 4096)
	background(r.t, func(ctx context.Context) error {
		return link.Orders(ctx, func(order domain.Order) { orders <- order })
	})
	next(r.t, link.Reconnected())
	return orders
}

// background runs a loop until the test ends or the returned function is called.
func background(t testing.TB, run func(context.Context) error) func() {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { assert.NoError(t, run(ctx)) })
	stop := func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(stop)
	return stop
}

func next[T any](t testing.TB, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(patience):
		t.Fatalf("no %T arrived", value)
	}
	return value
}

// recorder is a [FleetHandler] that keeps reports as keep-alives with no offer.
type recorder struct {
	heard       chan domain.KeepAlive
	mu          sync.Mutex
	credentials func(domain.HostID, domain.InstanceID) (Credentials, error)
}

func (r *recorder) KeepAlive(keepAlive domain.KeepAlive) { r.heard <- keepAlive }
func (r *recorder) Report(report domain.Report)          { r.heard <- domain.KeepAlive{Report: report} }

func (r *recorder) Credentials(_ context.Context, host domain.HostID, instance domain.InstanceID) (Credentials, error) {
	r.mu.Lock()
	answer := r.credentials
	r.mu.Unlock()
	return answer(host, instance)
}

func (r *recorder) answerWith(answer func(domain.HostID, domain.InstanceID) (Credentials, error)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.credentials = answer
}

func instanceID(n int) domain.InstanceID { return domain.InstanceID(fmt.Sprintf("%016d", n)) }

func stopOrder(host domain.HostID, n int) domain.Order {
	return domain.Order{Operation: domain.Stop, Host: host, Instance: instanceID(n)}
}

func stamped(n int) domain.Report {
	return domain.Report{Stamp: domain.Stamp{Boot: 1, Sequence: int64(n)}}
}
