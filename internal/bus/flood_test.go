package bus

import (
	"context"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain"
)

// reconfigure changes a stream behind the fleet's back.
func (r *rig) reconfigure(name string, change func(*jetstream.StreamConfig)) jetstream.Stream {
	r.t.Helper()
	stream, err := r.fleet.js.Stream(r.t.Context(), name)
	require.NoError(r.t, err)
	config := stream.CachedInfo().Config
	change(&config)
	stream, err = r.fleet.js.UpdateStream(r.t.Context(), config)
	require.NoError(r.t, err)
	return stream
}

func (r *rig) everStored(name string) uint64 {
	stream, err := r.fleet.js.Stream(r.t.Context(), name)
	require.NoError(r.t, err)
	return stream.CachedInfo().State.LastSeq
}

func aHostThatFillsTheLogStreamLosesOnlyItsOwnOutput(t *testing.T, r *rig) {
	const room = 1 << 20
	r.reconfigure("main_logs", func(config *jetstream.StreamConfig) { config.MaxBytes = room })
	quiet, loud := r.dial(r.hostConfig("beta")), r.dial(r.hostConfig("alpha"))
	// The quiet host has more batches than the loud one can ever hold, so counting those would blame it.
	const quietBatches = 100
	for n := range quietBatches {
		r.write(quiet, 1, Cursor(n+1), "quiet")
	}
	line := strings.Repeat("x", LineLimit)
	const loudBatches = 3 * room / (3 * LineLimit)
	for n := range loudBatches {
		r.write(loud, n, 1, line, line, line)
	}
	r.write(quiet, 1, quietBatches+1, "still heard")

	assert.Len(t, r.read("beta", 1, LogOptions{}), quietBatches+1)
	assert.Empty(t, r.read("alpha", 0, LogOptions{}))
	assert.Len(t, r.read("alpha", loudBatches-room/2/(3*LineLimit), LogOptions{}), 3, "it may use the room that others leave")
}

func steeredRepliesEnterNoStreamOfOrdersOrOutput(t *testing.T, r *rig) {
	beta := r.dial(r.hostConfig("beta"))
	r.write(beta, 1, 1, "kept")
	r.fleet.Send(stopOrder("beta", 1))
	order, log := beta.names.order(domain.Stop), beta.names.log(token(instanceID(1)))
	targets := map[domain.HostID]string{
		"alpha": order, "gamma": log,
		"delta": "main.internal.inlet.*." + order, "epsilon": "main.internal.inlet.*." + log,
	}
	for host, target := range targets {
		link := r.dial(r.hostConfig(host))
		r.steer(link, target)
		r.write(link, 1, 1, "its own")
	}

	assert.EqualValues(t, 1+len(targets), r.everStored("main_commands"), "only what the fleet sent")
	assert.EqualValues(t, 1+len(targets), r.everStored("main_logs"), "only what each host wrote for itself")
	assert.Equal(t, []string{"kept"}, r.read("beta", 1, LogOptions{}))
	assert.Equal(t, stopOrder("beta", 1), next(t, r.obey(beta)))
}

func streamsWithoutAnInletAreRefittedWithWhatTheyHold(t *testing.T, r *rig) {
	link := r.dial(r.hostConfig("alpha"))
	r.write(link, 1, 1, "before")
	r.resign()
	hosts := namesOfAnyHost(network)
	for name, subject := range map[string]string{hosts.stream(): hosts.orders(), hosts.logStream(): hosts.log("*")} {
		r.reconfigure(name, func(config *jetstream.StreamConfig) {
			config.Subjects, config.SubjectTransform, config.RePublish, config.Discard = []string{subject}, nil, nil, jetstream.DiscardOld
		})
	}
	waiting, err := encode(link.names.order(domain.Stop), stopOrder("alpha", 1))
	require.NoError(t, err)
	_, err = r.fleet.js.PublishMsg(t.Context(), waiting)
	require.NoError(t, err)

	r.resign = background(t, func(ctx context.Context) error { return r.fleet.Serve(ctx, r.owner) })
	orders := r.obey(link)
	assert.Equal(t, stopOrder("alpha", 1), next(t, orders))
	r.requireDelivery(orders, stopOrder("alpha", 2))
	r.write(link, 1, 2, "after")
	assert.Equal(t, []string{"before", "after"}, r.read("alpha", 1, LogOptions{}))
	logs, err := r.fleet.ensureLogStream(t.Context())
	require.NoError(t, err)
	assert.Equal(t, jetstream.DiscardNew, logs.CachedInfo().Config.Discard)
}

func TestOrdersThatAHostLeavesWaitingPushOutOnlyItsOwn(t *testing.T) {
	r := newRig(t)
	r.reconfigure("main_commands", func(config *jetstream.StreamConfig) { config.MaxBytes = 2 << 20 })
	r.fleet.Send(stopOrder("beta", 1))
	for round := range 4 {
		for n := range ordersPerSubject {
			r.fleet.Send(stopOrder("alpha", n))
		}
		r.eventually(func() error {
			if r.everStored("main_commands") <= uint64((round+1)*ordersPerSubject) {
				return ErrAway
			}
			return nil
		})
	}
	_, orders := r.agent("beta")
	r.fleet.Send(stopOrder("beta", 2))
	assert.Equal(t, stopOrder("beta", 1), next(t, orders))
}

func TestAnOrderCanBeWatchedUnderItsOwnSubject(t *testing.T) {
	r := newRig(t)
	watcher, err := r.conn.SubscribeSync("main.serverhost.alpha.stop")
	require.NoError(t, err)
	r.fleet.Send(stopOrder("alpha", 1))
	seen, err := watcher.NextMsg(patience)
	require.NoError(t, err)
	order, err := decode[domain.Order](seen.Header, seen.Data)
	require.NoError(t, err)
	assert.Equal(t, stopOrder("alpha", 1), order)
}

func TestWhatSmallHoldingsLeaveIsSharedAmongTheLarge(t *testing.T) {
	assert.EqualValues(t, 45, fairShare([]int64{500, 10, 60}, 100))
	assert.EqualValues(t, 70, fairShare([]int64{10, 20, 500}, 100))
	assert.EqualValues(t, 100, fairShare([]int64{10, 20}, 100))
}
