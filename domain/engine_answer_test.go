package domain

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnAttemptThatIsOvertakenByItsRetryChangesNothing(t *testing.T) {
	n := newScene(t, duel())
	late, retry := Request{Actor: Operator, ID: "leave"}, Request{Actor: Operator, ID: "leave", Retry: true}
	told, err := attempt(n, retry, Leave{"duel", partyOf(1)})
	require.NoError(t, err)

	ticket := n.enqueue(1).ID
	n.restart(Second)
	toldAgain, err := attempt(n, late, Leave{"duel", partyOf(1)})
	require.NoError(t, err)
	assert.Equal(t, told, toldAgain)
	assert.Equal(t, TicketStateQueued, n.Ticket(ticket).State)

	late.ID, retry.ID = "enqueue", "enqueue"
	second := Enqueue{Group: "duel", Party: "another", Players: playerIDs(1)}
	_, refusal := attempt(n, retry, second)
	require.Error(t, refusal)
	do(n, Leave{"duel", partyOf(1)})
	_, err = attempt(n, late, second)
	assert.Equal(t, refusal, err)
	assert.Nil(t, n.TicketOf(playerID(1)))
}

func TestOnlyARetryThatMightHaveHadAnEffectIsRecorded(t *testing.T) {
	n := newScene(t, duel())
	_, err := attempt(n, Request{Actor: Operator, ID: "first"}, Leave{"duel", "nobody"})
	require.NoError(t, err)
	assert.Empty(t, n.last.Events)
	_, err = attempt(n, Request{Actor: Operator, ID: "wrong", Retry: true}, Enqueue{Group: "duel", Party: "", Players: playerIDs(1)})
	require.Error(t, err)
	assert.Empty(t, n.last.Events)
}

func TestForeignServersAreStoppedOnlyWhenAnOperatorSaysSo(t *testing.T) {
	n := newScene(t, duel()).bootAll()
	refused(n, SweepHost{"host-a"}, Conflict, "no server that this log does not know")
	stranger := InstanceID("0123456789abcdef")
	do(n, ReportForeign{"host-a", []InstanceID{stranger}})
	assert.Empty(t, n.take(Stop))

	assert.Equal(t, []InstanceID{stranger}, do(n, SweepHost{"host-a"}))
	stops := n.take(Stop)
	require.Len(t, stops, 1)
	assert.Equal(t, stranger, stops[0].Instance)
}

func TestForeignServersTakeRoomOnTheirHostUntilTheyEnd(t *testing.T) {
	n := emptyScene(t)
	n.addHost("host-a", 2)
	h, one := n.Host("host-a"), variantOf("duel", 1).Resources
	report := func(state RuntimeState, resources Resources) {
		k := n.keepAlive(h.ID)
		k.Runtimes = append(k.Runtimes, InstanceReport{Instance: foreignInstance, State: state, Resources: resources})
		do(n, k)
	}
	report(RuntimeRunning, Resources{-1, 1 << 62})
	assert.Equal(t, Resources{0, h.Allocatable().Memory}, h.Reserved())

	report(RuntimeRunning, one)
	n.configure(with(duel(), Capacity{0, 2, 2, 2}))
	assert.Equal(t, 1, h.InstanceCount())
	assert.Equal(t, one.plus(one), h.Reserved())

	report(RuntimeExited, one)
	assert.Equal(t, 2, h.InstanceCount())
}

func TestASweepRecordsOnlyWhatCouldBeAnInstancesID(t *testing.T) {
	n := newScene(t)
	do(n, ReportForeign{"host-a", []InstanceID{"a\x00b", "0123456789abcdef"}})
	assert.Equal(t, []InstanceID{"0123456789abcdef"}, do(n, SweepHost{"host-a"}))
}
