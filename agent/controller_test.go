package agent_test

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain"
	"spawner/internal/auth"
	"spawner/internal/bus"
	"spawner/internal/testkit"
)

const (
	hostID   domain.HostID = "host-1"
	patience               = 30 * time.Second
	glance                 = 5 * time.Millisecond

	// foreignHash is that of the only marks which the controller's log lacks.
	foreignHash domain.Checksum = "foreign"
)

// controller plays the owner's part over a real bus, and keeps all that it hears.
type controller struct {
	remains sync.Map // by instance

	t      testing.TB
	key    auth.Key
	server *bus.Embedded
	conn   *nats.Conn
	fleet  *bus.Fleet

	mu         sync.Mutex
	stamp      domain.Stamp
	reported   []domain.InstanceReport
	keepAlives []domain.KeepAlive
	// withheld is the answer to requests for credentials, if it is set.
	withheld error
	secrets  map[domain.SecretName]string
	asked    int
	upcoming []domain.Variant
}

func newController(t testing.TB) *controller {
	c := &controller{t: t, key: auth.NewKey()}
	var err error
	c.server, err = bus.StartEmbedded(bus.EmbeddedConfig{
		Dir: t.TempDir(), Listen: "127.0.0.1:0", Key: c.key, Logger: testkit.Logger(t),
		Admit: func(context.Context, domain.NetworkID, domain.HostID, string) error { return nil },
	})
	require.NoError(t, err)
	t.Cleanup(c.server.Close)
	c.conn, err = c.server.Connect()
	require.NoError(t, err)
	t.Cleanup(c.conn.Close)
	c.fleet, err = bus.NewFleet(c.conn, domain.DefaultNetwork, testkit.Logger(t))
	require.NoError(t, err)
	served := make(chan error)
	go func() { served <- c.fleet.Serve(t.Context(), c) }()
	t.Cleanup(func() { assert.NoError(t, <-served) })
	go c.fleet.ServeMarks(t.Context(), func(_ context.Context, mark domain.LogMark) (bool, error) { return mark.Hash != foreignHash, nil })
	go c.fleet.ServeRemains(t.Context(), func(_ context.Context, _ domain.HostID, remains bus.Remains) error {
		c.remains.Store(remains.Instance, remains)
		return nil
	})
	go c.fleet.ServeUpcoming(t.Context(), func(domain.HostID) ([]domain.Variant, error) {
		c.mu.Lock()
		defer c.mu.Unlock()
		return c.upcoming, nil
	})
	return c
}

var progress = []domain.RuntimeState{
	domain.RuntimePreparing, domain.RuntimeRunning, domain.RuntimeExited, domain.RuntimeStopping, domain.RuntimeRemoved,
}

// check holds every message of every test to the protocol: stamps rise, and no
// account falls behind an earlier report.
func (c *controller) check(report domain.Report) {
	assert.Positive(c.t, report.Stamp.Compare(c.stamp), "stamp %v follows %v", report.Stamp, c.stamp)
	c.stamp = report.Stamp
	for _, now := range report.Runtimes {
		for _, earlier := range c.reported {
			if earlier.Instance == now.Instance && slices.Index(progress, earlier.State) > slices.Index(progress, now.State) {
				c.t.Errorf("%s went back from %s to %s", now.Instance, earlier.State, now.State)
			}
		}
	}
}

func (c *controller) Report(report domain.Report) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.check(report)
	c.reported = append(c.reported, report.Runtimes...)
}

func (c *controller) KeepAlive(keepAlive domain.KeepAlive) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.check(keepAlive.Report)
	c.keepAlives = append(c.keepAlives, keepAlive)
}

func (c *controller) Credentials(_ context.Context, _ domain.HostID, id domain.InstanceID) (bus.Credentials, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.asked++
	return bus.Credentials{Token: c.token(id), Secrets: c.secrets}, c.withheld
}

func (c *controller) token(id domain.InstanceID) string {
	return c.key.InstanceToken(domain.DefaultNetwork, id)
}

func (c *controller) withhold(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.withheld = err
}

// refuseLogs makes the log stream turn every batch away.
func (c *controller) refuseLogs() {
	js, err := jetstream.New(c.conn)
	require.NoError(c.t, err)
	stream, err := js.Stream(c.t.Context(), "default_logs")
	require.NoError(c.t, err)
	config := stream.CachedInfo().Config
	config.MaxMsgSize = 1
	_, err = js.UpdateStream(c.t.Context(), config)
	require.NoError(c.t, err)
}

func (c *controller) send(order domain.Order) {
	order.Host = hostID
	c.fleet.Send(order)
}

// until waits for a condition on what has been heard.
func (c *controller) until(what string, holds func() bool) {
	c.t.Helper()
	require.Eventually(c.t, func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		return holds()
	}, patience, glance, what)
}

// history lists the accounts of an instance in reports so far.
func (c *controller) history(id domain.InstanceID) []domain.InstanceReport {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(c.reported), func(account domain.InstanceReport) bool { return account.Instance != id })
}

func (c *controller) awaitAccount(id domain.InstanceID, skip int, matches func(domain.InstanceReport) bool) (found domain.InstanceReport) {
	c.t.Helper()
	require.EventuallyWithT(c.t, func(t *assert.CollectT) {
		history := c.history(id)[skip:]
		at := slices.IndexFunc(history, matches)
		require.GreaterOrEqual(t, at, 0, "heard only %+v", history)
		found = history[at]
	}, patience, glance)
	return found
}

func (c *controller) await(id domain.InstanceID, state domain.RuntimeState) domain.InstanceReport {
	c.t.Helper()
	return c.awaitAccount(id, 0, func(account domain.InstanceReport) bool { return account.State == state })
}

// obeyed sends an order and waits for a new report of the given state.
func (c *controller) obeyed(order domain.Order, state domain.RuntimeState) domain.InstanceReport {
	c.t.Helper()
	heard := len(c.history(order.Instance))
	c.send(order)
	return c.awaitAccount(order.Instance, heard, func(account domain.InstanceReport) bool { return account.State == state })
}

// keepAliveAfter returns the first matching keep-alive that follows an action.
func (c *controller) keepAliveAfter(action func(), matches func(domain.KeepAlive) bool) (found domain.KeepAlive) {
	c.t.Helper()
	c.mu.Lock()
	heard := len(c.keepAlives)
	c.mu.Unlock()
	action()
	c.until("a keep-alive", func() bool {
		at := slices.IndexFunc(c.keepAlives[heard:], matches)
		if at >= 0 {
			found = c.keepAlives[heard+at]
		}
		return at >= 0
	})
	return found
}

// boot returns the first keep-alive of the agent that start brings up.
func (c *controller) boot(start func()) domain.KeepAlive {
	c.t.Helper()
	c.mu.Lock()
	earlier := c.stamp.Boot
	c.mu.Unlock()
	return c.keepAliveAfter(start, func(keepAlive domain.KeepAlive) bool { return keepAlive.Stamp.Boot > earlier })
}
