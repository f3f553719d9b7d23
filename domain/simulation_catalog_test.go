package domain

import (
	"maps"
	"slices"
)

// The groups that an operator makes through the API, in some worlds.
const (
	simShop  GroupID = "shop"
	simWorld GroupID = "survival"
	// simRematch lists the variants of a file's group. Nobody queues for it.
	simRematch GroupID = "rematch"
)

func catalogLandmarks() []landmark {
	return slices.Concat(
		landmarksOf("start", StartForPlayers, StartByOperator),
		landmarksOf("drain", DrainIdle, DrainMoved),
		landmarksOf("failure", Forgotten),
		landmarksOf("phase", Phases()...),
		landmarksOf("full group", ScaleBySlots, ScaleByServers),
		landmarksOf("API group", "lists a variant"),
		landmarksOf("queued server", "was placed"),
	)
}

func (w *world) openCatalog() {
	if !w.chance(50) {
		return
	}
	w.defineGroup(simShop)
	w.defineGroup(simWorld)
	rematch := minigameOf(simRematch, Capacity{MaximumInstances: 1}, teamsOf(2, 1, 2))
	rematch.Variants[0].ID = "duel"
	decide(w, Request{Actor: Operator}, Define{Groups: []Change[GroupSpec]{{Spec: rematch}}}, nil)
	w.openWorlds()
	w.repeatedly(3*Second, w.moveVisitors)
	w.repeatedly(w.seconds(4, 20), func() {
		if !w.healed {
			catalogActs[pick(w, slices.Sorted(maps.Keys(catalogActs))...)](w)
		}
	})
}

// defineGroup builds on the replica, which may be behind, as the API does.
func (w *world) defineGroup(id GroupID) {
	scaling := Scaling{
		Mode: pick(w, ScaleBySlots, ScaleBySlots, ScaleByServers), Threshold: pick(w, 0, 0.5, 0.8, 1), IdleTime: w.seconds(0, 20),
	}
	spec := plainOf(id, 0, 0, scaling)
	spec.Capacity, spec.Scaling.AvailableSlots = CapacityOf(w.between(0, 2), w.between(2, 4)), pick(w, 0, 0, 4, 15)
	if id == simWorld {
		spec = persistentOf(id, pick[HostID](w, "", "", "host-0", "host-1"))
	}
	w.drawTimeouts(&spec.Timeouts)
	spec.Schedule = w.drawSchedule(spec.Type)
	spec.Priority, spec.Rollout.Soak, spec.Enabled = w.between(-1, 1), w.plan.soak, w.healed || w.chance(90)
	if w.healed {
		spec.Host = HostID(map[GroupID]string{simWorld: "host-spare"}[id])
		rolloutRoom := map[GroupID]int{simShop: 2}[id]
		spec.Capacity = CapacityOf(spec.Capacity.MinimumInstances, spec.Capacity.MaximumInstances+rolloutRoom)
	} else if w.chance(40) {
		spec.Placement = Placement{w.chance(50), []HostRule{{Name: "host-0", Denied: w.chance(30)}, {Name: "host-1", Rank: w.between(-1, 1)}}}
	}
	if w.replica.Blueprint("paper") != nil && w.chance(50) {
		spec.Recipe.Image, spec.Recipe.Blueprint = "", "paper"
	}
	if id == simWorld && w.replica.Blueprint("versioned") != nil {
		spec.Recipe.Image, spec.Recipe.Blueprint = "", "versioned"
	}
	if id == simWorld && w.replica.Plugin("perms") != nil && w.chance(60) {
		spec.Recipe.Plugins = []PluginAssignment{{ID: "perms", Plugin: "perms", Version: pick(w, "1", "2"), Required: true}}
		w.site.downTill = max(w.site.downTill, w.now.Add(w.seconds(0, 20)))
	}
	change := Change[GroupSpec]{Spec: spec}
	if g := w.replica.Group(id); g != nil && !g.Deleted {
		change.Basis = g.Edition
	}
	decide(w, Request{Actor: Operator}, Define{Groups: []Change[GroupSpec]{change}}, nil)
}

