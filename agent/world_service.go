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

// worldService is the [bus.WorldKeeper]: it does to worlds what operators ask for.
type worldService struct {
	*worlds
	// running ends with the agent. Jobs outlive the requests that begin them.
	running context.Context

	transfersMu sync.Mutex
	transfers   map[domain.WorldJobID]*worldJob
}

func newWorldService(running context.Context, w *worlds) *worldService {
	return &worldService{worlds: w, running: running, transfers: map[domain.WorldJobID]*worldJob{}}
}

// notFoundError is an [fs.ErrNotExist] with a message of its own.
type notFoundError string

func (e notFoundError) Error() string { return string(e) }
func (notFoundError) Unwrap() error   { return fs.ErrNotExist }

func (s *worldService) named(group domain.GroupID) (*hostedWorld, error) {
	if err := domain.CheckConfigID(group); err != nil {
		return nil, err
	}
	return s.of(group), nil
}

func (s *worldService) existing(group domain.GroupID) (*hostedWorld, error) {
	hosted, err := s.named(group)
	if err == nil && !hosted.Exists() {
		return nil, notFoundError(fmt.Sprintf("host %s has no world of %s", s.agent.host, group))
	}
	return hosted, err
}

func (s *worldService) List(ctx context.Context) (listed []domain.World, _ error) {
	ctx, cancel := context.WithTimeout(ctx, countingTime)
	defer cancel()
	found, err := s.all()
	if err != nil {
		return nil, err
	}
	for _, hosted := range found {
		account := domain.World{Group: hosted.group, Path: hosted.Data(), Size: world.Size(ctx, hosted.Data()), Instance: hosted.instance()}
		account.Absent = !hosted.HasFiles()
		account.Mark, _ = hosted.Mark() // A start tells of a damaged one.
		names, err := hosted.ReplacedNames()
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			if dir, err := hosted.Replaced(name); err == nil {
				account.Replaced = append(account.Replaced, domain.ReplacedWorld{Name: name, Size: world.Size(ctx, dir)})
			}
		}
		listed = append(listed, account)
	}
	return listed, nil
}

func (s *worldService) Progress(group domain.GroupID) domain.JobProgress {
	return s.jobs.progress(group)
}

func (s *worldService) Compare(group domain.GroupID, outline []domain.TemplateFile) ([]domain.LeftFile, error) {
	hosted, err := s.existing(group)
	if err != nil {
		return nil, err
	}
	return hosted.Compare(outline)
}

func (s *worldService) Adopt(group domain.GroupID, mark domain.LogMark) error {
	hosted, err := s.existing(group)
	if err != nil {
		return err
	}
	if _, err := os.Stat(hosted.Data()); err != nil {
		return notFoundError(fmt.Sprintf("host %s has only replaced copies of the world of %s", s.agent.host, group))
	}
	return s.mark(hosted, mark)
}

// Delete moves the files away first, so that an interruption leaves no part of a world.
func (s *worldService) Delete(ctx context.Context, group domain.GroupID, replaced string) error {
	hosted, err := s.existing(group)
	if err != nil {
		return err
	}
	doomed := string(hosted.Home)
	if replaced != "" {
		doomed, err = hosted.Replaced(replaced)
	} else if err = s.tryLock(ctx, hosted); err == nil {
		defer hosted.lock.Release(1)
	}
	if err != nil {
		return err
	}
	scratch, err := s.newScratch()
	if err != nil {
		return err
	}
	defer s.discard(scratch)
	defer s.agent.reporter.keepAliveWanted.raise()
	s.agent.log.Warn("deleting a world, as an operator ordered", "path", doomed)
	return os.Rename(doomed, filepath.Join(scratch, "deleted"))
}

func (s *worldService) Begin(ctx context.Context, id domain.WorldJobID, spec domain.WorldJobSpec) (domain.WorldJob, error) {
	s.transfersMu.Lock()
	defer s.transfersMu.Unlock()
	if known := s.transfers[id]; known != nil {
		return known.account(), nil
	}
	job, err := s.newJob(ctx, spec)
	if err != nil {
		return domain.WorldJob{}, err
	}
	s.transfers[id] = job
	s.agent.tasks.Go(func() {
		job.run()
		s.transfersMu.Lock()
		defer s.transfersMu.Unlock()
		delete(s.transfers, id)
	})
	return job.account(), nil
}

// job finds a job, and resets its idle timer.
func (s *worldService) job(id domain.WorldJobID) (*worldJob, error) {
	s.transfersMu.Lock()
	defer s.transfersMu.Unlock()
	job := s.transfers[id]
	if job == nil || job.ctx.Err() != nil {
		return nil, notFoundError(fmt.Sprintf("host %s does not know that backup or restore: "+
			"its agent has restarted, or nobody asked about it for %s",
			s.agent.host, domain.WorldJobIdleLimit))
	}
	job.idle.Reset(time.Duration(domain.WorldJobIdleLimit))
	return job, nil
}

func (s *worldService) Job(id domain.WorldJobID) (domain.WorldJob, error) {
	job, err := s.job(id)
	if err != nil {
		return domain.WorldJob{}, err
	}
	return job.account(), nil
}

func (s *worldService) ReadArchive(id domain.WorldJobID, offset int64, piece []byte) (int, error) {
	job, err := s.job(id)
	if err != nil {
		return 0, err
	}
	if now := job.account(); now.Act == domain.WorldRestored || now.Phase != domain.JobReady {
		return 0, fmt.Errorf("there is no archive to download: the job is %s", now.Phase)
	}
	n, err := job.archive.ReadAt(piece, offset)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return n, err
}

func (s *worldService) WriteArchive(id domain.WorldJobID, offset int64, piece []byte) error {
	job, err := s.job(id)
	if err != nil {
		return err
	}
	return job.receive(offset, piece)
}

func (s *worldService) Finish(id domain.WorldJobID, mark domain.LogMark) (domain.WorldJob, error) {
	job, err := s.job(id)
	if err != nil {
		return domain.WorldJob{}, err
	}
	return job.finish(mark)
}

func (s *worldService) Drop(id domain.WorldJobID) error {
	job, err := s.job(id)
	if err == nil {
		job.cancel()
	}
	return err
}
