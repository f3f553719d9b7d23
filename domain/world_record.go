package domain

import (
	"cmp"
	"fmt"
)

// The one rule of worlds: a world that has existed is started, saved and moved only from its own files. The log holds
// where they are, in [Group.Home], and how new they must be, in a [WorldClaim], which the host checks before each use.

// WorldRecord is what the log knows of a group's world, besides its host.
type WorldRecord struct {
	WorldClaim
	// Run is the last server that was launched in it.
	Run InstanceID `json:"instanceId,omitzero"`
	// Named is the group's [GroupSpec.Host] as it was last acted on. Only a change of that moves the world.
	Named HostID `json:"namedHostId,omitzero"`
	// Refusal is set while its host does not have its own files.
	Refusal FailureReason `json:"refusal,omitzero"`

	// Minecraft is the version that last ran in it, if that is known.
	Minecraft string `json:"minecraft,omitzero"`
	// Upgradable says that it was backed up for a change of that version.
	Upgradable bool `json:"upgradable,omitzero"`

	BackedUpAt Time `json:"backedUpAt,omitzero"`
	BackupDue  Time `json:"backupDue,omitzero"`
	// Unchanged says that no server has run in it since its last backup.
	Unchanged bool `json:"unchanged,omitzero"`
}

// WorldClaim says which files are a world's own: those that this log has marked, at Since or later.
type WorldClaim struct {
	Since Position `json:"since,omitzero"`
	// Fresh says that the world is yet to be made, so there need be no files.
	Fresh bool `json:"fresh,omitzero"`
}

// The reasons for which a host refuses to use what it has of a world.
const (
	WorldAbsent  FailureReason = "WORLD_ABSENT"  // it has no files, an older copy, or one that has lost its level
	WorldForeign FailureReason = "WORLD_FOREIGN" // another log used them last
)

func (r FailureReason) refusesWorld() bool { return r == WorldAbsent || r == WorldForeign }

// WorldChange says why a [WorldRecord] changed.
type WorldChange string

// The changes to a world's record.
const (
	WorldPlanned  WorldChange = "PLANNED"
	WorldFound    WorldChange = "FOUND" // it is older than this log's record of it
	WorldLaunched WorldChange = "LAUNCHED"
	WorldNamed    WorldChange = "NAMED"
	WorldRefused  WorldChange = "REFUSED"
	WorldReturned WorldChange = "RETURNED"
	WorldSaved    WorldChange = "SAVED"
	WorldArrived  WorldChange = "ARRIVED" // by a move, a restore, a reset or an adoption
	WorldErased   WorldChange = "ERASED"
)

// WorldChanged replaces all that the log knows of a world.
type WorldChanged struct {
	Group  GroupID     `json:"groupId"`
	Change WorldChange `json:"change"`
	Host   HostID      `json:"hostId"`
	World  WorldRecord `json:"world"`
}

// Type implements [Fact].
func (*WorldChanged) Type() EventType { return "world.changed" }

func (e *WorldChanged) apply(s *State) {
	g := existing(s.groups, e.Group)
	g.Home, g.World = e.Host, e.World
	note(s, &s.changes.Groups, g)
}

func (s *step) changeWorld(g *Group, change WorldChange, edit func(*WorldRecord)) {
	changed := &WorldChanged{Group: g.ID, Change: change, Host: g.Home, World: g.World}
	edit(&changed.World)
	s.emit(changed)
}

// HasWorld says that the group's world has existed, and has not been deleted.
func (g *Group) HasWorld() bool { return g.Home != "" && !g.World.Fresh }

// PinnedHost is the host of a persistent server's world, or the one that is to have it. It is empty for other groups.
func (g *Group) PinnedHost() HostID {
	switch {
	case g.Type != Persistent:
		return ""
	case g.HasWorld():
		return g.Home
	default:
		return cmp.Or(g.Host, g.Home)
	}
}

// planWorld precedes a group's first start: only that may make a world out of nothing.
func (s *step) planWorld(g *Group, host HostID) {
	if g.Type == Persistent && g.Home == "" {
		planned := WorldRecord{WorldClaim: WorldClaim{Fresh: true}, Named: g.Host}
		s.emit(&WorldChanged{Group: g.ID, Change: WorldPlanned, Host: host, World: planned})
	}
}

