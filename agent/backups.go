package agent

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"time"

	"spawner/agent/world"
	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/disk"
	"spawner/internal/moment"
	"spawner/internal/restic"
)

// Backups is the agent's way, through any controller, to the repositories of its worlds.
type Backups interface {
	OpenBackups(context.Context, domain.GroupID, wire.BackupRequest) (wire.BackupAccess, error)
	TraceWorld(context.Context, domain.GroupID) (wire.WorldTrace, error)
	BackupFiles(domain.GroupID, wire.PlaceID) restic.Store
}

// saveSpec says how to save a world. With neither Draft nor Still, the caller holds the world's lock, and any change is an error.
type saveSpec struct {
	Minecraft string
	// Draft takes the files as they come. It is never offered for a restore, and only shortens the next save.
	Draft bool
	// Still does work while nothing writes to the world. It is called once the bulk is stored.
	Still  func(work func() error) error
	Freeze moment.Freeze
}

// openBackups also returns how far the controller's clock is ahead.
func (w *worlds) openBackups(
	ctx context.Context, group domain.GroupID, wanted wire.BackupRequest,
) (restic.Repository, time.Duration, error) {
	wanted.Machine, _ = os.Hostname() // It only helps to tell which places are on this machine.
	access, err := w.agent.backups.OpenBackups(ctx, group, wanted)
	repository := restic.Repository{Store: w.agent.backups.BackupFiles(group, access.Place)}
	copy(repository.Key[:], access.Key)
	return repository, time.Until(access.Now.UTC()), err
}

// saveBackup sends what the world's repository lacks. Cut short, it leaves no backup, and a repeat goes on from there.
func (w *worlds) saveBackup(ctx context.Context, hosted *hostedWorld, spec saveSpec, progress restic.Progress) (domain.JobOutcome, error) {
	dir := hosted.Data()
	repository, skew, err := w.openBackups(ctx, hosted.group, wire.BackupRequest{Size: world.Size(ctx, dir)})
	if err != nil {
		return domain.JobOutcome{}, err
	}
	options := restic.SaveOptions{
		Label: restic.WorldLabel(hosted.group, w.agent.host, cmp.Or(spec.Minecraft, hosted.Minecraft()), spec.Draft),
		Rough: spec.Draft, Still: spec.Still, Stall: restic.WriteStall, Progress: progress,
		Freeze: spec.Freeze, Scratch: w.newScratchFile, Vital: isRegion, Link: world.SavedLink,
	}
	options.Skew = skew
	saved, err := repository.Save(ctx, dir, options)
	if err != nil {
		return domain.JobOutcome{}, err
	}
	if err := repository.Check(ctx, saved.Snapshot, ""); err != nil {
		return domain.JobOutcome{}, fmt.Errorf("the new backup cannot be read back: %w", err)
	}
	if len(saved.Skipped) > 0 && !spec.Draft {
		w.agent.log.Warn("a backup leaves out sockets, pipes and devices",
			"group", hosted.group, "files", saved.Skipped[:min(len(saved.Skipped), flawLimit)])
	}
	outcome := domain.JobOutcome{Backup: saved.BackupID(), Size: domain.Bytes(saved.Summary.Size)}
	if saved.Restless != nil {
		outcome.Unsteady = len(saved.Restless.Names)
		w.agent.log.Warn("a backup may be torn", "group", hosted.group, "error", saved.Restless)
	}
	return outcome, nil
}

// newScratchFile returns a file with no name, on the worlds' disk.
func (w *worlds) newScratchFile(size int64) (*os.File, error) {
	if err := os.MkdirAll(w.scratch(), 0o700); err != nil {
		return nil, err
	}
	if err := w.checkRoom(size); err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(w.scratch(), "")
	if err == nil {
		_ = os.Remove(file.Name()) // Otherwise the next agent does.
	}
	return file, err
}

func isRegion(name string) bool { return path.Ext(name) == ".mca" }

// fetchBackup makes dir equal to a backup, or only one path in it, and returns once that is on the disk.
// It fetches only what dir lacks. The error wraps [fs.ErrNotExist] if there is no such backup or path.
func (w *worlds) fetchBackup(
	ctx context.Context, hosted *hostedWorld, id domain.BackupID, dir, only string, progress restic.Progress,
) error {
	repository, _, err := w.openBackups(ctx, hosted.group, wire.BackupRequest{Backup: id})
	if err != nil {
		return err
	}
	snapshot, err := repository.Snapshot(ctx, string(id))
	if err != nil {
		return err
	}
	options := restic.FetchOptions{
		Path: only, Progress: progress,
		Room: func(bytes int64) error { return disk.CheckRoom(dir, domain.Bytes(bytes), w.agent.headroom) },
	}
	if earlier := hosted.draft.Swap(nil); earlier != nil {
		options.Earlier = *earlier
	}
	fetched, err := repository.Fetch(ctx, snapshot, dir, options)
	if err == nil && snapshot.IsDraft() {
		hosted.draft.Store(&fetched)
	}
	return err
}
