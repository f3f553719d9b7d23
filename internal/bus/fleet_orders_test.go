package bus

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain"
)

func onlyAnOrderThatNoHostTakesIsStored(t *testing.T, r *rig) {
	_, orders := r.agent("alpha")
	r.eventually(func() error { // the members of a cluster take a moment to hear of a subscription
		before := r.everStored("main_commands")
		r.fleet.Send(stopOrder("alpha", 1))
		if next(t, orders); r.everStored("main_commands") > before {
			return ErrAway
		}
		return nil
	})
	before := r.everStored("main_commands")

	// Somebody who watches keeps NATS from saying that the host is away.
	watcher, err := r.conn.SubscribeSync("main.serverhost.>")
	require.NoError(t, err)
	r.fleet.Send(stopOrder("alpha", 2))
	r.fleet.Send(stopOrder("beta", 3))
	r.fleet.Send(stopOrder("beta", 4))
	assert.Equal(t, stopOrder("alpha", 2), next(t, orders))
	require.Eventually(t, func() bool { return r.everStored("main_commands") >= before+2 }, patience, 10*time.Millisecond)

	_, late := r.agent("beta")
	assert.Equal(t, []domain.Order{stopOrder("beta", 3), stopOrder("beta", 4)}, []domain.Order{next(t, late), next(t, late)})
	assert.Equal(t, before+2, r.everStored("main_commands"))
	assert.Empty(t, orders, "an order that was taken does not come again")
	seen, _, err := watcher.Pending()
	require.NoError(t, err)
	assert.Equal(t, 3, seen)
}

func TestTheEmbeddedServerKnowsWhatIsHeard(t *testing.T) {
	r := newRig(t)
	assert.False(t, r.server.MayBeHeard("main.server.x.status"))
	_, err := r.conn.SubscribeSync("main.server.*.status")
	require.NoError(t, err)
	require.NoError(t, r.conn.Flush())
	assert.True(t, r.server.MayBeHeard("main.server.x.status"))
	assert.False(t, r.server.MayBeHeard("main.server.x.stopped"))
}

func TestAnOwnerThatResignsStoresTheConsoleLinesThatAwaitAReceipt(t *testing.T) {
	r := newRig(t)
	watcher, err := r.conn.SubscribeSync("main.serverhost.>")
	require.NoError(t, err)
	line := domain.Order{Operation: domain.Type, Host: "alpha", Instance: instanceID(1), Command: "0000000000000002", Line: "say hi"}
	r.fleet.Send(line)
	_, err = watcher.NextMsg(patience)
	require.NoError(t, err)
	r.resign()
	r.serve()
	_, orders := r.agent("alpha")
	assert.Equal(t, line, next(t, orders))
}
