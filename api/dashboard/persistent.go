package dashboard

import (
	"slices"

	"spawner/api/wire"
	"spawner/domain"
)

const backupsOnPage = 60

// Persistent lists the persistent servers.
type Persistent struct{ Servers []wire.PersistentServer }

func (Persistent) heading() heading {
	return heading{template: "persistent", title: "Persistent servers", section: "persistent"}
}

// logOf leads to the server whose output says most: for a world that cannot start, the one that failed last.
func logOf(p wire.PersistentServer) string {
	switch failing := len(p.Startup) > 0 || p.Blocker.Cause == domain.CrashBackoff; {
	case failing && p.Instance.ReadyAt == 0 && p.Instance.State != domain.InstanceStateStarting:
		return "groups/" + string(p.ID) + "/failure"
	case p.Instance.ID != "":
		return "servers/" + string(p.Instance.ID)
	}
	return ""
}

// BackupListing is a world's backups, or else the Trouble that keeps them from being listed.
type BackupListing struct {
	wire.BackupList
	Trouble string
}

// World shows a persistent server's backups and jobs.
type World struct {
	wire.PersistentServer
	BackupListing
	// Running is the job under way, if any. Ended has those before it, newest first.
	Running  *wire.Job
	Ended    []wire.Job
	Hosts    []wire.Host
	Timeline wire.Explanation
}

func (w World) heading() heading {
	return heading{template: "world", title: w.DisplayName(), section: "persistent"}
}

// Newest lists the latest backups, newest first.
func (w World) Newest() []wire.Backup {
	return newestFirst(w.Backups)[:min(len(w.Backups), backupsOnPage)]
}

// OtherHosts lists those that the world could go to. The plan says whether it fits there.
func (w World) OtherHosts() (hosts []domain.HostID) {
	for _, h := range w.Hosts {
		if h.ID != w.PinnedHost && h.Health == domain.HostOnline {
			hosts = append(hosts, h.ID)
		}
	}
	return hosts
}

// Step is one of a job's.
type Step struct {
	Activity      string
	Done, Current bool
}

// Steps lists those of the job under way.
func (w World) Steps() (steps []Step) {
	all := w.Running.Kind.Steps()
	current := slices.Index(all, w.Running.Step)
	for n, step := range all {
		steps = append(steps, Step{w.Running.Activity(step), n < current, n == current})
	}
	return steps
}
