package domain

import (
	"bytes"
	"slices"
)

func crashLandmarks() []landmark {
	return slices.Concat(
		landmarksOf("stop", StopExited, StopShutDown),
		landmarksOf("session end", EndNoPlayersLeft, EndStartTimeout),
		landmarksOf("release", ReleasePlayed),
		landmarksOf("crashes", "rested", "took a completed release back", "took a newcomer back"),
		landmarksOf("blocked content", "will be probed"),
	)
}

// shutDown is `spawner down`, and an agent that starts again later.
func (h *simHost) shutDown(till Time) {
	h.cutTill = till
	h.restartAgent()
	for server := range byID(h.servers) {
		h.lose(server)
		h.graves[server.instance], h.stoppedByDown = false, append(h.stoppedByDown, server.instance)
	}
}

// stopByConsole is an operator who types "stop".
func (s *simServer) stopByConsole(Time) {
	ask(s.world, Operator, UseConsole{[]InstanceID{s.instance}, "aaaaaaaaaaaaaaaa"}, func(_ Done, err error) {
		if err == nil && s.state == RuntimeRunning {
			s.orderly = true
			s.exit(ServerExited)
		}
	})
}

// inflateRoster reports players who do not exist. Their IDs are beyond those of the real ones.
func (s *simServer) inflateRoster(Time) {
	if s.publicPort != 0 || !s.chance(20) { // it is costly to check
		return
	}
	roster := idsOf(s.roster)
	for n := range 160 {
		roster = append(roster, playerID(64+n))
	}
	say(s, Heartbeat{Instance: s.instance, Players: roster})
}

// addVariant lists one more variant in a minigame.
func (w *world) addVariant() {
	if g := &w.plan.groups[1]; len(g.Variants) == 1 {
		g.Variants = append(slices.Clone(g.Variants), VariantChoice{ID: "shared", Enabled: true, Weight: 2})
		w.release("shared", pick(w, 0, crashesAtBoot, crashesInMatches))
		w.configure()
	}
}

func (w *world) checkCrashes(event storedEvent, fact Fact) {
	now := event.header.Time
	w.expect(!bytes.Contains(event.body, []byte("last line")), "the log has a server's output: %s", event.body)
	switch e := fact.(type) {
	case *GroupCrashesChanged:
		w.expect(e.Streak.RestUntil <= now.Add(Minute), "group %s rests for more than a minute", e.Group)
		if e.Streak.RestUntil > now {
			w.reached.note("crashes", "rested")
		}
	case *GroupStartupPolicyChanged:
		if p := e.Policy; p.State == StartupBlocked && p.RetryAt != 0 {
			w.expect(w.history.wasReady[p.Checksum], "content %s is probed again, and was never ready", p.Checksum)
			w.reached.note("blocked content", "will be probed")
		}
	case *InstanceReady:
		w.history.wasReady[w.replica.Instance(e.Instance).Checksum] = true
	case *InstanceFailed:
		i := w.replica.Instance(e.Instance)
		w.expect(!e.Reason.IsCrash() || !w.history.orderly[e.Instance] || i.ReadyAt == 0 || i.Soaking || e.Reason == HealthTimeout,
			"instance %s was stopped on its console, and is said to have crashed", e.Instance)
	case *InstanceCreated:
		r := w.replica.Group(e.Group).Rollouts[e.Variant]
		w.expect(r == nil || !r.Withheld() || e.Reason == StartForCanary, "instance %s is of a variant that has passed no canary", e.Instance)
	case *PlayerJoined:
		i := w.replica.Instance(e.Instance)
		w.expect(w.replica.Places(i) == 0 || len(i.Players) <= 2*20+spareRoster+len(w.players), "%s has %d players", i.Name(), len(i.Players))
	case *GroupRolloutChanged:
		key := trait{"rollout " + string(e.Group), string(e.Variant)}
		if e.Change == ReleaseRolledBack && w.history.states[key] == string(RolloutCompleted) {
			w.expect(w.replica.Instance(e.Rollout.Culprit).Session != "", "a completed release was taken back for a server with no match")
			w.reached.note("crashes", "took a completed release back")
		}
		if e.Change == ReleaseRolledBack && e.Rollout.Newcomer {
			w.reached.note("crashes", "took a newcomer back")
		}
		if e.Rollout != nil {
			w.history.states[key] = string(e.Rollout.State)
		}
	}
}
