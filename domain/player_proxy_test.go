package domain

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func edge() GroupSpec { return proxyOf("edge", Capacity{1, 1, 1, 1}, 25565) }

// carry has a proxy report its players, now and in later heartbeats.
func (n *scene) carry(proxy *Instance, players ...int) {
	n.rosters[proxy.ID] = playerIDs(players...)
	do(n, Heartbeat{Instance: proxy.ID, Players: n.rosters[proxy.ID]})
}

func TestAProxyCountsItsPlayersAndIsNotTheirServer(t *testing.T) {
	n := newScene(t, duel(), edge(), lobby()).bootAll()
	proxy, hub := n.named("edge-1"), n.named("lobby-1")
	n.join(hub, 1, 2)
	session := n.match(1, 2)

	assert.Equal(t, []EventType{"instance.counted"}, n.eventsIn(func() { n.carry(proxy, 1, 2, 2); n.carry(proxy, 2, 1) }))
	assert.Equal(t, 2, proxy.PlayerCount())
	assert.Equal(t, MemberTransferring, memberOf(session, 1).State)
	assert.Equal(t, []*Instance{hub}, n.Whereabouts(playerID(1)))
	assert.False(t, n.Registered(proxy))
	refused(n, ReportJoin{Instance: proxy.ID, Player: playerID(1)}, Conflict, "is a proxy")
	refused(n, ReportQuit{Instance: proxy.ID, Player: playerID(1)}, Conflict, "is a proxy")
}

func TestOnlyALivingProxyHasAProxysToken(t *testing.T) {
	n := newScene(t, edge(), lobby()).bootAll()
	proxy := n.named("edge-1")
	require.NoError(t, n.CheckProxyToken(proxy.ID))
	require.ErrorContains(t, n.CheckProxyToken(n.named("lobby-1").ID), "a game server's token")
	n.exit(proxy, ServerExited)
	assert.ErrorContains(t, n.CheckProxyToken(proxy.ID), "has failed or stopped")
}

func TestAHostHasOneServerOnAPublicPortAtATime(t *testing.T) {
	n := newScene(t, edge(), proxyOf("gate", Capacity{1, 1, 1, 1}, 25565), proxyOf("side", Capacity{1, 1, 1, 1}, 25577))
	assert.Equal(t, PublicEndpoint{"0.0.0.0", 25565}, n.take(Start)[0].Public)
	assert.Equal(t, []string{"edge-1 RUNNING", "side-1 RUNNING"}, n.bootAll().fleet())
	assert.Equal(t, Blocker{PublicPortTaken, "no host has port 25565 free; on host-a it belongs to edge-1, which is RUNNING"},
		n.StartBlocker(n.Group("gate"), n.now))

	n.addHost("host-b", 1)
	assert.Equal(t, HostID("host-b"), n.named("gate-1").Host)
}

func TestACrashedProxyIsReplacedOnceItsPortIsFree(t *testing.T) {
	n := newScene(t, edge()).bootAll()
	old := n.named("edge-1")
	n.exit(old, ServerExited)
	assert.Equal(t, []string{"edge-1 STOPPING"}, n.fleet())
	n.remove(old)
	assert.Equal(t, []string{"edge-1 CREATING"}, n.fleet())
}

func TestAProxyIsReplacedThenDrainedAndStopsOnlyWhenEmptyOrTold(t *testing.T) {
	for name, end := range map[string]func(*scene, *Instance){
		"empty": func(n *scene, proxy *Instance) { n.carry(proxy) },
		"stopped": func(n *scene, proxy *Instance) {
			do(n, OfferPort{Instance: proxy.ID})
			do(n, StopInstance{Instance: proxy.ID})
			n.pass(14*Minute - Second)
			assert.Zero(n.t, do(n, OfferPort{Instance: proxy.ID}))
			n.pass(Second)
			assert.Equal(n.t, PortTurn{Leave: true}, do(n, OfferPort{Instance: proxy.ID}))
			n.pass(Minute)
		},
		"disabled": func(n *scene, _ *Instance) {
			n.edit(func(g *GroupSpec) { g.Enabled = false })
			n.pass(15 * Minute)
		},
	} {
		t.Run(name, func(t *testing.T) {
			n := newScene(t, edge()).bootAll()
			old := n.named("edge-1")
			n.carry(old, 1)
			n.addHost("host-b", 1)
			do(n, DrainHost{"host-a"})
			assert.Equal(t, []string{"edge-1 RUNNING", "edge-2 CREATING"}, n.fleet())
			n.bootAll().pass(14 * Minute)
			n.carry(old, 1, 2)
			n.pass(Hour)
			assert.Equal(t, []string{"edge-1 DRAINING", "edge-2 RUNNING"}, n.fleet())
			assert.Contains(t, n.HostBlocker(n.Host("host-a"), n.now).Message, "once its players (2) have left, and takes logins until DNS")
			assert.Equal(t, []IncidentKind{HostMaintenanceBlocked}, n.troubles())
			replaced, _ := n.replacementUnderWay(n.Group("edge"))
			assert.Nil(t, replaced, "the group's other work goes on")
			end(n, old)
			assert.Equal(t, InstanceStateStopping, old.State)
		})
	}
}

func TestAProxyIsRenewedOnlyWhereItsPortIsFree(t *testing.T) {
	spec := with(edge(), Capacity{1, 2, 1, 1})
	spec.Timeouts.InstanceLifetime = Minute
	n := newScene(t, spec).bootAll()
	n.pass(2 * Minute)
	assert.Equal(t, []string{"edge-1 RUNNING"}, n.fleet())
	n.addHost("host-b", 1)
	assert.Equal(t, []string{"edge-1 STOPPING", "edge-2 RUNNING"}, n.bootAll().fleet())
}

func TestProxiesScaleOutOnlyWithATarget(t *testing.T) {
	n := newScene(t, with(edge(), Capacity{1, 3, 1, 1})).bootAll()
	n.addHost("host-b", 1)
	n.carry(n.named("edge-1"), 1, 2, 3)
	assert.Len(t, n.fleet(), 1)
	n.edit(func(g *GroupSpec) { g.Routing = Routing{10, 3} })
	assert.Equal(t, []string{"edge-1 RUNNING", "edge-2 CREATING"}, n.fleet())
}

func TestAPublicPortBelongsToProxiesAlone(t *testing.T) {
	n, open := emptyScene(t), lobby()
	open.Public = edge().Public
	refused(n, configuration(open), Invalid, "public is only for proxies")
	refused(n, configuration(proxyOf("edge", Capacity{1, 1, 1, 1}, 0)), Invalid, "public.port must be at least 1")
}

func TestAReleaseThatWaitsForAProxysPlayersSaysSo(t *testing.T) {
	n := newScene(t, proxyOf("edge", Capacity{2, 2, 1, 2}, 25565))
	n.addHost("host-b", 4)
	n.bootAll()
	n.carry(n.named("edge-1"), 1)
	n.carry(n.named("edge-2"), 2)
	n.release(2)
	n.pass(14 * Minute)
	assert.Equal(t, IncidentStatePending, n.incidents["rollout-blocked:edge"].State)
	n.pass(Minute)
	assert.Contains(t, n.activeIncident("rollout-blocked:edge").Summary, "spawner servers stop edge-")
}
