package domain

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheFourBounds(t *testing.T) {
	for name, c := range map[string]struct {
		bounds               Capacity
		games, active, ready int
	}{
		"nothing is asked":             {Capacity{0, 5, 0, 5}, 0, 0, 0},
		"the minimum":                  {Capacity{3, 5, 1, 5}, 0, 3, 3},
		"games count toward it":        {Capacity{3, 5, 1, 5}, 2, 3, 1},
		"the warm floor":               {Capacity{0, 5, 2, 5}, 2, 4, 2},
		"the maximum outranks that":    {Capacity{0, 3, 2, 3}, 2, 3, 1},
		"the maximum outranks demand":  {Capacity{0, 2, 0, 2}, 4, 2, 0},
		"the minimum outranks the cap": {Capacity{3, 5, 0, 1}, 0, 3, 3},
	} {
		t.Run(name, func(t *testing.T) {
			n := newScene(t, with(duel(), c.bounds))
			for _, player := range numbersTo(1, 2*c.games) {
				n.enqueue(player)
			}
			pending := n.Group("duel").Census()
			assert.Equal(t, [2]int{c.active, c.ready}, [2]int{pending.Active, pending.WarmPending})
			ready := n.bootAll().Group("duel").Census()
			assert.Equal(t, [2]int{c.active, c.ready}, [2]int{ready.Active, ready.WarmReady})
		})
	}
}

func TestSurplusServersGoOldestFirst(t *testing.T) {
	n := newScene(t, with(duel(), Capacity{0, 5, 3, 3})).bootAll()
	n.edit(func(g *GroupSpec) { g.Capacity = Capacity{0, 5, 0, 1} })
	assert.Equal(t, []string{"duel-1 STOPPING", "duel-2 STOPPING", "duel-3 RUNNING"}, n.fleet())
}

func TestAnIdleNetworkRecordsNothingForAnHour(t *testing.T) {
	n := newScene(t, with(duel(), Capacity{0, 5, 1, 1}), lobby()).bootAll()
	n.orders = nil
	assert.Empty(t, n.eventsIn(func() {
		for range 60 {
			n.pass(Minute)
			do(n, Reconcile{})
		}
		n.configure(n.specs...)
	}))
	assert.Empty(t, n.orders)
}

func TestALargePoolFillsOverSeveralSteps(t *testing.T) {
	n := emptyScene(t)
	n.addHost("host-a", 100)
	n.configure(with(duel(), Capacity{70, 70, 0, 70}))
	assert.Len(t, n.fleet(), startsPerStep)
	n.pass(0)
	assert.Len(t, n.fleet(), 70)
}

func TestADisabledGroupEmptiesAndLetsGamesFinish(t *testing.T) {
	for name, disable := range map[string]func(*scene){
		"by its file":    func(n *scene) { n.edit(func(g *GroupSpec) { g.Enabled = false }) },
		"by its removal": func(n *scene) { n.configure() },
	} {
		t.Run(name, func(t *testing.T) {
			n := newScene(t, with(duel(), Capacity{0, 5, 2, 2})).bootAll()
			session, _ := n.play(1, 2)
			disable(n)
			assert.Equal(t, []string{"duel-1 RUNNING", "duel-2 STOPPING", "duel-3 STOPPING"}, n.fleet())
			assert.Equal(t, SessionStateRunning, session.State)
		})
	}
}

func TestABadConfigurationIsRefusedWhole(t *testing.T) {
	n := newScene(t, duel())
	for message, spoil := range map[string]func(*GroupSpec){
		"timeouts.queue must be from 1ms": func(g *GroupSpec) { g.Timeouts.Queue = 0 },
		"minimum_warm_instances is 3":     func(g *GroupSpec) { g.Capacity.MinimumWarm = 3 },
		"variants[0].weight":              func(g *GroupSpec) { g.Variants[0].Weight = 0 },
		"listed twice":                    func(g *GroupSpec) { *g = lobby() },
		"is still in use":                 func(g *GroupSpec) { *g = hubOf("duel", g.Capacity, Routing{1, 1}) },
		"2 teams of 1 seat only 2":        func(g *GroupSpec) { g.Matchmaking.MaximumPlayers = 3 },
		"needs an enabled variant":        func(g *GroupSpec) { g.Variants[0].Enabled = false },
		"matchmaking.team_count":          func(g *GroupSpec) { g.Matchmaking.TeamCount = 0 },
	} {
		spec, kind := duel(), Invalid
		if spoil(&spec); spec.Type == Hub && spec.ID == "duel" {
			kind = Conflict
		}
		refused(n, configuration(lobby(), spec), kind, message)
	}
}

