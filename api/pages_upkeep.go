package api

import (
	"context"
	"errors"
	"slices"
	"time"

	"spawner/api/dashboard"
	"spawner/api/wire"
	"spawner/domain"
)

const (
	runsTold          = 20
	backupsTimeout    = 5 * time.Second
	backupsStaleAfter = time.Minute
)

func persistentPage(c *call) (dashboard.View, error) {
	err := c.awaitHead()
	return dashboard.Persistent{Servers: c.network.Follower.PersistentServers()}, err
}

func worldPage(c *call) (dashboard.View, error) {
	jobs, err := view(c, jobsOf)
	if err != nil {
		return nil, err
	}
	servers := c.network.Follower.PersistentServers()
	n := slices.IndexFunc(servers, func(p wire.PersistentServer) bool { return p.ID == c.world() })
	if n < 0 {
		return nil, notFound("no persistent server has the ID %.80q", c.world())
	}
	world := dashboard.World{PersistentServer: servers[n], Hosts: c.network.Follower.Hosts()}
	if world.Timeline, err = c.timeline(domain.KindGroup, string(world.ID)); err != nil || !c.rights().Operates() {
		return world, err
	}
	for _, job := range slices.Backward(jobs) {
		if job.Group == world.ID && job.State == domain.JobStateRunning {
			world.Running = new(c.withProgress(job))
		} else if job.Group == world.ID {
			world.Ended = append(world.Ended, job)
		}
	}
	world.BackupListing, err = c.backupsAfter(world.Ended)
	return world, err
}

// backupMemo is a list of backups that a page's stream has read.
type backupMemo struct {
	dashboard.BackupListing
	lastJob domain.JobID
	readAt  time.Time
}

// backupsAfter lists a world's backups. They may be in a bucket far away, so a stream asks again only after a job, or a while.
func (c *call) backupsAfter(ended []wire.Job) (_ dashboard.BackupListing, err error) {
	const key = "backups"
	fresh := backupMemo{readAt: time.Now()}
	if len(ended) > 0 {
		fresh.lastJob = ended[0].ID
	}
	if memo, kept := c.Get(key).(backupMemo); kept && memo.lastJob == fresh.lastJob && time.Since(memo.readAt) < backupsStaleAfter {
		return memo.BackupListing, nil
	}
	ctx, cancel := context.WithTimeout(c.context(), backupsTimeout)
	defer cancel()
	fresh.BackupList, err = c.backups(ctx)
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		fresh.Trouble = "their place did not answer in " + backupsTimeout.String()
	} else if fresh.Trouble, err = refusalIn(err); err != nil {
		return fresh.BackupListing, err
	}
	c.Set(key, fresh)
	return fresh.BackupListing, nil
}

func schedulesPage(c *call) (dashboard.View, error) {
	runs, err := view(c, func(state *domain.State) (runs []dashboard.Run, _ error) {
		for g := range state.Groups() {
			for _, entry := range g.Schedule {
				booking, _ := g.BookingOf(entry)
				if booking.ScheduleEntry = entry; !c.rights().Operates() {
					booking.ScheduleEntry = entry.Concealed()
				}
				runs = append(runs, dashboard.Run{Group: g.ID, Booking: booking})
			}
		}
		return runs, nil
	})
	if err != nil {
		return nil, err
	}
	latest, err := c.chronicle().Events(c.context(), wire.EventFilter{Types: []domain.EventType{"group.schedule_advanced"}}, runsTold, true)
	return dashboard.Schedules{Runs: runs, Latest: latest}, err
}

func maintenancePage(c *call) (dashboard.View, error) {
	gate, err := readGate(c, none{})
	return dashboard.Maintenance{GateStatus: gate, Groups: c.network.Follower.Groups()}, err
}
