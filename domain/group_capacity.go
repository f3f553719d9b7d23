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
	pool, bounds := &g.pool, g.Bounds()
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
		{reason: StartForMinimum, wanted: bounds.MinimumInstances, have: pool.active - pool.silent - g.canaries()},
		{reason: forPlayers, wanted: g.required(), have: g.serving()},
		{reason: StartForWarmPool, wanted: bounds.MinimumWarm, have: pool.ready.len() + pool.booting.len()},
	} {
		if d.wanted-d.have > plan.Start {
			plan.Start, plan.Reason = d.wanted-d.have, d.reason
		}
	}
	if plan.Drain = max(0, min(pool.ready.len()-bounds.MaximumWarm, g.spare())); g.Scaling.Mode != "" {
		plan.Drain = g.unneeded()
	} else if g.Type == Hub && plan.Drain > 0 {
		plan.Drain = max(0, min(plan.Drain, g.serving()-g.Outlook().Wanted))
	}
	return plan
}

// spare is how many servers the group could lose and still meet its minimum and its players' demand.
func (g *Group) spare() int {
	return g.serving() - max(g.Bounds().MinimumInstances, g.required())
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
	delete(s.awaitingRoom, g.ID)
	s.settleStartupPolicies(g)
	s.settleCrashes(g)
	s.handOver(g) // before a canary could start at another address
	s.keepSchedule(g)
	s.settleRollouts(g)
	matched := g.Type != Minigame || !g.Enabled || s.matchmake(g)
	draining := g.pool.draining
	if s.settleWorld(g); g.Type == Persistent {
		s.stopMisplaced(g)
	} else {
		s.replaceOutdated(g)
	}
	plan := g.Plan()
	cause := cmp.Or(s.scaleOut(g, plan), s.placeRequested(g))
	if g.pool.draining == draining { // a dead server that began to drain passes for a live one until it is settled
		s.watchCapacity(g, cause)
	}
	s.keepQueued(g)
	if matched { // while matchmaking is unfinished, it may yet need an idle server
		s.scaleIn(g, plan)
		s.startAhead(g)
	}
	s.watchUnsavedWorld(g)
	s.stopOneOnOfflineHost(g)
	s.watchFailureLoops(g)
	s.watchRosters(g)
	s.watchRollouts(g)
	s.watchDownloads(g)
	s.keepForecast(g)
	s.keepRoom(g)
}

// stopOneOnOfflineHost helps a minigame that is at its maximum and has no server for a match. It stops an empty
// server whose host is offline, so that another can start elsewhere.
func (s *step) stopOneOnOfflineHost(g *Group) {
	pool := &g.pool
	hasWarm := pool.ready.len()+pool.booting.len() > 0
	if g.Type != Minigame || pool.onOfflineHost.len() == 0 || pool.active < g.Bounds().MaximumInstances || hasWarm {
		return
	}
	if candidate := pool.onOfflineHost.firstWhere(func(i *Instance) bool { return i.load() == 0 }); candidate != nil {
		if options, _ := s.findStart(g, 1); options != nil {
			s.stop(candidate, StopUnwanted)
		}
	}
}

// scaleOut returns what kept it from starting all that the plan asks for.
func (s *step) scaleOut(g *Group, plan Plan) BlockerCause {
	resting := min(g.resting(s.now), plan.Start)
	for range plan.Start - resting {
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
	if resting > 0 {
		return CrashBackoff
	}
	return ""
}

func (s *step) mayStartMore() bool {
	if s.started >= startsPerStep {
		s.wakeAt(s.now)
	}
	return s.started < startsPerStep
}

// recentOperatorStarts counts the servers that operators started too recently to be stopped as surplus.
func (s *step) recentOperatorStarts(g *Group) (spared int) {
	for i := range g.pool.operatorStarted.all {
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
	if g.Enabled && plan.Drain > 0 {
		plan.Drain -= s.recentOperatorStarts(g)
	}
	for range plan.Drain {
		candidate, reason := g.pool.ready.first(), DrainGroupDisabled
		if g.Enabled {
			candidate, reason = s.unusedServer(g, func(*Instance) bool { return true }), DrainSurplus
		}
		if candidate == nil {
			break
		}
		s.drain(candidate, reason)
	}
	if g.Floats() {
		s.retireUnneeded(g)
	} else {
		delete(s.surpluses, g.ID)
	}
}

// unusedServer returns the oldest empty server that suits, and that has no part in a replacement.
func (s *step) unusedServer(g *Group, suits func(*Instance) bool) *Instance {
	if g.pool.outdated.len() > 0 {
		return nil // outdated servers go first, and replaceOutdated drains them
	}
	old, replacement := s.replacementUnderWay(g)
	return g.pool.idle.firstWhere(func(i *Instance) bool {
		return i != old && i != replacement && !s.watch(i).emptyUnconfirmed && suits(i)
	})
}
