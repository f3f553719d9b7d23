package domain

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAReplacementWaitsAFifthOfABootWhilePlayersArrive(t *testing.T) {
	for boot, want := range map[Duration]Duration{2 * Second: 400 * Millisecond, 30 * Second: Second} {
		n := newScene(t, duel())
		assert.Zero(t, n.take(Start)[0].Delay, "nobody is arriving")
		i := n.launch(n.named("duel-1"))
		n.pass(boot)
		do(n, ServerReady{Instance: i.ID})
		n.take(Start)

		n.match(1, 2)
		assert.Equal(t, want, n.take(Start)[0].Delay)
		n.match(3, 4, 5, 6)
		for _, order := range n.take(Start) {
			assert.Zero(t, order.Delay, "a match waits for this one, or nobody is arriving")
		}
	}
}
