package domain

import (
	"cmp"
	"maps"
	"slices"
)

// blueprint is the operator's directory, and the truth about the variants in it.
type blueprint struct {
	groups        []GroupSpec // a hub, then the minigames, then any proxies
	variants      map[VariantID]Variant
	defects       map[Checksum]defect
	templates     []Layer
	slowestBoot   int // in seconds
	soak          Duration
	crashesTill   Time // every server crashes soon after it has booted
	bootsFailTill Time // something that every server needs is away
}

type defect int

const (
	cannotLaunch defect = iota + 1
	crashesAtBoot
	hangsAtBoot
	crashesSoon
	crashesInMatches
)

func (w *world) drawBlueprint() blueprint {
	b := blueprint{
		variants: map[VariantID]Variant{}, defects: map[Checksum]defect{},
		slowestBoot: pick(w, 0, 3, 8, 25), soak: w.seconds(1, 30),
	}
	b.groups = []GroupSpec{w.drawHub(), w.drawMinigame("duel"), w.drawMinigame("bedwars")}[:w.between(2, 3)]
	for _, id := range []GroupID{"edge", "gate"}[:pick(w, 0, 0, 1, 2)] {
		b.groups = append(b.groups, w.drawProxy(id))
	}
	for _, id := range []VariantID{"lobby", "duel", "bedwars", "shared", "edge", "gate"} {
		v := variantOf(id, 1)
		v.Resources.Memory = pick(w, 512*MiB, GiB, GiB, 2*GiB)
		v.Configurator = pick(w, "", PaperBehindVelocity)
		if (id == "lobby" || id == "edge") && w.chance(15) {
			v.Ready = ReadyByPing
		}
		if id == "bedwars" && w.chance(30) {
			w.buy(&v)
		}
		if id == "edge" || id == "gate" {
			v.Bridge.Platform, v.Configurator = VelocityBridge, VelocityProxy
		}
		b.variants[id] = v
	}
	return b
}

func (w *world) drawCapacity() Capacity {
	c := Capacity{MaximumInstances: w.between(1, 5)}
	c.MinimumInstances, c.MaximumWarm = pick(w, 0, 0, 1, min(2, c.MaximumInstances)), w.between(0, min(3, c.MaximumInstances))
	c.MinimumWarm = w.between(0, min(2, c.MaximumWarm))
	return c
}

func (w *world) drawTimeouts(t *Timeouts) {
	t.Startup, t.Drain, t.CancelledDrain, t.Shutdown = w.seconds(15, 40), w.seconds(10, 50), w.seconds(2, 10), w.seconds(1, 10)
	t.Transfer, t.PlayerStale, t.Health = w.seconds(3, 15), w.seconds(11, 25), w.seconds(11, 25)
}

func (w *world) drawHub() GroupSpec {
	target := w.between(3, 12)
	spec := hubOf("lobby", w.drawCapacity(), Routing{target + w.between(0, 8), target})
	spec.Capacity.MinimumInstances = max(1, spec.Capacity.MinimumInstances)
	spec.Timeouts.InstanceLifetime = pick(w, w.seconds(30, 90), 4*Hour)
	w.drawTimeouts(&spec.Timeouts)
	return spec
}

// drawProxy asks for no more than the fewest hosts could give two groups that share a port.
func (w *world) drawProxy(id GroupID) GroupSpec {
	spec := proxyOf(id, Capacity{1, w.between(1, 3), w.between(0, 1), 1}, pick[uint16](w, 25565, 25565, 25577))
	if w.chance(50) {
		spec.Routing, spec.Timeouts.InstanceLifetime = Routing{20, w.between(3, 12)}, w.seconds(30, 90)
	}
	w.drawTimeouts(&spec.Timeouts)
	return spec
}

func (w *world) drawMinigame(id GroupID) GroupSpec {
	count, size := w.between(2, 3), w.between(1, 3)
	rules := teamsOf(count, size, w.between(2, min(4, count*size)))
	rules.MaximumPlayers = w.between(max(rules.MinimumPlayers, count), count*size)
	rules.MinimumPerTeam, rules.MaximumSpread = w.between(0, 1), pick(w, 0, 1, size)
	if rules.MaximumPlayers/count*count < rules.MinimumPlayers { // no match could have equal teams
		rules.MaximumSpread = max(rules.MaximumSpread, 1)
	}
	spec := minigameOf(id, w.drawCapacity(), rules)
	spec.Schedule = w.drawRaise()
	spec.Matchmaking.CandidateWindow, spec.Matchmaking.Rating = pick(w, 1, 3, 20), w.drawRating()
	if w.chance(40) {
		spec.Variants = append(spec.Variants, VariantChoice{ID: "shared", Enabled: true, Weight: w.between(1, 3)})
	}
	w.drawTimeouts(&spec.Timeouts)
	t := &spec.Timeouts
	t.InstanceAcquisition, t.LobbyStale, t.Queue = w.seconds(4, 30), w.seconds(10, 40), w.seconds(30, 120)
	t.Rejoin, spec.Matchmaking.Spectators = pick(w, 0, w.seconds(2, 30)), w.between(0, 2)
	return spec
}