// observeWorldUse learns from a server's report that its host has launched it in the world, or has refused to.
func (s *step) observeWorldUse(i *Instance, reported InstanceReport) {
	g := s.groups[i.Group]
	if g == nil || g.Type != Persistent || i.orphan() || i.Host != g.Home || i.ID == g.World.Run {
		return
	}
	switch reason := reported.Failure.Reason; {
	case reason.refusesWorld() && i.Command.Operation == Start:
		s.refuseWorld(g, reason)
	case reported.State == RuntimeRunning, i.StartedAt != 0, reason == ServerExited && i.Command.Operation == Start:
		s.changeWorld(g, WorldLaunched, func(w *WorldRecord) {
			w.WorldClaim, w.Run = WorldClaim{Since: max(w.Since, reported.Mark.Position)}, i.ID
			w.Upgradable, w.Unchanged, w.BackupDue = false, false, max(w.BackupDue, s.firstBackupDue(*w))
			ifPresent(s.variants[i.Checksum], func(v *Variant) { w.Minecraft = v.GameVersion() })
		})
	}
}

func (s *step) refuseWorld(g *Group, reason FailureReason) {
	if g.World.Refusal != reason {
		s.changeWorld(g, WorldRefused, func(w *WorldRecord) { w.Refusal = reason })
	}
}

// receiveWorld makes the files on a host the group's world.
func (s *step) receiveWorld(g *Group, host HostID, since Position, minecraft string) {
	w := g.World
	w.WorldClaim, w.Refusal, w.Minecraft = WorldClaim{Since: since}, "", minecraft
	if j := g.Job(); j == nil || j.Kind != MoveJob { // until its next backup, the latest is of the world that was replaced
		w.Upgradable, w.Unchanged, w.BackupDue = false, false, s.now.Add(firstBackupDelay)
	}
	if g.Job() == nil || g.Home == "" { // the operator's latest word outranks an earlier change of the file
		w.Named = g.Host
	}
	s.emit(&WorldChanged{Group: g.ID, Change: WorldArrived, Host: host, World: w})
	if spec := g.GroupSpec; g.File == "" && !g.Deleted && g.Host != "" && g.Host == w.Named { // no file would take it back
		spec.Host = host
		s.configureGroup(spec)
	}
	if s.forgiveStarts(g); g.Crashes.Rounds > 0 { // the former files or host may have been the cause
		s.endCrashStreak(g)
	}
}

// followAct keeps the record true to what an operator has done to a host's copy.
func (s *step) followAct(g *Group, done WorldHandled) {
	switch home := done.Host == g.Home; {
	case done.Act == WorldDeleted && home && done.Replaced == "":
		s.callOffJob(g, "its world was deleted")
		s.changeWorld(g, WorldErased, func(w *WorldRecord) {
			*w = WorldRecord{WorldClaim: WorldClaim{Since: s.position + 1, Fresh: true}, Run: w.Run, Named: g.Host}
		})
	case done.Act == WorldAdopted, done.Act == WorldRestored && (home || g.pool.active == 0 || !s.answers(g.Home)):
		s.callOffJob(g, "it was given other files")
		if !home {
			s.abandonServers(g)
		}
		minecraft := ""
		if home && done.Act == WorldAdopted {
			minecraft = g.World.Minecraft
		} else if s.newestVersion(g) != "" { // otherwise there is nothing to compare it with
			minecraft = done.Minecraft
		}
		s.receiveWorld(g, done.Host, 0, minecraft)
	}
}

// abandonServers gives up a world's servers on a host that is offline. If it returns, they are stopped as orphans.
func (s *step) abandonServers(g *Group) {
	for i := range byID(g.pool.members) {
		if h := s.hosts[i.Host]; h != nil && h.Health == HostOffline {
			if i.State.Active() {
				s.clearOut(i, &InstanceFailed{Instance: i.ID, Failure: Failure{Reason: HostLost, Detail: "its world was given to another host"}})
			}
			s.emit(&InstanceStopped{Instance: i.ID})
		}
	}
}

