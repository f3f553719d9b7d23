package domain

import (
	"cmp"
	"fmt"
	"slices"
)

// failedMoveNotice is how long an incident tells of a move that failed with nobody watching.
const failedMoveNotice = Hour

// obstacleOn says why a host could not run a world's server, and is empty if it could.
func (s *State) obstacleOn(host HostID, g *Group) string {
	h := s.hosts[host]
	if h == nil {
		return fmt.Sprintf("host %s has not joined", host)
	}
	if _, allowed := g.Placement.rank(h); !allowed || !h.takesNewServers() {
		return fmt.Sprintf("host %s %s", host, h.describeIdleness())
	}
	if need := s.largestNeed(g); g.Enabled && host != g.Home && (!h.fits(need) || h.portHolder(g, nil) != nil) {
		return fmt.Sprintf("host %s does not have %s CPU, %s of memory and a port free", host, need.CPU, need.Memory)
	}
	return ""
}

func (s *State) largestNeed(g *Group) (need Resources) {
	for _, choice := range g.choices {
		if r := s.variants[choice.Checksum].Resources; choice.Enabled {
			need = Resources{max(need.CPU, r.CPU), max(need.Memory, r.Memory)}
		}
	}
	return need
}

// AwaitedHost is the host that the group's file names, while the move there has yet to begin.
func (g *Group) AwaitedHost() HostID {
	if g.Type != Persistent || !g.HasWorld() || g.Host == g.World.Named || g.Host == g.Home {
		return ""
	}
	return g.Host
}

// followNamedHost moves the world when its group is given another host. Until both hosts can, the server stays where it is.
func (s *step) followNamedHost(g *Group) {
	switch j := g.Job(); {
	case g.Host == g.World.Named:
	case j != nil && j.Reason == JobForHostKey && g.Host != "" && g.Host != j.To:
		s.callOffJob(g, "its group was given another host")
	case j != nil && j.Kind != BackupJob && j.To != g.Host:
	case g.AwaitedHost() == "", j != nil && j.Kind != BackupJob:
		s.changeWorld(g, WorldNamed, func(w *WorldRecord) {
			if w.Named = g.Host; w.Fresh { // no files bind it to the host that refused
				w.Refusal = ""
			}
		})
	case g.World.Refusal != "" || !s.answers(g.Home) || s.obstacleOn(g.Host, g) != "":
		s.awaitingRoom[g.ID] = g.ID
	default:
		s.beginJob(g, JobPlan{Kind: MoveJob, Reason: JobForHostKey, To: g.Host}, "")
	}
}

// JobBlocker says what holds up the group's job, or the move that its file asks for.
func (s *State) JobBlocker(g *Group) Blocker {
	j, awaited := g.Job(), g.AwaitedHost()
	switch {
	case j == nil && awaited == "", j != nil && (j.Kind != MoveJob && j.To != j.From || j.Step == StepInstall && j.To != j.From):
		return Blocker{}
	case !s.answers(g.Home):
		return Blocker{WorldOutOfReach, fmt.Sprintf("its world is on host %s, which does not answer", g.Home)}
	case j == nil && g.World.Refusal == "":
		return Blocker{AwaitingTarget, cmp.Or(s.obstacleOn(awaited, g), "the move is about to begin")}
	default:
		return Blocker{}
	}
}

// worldLeaving finds a world that a job is taking off a host. It scans the worlds, so it is only for a host that is being drained.
func (s *State) worldLeaving(h *Host) *Group {
	for g := range byID(s.worlds) {
		if g.Home == h.ID && g.leaves() {
			return g
		}
	}
	return nil
}

// leaves says that a job is taking the group's world to another host.
func (g *Group) leaves() bool { return g.Job() != nil && g.Job().To != g.Home }

func (s *step) watchFailedMove(g *Group) {
	t, j := groupTrouble("world-move", g, ""), g.lastJob(func(j *Job) bool { return j.Kind != BackupJob })
	unwatched := j != nil && j.State == JobStateFailed && j.Reason != JobOrdered
	if !unwatched || g.Deleted || j.From != g.Home || s.reached(j.EndedAt.Add(failedMoveNotice)) {
		s.clear(t)
		return
	}
	s.raise(t, symptom{kind: MoveFailed, severity: Warning, explain: func() (string, string) {
		return string(j.Step), fmt.Sprintf("The world of %s stays on host %s, since its move failed: %s. "+
			"To try again, run `spawner world move %[1]s %[4]s`.", g.ID, j.From, j.Problem, j.To)
	}})
}

// DrainHostAndWorlds is [DrainHost] that moves each of the host's worlds to another, or else changes nothing.
type DrainHostAndWorlds struct {
	Host HostID
}

func (c DrainHostAndWorlds) decide(s *step) (Done, error) {
	h, err := s.knownHost(c.Host)
	if err != nil {
		return Done{}, err
	}
	plans, promised := map[GroupID]JobPlan{}, map[HostID]Resources{}
	for g := range s.Groups() {
		if g.Type != Persistent || !g.HasWorld() || g.Home != h.ID || g.leaves() {
			continue
		}
		plan := JobPlan{Kind: MoveJob, Reason: JobForDrain, To: s.newHomeFor(g, promised)}
		if plan.To == "" {
			return Done{}, refuse(Conflict, "no other host has room for %s: make room, or drain %s without its worlds", g.ID, h.ID)
		}
		if err := s.checkJob(g, plan); err != nil {
			return Done{}, err
		}
		plans[g.ID] = plan
	}
	for g := range s.Groups() {
		if plan, planned := plans[g.ID]; planned {
			s.beginJob(g, plan, "")
		}
	}
	if h.Admin != HostActive {
		return Done{}, nil
	}
	return Done{}, s.setHostAdmin(h.ID, HostDraining)
}

// newHomeFor picks the least loaded of the best ranked hosts that have room besides what is promised, and adds to that.
func (s *step) newHomeFor(g *Group, promised map[HostID]Resources) HostID {
	need := s.largestNeed(g)
	total := func(h *Host) Resources {
		return Resources{promised[h.ID].CPU + need.CPU, promised[h.ID].Memory + need.Memory}
	}
	hosts := slices.DeleteFunc(slices.Collect(s.placeable.all), func(h *Host) bool {
		return h.ID == g.Home || s.holdsCopy(h.ID, g) || s.obstacleOn(h.ID, g) != "" || g.Enabled && !h.free().covers(total(h))
	})
	if len(hosts) == 0 {
		return ""
	}
	best := slices.MinFunc(hosts, func(a, b *Host) int {
		first, _ := g.Placement.rank(a)
		second, _ := g.Placement.rank(b)
		return cmp.Compare(first, second)
	})
	promised[best.ID] = total(best)
	return best.ID
}