func (w *world) configuration() Configuration {
	c := Configuration{Variants: slices.Collect(byID(w.plan.variants)), Templates: w.plan.templates}
	for _, spec := range w.plan.groups {
		spec.Variants, spec.Rollout.Soak = slices.Clone(spec.Variants), w.plan.soak
		for n, choice := range spec.Variants {
			spec.Variants[n].Checksum = w.plan.variants[choice.ID].Checksum
		}
		if spec.Enabled || w.chance(50) { // otherwise its file is gone
			c.Groups = append(c.Groups, spec)
		}
	}
	return c
}

func (w *world) configure() {
	c := w.configuration()
	decide(w, Request{Actor: Files}, Configure{c}, func(_ Done, err error) { w.expect(err == nil, "a configuration was refused: %v", err) })
}

func (w *world) release(id VariantID, flaw defect) {
	v, next := w.plan.variants[id], variantOf(id, w.plan.variants[id].Revision+1)
	v.Revision, v.Checksum = next.Revision, next.Checksum
	w.plan.variants[id], w.plan.defects[v.Checksum] = v, flaw
}

// A fault strikes the host, or the server on it if there is one. One that lasts ends at the given time.
type fault func(h *simHost, s *simServer, till Time)

func onServer(strike func(s *simServer, till Time)) fault {
	return func(_ *simHost, s *simServer, till Time) {
		if s != nil {
			strike(s, till)
		}
	}
}

