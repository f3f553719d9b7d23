package domain

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func unmodified(spec GroupSpec) GroupSpec {
	return withVariants(spec, choiceOf(variantOf("pinged", 1), 1))
}

// withoutBridges has a lobby and a duel of which only pings and proxies tell.
func withoutBridges(t *testing.T) (n *scene, hub, arena *Instance) {
	n = newScene(t, unmodified(duel()), unmodified(lobby())).bootAll()
	hub, arena = n.named("lobby-1"), n.named("duel-1")
	n.mute[hub.ID], n.mute[arena.ID] = true, true
	return n, hub, arena
}

func (n *scene) reach(proxy ProxyID, i *Instance, players ...int) {
	n.t.Helper()
	for _, player := range playerIDs(players...) {
		do(n, ReportConnection{Player: player, Instance: i.ID, Proxy: proxy})
	}
}

func (n *scene) pingShows(i *Instance, players int) {
	runtime := n.runtimes[i.ID]
	runtime.Ping = &PingResult{Answered: true, Players: players}
	do(n, n.look(i.Host, runtime))
}

func TestAProxyTellsWhoIsOnServersWithoutABridge(t *testing.T) {
	n, hub, arena := withoutBridges(t)
	n.reach("a", hub, 1, 2)
	session := n.match(1, 2)
	n.reach("a", arena, 1, 2)
	assert.Equal(t, 2, session.count((*Member).connected))
	assert.Empty(t, hub.Players)
	assert.Empty(t, n.transfers)

	assert.Empty(t, n.eventsIn(func() {
		for range 12 {
			n.pingShows(hub, 0)
			n.pingShows(arena, 2)
			do(n, ProxyRoster{Proxy: "a", Servers: map[InstanceID][]PlayerID{arena.ID: playerIDs(1, 2)}})
			n.pass(5 * Second)
		}
	}), "rosters keep them there, and a ping adds nobody")

	n.reach("a", hub, 1)
	do(n, Disconnect{Player: playerID(2), Proxy: "a"})
	assert.Equal(t, []LeaveReason{LeftQuit, LeftDisconnected}, []LeaveReason{memberOf(session, 1).Left, memberOf(session, 2).Left})
	assert.Empty(t, arena.Players)
	assert.Equal(t, 1, n.PlayersOnline())
}

func TestAServerWithoutABridgeIsEmptiedAndThenStopped(t *testing.T) {
	n := newScene(t, lobby(), keptWorld("survival")).bootAll()
	world := n.named("survival-1")
	n.reach("a", world, 1)
	do(n, StopInstance{Instance: world.ID})
	n.pass(Minute - Second)
	n.reach("a", n.named("lobby-1"), 1)
	n.pingShows(world, 0)
	assert.Equal(t, InstanceStateStopping, world.State)
}

func TestADuplicateLoginCostsNoMatch(t *testing.T) {
	for name, second := range map[string]func(n *scene, hub *Instance){
		"never reported": func(*scene, *Instance) {},
		"refused":        func(n *scene, _ *Instance) { do(n, ReportConnection{Player: playerID(1), Proxy: "b"}) },
		"let in":         func(n *scene, hub *Instance) { n.reach("b", hub, 1) },
	} {
		t.Run(name, func(t *testing.T) {
			n, hub, arena := withoutBridges(t)
			n.pass(ReportRound)
			session := n.match(1, 2)
			n.reach("a", arena, 1, 2)
			second(n, hub)
			do(n, Disconnect{Player: playerID(1), Proxy: "b"})
			assert.Equal(t, MemberConnected, memberOf(session, 1).State)
			assert.Equal(t, []*Instance{arena}, n.Whereabouts(playerID(1)))

			do(n, Disconnect{Player: playerID(1), Proxy: "a"})
			assert.Equal(t, LeftDisconnected, memberOf(session, 1).Left)
		})
	}
}

func TestRostersAndReportsThatCrossKeepTheNewer(t *testing.T) {
	n, hub, arena := withoutBridges(t)
	n.match(8, 9) // or a player on it would be a stranger
	onlyOn := func(i *Instance) ProxyRoster {
		return ProxyRoster{Proxy: "a", Servers: map[InstanceID][]PlayerID{i.ID: playerIDs(1)}}
	}
	n.reach("a", arena, 1)
	do(n, onlyOn(hub))
	assert.Equal(t, []*Instance{arena}, n.Whereabouts(playerID(1)), "the roster may be from before the move")

	n.pass(5 * Second)
	do(n, onlyOn(hub))
	assert.Equal(t, []*Instance{hub}, n.Whereabouts(playerID(1)), "a report was lost")

	_, err := attempt(n, Request{Actor: Operator, Age: 4 * Second}, ReportConnection{Player: playerID(1), Instance: arena.ID, Proxy: "a"})
	require.NoError(t, err)
	assert.Equal(t, []*Instance{hub}, n.Whereabouts(playerID(1)), "the report is older than the roster")

	do(n, Disconnect{Player: playerID(1), Proxy: "a"})
	do(n, onlyOn(hub))
	assert.Empty(t, n.Whereabouts(playerID(1)))

	n.pass(loginLifetime)
	do(n, Reconcile{})
	assert.Empty(t, n.observations.proxies)
}

func TestAPlayerWhomTwoServersListCountsOnce(t *testing.T) {
	n := newScene(t, with(lobby(), Capacity{2, 4, 2, 4}), duel()).bootAll()
	for _, name := range []string{"lobby-1", "lobby-2", "duel-1"} {
		n.join(n.named(name), 1)
	}
	assert.Equal(t, 1, n.PlayersOnline())
	assert.Equal(t, 1, n.Group("lobby").Census().Players)
}

func TestAPingCountsOnlyThoseWhomNoProxyNamedAndWhoCouldBeThere(t *testing.T) {
	n, hub, _ := withoutBridges(t)
	n.reach("a", hub, 1, 2, 3, 4)
	for pinged, counted := range map[int]int{0: 4, 4: 4, 6: 6, 5000: 4} {
		n.pingShows(hub, pinged)
		assert.Equal(t, counted, n.PlayersOnline(), "a ping of %d", pinged)
		assert.Equal(t, 1, n.Group("lobby").Census().Active)
	}
	n.pingShows(hub, 12)
	assert.Equal(t, 10, hub.PlayerCount())
}

func TestAProxyThatOnlyCountsGetsALease(t *testing.T) {
	n := newScene(t, edge(), lobby())
	proxy := n.launch(n.named("edge-1"))
	assert.Equal(t, ProxyLease{InstanceStateStarting, false, 30_000}, do(n, ProxyHeartbeat{Instance: proxy.ID}))
	assert.Equal(t, ProxyLease{InstanceStateRunning, true, 30_000}, do(n, ProxyHeartbeat{proxy.ID, true, 7}))
	assert.Equal(t, 7, proxy.PlayerCount())
	refused(n, ProxyHeartbeat{Instance: n.boot("lobby-1").ID}, Conflict, "is no proxy")
	refused(n, ProxyHeartbeat{proxy.ID, true, -1}, Invalid, "playerCount")
}