// moveVisitors stands for players whom only pings tell of. They find any server that is listed.
func (w *world) moveVisitors() {
	for _, h := range w.hosts {
		for server := range byID(h.servers) {
			switch i := w.replica.Instance(server.instance); {
			case server.group != simShop && server.group != simWorld:
			case w.healed || w.chance(15):
				server.visitors = 0
			case i != nil && w.replica.Registered(i) && w.chance(30):
				server.visitors = w.between(1, 10)
			}
		}
	}
}

func (w *world) someInstance() *Instance { return pick(w, slices.Collect(w.replica.Instances())...) }
func (w *world) someGroup() GroupID      { return pick(w, simShop, simShop, simWorld, "lobby", "duel") }

var catalogActs = map[string]func(*world){
	"edit":   func(w *world) { w.defineGroup(pick(w, simShop, simWorld)) },
	"delete": func(w *world) { ask(w, Operator, DeleteGroup{w.someGroup()}, nil) },
	"clear":  func(w *world) { ask(w, Operator, ClearStarts{w.someGroup()}, nil) },
	"start": func(w *world) {
		for range w.between(1, 4) {
			ask(w, Operator, StartInstance{Group: w.someGroup(), Host: pick[HostID](w, "", "", "host-1"), KeepRefusal: w.chance(70)}, nil)
		}
	},
	"adjust": func(w *world) {
		if i := w.someInstance(); i != nil && i.Group == simShop {
			to := Adjustments{MaximumPlayers: pick(w, 0, 3, 25), Held: w.chance(40)}
			decide(w, Request{Actor: Operator}, AdjustInstance{Instance: i.ID, From: i.Adjustments, To: to}, nil)
		}
	},
	"stop": func(w *world) {
		if i := w.someInstance(); i != nil && (i.Group == simShop || i.Group == simWorld) {
			ask(w, Operator, StopInstance{Instance: i.ID, Force: w.chance(50)}, nil)
		}
	},
	"forget": func(w *world) {
		if i := w.someInstance(); i != nil {
			decide(w, Request{Actor: Operator}, ForgetInstance{i.ID}, nil)
		}
	},
	"blueprint": func(w *world) {
		change := Change[BlueprintSpec]{Spec: BlueprintSpec{ID: "paper", Name: "Paper", Software: Software{JavaVersion: pick(w, "17", "21")}}}
		if known := w.replica.Blueprint("paper"); known != nil {
			change.Basis = known.Edition
		}
		ask(w, Operator, pick[Command[Done]](w, Define{Blueprints: []Change[BlueprintSpec]{change}}, DeleteBlueprint{"paper"}), nil)
	},
	"plugin": func(w *world) {
		define := Define{Plugins: []Change[PluginSpec]{{Spec: PluginSpec{"perms", "Perms", SiteModrinth, "perms"}}}}
		ask(w, Operator, pick[Command[Done]](w, define, DeletePlugin{"perms"}), nil)
	},
	"template": func(w *world) {
		w.plan.templates = []Layer{{ID: "every", Checksum: pick[Checksum](w, "one", "two")}}
		w.configure()
	},
}

// healCatalog lets go of what an operator would have to.
func (w *world) healCatalog() {
	w.checkReplica()
	for g := range w.replica.Groups() {
		if decide(w, Request{Actor: Operator}, ClearStarts{g.ID}, nil); g.HasRecipe() {
			w.defineGroup(g.ID)
		}
	}
	for i := range w.replica.Instances() {
		decide(w, Request{Actor: Operator}, AdjustInstance{Instance: i.ID, From: i.Adjustments}, nil)
	}
}

