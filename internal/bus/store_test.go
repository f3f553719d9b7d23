package bus

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestOrdersFlowAgainOnceAStoreThatShutDownIsReopened(t *testing.T) {
	r := newRig(t)
	_, orders := r.agent("alpha")
	for n, afresh := range []bool{false, true} {
		require.NoError(t, r.server.nats.ShutdownJetStream())
		require.Error(t, r.server.CheckStore())
		require.NoError(t, r.server.ReopenStore(afresh))
		order := stopOrder("alpha", n)
		r.eventually(func() error {
			r.fleet.Send(order)
			for {
				select {
				case got := <-orders:
					if got.Instance == order.Instance {
						return nil
					}
				case <-time.After(100 * time.Millisecond):
					return errors.New("the order has not come")
				}
			}
		})
	}
}
