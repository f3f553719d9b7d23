package domain

import (
	"maps"
	"slices"
	"strconv"
)

// simCopy is a copy of [simWorld], on a host or in a backup.
type simCopy struct {
	mark Position
	// saves is the number of the last save in it. Each is drawn once, so copies with one number have the same content.
	saves int
	// opened says that players could be sent to a server in it.
	opened bool
}

// simWorlds is the truth about the persistent server's world.
type simWorlds struct {
	own     *simCopy // nil until a server has made it
	saves   int
	backups []simCopy // by their IDs
	version int
}

// simDisk is what one host has of it.
type simDisk struct {
	copy          *simCopy
	known         HostID
	step          *JobReport
	dropped       []JobID
	unmountedTill Time
}

func jobLandmarks() []landmark {
	return slices.Concat(
		landmarksOf("job done", BackupJob, MoveJob, RestoreJob, ResetJob),
		landmarksOf("job for", JobOrdered, JobForUpgrade, JobForHostKey, JobForDrain),
		landmarksOf("world", WorldPlanned, WorldFound, WorldLaunched, WorldNamed, WorldRefused, WorldReturned,
			WorldSaved, WorldArrived, WorldErased),
		landmarksOf("drain", DrainForJob),
		landmarksOf("old copy", "set aside"),
		landmarksOf("failure", WorldAbsent),
	)
}

func (w *world) openWorlds() {
	if w.chance(60) {
		w.repeatedly(w.seconds(8, 25), func() {
			if !w.healed {
				worldActs[pick(w, slices.Sorted(maps.Keys(worldActs))...)](pick(w, w.hosts...))
			}
		})
	}
}

func (h *simHost) orderJob(kind JobKind, backup BackupID) {
	host := h.id
	if kind == BackupJob || kind != MoveJob && h.chance(50) {
		host = ""
	}
	ask(h.world, Operator, StartJob{Group: simWorld, Kind: kind, Host: host, Replace: h.chance(50), Stop: true, Backup: backup}, nil)
}

var worldActs = map[string]func(*simHost){
	"move":    func(h *simHost) { h.orderJob(MoveJob, "") },
	"back up": func(h *simHost) { h.orderJob(BackupJob, "") },
	"replace": func(h *simHost) {
		if len(h.truth.backups) > 0 && h.chance(80) {
			h.orderJob(RestoreJob, BackupID(strconv.Itoa(h.random.IntN(len(h.truth.backups)))))
		} else {
			h.orderJob(ResetJob, "")
		}
	},
	"drain": func(h *simHost) {
		decide(h.world, Request{Actor: Operator}, DrainHostAndWorlds{h.id}, nil)
		h.after(h.seconds(10, 60), func() { decide(h.world, Request{Actor: Operator}, ActivateHost{h.id}, nil) })
	},
	"cancel": func(h *simHost) {
		h.orderJob(MoveJob, "")
		h.after(h.seconds(1, 15), func() {
			if g := h.replica.Group(simWorld); g != nil && g.Job() != nil {
				ask(h.world, Operator, CancelJob{simWorld, g.Job().ID}, nil)
			}
		})
	},
	"lose the disk": func(h *simHost) {
		if h.occupied(nil) {
			h.restartAgent()
			for s := range byID(h.servers) {
				h.lose(s)
			}
		}
		if h.disk.unmountedTill = h.now.Add(h.seconds(10, 60)); h.chance(30) {
			h.disk.copy = nil
		}
	},
	"adopt or delete": func(h *simHost) {
		if g := h.replica.Group(simWorld); g != nil && g.HasWorld() && g.Home != h.id && g.Job() == nil && h.disk.copy == nil {
			h.disk.copy = &simCopy{} // brought there by hand
		}
		if h.files() == nil || h.occupied(nil) || h.owner == nil || len(h.tail) > 0 || h.disk.step != nil {
			return
		}
		act := pick(h.world, WorldAdopted, WorldAdopted, WorldDeleted)
		if h.disk.copy.mark = h.replica.Position(); act == WorldDeleted {
			h.disk.copy = nil
		}
		decide(h.world, Request{Actor: Operator}, NoteWorld{Act: act, Group: simWorld, Host: h.id}, nil)
	},
	"change Minecraft": func(h *simHost) {
		h.changeMinecraft(pick(h.world, 1, 1, -1), func() {
			h.defineGroup(simWorld)
			ask(h.world, Operator, StopMembers{Group: simWorld}, nil)
		})
	},
}