var faults = map[string]fault{
	"new secret": func(h *simHost, _ *simServer, _ Time) {
		ask(h.world, Operator, NoteSecret{Name: pick(h.world, ForwardingSecret, "OTHER"), Deleted: h.chance(20)}, nil)
	},
	"restored world": func(h *simHost, _ *simServer, _ Time) {
		act, group := pick(h.world, WorldBackedUp, WorldRestored), pick[GroupID](h.world, "lobby", "duel", "gone")
		ask(h.world, Operator, NoteWorld{Act: act, Group: group, Host: h.id}, nil)
	},
	"owner crash": func(h *simHost, _ *simServer, _ Time) {
		h.stalledTill = h.now.Add(2 * Second)
		h.after(h.seconds(0, 2), func() {
			if !h.healed {
				h.crashOwner()
				h.after(h.seconds(0, pick(h.world, 1, 5, 60)), h.takeOver)
			}
		})
	},
	"clock ahead":            func(h *simHost, _ *simServer, _ Time) { h.runClockAhead() },
	"clock jumps":            func(h *simHost, _ *simServer, _ Time) { h.jumpClock() },
	"controllers in trouble": func(h *simHost, _ *simServer, _ Time) { h.troubleControllers() },
	"database restored":      func(h *simHost, s *simServer, _ Time) { h.findStrangers(s) },
	"host cloned":            func(h *simHost, _ *simServer, till Time) { h.clonedTill = till },
	"failing task": func(h *simHost, _ *simServer, _ Time) {
		for range h.between(1, 4) {
			decide(h.world, Request{Actor: Spawner}, TaskRan{"snapshot", pick(h.world, "", "no room", "no room", "no room")}, nil)
		}
	},

	"server crash":  onServer(func(s *simServer, _ Time) { s.exit(pick(s.world, ServerExited, OutOfMemory)) }),
	"server freeze": onServer(func(s *simServer, till Time) { s.frozenTill = till.Add(pick(s.world, 0, Minute)) }),
	"console stop":  onServer((*simServer).stopByConsole),
	"false roster":  onServer((*simServer).inflateRoster),
	"variant added": func(h *simHost, _ *simServer, _ Time) { h.addVariant() },
	"down":          func(h *simHost, _ *simServer, till Time) { h.shutDown(till) },
	"crash loop":    func(h *simHost, _ *simServer, till Time) { h.plan.crashesTill = till },
	"database away": func(h *simHost, _ *simServer, till Time) { h.plan.bootsFailTill = till },
	"server hang":   onServer((*simServer).hang),
	"server lost":   onServer(func(s *simServer, _ Time) { s.lose(s) }),
	"deaf proxy":    func(h *simHost, _ *simServer, till Time) { h.proxy.deafTill = till },
	"mute bridges": func(h *simHost, _ *simServer, till Time) {
		for _, s := range h.servers {
			s.muteTill = till
		}
	},

	"duplicate login": func(h *simHost, _ *simServer, _ Time) { h.duplicateLogin() },
	"staff":           func(h *simHost, _ *simServer, _ Time) { h.actAsStaff() },
	"maintenance":     func(h *simHost, _ *simServer, till Time) { h.beginMaintenance(till) },

	"agent cut off": func(h *simHost, _ *simServer, till Time) { h.cutTill = till },
	"agent restart": func(h *simHost, _ *simServer, _ Time) { h.restartAgent() },
	"host cut off": func(h *simHost, _ *simServer, till Time) {
		h.cutTill = till
		for _, s := range h.servers {
			s.muteTill = till
		}
	},
	"host wiped": func(h *simHost, _ *simServer, till Time) {
		h.cutTill = till
		h.restartAgent()
		for s := range byID(h.servers) {
			h.lose(s)
		}
	},
	"agent dying": func(h *simHost, _ *simServer, till Time) {
		h.blindTill = till
		h.after(8*Second, func() { h.cutTill = till })
	},
	"blind agent":    func(h *simHost, _ *simServer, till Time) { h.blindTill = till },
	"ports taken":    func(h *simHost, _ *simServer, till Time) { h.portsTakenTill = till },
	"stops stuck":    func(h *simHost, _ *simServer, till Time) { h.stopsStuckTill = till.Add(Minute) },
	"disk full":      func(h *simHost, _ *simServer, till Time) { h.diskFullTill = till },
	"clock skewed":   func(h *simHost, _ *simServer, till Time) { h.skewedTill = till },
	"foreign server": func(h *simHost, _ *simServer, till Time) { h.foreignTill = till },
	"host resized":   func(h *simHost, _ *simServer, _ Time) { h.offer = offerOf(h.between(1, 7)) },

	"drain": func(h *simHost, _ *simServer, till Time) { h.drain(till) },
	"all hosts drained": func(h *simHost, _ *simServer, till Time) {
		for _, each := range h.hosts {
			each.drain(till)
		}
	},
	"reports lost, then a drain": func(h *simHost, _ *simServer, till Time) {
		h.unheardTill = h.now.Add(25 * Second)
		h.after(20*Second, func() { h.drain(till) })
	},
	"host removed": func(h *simHost, _ *simServer, _ Time) {
		h.cutTill = h.now.Add(h.seconds(35, 120))
		h.after(h.seconds(25, 40), func() { decide(h.world, Request{Actor: Operator}, RemoveHost{h.id}, nil) })
	},
	"release": func(h *simHost, _ *simServer, _ Time) {
		variant := pick(h.world, slices.Sorted(maps.Keys(h.plan.variants))...)
		h.release(variant, pick(h.world, 0, 0, 0, cannotLaunch, crashesAtBoot, hangsAtBoot, crashesSoon, crashesInMatches))
		h.configure()
	},
	"files applied": func(h *simHost, _ *simServer, _ Time) {
		for range h.between(1, 3) {
			h.applyFiles()
		}
	},
	"bridge dropped":  func(h *simHost, _ *simServer, _ Time) { h.dropBridge() },
	"plugin added":    func(h *simHost, _ *simServer, till Time) { h.addPlugin(till) },
	"rollout steered": func(h *simHost, _ *simServer, till Time) { h.steerRollout(till) },
	"content amended": func(h *simHost, _ *simServer, _ Time) {
		h.amend(pick(h.world, slices.Sorted(maps.Keys(h.plan.variants))...))
	},
	"retry": func(h *simHost, _ *simServer, _ Time) { h.retryBlocked() },
	"group edited": func(h *simHost, _ *simServer, _ Time) {
		if n := h.random.IntN(len(h.plan.groups)); n == 0 {
			h.plan.groups[n] = h.drawHub()
		} else if h.plan.groups[n].Type == Proxy {
			h.plan.groups[n] = h.drawProxy(h.plan.groups[n].ID)
		} else {
			h.plan.groups[n] = h.drawMinigame(h.plan.groups[n].ID)
		}
		h.configure()
	},
	"teams shrunk": func(h *simHost, _ *simServer, _ Time) {
		h.plan.groups[1].Matchmaking.Rules = teamsOf(3, 1, 2)
		h.configure()
	},
	"group disabled": func(h *simHost, _ *simServer, _ Time) {
		n := h.random.IntN(len(h.plan.groups))
		h.plan.groups[n].Enabled = false
		h.configure()
		h.after(h.seconds(1, 20), func() {
			h.plan.groups[n].Enabled = true
			h.configure()
		})
	},
	"new target version": func(h *simHost, _ *simServer, _ Time) {
		h.offer.Version, h.offer.Updatable = cmp.Or(h.offer.Version, "v1.2.0"), true
		target := pick[Version](h.world, "v1.1.0", "v1.3.0", "v1.4.0")
		decide(h.world, Request{Actor: Operator}, ConfigureHost{Host: h.id, HostEdit: HostEdit{TargetVersion: &target}}, nil)
	},
	"host limited": func(h *simHost, _ *simServer, till Time) {
		h.limit(h.chance(50), pick(h.world, 0, GiB, 3*GiB))
		h.after(Duration(max(till-h.now, 0))*Millisecond, func() { h.limit(false, 0) })
	},
}