func (s *step) settleWorld(g *Group) {
	if g.Type == Persistent {
		s.findWorld(g)
	} else if g.Home == "" && g.Jobs == nil {
		return
	}
	s.settleJob(g)
	if g.Type == Persistent && g.Home != "" {
		s.followNamedHost(g)
		s.keepBackedUp(g)
	}
	s.watchRefusal(g)
	s.watchBackups(g)
	s.watchFailedMove(g)
}

// findWorld records a world that is older than the log, or than the log's records of worlds.
func (s *step) findWorld(g *Group) {
	found := &WorldChanged{Group: g.ID, Change: WorldFound, Host: g.Home, World: g.World}
	switch {
	case g.Home == "" && g.Job() == nil:
		found.Host = s.reportedHome(g)
	case g.HasWorld() && g.World.BackupDue == 0:
		found.World.Minecraft = s.newestVersion(g)
	default:
		return
	}
	if found.Host == g.Host {
		found.World.Named = g.Host
	}
	if found.World.BackupDue = s.firstBackupDue(g.World); found.Host != "" {
		s.emit(found)
	}
}

// WorldBlocker says what about its world keeps a persistent server from starting.
func (s *State) WorldBlocker(g *Group) Blocker {
	switch j := g.Job(); {
	case g.Type != Persistent:
		return Blocker{}
	case j != nil && (j.holdsWorld() || !g.HasWorld()):
		return Blocker{AwaitingJob, "it waits for " + j.Title()}
	case g.World.Refusal != "":
		return Blocker{WorldNotThere, g.describeRefusal()}
	default:
		return s.versionBlocker(g)
	}
}

func (g *Group) describeRefusal() string {
	if g.World.Refusal == WorldForeign {
		return fmt.Sprintf("another event log last used the world on host %s, so the database is new, restored or another's; "+
			"if that is the right world, run `spawner world adopt %s --host %[1]s`", g.Home, g.ID)
	}
	if g.World.Fresh && g.World.Since == 0 {
		return fmt.Sprintf("a world of that name has existed, of which this database knows nothing, so the database may be new "+
			"or restored; `spawner why %s` shows what host %s has found", g.ID, g.Home)
	}
	return fmt.Sprintf("host %s lacks the world or its level, or has only an older copy of it; if a disk is not mounted, mount it", g.Home)
}

func (s *step) watchRefusal(g *Group) {
	t := groupTrouble("world-missing", g, "")
	if g.World.Refusal == "" || g.Deleted || g.Type != Persistent {
		s.clear(t)
		return
	}
	s.raise(t, symptom{kind: WorldMissing, severity: Critical, explain: func() (string, string) {
		return string(g.World.Refusal), fmt.Sprintf("Persistent server %s does not start: %s. Otherwise adopt a copy that "+
			"`spawner world list` shows, run `spawner world restore %[1]s`, or begin afresh with `spawner world reset %[1]s`.",
			g.ID, g.describeRefusal())
	}})
}

// checkNamedHost refuses a host that is most likely a typo.
func (s *State) checkNamedHost(spec GroupSpec) error {
	g := s.groups[spec.ID]
	if g == nil || g.Home == "" || spec.Host == "" || spec.Host == g.Host || spec.Host == g.Home || s.hosts[spec.Host] != nil {
		return nil
	}
	return refuse(Conflict, "group %s names the host %s, which does not exist, and its world is on %s: "+
		"correct the name, or add that host first", g.ID, spec.Host, g.Home)
}

// checkRestart refuses to stop a persistent server that could not start again.
func (s *State) checkRestart(i *Instance) error {
	g := s.groups[i.Group]
	if g == nil || g.Type != Persistent || !g.Enabled || i.State != InstanceStateRunning {
		return nil
	}
	if obstacle := s.obstacleOn(i.Host, g); obstacle != "" {
		return refuse(Forbidden, "%s would stay down, since %s: mend that first, or force the stop", g.ID, obstacle)
	}
	return nil
}