// checkCatalog looks at the replica just after one event. It trusts no index.
func (w *world) checkCatalog(event storedEvent, fact Fact, changes *Changes) {
	s := w.replica
	for _, i := range changes.Instances {
		w.reached.note("phase", string(i.Phase()))
	}
	switch e := fact.(type) {
	case *InstancePlaced:
		i := s.Instance(e.Instance)
		g := s.Group(i.Group)
		if e.Content != (Content{}) {
			w.reached.note("queued server", "was placed")
		}
		listed := slices.IndexFunc(g.Placement.Hosts, func(rule HostRule) bool { return rule.Name == string(e.Host) })
		allowed := listed < 0 && !g.Placement.Exclusive || listed >= 0 && !g.Placement.Hosts[listed].Denied
		w.expect(allowed, "%s was placed on a host that it may not use", i.ID)
		w.expect((g.Host == "" || g.Host == e.Host || g.HasWorld()) && (i.WantedHost == "" || i.WantedHost == e.Host),
			"%s was placed off its host", i.ID)
		for _, other := range s.instances {
			w.expect(g.Type != Persistent || other == i || other.Group != g.ID || other.orphan() || other.State == InstanceStateStopped,
				"%s starts while %s may hold its world", i.ID, other.ID)
		}
	case *InstanceDraining:
		if i := s.Instance(e.Instance); e.Reason == DrainIdle {
			g := s.Group(i.Group)
			serving, short := w.judgeScaling(g)
			w.expect(i.PlayerCount() == 0 && event.header.Time >= max(i.ReadyAt, i.EmptiedAt).Add(g.Scaling.IdleTime), "%s was not idle", i.ID)
			w.expect(!short || serving >= g.Bounds().MaximumInstances, "%s was retired, and its group needs it", i.ID)
		}
	case *InstanceStopping:
		if server := w.server(e.Instance); e.Reason == StopDrainDeadline && server != nil {
			w.expect(s.Instance(e.Instance).DrainReason != DrainIdle, "%s was stopped under its players to scale down", e.Instance)
		}
	}
	if event.header.EndsStep {
		w.checkDemandIsMet(s.Group(simShop))
		w.checkVariantIsFollowed(s.Group(simRematch), s.Group("duel"))
	}
}

func (w *world) checkVariantIsFollowed(rematch, duel *Group) {
	if rematch != nil && duel != nil && len(duel.Variants) > 0 {
		w.reached.note("API group", "lists a variant")
		w.expect(rematch.Variants[0].Checksum == duel.Variants[0].Checksum, "%s has other content than the files", rematch.ID)
	}
}

func (w *world) checkDemandIsMet(g *Group) {
	if g == nil || !g.Enabled {
		return
	}
	active, queued := 0, 0
	for _, i := range w.replica.instances {
		if i.Group == g.ID && i.State.Active() {
			if active++; i.Host == "" {
				queued++
			}
		}
	}
	if _, short := w.judgeScaling(g); short && queued == 0 {
		w.reached.note("full group", string(g.Scaling.Mode))
		w.expect(active >= g.Bounds().MaximumInstances, "group %s is short of servers, and neither starts nor queues one", g.ID)
	}
}

// judgeScaling states the modes afresh, server by server.
func (w *world) judgeScaling(g *Group) (serving int, short bool) {
	players, places, withRoom, threshold := 0, 0, 0, g.Scaling.Threshold
	for _, i := range w.replica.instances {
		if i.Group != g.ID || !i.State.Active() || i.Host == "" {
			continue
		}
		if players += i.PlayerCount(); i.State == InstanceStateDraining || i.Silent || i.Soaking {
			continue
		}
		serving++
		if i.Held {
			places += i.PlayerCount()
			continue
		}
		places += w.replica.Places(i)
		if threshold == 0 || float64(i.PlayerCount())/float64(w.replica.Places(i)) < threshold {
			withRoom++
		}
	}
	switch {
	case g.Scaling.Mode == ScaleByServers:
		return serving, withRoom < g.Bounds().MinimumInstances
	case g.Scaling.AvailableSlots > 0:
		return serving, places-players < g.Scaling.AvailableSlots
	default:
		return serving, threshold > 0 && players > 0 && float64(players)/float64(places) >= threshold
	}
}
