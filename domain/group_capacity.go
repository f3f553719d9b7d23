package domain

import "cmp"

// startsPerStep lets other commands in while a large pool fills.
const startsPerStep = 32

// Plan is what a group's capacity asks for now.
type Plan struct {
	Start  int         `json:"start"`
	Reason StartReason `json:"reason,omitempty"`
	Drain  int         `json:"drain"`
}

// demand is one reason to have servers: so many are wanted, and so many count toward it.
type demand struct {
	reason       StartReason
	wanted, have int
}

// Plan weighs every demand on the group against its bounds. Start is what is
// lacking, of which the maximum and the hosts may allow less.
func (g *Group) Plan() Plan {
	pool := &g.pool
	if !g.Enabled {
		return Plan{Drain: pool.ready.len()}
	}
	if g.awaitsPredecessor() {
		return Plan{}
	}
	forPlayers := StartForPlayers
	if g.Type == Hub {
		forPlayers = StartForHubDemand
	}
	var plan Plan
	for _, d := range [...]demand{
		{StartForMinimum, g.Capacity.MinimumInstances, pool.active - pool.silent - g.canaries()},
		{forPlayers, g.required(), g.serving()},
		{StartForWarmPool, g.Capacity.MinimumWarm, pool.ready.len() + pool.booting.len()},
	} {
		if d.wanted-d.have > plan.Start {
			plan.Start, plan.Reason = d.wanted-d.have, d.reason
		}
	}
	if plan.Drain = max(0, min(pool.ready.len()-g.Capacity.MaximumWarm, g.spare())); g.Scaling.Mode != "" {
		plan.Drain = g.needless()
	}
	return plan
}

// spare is how many servers the group could lose and still meet its minimum and its players' demand.
func (g *Group) spare() int {
	return g.serving() - max(g.Capacity.MinimumInstances, g.required())
}

// serving counts the servers that take players, or will once they have booted.
func (g *Group) serving() int { return g.pool.active - g.pool.draining - g.pool.silent - g.canaries() }

func (g *Group) canaries() int {
	if g.pool.canary == nil {
		return 0
	}
	return 1
}

func (s *step) settleGroup(g *Group) {
	delete(s.starved, g.ID)
	s.settleStartupPolicies(g)
	s.settleRollouts(g)
	matched := g.Type != Minigame || !g.Enabled || s.matchmake(g)
	if g.Type == Persistent {
		s.dislodge(g)
	} else {
		s.replaceOutdated(g)
	}
	plan := g.Plan()
	cause := s.scaleOut(g, plan)
	s.watchCapacity(g, cmp.Or(cause, s.placeRequested(g)))
	s.keepQueued(g)
	if matched { // or an idle server may yet be needed
		s.scaleIn(g, plan)
	}
	s.watchKilling(g)
	s.giveUpMarooned(g)
	s.watchFailureLoops(g)
	s.watchRollouts(g)
	s.watchDownloads(g)
}

// giveUpMarooned makes room in a full minigame that has no server to offer, by letting go of one
// that no match can use while its host is offline.
func (s *step) giveUpMarooned(g *Group) {
	pool := &g.pool
	if g.Type != Minigame || pool.marooned.len() == 0 || pool.active < g.Capacity.MaximumInstances || pool.ready.len()+pool.booting.len() > 0 {
		return
	}
	if victim := pool.marooned.firstWhere(func(i *Instance) bool { return i.load() == 0 }); victim != nil {
		if options, _ := s.findStart(g, 1); options != nil {
			s.stop(victim, StopUnwanted)
		}
	}
}

// scaleOut returns what kept it from starting all that the plan asks for.
func (s *step) scaleOut(g *Group, plan Plan) BlockerCause {
	for range plan.Start {
		options, cause := s.findStart(g, 0)
		if options == nil {
			return cause
		}
		if !s.mayStartMore() {
			break
		}
		if queued := g.pool.queued.first(); queued != nil {
			s.placeQueued(g, queued, options)
		} else {
			s.start(g, options, plan.Reason, "")
		}
	}
	return ""
}

func (s *step) mayStartMore() bool {
	if s.started >= startsPerStep {
		s.wakeAt(s.now)
	}
	return s.started < startsPerStep
}

// sparedOrders counts the servers that operators started too lately for them to be a surplus.
func (s *step) sparedOrders(g *Group) (spared int) {
	for i := range g.pool.ordered.all {
		if !s.reached(i.ReadyAt.Add(DefaultIdleTime)) {
			spared++
		}
	}
	return spared
}

func (s *step) scaleIn(g *Group, plan Plan) {
	if g.Enabled && g.Scaling.Mode != "" {
		s.retireIdle(g, plan.Drain)
		return
	}
	delete(s.surpluses, g.ID)
	if g.Enabled && plan.Drain > 0 {
		plan.Drain -= s.sparedOrders(g)
	}
	for range plan.Drain {
		victim, reason := g.pool.ready.first(), DrainGroupDisabled
		if g.Enabled {
			if g.pool.outdated.len() > 0 {
				break // they go first, each as soon as it can be spared
			}
			old, replacement := s.replacementUnderWay(g)
			surplus := func(i *Instance) bool { return i != old && i != replacement && !s.watch(i).doubt }
			victim, reason = g.pool.idle.firstWhere(surplus), DrainSurplus
		}
		if victim == nil {
			break
		}
		s.drain(victim, reason)
	}
}
