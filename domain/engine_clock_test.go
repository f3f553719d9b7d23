package domain

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// restartBehind has an owner take over whose clock is behind the log.
func (n *scene) restartBehind(now, since Time) {
	n.now = now
	n.Decider = NewDecider(n.replay(), n.settings, rand.NewPCG(uint64(now), 3), now)
	do(n, SetClockBack{To: now, Since: since})
	do(n, Resume{})
}

func TestDeadlinesGoOnAfterTheClockWasADayAheadForOneEvent(t *testing.T) {
	spec := squads()
	spec.Timeouts.Queue = 10 * Minute
	n := newScene(t, spec).bootAll()
	before := n.enqueue(1).ID
	n.pass(4 * Minute)
	right := n.now
	n.restart(24 * Hour)
	during := n.enqueue(2).ID

	n.restartBehind(right, n.now)
	assert.Equal(t, right, n.Time())
	assert.Equal(t, right, n.Ticket(during).QueuedAt)
	n.pass(6*Minute - Second)
	require.Equal(t, TicketStateQueued, n.Ticket(before).State, "what was written by the right clock stays")
	n.pass(Second)
	assert.Equal(t, ClosedExpired, n.Ticket(before).CloseReason)
	n.pass(4*Minute - Second)
	require.Equal(t, TicketStateQueued, n.Ticket(during).State)
	n.pass(Second)
	assert.Equal(t, ClosedExpired, n.Ticket(during).CloseReason)
}

func TestDeadlinesKeepTheirTimeWhenAClockThatWasAlwaysAheadIsPutRight(t *testing.T) {
	spec := squads()
	spec.Timeouts.Queue = 10 * Minute
	n := newScene(t, spec).bootAll()
	ticket := n.enqueue(1).ID
	n.pass(4 * Minute)
	do(n, NoteSecret{Name: "OTHER"})

	n.restartBehind(n.now.Add(-Hour), epoch)
	assert.Equal(t, n.now.Add(6*Minute), n.Ticket(ticket).ExpiresAt)
	assert.Equal(t, []string{"squads-1 RUNNING"}, n.fleet())
}

// jump has the owner's clock leap ahead, and the owner notice.
func (n *scene) jump(by Duration) {
	n.now = n.now.Add(by)
	n.Decider = NewDecider(n.replay(), n.settings, rand.NewPCG(uint64(n.now), 3), n.now)
	do(n, SetClockForward{By: by})
	do(n, Resume{})
}

func TestATicketKeepsItsTimeWhenTheClockJumpsForward(t *testing.T) {
	for _, putRight := range []bool{false, true} {
		spec := squads()
		spec.Timeouts.Queue = 10 * Minute
		n := newScene(t, spec).bootAll()
		ticket := n.enqueue(1).ID
		n.pass(4 * Minute)
		right := n.now

		n.jump(24 * Hour)
		assert.Equal(t, n.now.Add(-4*Minute), n.Ticket(ticket).QueuedAt, "it has waited no longer than it did")
		for h := range n.Hosts() {
			assert.Equal(t, epoch, h.CreatedAt, "the past stays")
		}
		if putRight {
			n.restartBehind(right, right+1)
			assert.LessOrEqual(t, n.Ticket(ticket).QueuedAt, right)
		}
		n.pass(6*Minute - Second)
		require.Equal(t, TicketStateQueued, n.Ticket(ticket).State)
		n.pass(Second)
		assert.Equal(t, ClosedExpired, n.Ticket(ticket).CloseReason)
	}
}

func TestAStartKeepsItsTimeWhenTheClockJumpsForward(t *testing.T) {
	n := newScene(t, squads())
	for i := range n.Instances() {
		n.launch(i)
	}
	n.pass(Second)
	n.jump(24 * Hour)
	n.pass(2 * ReportRound)
	assert.Equal(t, []string{"squads-1 STARTING"}, n.fleet())
}
