package audit

import (
	"fmt"
	"strings"

	"spawner/domain"
)

var jobReasons = map[domain.JobReason]string{
	domain.JobOrdered:    "as ordered",
	domain.JobDaily:      "as the daily one",
	domain.JobScheduled:  "as scheduled",
	domain.JobForUpgrade: "before a change of Minecraft's version",
	domain.JobForHostKey: "because its group was given another host",
	domain.JobForDrain:   "because its host is being drained",
}

var worldChanges = map[domain.WorldChange]string{
	domain.WorldPlanned:  "is to be made on host %s",
	domain.WorldFound:    "was found on host %s",
	domain.WorldLaunched: "had a server launched in it on host %s",
	domain.WorldNamed:    "is on host %s, and the host that its group names was noted",
	domain.WorldRefused:  "cannot be used on host %s",
	domain.WorldReturned: "is back on host %s",
	domain.WorldSaved:    "was backed up from host %s",
	domain.WorldArrived:  "is now the one on host %s",
	domain.WorldErased:   "is gone from host %s, so its next server makes a new one",
}

func (*narrator) ofJobs(e decodedEvent) string {
	job := func(j domain.JobRef) string {
		return fmt.Sprintf("the %s of %s", strings.ToLower(string(j.Kind)), j.Group)
	}
	switch f := e.fact.(type) {
	case *domain.WorldChanged:
		return fmt.Sprintf("the world of %s "+phrase(worldChanges, f.Change), f.Group, f.Host) +
			when(f.Change == domain.WorldRefused, ", where its server "+phrase(failureReasons, f.World.Refusal))
	case *domain.WorldJobBegan:
		return fmt.Sprintf("for the world of %s, %s began, %s", f.Group, f.Title(), phrase(jobReasons, f.Reason)) +
			when(f.Backup != "", ", from backup "+string(f.Backup))
	case *domain.WorldJobAdvanced:
		if f.Failures > 0 {
			return fmt.Sprintf("%s failed at %s, and tries again: %s", job(f.JobRef), f.Activity(f.Step), f.Problem)
		}
		return job(f.JobRef) + " went on to " + f.Activity(f.Step)
	case *domain.WorldJobEnded:
		switch f.State {
		case domain.JobStateDone:
			return job(f.JobRef) + " was done" + when(f.Kind == domain.BackupJob, ", as backup "+string(f.Backup)) +
				when(f.Replaced != "", ", and what it replaced was kept as "+f.Replaced)
		case domain.JobStateCancelled:
			return job(f.JobRef) + " was called off: " + f.Problem
		default:
			return job(f.JobRef) + " failed: " + f.Problem
		}
	}
	return ""
}

func (o *currentStatus) ofWorld(g *domain.Group) {
	switch host := g.PinnedHost(); {
	case host == "":
	case !g.HasWorld():
		o.say("it has no world yet, and makes one on host %s", host)
	case g.AwaitedHost() != "":
		o.say("its world is on host %s, and is to move to %s", host, g.Host)
	case g.Host != "" && g.Host != host && g.Job() == nil:
		o.say("its world is on host %s, although its group names %s", host, g.Host)
	default:
		o.say("its world is on host %s", host)
	}
	if at := g.World.BackedUpAt; at != 0 {
		o.say("its last backup was made %s ago", span(at, o.now))
	}
	if j := g.Job(); j != nil {
		o.say("%s has been under way for %s, and is %s", j.Title(), span(j.StartedAt, o.now), j.Activity(j.Step))
	} else if due := g.NextBackup(); due > o.now {
		o.say("its next daily backup is in %s", span(o.now, due))
	}
	o.block(o.state.JobBlocker(g), g.ID, g.Home)
}
