package domain

import (
	"bytes"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain/forecast"
)

// tide is a scene whose servers boot, play and stop by themselves.
type tide struct {
	*scene
	boot    Duration
	players int
	// matches counts those that were played, and waited those that found no ready server.
	matches, waited int
}

func newTide(t *testing.T, boot Duration, room int, specs ...GroupSpec) *tide {
	n := &tide{scene: emptyScene(t), boot: boot}
	n.addHost("host-a", room)
	n.configure(specs...)
	n.flow(2, func() {})
	return n
}

// flow lets so many boots pass, and acts ten times in each.
func (n *tide) flow(boots int, act func()) {
	for range 10 * boots {
		n.pass(n.boot / 10)
		for i := range n.Instances() {
			switch session := n.Session(i.Session); {
			case i.State == InstanceStateCreating && i.CreatedAt.Add(n.boot) <= n.now:
				do(n.scene, ServerReady{Instance: n.launch(i).ID})
			case i.State == InstanceStateStopping:
				n.remove(i)
			case session != nil && session.State.inLobby():
				do(n.scene, GameStarting{i.ID, session.ID})
				do(n.scene, GameFinished{Instance: i.ID, Session: session.ID})
			}
		}
		act()
	}
}

func (n *tide) queueFor(group GroupID, players int) {
	for range players {
		n.players++
		t := n.Ticket(do(n.scene, Enqueue{Group: group, Party: partyOf(n.players), Players: playerIDs(n.players)}).Ticket)
		if session := n.Session(t.Session); session != nil {
			if n.matches++; session.State == SessionStateWaitingForInstance {
				n.waited++
			}
		}
	}
}

func (n *tide) warm(group GroupID) int {
	census := n.Group(group).Census()
	return census.WarmReady + census.WarmPending
}

func (n *tide) drains(reason DrainReason) (count int) {
	for _, event := range n.log {
		if event.eventType == new(InstanceDraining).Type() && bytes.Contains(event.body, []byte(reason)) {
			count++
		}
	}
	return count
}

func TestThePoolFollowsItsPlayersWhateverTheBoot(t *testing.T) {
	for _, boot := range []Duration{2 * Second, 2 * Minute} {
		spec := with(duel(), Capacity{0, 50, 1, 30})
		spec.Timeouts.InstanceAcquisition = 5 * Minute
		n := newTide(t, boot, 50, spec)
		n.flow(12, func() { n.queueFor("duel", 1) })
		n.matches, n.waited = 0, 0
		n.flow(10, func() { n.queueFor("duel", 1) })
		assert.Equal(t, [2]int{50, 0}, [2]int{n.matches, n.waited}, boot)
		assert.InDelta(t, 7, n.warm("duel"), 1, "five matches in a boot, and a margin")
		assert.Equal(t, boot, n.Group("duel").Forecast.Boot)
		assert.Zero(t, n.drains(DrainUnneeded), "it flaps")

		n.flow(15, func() {})
		assert.Len(t, n.fleet(), 1)
		n.flow(10, func() {})
		assert.Empty(t, n.eventsIn(func() { n.pass(10 * Minute) }))
		assert.Zero(t, n.observations.demand["duel"].readAt, "its meter is still being read")
	}
}

func TestThePoolStaysWithinItsBounds(t *testing.T) {
	for bounds, warm := range map[Capacity]int{{0, 50, 1, 3}: 3, {0, 50, 2, 2}: 2} {
		n := newTide(t, 4*Second, 50, with(duel(), bounds))
		events := n.eventsIn(func() { n.flow(6, func() { n.queueFor("duel", 2) }) })
		assert.Equal(t, warm, n.warm("duel"))
		assert.Equal(t, bounds.MinimumWarm < bounds.MaximumWarm, slices.Contains(events, new(GroupForecastChanged).Type()))
	}
}

func TestALoneMatchAndPlayersWhoLeaveTheQueueStartNothingAhead(t *testing.T) {
	n := newTide(t, 10*Second, 20, with(duel(), Capacity{0, 20, 1, 20}))
	n.queueFor("duel", 2)
	n.flow(20, func() {})
	n.flow(5, func() {
		n.queueFor("duel", 1)
		do(n.scene, Leave{"duel", partyOf(n.players)})
	})
	assert.Zero(t, n.Group("duel").Forecast)
	assert.Len(t, n.fleet(), 1)
}

