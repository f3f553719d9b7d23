package domain

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnEventThatContradictsTheStateIsAnError(t *testing.T) {
	n, session, i := sceneAt(t, SessionStateWaiting)
	for message, fact := range map[string]Fact{
		"no arrow leads from WAITING to RUNNING": &SessionAdvanced{Session: session.ID, State: SessionStateRunning},
		"already belongs to session":             &InstanceReserved{i.ID, session.ID},
		"is held by tickets":                     &TicketQueued{Ticket: "other", Group: "duel", Players: playerIDs(1)},
		"already has the ID":                     &InstanceCreated{Instance: i.ID},
		`has the ID "unknown"`:                   &InstanceReady{Instance: "unknown"},
		"still has instances":                    &HostRemoved{"host-a"},
	} {
		_, err := n.replay().Apply(&Event{Position: n.Position() + 1, Fact: fact})
		require.ErrorContains(t, err, message)
	}
	_, err := NewState().Apply(&Event{Position: 3})
	require.EqualError(t, err, "expected position 1, found 3")
}

func TestEventsSayWhoCausedThemAndWhatTheyConcern(t *testing.T) {
	n := newScene(t, duel()).bootAll()
	n.enqueue(1)
	ticket := n.enqueue(2)
	step := n.last.Events
	n.enqueue(3) // which must leave the step before it alone

	queued, formed := step[0], step[1]
	assert.Equal(t, []Ref{refTo(KindTicket, ticket.ID), {KindPlayer, playerID(2).String()}, {KindGroup, "duel"}}, queued.Concerns)
	assert.Equal(t, []Actor{Operator, Spawner}, []Actor{queued.Actor, formed.Actor})
	assert.Equal(t, []Position{0, queued.Position}, []Position{queued.Cause, formed.Cause})
	for index, event := range step {
		assert.Equal(t, index == len(step)-1, event.EndsStep)
	}
}

func TestAServersTokenDiesWithIt(t *testing.T) {
	n := newScene(t, duel()).bootAll()
	i := n.named("duel-1")
	_, err := attempt(n, Request{Actor: InstanceActor(i.ID)}, Enqueue{Group: "duel", Party: "p", Players: playerIDs(1)})
	require.NoError(t, err)
	n.exit(i, ServerExited)
	_, err = attempt(n, Request{Actor: InstanceActor(i.ID)}, Leave{"duel", "p"})
	require.ErrorContains(t, err, "has failed or stopped")
	refused(n, ServerReady{Instance: i.ID}, Conflict, "cannot become ready")
	refused(n, ReportJoin{Instance: i.ID, Player: playerID(1)}, Conflict, "nobody can join it")
}

func TestNonsenseFromAHostIsRefused(t *testing.T) {
	n := newScene(t)
	refused(n, KeepAlive{Report: Report{Host: "a.b"}, Offer: offerOf(1)}, Invalid, "not an ID")
	refused(n, KeepAlive{Report: Report{Host: "host-b"}}, Invalid, "must offer")
	refused(n, RecordOrphan{"host-a", InstanceReport{Instance: "../x"}}, Invalid, "not an ID")
}

func TestTimersComeDueInOrderOncePerEntity(t *testing.T) {
	random, timers, booked := rand.New(rand.NewPCG(1, 1)), newTimers(), map[Ref]Time{}
	for range 2000 {
		ref, at := Ref{KindTicket, strconv.Itoa(random.IntN(100))}, Time(random.IntN(20))
		timers.set(task{ref: ref}, at)
		booked[ref] = at
	}
	for now := Time(1); now < 20; now++ {
		for due, ok := timers.popDue(now); ok; due, ok = timers.popDue(now) {
			require.Equal(t, now, booked[due.ref])
			booked[due.ref] = 0
		}
	}
	for ref, at := range booked {
		assert.Zero(t, at, ref)
	}
}

func TestAWorklistOfAnyLengthHoldsEachEntityOnce(t *testing.T) {
	var list worklist
	for _, length := range []int{3, 3 * shortWorklist, 3} {
		for n := range 2 * length {
			list.push(task{ref: Ref{KindTicket, strconv.Itoa(n % length)}, cause: Position(n)})
		}
		first, _ := list.pop()
		list.push(first)
		var causes []int
		for next, ok := list.pop(); ok; next, ok = list.pop() {
			causes = append(causes, int(next.cause))
		}
		assert.Equal(t, append(numbersTo(1, length-1), 0), causes)
	}
}
