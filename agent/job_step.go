package agent

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"sync/atomic"

	"spawner/agent/configurator"
	"spawner/agent/world"
	"spawner/domain"
	"spawner/internal/durable"
)

// fetchedFile names the backup that an arrival's files are equal to. It is absent while they are changing.
const fetchedFile = "fetched"

// jobStep is one step of a job. Each can be cut at any point, and repeated.
type jobStep struct {
	*worlds
	domain.JobOrder
	claim   domain.WorldClaim
	mark    domain.LogMark
	variant *domain.Variant
	hosted  *hostedWorld
	arrival world.Arrival
	log     *slog.Logger

	// running ends with the agent.
	running context.Context
	cancel  context.CancelFunc
	ended   chan struct{}

	done, total atomic.Int64
	outcome     atomic.Pointer[domain.JobReport]
}

func (s *jobStep) measure(done, total int64) {
	s.done.Store(done)
	s.total.Store(total)
}

func (s *jobStep) carryOut(ctx context.Context) (outcome domain.JobOutcome, err error) {
	s.log.Info("began a step of a job")
	if s.Step == domain.StepInstall || s.Step == domain.StepSave && s.Stopped {
		if err := s.await(ctx, s.hosted, s.log); err != nil {
			return outcome, err
		}
		defer s.hosted.lock.Release(1)
	}
	switch s.Step {
	case domain.StepDraft, domain.StepSave:
		return s.save(ctx)
	case domain.StepFetch:
		if err := s.prepareServer(ctx); err != nil {
			return outcome, fmt.Errorf("host %s could not run the server: %w", s.To, err)
		}
		return outcome, s.fetch(ctx)
	case domain.StepInstall:
		outcome.Replaced, err = s.install(ctx)
		return outcome, err
	default:
		return outcome, fmt.Errorf("this agent does not know the step %.20q; upgrade it", s.Step)
	}
}

func (s *jobStep) save(ctx context.Context) (domain.JobOutcome, error) {
	if err := s.checkClaim(ctx, s.hosted, s.claim); err != nil {
		return domain.JobOutcome{}, err
	}
	spec := saveSpec{Minecraft: s.Minecraft, Draft: s.Step == domain.StepDraft, Freeze: s.freezer(s.running, s.hosted)}
	switch {
	case spec.Draft || s.Stopped:
	case s.Proxy:
		spec.Still = func(work func() error) error { return work() }
	default:
		spec.Still = func(work func() error) error { return s.whileUnwritten(ctx, s.running, s.hosted, work) }
	}
	return s.saveBackup(ctx, s.hosted, spec, s.measure)
}

// prepareServer pulls the image, so that the server is not down while that takes its time, or fails.
func (s *jobStep) prepareServer(ctx context.Context) error {
	if s.variant == nil {
		return nil
	}
	variant, _ := configurator.Adjust(*s.variant) // The start tells of what that overrules.
	_, err := s.agent.runtime.Prepare(ctx, variant, Isolated)
	return err
}

// fetch makes the arrival's files those of the job's backup. A reset has none.
func (s *jobStep) fetch(ctx context.Context) error {
	if s.From != s.To && !s.Replace && s.hosted.HasFiles() {
		return refuseWorld("", "%s", domain.DescribeOtherCopy(s.hosted.group, s.To))
	}
	if s.Path != "" {
		if err := s.checkClaim(ctx, s.hosted, s.claim); err != nil {
			return err
		}
	}
	note := filepath.Join(string(s.arrival), fetchedFile)
	if fetched, err := os.ReadFile(note); err == nil && domain.BackupID(fetched) == s.Backup {
		return nil
	}
	if err := os.MkdirAll(s.arrival.Files(), 0o755); err != nil || s.Backup == "" {
		return err
	}
	if err := os.RemoveAll(note); err != nil {
		return err
	}
	if err := s.fetchBackup(ctx, s.hosted, s.Backup, s.arrival.Files(), s.Path, s.measure); err != nil {
		return err
	}
	return durable.WriteFile(note, func(w io.Writer) error {
		_, err := io.WriteString(w, string(s.Backup))
		return err
	})
}

func (s *jobStep) install(ctx context.Context) (replaced string, _ error) {
	// A world that this log has marked since the step began is the step's own work, or newer than that.
	if mark, _ := s.hosted.Mark(); mark.Position >= s.StepBegan {
		if foreign, err := s.isForeign(ctx, mark); !foreign {
			return "", err
		}
	}
	if !s.arrival.Begun() {
		if err := s.fetch(ctx); err != nil {
			return "", err
		}
		if err := os.RemoveAll(filepath.Join(string(s.arrival), fetchedFile)); err != nil {
			return "", err
		}
	}
	if err := ctx.Err(); err != nil {
		return "", err
	}
	return s.hosted.Install(s.arrival, s.Path, s.mark)
}