func (h *simHost) limit(deactivated bool, memory Bytes) {
	edit := HostEdit{Deactivated: &deactivated, MemoryCap: &memory}
	decide(h.world, Request{Actor: Operator}, ConfigureHost{Host: h.id, HostEdit: edit}, nil)
}

func (h *simHost) drain(till Time) {
	if !h.healed {
		decide(h.world, Request{Actor: Operator}, DrainHost{h.id}, nil)
		h.after(Duration(max(till-h.now, 0))*Millisecond, func() { decide(h.world, Request{Actor: Operator}, ActivateHost{h.id}, nil) })
	}
}

// unleashFaults gives each seed its own few kinds of fault, which finds more than all of them at once would.
func (w *world) unleashFaults() {
	share := pick(w, 15, 30, 100)
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(faults)), func(name string) bool { return !w.chance(share) && name != "owner crash" })
	w.repeatedly(w.seconds(5, 20), func() {
		if w.healed {
			return
		}
		name, h, lasts := pick(w, names...), pick(w, w.hosts...), w.seconds(1, pick(w, 15, 60, 120))
		server := pick(w, slices.Collect(byID(h.servers))...)
		w.trace("fault: %s, on %s for %s", name, h.id, lasts)
		faults[name](h, server, w.now.Add(lasts))
	})
}

func (w *world) retryBlocked() {
	for g := range w.replica.Groups() {
		for _, variant := range slices.Sorted(maps.Keys(g.Startup)) {
			decide(w, Request{Actor: Operator}, RetryStartup{g.ID, variant, g.Startup[variant].Revision}, nil)
		}
	}
}

// heal ends the faults, and does what an operator would have to: mend the variants, and provide enough hosts.
func (w *world) heal() {
	w.trace("the faults end")
	w.healed, w.weather, w.plan.slowestBoot = true, weather{}, 5
	w.takeOver()
	w.endMaintenance()
	for v := range byID(w.plan.variants) {
		if w.plan.defects[v.Checksum] != 0 {
			w.release(v.ID, 0)
		}
	}
	for n := range w.plan.groups {
		g := &w.plan.groups[n]
		if g.Enabled = true; g.Type != Minigame {
			g.Timeouts.InstanceLifetime = 4 * Hour
		}
		if g.Type == Proxy { // one each, since hosts are few
			g.Capacity, g.Routing = Capacity{1, 3, 1, 1}, Routing{}
		}
	}
	// The last hub or proxy does not make way for a release.
	w.plan.groups[0].Capacity.MaximumInstances += 5
	for n := range w.plan.groups {
		w.plan.groups[n].Schedule = nil
	}
	w.hosts = append(w.hosts, w.newHost("host-spare"))
	w.configure()
	for _, h := range w.hosts {
		h.offer = offerOf(20)
		decide(w, Request{Actor: Operator}, ActivateHost{h.id}, nil)
		h.limit(false, 0)
	}
	decide(w, Request{Actor: Spawner}, TaskRan{Task: "snapshot"}, nil)
	decide(w, Request{Actor: Spawner}, ReportControllers{}, nil)
	w.after(Minute, w.healCatalog) // once the late requests have landed
	w.repeatedly(30*Second, w.retryBlocked)
	w.repeatedly(30*Second, w.healWorld)
	w.repeatedly(30*Second, w.retryDownloads)
	w.repeatedly(30*Second, w.resumeRollouts)
}
