package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"spawner/agent/world"
	"spawner/domain"
)

// countingTime bounds the adding up of all the worlds' files for a list.
const countingTime = 3 * time.Second

// worldDesk is the [bus.WorldKeeper]: it does to worlds what operators ask for.
type worldDesk struct {
	*worlds
	// running ends with the agent. Jobs outlive the requests that begin them.
	running context.Context

	jobsMu sync.Mutex
	jobs   map[domain.WorldJobID]*worldJob
}

func newWorldDesk(running context.Context, w *worlds) *worldDesk {
	return &worldDesk{worlds: w, running: running, jobs: map[domain.WorldJobID]*worldJob{}}
}

// absentError says in its own words that something does not exist.
type absentError string

func (e absentError) Error() string { return string(e) }
func (absentError) Unwrap() error   { return fs.ErrNotExist }

func (d *worldDesk) named(group domain.GroupID) (*keptWorld, error) {
	if err := domain.CheckConfigID(group); err != nil {
		return nil, err
	}
	return d.of(group), nil
}

func (d *worldDesk) existing(group domain.GroupID) (*keptWorld, error) {
	kept, err := d.named(group)
	if err == nil && !kept.Exists() {
		return nil, absentError(fmt.Sprintf("host %s has no world of %s", d.agent.host, group))
	}
	return kept, err
}

func (d *worldDesk) List(ctx context.Context) (listed []domain.World, _ error) {
	ctx, cancel := context.WithTimeout(ctx, countingTime)
	defer cancel()
	found, err := d.all()
	if err != nil {
		return nil, err
	}
	for _, kept := range found {
		account := domain.World{Group: kept.group, Path: kept.Data(), Size: world.Size(ctx, kept.Data()), Instance: kept.instance()}
		account.Mark, _ = kept.Mark() // A start tells of a damaged one.
		names, err := kept.ReplacedNames()
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			if dir, err := kept.Replaced(name); err == nil {
				account.Replaced = append(account.Replaced, domain.ReplacedWorld{Name: name, Size: world.Size(ctx, dir)})
			}
		}
		listed = append(listed, account)
	}
	return listed, nil
}

func (d *worldDesk) Adopt(group domain.GroupID, mark domain.LogMark) error {
	kept, err := d.existing(group)
	if err != nil {
		return err
	}
	return kept.SetMark(mark)
}

// Delete moves the files away first, so that an interruption leaves no part of a world.
func (d *worldDesk) Delete(ctx context.Context, group domain.GroupID, replaced string) error {
	kept, err := d.existing(group)
	if err != nil {
		return err
	}
	doomed := string(kept.Home)
	if replaced != "" {
		doomed, err = kept.Replaced(replaced)
	} else if err = d.seize(ctx, kept); err == nil {
		defer kept.turn.Release(1)
	}
	if err != nil {
		return err
	}
	scratch, err := d.newScratch()
	if err != nil {
		return err
	}
	defer d.discard(scratch)
	d.agent.log.Warn("deleting a world, as an operator ordered", "path", doomed)
	return os.Rename(doomed, filepath.Join(scratch, "deleted"))
}

func (d *worldDesk) Begin(ctx context.Context, id domain.WorldJobID, spec domain.WorldJobSpec) (domain.WorldJob, error) {
	d.jobsMu.Lock()
	defer d.jobsMu.Unlock()
	if known := d.jobs[id]; known != nil {
		return known.account(), nil
	}
	job, err := d.newJob(ctx, spec)
	if err != nil {
		return domain.WorldJob{}, err
	}
	d.jobs[id] = job
	d.agent.tasks.Go(func() {
		job.run()
		d.jobsMu.Lock()
		defer d.jobsMu.Unlock()
		delete(d.jobs, id)
	})
	return job.account(), nil
}

// job also keeps it from being given up.
func (d *worldDesk) job(id domain.WorldJobID) (*worldJob, error) {
	d.jobsMu.Lock()
	defer d.jobsMu.Unlock()
	job := d.jobs[id]
	if job == nil || job.ctx.Err() != nil {
		return nil, absentError(fmt.Sprintf("host %s does not know that backup or restore: its agent has restarted, or nobody asked about it for %s",
			d.agent.host, domain.WorldJobIdleLimit))
	}
	job.idle.Reset(time.Duration(domain.WorldJobIdleLimit))
	return job, nil
}

func (d *worldDesk) Job(id domain.WorldJobID) (domain.WorldJob, error) {
	job, err := d.job(id)
	if err != nil {
		return domain.WorldJob{}, err
	}
	return job.account(), nil
}

func (d *worldDesk) ReadArchive(id domain.WorldJobID, offset int64, piece []byte) (int, error) {
	job, err := d.job(id)
	if err != nil {
		return 0, err
	}
	if now := job.account(); now.Act != domain.WorldBackedUp || now.Phase != domain.JobReady {
		return 0, fmt.Errorf("there is no archive to download: the job is %s", now.Phase)
	}
	n, err := job.archive.ReadAt(piece, offset)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return n, err
}

func (d *worldDesk) WriteArchive(id domain.WorldJobID, offset int64, piece []byte) error {
	job, err := d.job(id)
	if err != nil {
		return err
	}
	return job.receive(offset, piece)
}

func (d *worldDesk) Finish(id domain.WorldJobID, mark domain.LogMark) (domain.WorldJob, error) {
	job, err := d.job(id)
	if err != nil {
		return domain.WorldJob{}, err
	}
	return job.finish(mark)
}

func (d *worldDesk) Drop(id domain.WorldJobID) error {
	job, err := d.job(id)
	if err == nil {
		job.cancel()
	}
	return err
}