func variantsIn(n *scene) map[VariantID]int {
	counts := map[VariantID]int{}
	for i := range n.Instances() {
		counts[i.Variant]++
	}
	return counts
}

func twoMaps(capacity Capacity, first, second VariantID) GroupSpec {
	return withVariants(with(duel(), capacity), choiceOf(variantOf(first, 1), 3), choiceOf(variantOf(second, 1), 1))
}

func TestTheWarmPoolFollowsTheWeightsAndRefillsWhatWasTaken(t *testing.T) {
	n := newScene(t, twoMaps(Capacity{0, 9, 8, 8}, "desert", "forest")).bootAll()
	assert.Equal(t, map[VariantID]int{"desert": 6, "forest": 2}, variantsIn(n))
	taken := n.Instance(n.match(1, 2).Instance)
	assert.Equal(t, taken.Variant, n.named("duel-9").Variant)
}

func TestWeightsSettleATie(t *testing.T) {
	n := emptyScene(t)
	n.addHost("host-a", 400)
	n.configure(twoMaps(Capacity{0, 400, 0, 0}, "desert", "forest"))
	for _, player := range numbersTo(1, 800) { // each server is reserved at once, so the pool stays empty
		n.enqueue(player)
	}
	assert.InDelta(t, 300, variantsIn(n)["desert"], 30)
}

func TestAVariantGivesWay(t *testing.T) {
	disabled := twoMaps(Capacity{2, 2, 0, 2}, "desert", "forest")
	disabled.Variants[0].Enabled = false
	for _, spec := range []GroupSpec{disabled, twoMaps(Capacity{2, 2, 0, 2}, "large", "forest")} {
		assert.Equal(t, map[VariantID]int{"forest": 2}, variantsIn(newScene(t, spec)))
	}
}

func TestPlacementTakesTheLeastLoadedHostWithRoom(t *testing.T) {
	n := emptyScene(t)
	n.addHost("host-b", 4)
	n.addHost("host-a", 2)
	n.configure(with(duel(), Capacity{7, 7, 0, 7}))
	var hosts []HostID
	for _, order := range n.take(Start) {
		hosts = append(hosts, order.Host)
	}
	assert.Equal(t, []HostID{"host-a", "host-b", "host-b", "host-a", "host-b", "host-b"}, hosts)
	assert.Equal(t, Resources{2000, 2 * GiB}, n.Host("host-a").Reserved())
}

func TestWhatBlocksAStartIsNamed(t *testing.T) {
	for cause, offer := range map[BlockerCause]HostOffer{
		InsufficientCPU:       {Allocatable: Resources{500, GiB}, Ports: 1},
		InsufficientMemory:    {Allocatable: Resources{1000, MiB}, Ports: 1},
		InsufficientResources: {Allocatable: Resources{500, MiB}, Ports: 1},
	} {
		n := emptyScene(t)
		n.configure(duel())
		require.Equal(t, NoOnlineHost, n.StartBlocker(n.Group("duel"), n.now).Cause)
		do(n, KeepAlive{Report: Report{Host: "host-a"}, Offer: offer})
		assert.Equal(t, cause, n.StartBlocker(n.Group("duel"), n.now).Cause)
		assert.Empty(t, n.fleet())
	}
}

func TestDisablingAGroupClosesTheTicketsOfASessionThatWaits(t *testing.T) {
	n := newScene(t, duel())
	ticket := n.enqueue(1)
	session := n.match(2)
	n.configure()
	assert.Equal(t, EndGroupDisabled, session.EndReason)
	assert.Equal(t, ClosedGroupDisabled, ticket.CloseReason)
}
