package agent

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"spawner/agent/world"
	"spawner/domain"
	"spawner/internal/moment"
)

const (
	flawLimit  = 20
	bufferSize = 1 << 20
)

// worldJob is one backup or restore. One goroutine carries it out; requests only feed it and look on.
type worldJob struct {
	service *worldService
	spec    domain.WorldJobSpec
	hosted  *hostedWorld
	log     *slog.Logger

	ctx    context.Context
	cancel context.CancelFunc
	idle   *time.Timer

	// scratch holds the archive, and the world's files on their way into it or out of it.
	scratch string
	archive *os.File

	// received is closed once the whole archive is there, and ended once the state is final.
	received, ended chan struct{}
	finishing       chan domain.LogMark

	mu    sync.Mutex
	state domain.WorldJob
	// ahead maps the beginnings of pieces that overtook an earlier one to their ends.
	ahead map[int64]int64
}

// newJob refuses at once what it can, so that nobody uploads a world in vain.
func (s *worldService) newJob(ctx context.Context, spec domain.WorldJobSpec) (*worldJob, error) {
	j := &worldJob{
		service: s, spec: spec, log: s.agent.log.With("group", spec.Group, "act", spec.Act), ahead: map[int64]int64{},
		received: make(chan struct{}), ended: make(chan struct{}), finishing: make(chan domain.LogMark, 1),
	}
	j.state.Act, j.state.Group = spec.Act, spec.Group
	var err error
	switch {
	case spec.Act == domain.WorldBackedUp:
		j.state.Phase, j.state.Replaced = domain.JobWaiting, spec.Replaced
		if j.hosted, err = s.existing(spec.Group); err == nil && spec.Replaced == "" && !j.hosted.HasFiles() {
			err = notFoundError(fmt.Sprintf("the files of the world of %s are not on host %s", spec.Group, s.agent.host))
		}
	case spec.Act == domain.WorldExported && spec.Replaced == "":
		j.state.Phase = domain.JobWaiting
		if j.hosted, err = s.existing(spec.Group); err == nil {
			err = j.hosted.CheckLevel(spec.Level)
		}
	case spec.Act == domain.WorldRestored && spec.Size > 0:
		j.state.Phase, j.state.Total = domain.JobReceiving, spec.Size
		if j.hosted, err = s.named(spec.Group); err == nil && !spec.Await {
			if err = s.tryLock(ctx, j.hosted); err != nil {
				return nil, fmt.Errorf("%w: disable the group, or add --stop", err)
			}
			j.hosted.lock.Release(1)
		}
	default:
		err = errors.New("a job is a backup, an export, or the restore of an archive that is not empty")
	}
	if err != nil {
		return nil, err
	}
	if j.scratch, err = s.newScratch(); err != nil {
		return nil, err
	}
	if err = errors.Join(s.checkRoom(int64(spec.Size)), os.Mkdir(j.files(), 0o755)); err == nil {
		j.archive, err = os.Create(filepath.Join(j.scratch, "archive"))
	}
	if err != nil {
		s.discard(j.scratch)
		return nil, err
	}
	j.ctx, j.cancel = context.WithCancel(s.running)
	j.idle = time.AfterFunc(time.Duration(domain.WorldJobIdleLimit), j.cancel)
	return j, nil
}

func (j *worldJob) files() string { return filepath.Join(j.scratch, "files") }

// run keeps the job after its work is done, so that a caller who missed the outcome can ask again.
func (j *worldJob) run() {
	defer j.idle.Stop()
	work := j.backUp
	if j.spec.Act == domain.WorldRestored {
		work = j.restore
	}
	err := work()
	j.update(func(state *domain.WorldJob) {
		if state.Phase = domain.JobDone; err != nil {
			state.Phase, state.Problem = domain.JobFailed, err.Error()
		}
	})
	close(j.ended)
	if err != nil {
		j.log.Warn("gave up a backup or restore", "error", err)
	}
	_ = j.archive.Close() // It is thrown away.
	j.service.discard(j.scratch)
	<-j.ctx.Done()
}

func (j *worldJob) update(change func(*domain.WorldJob)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	change(&j.state)
}

func (j *worldJob) enter(phase domain.WorldJobPhase, total domain.Bytes) {
	j.update(func(state *domain.WorldJob) { state.Phase, state.Done, state.Total = phase, 0, total })
}

func (j *worldJob) advance(bytes int64) {
	j.update(func(state *domain.WorldJob) { state.Done = min(state.Done+domain.Bytes(bytes), state.Total) })
}

func (j *worldJob) account() domain.WorldJob {
	j.mu.Lock()
	defer j.mu.Unlock()
	account := j.state
	account.Instance = j.hosted.instance()
	return account
}

func (j *worldJob) describeArchive(sum hash.Hash, size domain.Bytes) {
	j.update(func(state *domain.WorldJob) {
		state.Checksum, state.Size = domain.Checksum(hex.EncodeToString(sum.Sum(nil))), size
	})
}

func (j *worldJob) awaitFinish() (mark domain.LogMark, _ error) {
	j.enter(domain.JobReady, 0)
	select {
	case mark = <-j.finishing:
	case <-j.ctx.Done():
	}
	return mark, j.ctx.Err()
}

