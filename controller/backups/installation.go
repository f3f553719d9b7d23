package backups

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"sync"
	"time"

	"spawner/internal/restic"
)

// installationFile is the one file of a backup of the installation.
const installationFile = "installation.zip"

// InstallationSchedule backs up the installation. Only the default network's owner has one.
type InstallationSchedule struct {
	*Network
	write func(context.Context, io.Writer) error
	last  failure
	// from is set by the first run.
	from time.Time
}

// InstallationSchedule takes what writes the installation's archive.
func (n *Network) InstallationSchedule(write func(context.Context, io.Writer) error) *InstallationSchedule {
	return &InstallationSchedule{Network: n, write: write}
}

// Run makes a backup if one is due.
func (s *InstallationSchedule) Run(ctx context.Context, now time.Time) error {
	if s.from.IsZero() {
		s.from = now.Add(s.config.InstallationDelay)
	}
	if now.Before(s.from) {
		return nil
	}
	used, err := s.entriesOf(ctx, theInstallation)
	if err != nil {
		return err
	}
	for _, e := range used {
		if now.Sub(e.SavedAt).Abs() < s.config.InstallationEvery {
			return nil
		}
	}
	if now.Sub(s.last.at) >= min(retryAfter, s.config.InstallationEvery) {
		s.last = failure{err: s.saveInstallation(ctx, s.write), at: now}
	}
	return s.last.err
}

func (n *Network) saveInstallation(ctx context.Context, write func(context.Context, io.Writer) error) error {
	p, err := n.prepare(ctx, theInstallation, origin{n.config.Disk.Host(), n.config.Disk.Machine}, 0)
	if err != nil {
		return err
	}
	var writing sync.WaitGroup
	defer writing.Wait()
	archive, into := io.Pipe()
	defer archive.Close()
	writing.Go(func() {
		err := write(ctx, into)
		if err != nil { // Wrapped, an unexpected end is no longer taken for the end.
			err = fmt.Errorf("copy the database: %w", err)
		}
		into.CloseWithError(err)
	})
	label := restic.Label{Name: installationFile, Host: n.config.Controller}
	if _, err := n.repository(p.files, theInstallation).SaveStream(ctx, label, archive); err != nil {
		return fmt.Errorf("%s: %w", p, err)
	}
	n.config.Logger.Info("backed up the installation", "place", p.String())
	return n.noteSave(ctx, theInstallation, p.ID)
}

// FetchInstallation writes the latest archive of a repository on this machine into an empty directory, and returns its path.
func FetchInstallation(ctx context.Context, dir, recoveryKey, into string) (string, error) {
	repository := restic.Repository{Store: restic.Dir{Path: dir}, Key: restic.DeriveKey(recoveryKey, InstallationFolder)}
	snapshots, err := repository.Snapshots(ctx)
	if err != nil {
		return "", fmt.Errorf("the recovery key is another's, or a backup is damaged: %w", err)
	} else if len(snapshots) == 0 {
		return "", errors.New("it holds none")
	}
	_, err = repository.Fetch(ctx, snapshots[len(snapshots)-1], into, restic.FetchOptions{})
	return filepath.Join(into, installationFile), err
}