func (w *world) changeMinecraft(by int, then func()) {
	w.truth.version += by
	software := Software{Name: "paper", GameVersion: "1.21." + strconv.Itoa(50+w.truth.version), JavaVersion: "21", FromMaker: true}
	change := Change[BlueprintSpec]{Spec: BlueprintSpec{ID: "versioned", Name: "Versioned", Software: software}}
	ifPresent(w.replica.Blueprint("versioned"), func(b *Blueprint) { change.Basis = b.Edition })
	decide(w, Request{Actor: Operator}, Define{Blueprints: []Change[BlueprintSpec]{change}}, func(Done, error) { then() })
}

// healWorld does what the incidents tell an operator to.
func (w *world) healWorld() {
	g := w.replica.Group(simWorld)
	if g == nil || g.Deleted || g.Job() != nil {
		return
	}
	order := StartJob{Group: simWorld, Replace: true, Stop: true}
	switch {
	case (!g.Enabled || g.Placement.Hosts != nil) && w.replica.Blueprint("versioned") != nil: // it may be too old to be defined again
		w.changeMinecraft(1, func() { w.defineGroup(simWorld) })
		return
	case g.World.Refusal != "" || w.replica.WorldBlocker(g).Cause == WorldTooNew:
		order.Kind, order.Host = ResetJob, "host-spare"
	case g.Home != "host-spare":
		order.Kind, order.Host = MoveJob, "host-spare"
	case g.unfinishedBackup() != nil:
		order.Kind = BackupJob
	default:
		return
	}
	decide(w, Request{Actor: Operator}, order, nil)
}

func (h *simHost) files() *simCopy {
	if h.during(h.disk.unmountedTill) {
		return nil
	}
	return h.disk.copy
}

// occupied says that another server than the given one has the world's lock.
func (h *simHost) occupied(besides *simServer) bool {
	for _, s := range h.servers {
		if s != besides && s.inWorld && s.state != RuntimeExited {
			return true
		}
	}
	return false
}

func (h *simHost) owns(claim WorldClaim) bool {
	if h.files() == nil {
		return claim.Fresh && !h.during(h.disk.unmountedTill)
	}
	return h.files().mark >= claim.Since
}

func (h *simHost) worldInventory() *WorldInventory {
	inventory := &WorldInventory{Known: map[GroupID]HostID{simWorld: h.disk.known}}
	if files := h.files(); files != nil {
		inventory.Held = map[GroupID]LogMark{simWorld: {Position: files.mark}}
	}
	if h.disk.step != nil {
		inventory.Jobs = []JobReport{*h.disk.step}
	}
	return inventory
}

func (s *simServer) enterWorld(order Order) {
	switch i := s.replica.Instance(s.instance); {
	case s.state != RuntimePreparing:
	case s.occupied(s):
		s.after(Second, func() { s.enterWorld(order) })
	case !s.owns(order.World):
		s.exit(WorldAbsent)
	case i == nil || !i.State.Active(): // it is refused its credentials
		s.exit(HostFault)
	default:
		if s.disk.copy == nil {
			s.disk.copy = &simCopy{}
		}
		if s.replica.Group(simWorld).Home == s.id {
			unplayed := s.truth.own == nil || order.World.Fresh && !s.truth.own.opened // a disk can be lost amid the first start
			s.expect(unplayed || s.truth.own == s.disk.copy, "%s starts in other files than its world's own", s.instance)
			s.truth.own = s.disk.copy
		}
		s.inWorld, s.disk.copy.mark = true, order.Mark.Position
		s.launch()
		s.keepSaving(s.disk.copy)
	}
}

// keepSaving goes on while the server stops, as a last save does.
func (s *simServer) keepSaving(files *simCopy) {
	if s.servers[s.instance] == s && s.state != RuntimeExited {
		s.truth.saves++
		files.saves = s.truth.saves
		s.after(s.seconds(1, 5), func() { s.keepSaving(files) })
	}
}