// finish can be repeated.
func (j *worldJob) finish(mark domain.LogMark) (domain.WorldJob, error) {
	if j.account().Phase == domain.JobReady {
		select {
		case j.finishing <- mark:
		default: // It has been asked already.
		}
		<-j.ended
	}
	switch account := j.account(); account.Phase {
	case domain.JobDone:
		return account, nil
	case domain.JobFailed:
		return account, errors.New(account.Problem)
	default:
		return account, fmt.Errorf("the job is %s, and not yet ready to finish", account.Phase)
	}
}

// backUp packs a local copy, so saving is off only while that is made.
func (j *worldJob) backUp() error {
	if err := j.snapshot(); err != nil {
		return err
	}
	j.enter(domain.JobPacking, world.Size(j.ctx, j.files()))
	sum := sha256.New()
	buffered := bufio.NewWriterSize(io.MultiWriter(j.archive, sum), bufferSize)
	if err := errors.Join(world.Pack(j.ctx, j.files(), j.spec.Group, buffered, j.advance), buffered.Flush()); err != nil {
		return err
	}
	size, err := j.archive.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	j.describeArchive(sum, domain.Bytes(size))
	_, err = j.awaitFinish()
	return err
}

func (j *worldJob) snapshot() (err error) {
	source := j.hosted.Data()
	if j.spec.Replaced != "" {
		if source, err = j.hosted.Replaced(j.spec.Replaced); err != nil {
			return err
		}
	}
	take := func(freeze moment.Freeze) ([]string, error) {
		return world.Snapshot(j.ctx, source, j.files(), freeze, j.advance)
	}
	if j.spec.Act == domain.WorldExported {
		source = filepath.Join(source, j.spec.Level)
		take = func(freeze moment.Freeze) ([]string, error) {
			return j.hosted.SnapshotMap(j.ctx, j.spec.Level, j.files(), freeze, j.advance)
		}
	}
	size := world.Size(j.ctx, source)
	if err := j.service.checkRoom(int64(size)); err != nil {
		return err
	}
	copyFiles := func(freeze moment.Freeze) error {
		j.enter(domain.JobCopying, size)
		skipped, err := take(freeze)
		j.update(func(state *domain.WorldJob) { state.Skipped = skipped[:min(len(skipped), flawLimit)] })
		return err
	}
	if j.spec.Replaced != "" {
		// Check afterwards that it was not deleted meanwhile, since a copy that lost files would still look complete.
		err := copyFiles(nil)
		_, deleted := j.hosted.Replaced(j.spec.Replaced)
		return errors.Join(err, deleted)
	}
	if j.hosted.instance() != "" {
		j.enter(domain.JobSaving, 0)
	}
	return j.service.whileUnwritten(j.ctx, j.service.running, j.hosted, func() error {
		return copyFiles(j.service.freezer(j.service.running, j.hosted))
	})
}

// receive takes pieces in any order, and any number of times. The job's progress counts those that leave no gap.
func (j *worldJob) receive(offset int64, piece []byte) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	end := offset + int64(len(piece))
	switch {
	case j.spec.Act != domain.WorldRestored || offset < 0 || end > int64(j.spec.Size):
		return fmt.Errorf("the job takes %d bytes, and this is more", j.spec.Size)
	case j.state.Phase != domain.JobReceiving || j.state.Done == j.spec.Size:
		return nil
	}
	if _, err := j.archive.WriteAt(piece, offset); err != nil {
		return err
	}
	j.ahead[offset] = max(j.ahead[offset], end)
	for joined := true; joined; {
		joined = false
		for from, to := range j.ahead {
			if from <= int64(j.state.Done) {
				j.state.Done, joined = max(j.state.Done, domain.Bytes(to)), true
				delete(j.ahead, from)
			}
		}
	}
	if j.state.Done == j.spec.Size {
		close(j.received)
	}
	return nil
}

// restore locks the world only once the new one is unpacked and verified.
func (j *worldJob) restore() error {
	select {
	case <-j.received:
	case <-j.ctx.Done():
		return j.ctx.Err()
	}
	j.enter(domain.JobVerifying, j.spec.Size)
	sum := sha256.New()
	err := world.Unpack(j.ctx, bufio.NewReaderSize(io.TeeReader(j.archive, sum), bufferSize), j.files(),
		world.UnpackOptions{Unsealed: j.spec.Unsealed, Group: cmp.Or(j.spec.From, j.spec.Group), Room: j.service.checkRoom, Progress: j.advance})
	if err != nil {
		return err
	}
	j.describeArchive(sum, j.spec.Size)

	if j.enter(domain.JobWaiting, 0); j.spec.Await {
		err = j.service.await(j.ctx, j.hosted, j.log)
	} else {
		err = j.service.tryLock(j.ctx, j.hosted)
	}
	if err != nil {
		return err
	}
	defer j.hosted.lock.Release(1)
	mark, err := j.awaitFinish()
	if err != nil {
		return err
	}
	replaced, err := j.hosted.Replace(j.files())
	if err != nil {
		return err
	}
	j.log.Info("restored a world", "replaced", replaced)
	minecraft := j.hosted.Minecraft()
	j.update(func(state *domain.WorldJob) { state.Replaced, state.Minecraft = replaced, minecraft })
	return j.service.mark(j.hosted, mark)
}