func TestANewOwnerGoesOnFromTheLoggedForecast(t *testing.T) {
	n := newTide(t, 4*Second, 50, with(duel(), Capacity{0, 50, 1, 30}))
	n.flow(12, func() { n.queueFor("duel", 1) })
	n.restart(0)
	n.waited = 0
	n.flow(4, func() { n.queueFor("duel", 1) })
	assert.Zero(t, n.waited)
	n.restart(0)
	n.flow(20, func() {})
	assert.Len(t, n.fleet(), 1)
}

func TestHubsStartBeforeTheyAreFullAndStopOnceEmpty(t *testing.T) {
	for maximumWarm, ahead := range map[int]bool{1: false, 4: true} {
		n := newTide(t, 10*Second, 10, hubOf("lobby", Capacity{1, 4, 1, maximumWarm}, Routing{80, 60}))
		hub := n.named("lobby-1")
		n.flow(7, func() {
			if n.players < 59 {
				n.players++
				n.join(hub, n.players)
			}
		})
		assert.Equal(t, ahead, n.warm("lobby") == 2)
		n.flow(12, func() {})
		assert.Equal(t, []string{"lobby-1 RUNNING"}, n.fleet())
	}
}

func TestAnOperatorsServerOutlastsTheForecast(t *testing.T) {
	n := newTide(t, 10*Second, 10, duel())
	do(n.scene, StartInstance{Group: "duel"})
	n.flow(30, func() {})
	assert.Len(t, n.fleet(), 2)
}

func TestServersStartedAheadLeaveRoomForOtherGroupsAndGiveWay(t *testing.T) {
	n := newTide(t, 10*Second, 6, with(duel(), Capacity{0, 50, 1, 50}), minigameOf("solo", Capacity{0, 5, 0, 0}, teamsOf(1, 1, 1)))
	n.observations.demand["duel"].meter = forecast.At(200) // as after a rush
	n.queueFor("duel", 1)
	n.flow(2, func() {})
	assert.Equal(t, 5, n.Group("duel").Census().WarmReady)
	assert.Equal(t, "it starts no more servers ahead, to leave room for group solo", n.AheadBlocker(n.Group("duel"), n.now).Message)

	n.queueFor("solo", 2)
	require.Equal(t, 1, n.Group("solo").Census().QueuedPlayers)
	n.pass(5 * Second)
	assert.Equal(t, 1, n.drains(DrainForRoom), "one is enough, however long it takes to stop")
	n.remove(n.Instance(n.take(Stop)[0].Instance))
	assert.Zero(t, n.Group("solo").Census().QueuedPlayers)
}

func TestAQuietGroupsSurplusGivesWayToo(t *testing.T) {
	n := newTide(t, 10*Second, 6, with(duel(), Capacity{0, 50, 6, 50}), minigameOf("solo", Capacity{0, 5, 0, 0}, teamsOf(1, 1, 1)))
	n.edit(func(g *GroupSpec) { g.Capacity.MinimumWarm = 1 }) // as when a raise ends
	n.queueFor("solo", 1)
	require.Equal(t, 1, n.Group("solo").Census().QueuedPlayers)
	n.pass(5 * Second)
	assert.Equal(t, 1, n.drains(DrainForRoom))

	n.flow(15, func() {})
	assert.Equal(t, 1, n.warm("duel"))
	assert.Zero(t, n.observations.demand["duel"].readAt, "its meter is still being read")
}

func TestAGroupWithALongQueueSharesTheRoomThatItFrees(t *testing.T) {
	n := newTide(t, 10*Second, 6, with(duel(), Capacity{0, 50, 0, 0}), with(squads(), Capacity{0, 5, 0, 0}))
	n.queueFor("duel", 200)
	n.queueFor("squads", 4)
	require.Equal(t, 4, n.Group("squads").Census().QueuedPlayers)
	n.flow(2, func() {})
	assert.Zero(t, n.Group("squads").Census().QueuedPlayers)
	assert.Positive(t, n.Group("duel").Census().QueuedPlayers)
}
