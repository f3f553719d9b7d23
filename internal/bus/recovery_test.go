package bus

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain"
)

// requireDelivery repeats an order, as an owner would, until the host has it.
func (r *rig) requireDelivery(orders <-chan domain.Order, order domain.Order) {
	r.t.Helper()
	require.Eventually(r.t, func() bool {
		r.fleet.Send(order)
		for len(orders) > 0 {
			if <-orders == order {
				return true
			}
		}
		return false
	}, patience, 10*time.Millisecond)
}

func ordersResumeAfterTheConsumerOrTheStreamVanishes(t *testing.T, r *rig) {
	_, orders := r.agent("alpha")
	r.requireDelivery(orders, stopOrder("alpha", 1))
	require.NoError(t, r.fleet.commands.js.DeleteConsumer(t.Context(), "main_commands", "alpha"))
	r.requireDelivery(orders, stopOrder("alpha", 2))
	require.NoError(t, r.fleet.commands.js.DeleteStream(t.Context(), "main_commands"))
	r.requireDelivery(orders, stopOrder("alpha", 3))
}

func ownershipMovesBetweenControllersAndBack(t *testing.T, r *rig) {
	link, orders := r.agent("alpha")
	first := r.fleet
	second, err := NewFleet(r.conn, network, r.config.Logger)
	require.NoError(t, err)
	for term, fleet := range []*Fleet{second, first} {
		r.resign()
		_, err := link.Credentials(t.Context(), instanceID(1))
		require.ErrorIs(t, err, ErrUnavailable)
		fleet.outbox <- &queuedOrder{stopOrder("alpha", 99), time.Now().Add(-2 * orderLifetime)}

		r.fleet = fleet
		r.serve()
		next(t, link.Reconnected()) // the request for a keep-alive
		require.NoError(t, link.Report(stamped(term)))
		assert.Equal(t, stamped(term).Stamp, next(t, r.owner.heard).Stamp)
		fleet.Send(stopOrder("alpha", term))
		assert.Equal(t, stopOrder("alpha", term), next(t, orders))
	}
}

func TestAHostOutlastsTheServerAndItsStore(t *testing.T) {
	r := newRig(t)
	link, orders := r.agent("alpha")
	r.stop()
	require.Eventually(t, link.conn.IsReconnecting, patience, time.Millisecond)
	require.ErrorIs(t, link.Report(stamped(1)), ErrUnavailable)

	require.NoError(t, os.RemoveAll(r.config.Dir))
	r.start()
	r.fleet.Send(stopOrder("alpha", 1))
	next(t, link.Reconnected())
	require.NoError(t, link.Report(stamped(2)))
	assert.Equal(t, stamped(2).Stamp, next(t, r.owner.heard).Stamp)
	assert.Equal(t, stopOrder("alpha", 1), next(t, orders))
}

func TestDialHostWaitsForAnAbsentServer(t *testing.T) {
	r := newRig(t)
	r.stop()
	config := r.hostConfig("alpha")
	dialled := make(chan error, 1)
	go func() {
		link, err := DialHost(t.Context(), config)
		if err == nil {
			link.Close()
		}
		dialled <- err
	}()
	brief, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := DialHost(brief, config)
	require.ErrorIs(t, err, context.DeadlineExceeded)

	r.start()
	require.NoError(t, next(t, dialled))
}

func TestClosingALinkEndsItsOrders(t *testing.T) {
	r := newRig(t)
	link := r.dial(r.hostConfig("alpha"))
	ended := make(chan error, 1)
	go func() { ended <- link.Orders(t.Context(), func(domain.Order) {}) }()
	next(t, link.Reconnected())
	link.Close()
	require.ErrorIs(t, next(t, ended), nats.ErrConnectionClosed)
}

func TestADamagedStoreNeverPreventsAStart(t *testing.T) {
	garble := func(pattern string) func(string) error {
		return func(store string) error {
			return filepath.WalkDir(store, func(path string, entry fs.DirEntry, err error) error {
				if matched, _ := filepath.Match(pattern, filepath.Base(path)); err != nil || entry.IsDir() || !matched {
					return err
				}
				return os.WriteFile(path, []byte("this was never written by JetStream"), 0o600)
			})
		}
	}
	for name, test := range map[string]struct {
		damage   func(store string) error
		sequence uint64
	}{
		"intact":           {func(string) error { return nil }, 2},
		"deleted":          {os.RemoveAll, 1},
		"all garbled":      {garble("*"), 1},
		"metadata garbled": {garble("meta.inf"), 1},
		"a file in its place": {func(store string) error {
			require.NoError(t, os.RemoveAll(store))
			return os.WriteFile(store, nil, 0o600)
		}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			appendEvent := func() uint64 {
				js := r.fleet.commands.js
				_, err := js.CreateOrUpdateStream(t.Context(), jetstream.StreamConfig{
					Name: EventStream(network), Subjects: []string{EventSubject(network)},
				})
				require.NoError(t, err)
				ack, err := js.Publish(t.Context(), EventSubject(network), []byte("event"))
				require.NoError(t, err)
				return ack.Sequence
			}
			appendEvent()
			r.stop()
			require.NoError(t, test.damage(filepath.Join(r.config.Dir, "jetstream")))
			r.start()
			assert.Equal(t, test.sequence, appendEvent())
		})
	}
}

func TestAStoreThatDoesNotOpenIsSetAside(t *testing.T) {
	r := newRig(t)
	r.write(r.dial(r.hostConfig("alpha")), 1, 1, "last words")
	r.stop()
	const logs = "$G/streams/main_logs"
	require.NoError(t, os.WriteFile(filepath.Join(r.config.Dir, "jetstream", logs, "meta.inf"), []byte("garbled"), 0o600))
	r.start()
	kept, err := os.ReadFile(filepath.Join(r.config.Dir, "jetstream.damaged", logs, "msgs", "1.blk"))
	require.NoError(t, err)
	assert.Contains(t, string(kept), "last words")
}

func TestABadOrTakenListenAddressIsNamed(t *testing.T) {
	r := newRig(t)
	for address, cause := range map[string]string{
		r.config.Listen: "address already in use", "4222": "expected host:port", "127.0.0.1:99999": "expected host:port",
	} {
		config := r.config
		config.Dir, config.Listen = t.TempDir(), address
		_, err := StartEmbedded(config)
		require.ErrorContains(t, err, cause)
		assert.ErrorContains(t, err, address)
	}
}

func TestCredentialsInAURLServeBothEndsAndEnterNoError(t *testing.T) {
	r := newRig(t)
	address := "nats://controller:" + r.config.Key.ControllerPassword() + "@" + r.config.Listen
	dial := func(address string) (*nats.Conn, error) {
		cluster, err := DialCluster(t.Context(), ClusterConfig{URL: address, Logger: r.config.Logger})
		require.NoError(t, err)
		defer cluster.Close()
		return cluster.Connect()
	}
	conn, err := dial(address)
	require.NoError(t, err)
	defer conn.Close()
	require.NoError(t, publish(conn, r.fleet.ingestPrefix.to(namesOf(network, "alpha").order(domain.Stop)), stopOrder("alpha", 1)))
	orders := r.obey(r.dial(HostConfig{URL: address, Network: network, Host: "alpha", Logger: r.config.Logger}))
	assert.Equal(t, stopOrder("alpha", 1), next(t, orders))

	for _, bad := range []string{"nats://controller:hunter2@" + r.config.Listen, "nats://controller:hunter2@127.0.0.1:port"} {
		_, err = dial(bad)
		require.Error(t, err)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}