func (h *simHost) obeyForWorld(order Order) {
	disk := &h.disk
	switch order.Operation {
	case Remember:
		disk.known = order.Home
	case SetAside:
		if h.files() != nil && !h.occupied(nil) && disk.copy.mark < order.World.Since {
			h.expect(disk.copy != h.truth.own, "the world's own files on %s are set aside", h.id)
			h.reached.note("old copy", "set aside")
			disk.copy = nil
		}
	case Drop:
		if disk.dropped = append(disk.dropped, order.Job.Job); disk.step != nil && disk.step.Job == order.Job.Job {
			disk.step = nil
		}
	default:
		if !slices.Contains(disk.dropped, order.Job.Job) && (disk.step == nil || disk.step.StepBegan < order.Job.StepBegan) {
			disk.step = &JobReport{Group: simWorld, Job: order.Job.Job, StepBegan: order.Job.StepBegan}
			h.work(order, disk.step)
		}
	}
}

func (h *simHost) work(order Order, report *JobReport) {
	h.after(h.seconds(0, pick(h.world, 1, 1, 8)), func() {
		job := order.Job
		saves, installed := job.Step == StepDraft || job.Step == StepSave, h.files() != nil && h.files().mark >= job.StepBegan
		switch {
		case h.disk.step != report:
			return
		case (job.Stopped || job.Step == StepInstall) && h.occupied(nil):
			h.work(order, report)
			return
		case h.during(h.diskFullTill), job.Reason == JobForUpgrade && !h.healed && h.chance(60), !saves && h.during(h.disk.unmountedTill):
			report.Problem, report.Transient = "the disk is too full", h.chance(50)
		case saves && !h.owns(WorldClaim{Since: order.World.Since}):
			report.Problem, report.Refusal = "the files are not there", WorldAbsent
		case saves:
			report.Backup = BackupID(strconv.Itoa(len(h.truth.backups)))
			h.truth.backups = append(h.truth.backups, *h.files())
			if job.Step == StepSave && !job.Stopped && !h.healed && len(h.truth.backups)%3 == 0 {
				report.Unsteady = 1
			}
		case installed:
		case job.From != job.To && h.files() != nil && !job.Replace:
			report.Problem = "it has a world already"
		case job.Step == StepInstall:
			arrived := &simCopy{mark: order.Mark.Position}
			if number, err := strconv.Atoi(string(job.Backup)); err == nil {
				arrived.saves = h.truth.backups[number].saves
			}
			if h.disk.copy = arrived; h.replica.Group(simWorld).Home == h.id {
				h.expect(job.Kind != MoveJob, "a move has replaced the world on its own host")
				h.truth.own = arrived
			}
		}
		report.Ended = true
		h.keepAlive()
	})
}

// checkWorld looks at the replica just after one event.
func (w *world) checkWorld(fact Fact) {
	g := w.replica.Group(simWorld)
	switch e := fact.(type) {
	case *WorldJobBegan:
		w.reached.note("job for", string(e.Reason))
		w.checkArrow("job", string(e.Job), string(JobStateRunning))
	case *WorldJobEnded:
		w.expect(e.Unsteady == 0 || e.State != JobStateDone, "a torn backup passes for a success")
		if w.checkArrow("job", string(e.Job), string(e.State)); e.State == JobStateDone {
			w.reached.note("job done", string(e.Kind))
		}
	case *WorldChanged:
		w.reached.note("world", string(e.Change))
		switch arrived := w.host(e.Host).disk.copy; {
		case e.Change == WorldErased:
			w.truth.own = nil
		case e.Change != WorldArrived:
		case arrived == nil: // its disk was lost meanwhile
			w.truth.own = &simCopy{}
		default:
			if j := g.Job(); j != nil && j.Kind == MoveJob && w.truth.own != nil {
				w.expect(arrived.saves == w.truth.own.saves, "a move brought save %d, and not save %d", arrived.saves, w.truth.own.saves)
			}
			w.truth.own = arrived
		}
	case *InstanceReady:
		if w.replica.Instance(e.Instance).Group == simWorld && w.truth.own != nil {
			w.truth.own.opened = true
		}
	case *InstancePlaced:
		i := w.replica.Instance(e.Instance)
		if i.Group == simWorld && g.World.Fresh { // a first server may have made files, and been stopped before the log heard of it
			w.expect(w.truth.own == nil || !w.truth.own.opened, "%s may make a new world, though one was open to players", i.ID)
			w.truth.own = nil
		}
		if version := w.replica.Variant(i.Checksum).GameVersion(); i.Group == simWorld && g.World.Minecraft != "" && version != "" {
			w.expect(CompareVersions(version, g.World.Minecraft) >= 0, "%s downgrades its world", i.ID)
			w.expect(version == g.World.Minecraft || g.World.Upgradable, "%s upgrades its world, which has no backup", i.ID)
		}
	}
}
