package backups

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/restic"
)

const (
	day = 24 * time.Hour
	// rereadDays is how long it takes until every old pack has been read back again. It divides the 256 values of a byte.
	rereadDays = 32
	// retryAfter paces work that failed, since each attempt may read much.
	retryAfter = 5 * time.Minute
)

// Upkeep verifies, thins out and prunes the repositories of a network. Only its owner has one.
type Upkeep struct {
	*Network
	// busy says that a job may be using a world's backups.
	busy     func(domain.GroupID) bool
	failures map[repositoryID]failure
}

type repositoryID struct {
	world domain.GroupID
	place wire.PlaceID
}

// failure is kept, so that it is reported until the next attempt.
type failure struct {
	err error
	at  time.Time
	// savedAt tells whether there has been a backup since, which shows that the place works again.
	savedAt time.Time
}

// Upkeep has nothing under way yet.
func (n *Network) Upkeep(busy func(domain.GroupID) bool) *Upkeep {
	return &Upkeep{n, busy, map[repositoryID]failure{}}
}

// Run tends the repositories that have a new backup, or have been left alone for a day.
// It returns what is wrong in the place that each world now uses, since a new place is one way to mend an old one.
func (u *Upkeep) Run(ctx context.Context, now time.Time) error {
	entries, err := u.entries(ctx)
	for _, e := range entries {
		id := repositoryID{e.World, e.Place}
		last := u.failures[id]
		due := !e.SavedAt.Equal(e.CheckedAt) || now.Sub(e.TidiedAt).Abs() >= day || last.err != nil
		if due && (now.Sub(last.at) >= retryAfter || !last.savedAt.Equal(e.SavedAt)) && !u.busy(e.World) {
			switch last = (failure{u.tend(ctx, &e, now), now, e.SavedAt}); {
			case last.err == nil:
				last = failure{}
			case errors.Is(last.err, restic.ErrBusy), errors.Is(last.err, ErrAway): // If a place is still needed, the next backup tells.
				last.err = nil
			}
			u.failures[id] = last
		}
		if last.err != nil {
			e.Problem = last.err.Error()
		}
		superseded := slices.ContainsFunc(entries, func(other entry) bool { return other.World == e.World && other.CheckedAt.After(e.SavedAt) })
		if e.Problem != "" && !superseded {
			err = errors.Join(err, fmt.Errorf("the backups of %s in %s: %s", cmp.Or(e.World, "the installation"), e.PlaceName, e.Problem))
		}
	}
	return err
}

func (u *Upkeep) tend(ctx context.Context, e *entry, now time.Time) error {
	files, err := u.files(ctx, e.Place)
	if err != nil {
		return err
	}
	repository, daily := u.repository(files, e.World), now.Sub(e.TidiedAt).Abs() >= day
	snapshots, unreadable := repository.Snapshots(ctx)
	if unreadable != nil && !errors.Is(unreadable, restic.ErrDamaged) {
		return unreadable
	}
	readUpTo, share := e.ReadUpTo, byte(now.Unix()/int64(day.Seconds())%rereadDays)
	badPacks, err := repository.Verify(ctx, func(id restic.ID, pack restic.File) bool {
		if pack.Time.After(readUpTo) {
			readUpTo = pack.Time
		}
		return !pack.Time.Before(e.ReadUpTo) || daily && id[0]%rereadDays == share
	})
	if err != nil {
		return err
	}
	if len(badPacks) > 0 { // They go first, so that it is known which backups they have spoilt.
		if err := repository.Prune(ctx, badPacks); err != nil {
			return err
		}
	}
	if err := e.judge(ctx, repository, snapshots, daily || len(badPacks) > 0); err != nil {
		return err
	}
	if err = unreadable; err == nil {
		err = u.thin(ctx, *e, repository, snapshots, now, daily)
	}
	if e.ReadUpTo = readUpTo; daily && !errors.Is(err, restic.ErrBusy) {
		e.TidiedAt = now
	}
	return cmp.Or(u.noteCheck(ctx, *e), err)
}

// judge sorts the snapshots into whole and damaged ones. Unless all is set, it trusts those that were whole before.
func (e *entry) judge(ctx context.Context, repository restic.Repository, snapshots []restic.Snapshot, all bool) error {
	doubtful := slices.DeleteFunc(slices.Clone(snapshots), func(s restic.Snapshot) bool {
		return !all && slices.Contains(e.Verified, s.BackupID())
	})
	incomplete, err := repository.Incomplete(ctx, doubtful)
	if err != nil {
		return err
	}
	var whole, damaged []domain.BackupID
	var problem string
	for _, s := range snapshots {
		id := s.BackupID()
		if !slices.ContainsFunc(incomplete, func(other restic.Snapshot) bool { return other.ID == s.ID }) {
			if whole = append(whole, id); !slices.Contains(e.Verified, id) && !s.IsDraft() {
				e.Problem = ""
			}
		} else if damaged = append(damaged, id); !slices.Contains(e.Damaged, id) {
			problem = fmt.Sprintf("backup %s is damaged; check that disk or store, and make a new backup", id)
		}
	}
	e.Verified, e.Damaged, e.Problem = whole, damaged, cmp.Or(problem, e.Problem)
	return nil
}

// thin treats the damaged and torn backups apart, so that none of them takes a whole one's turn.
func (u *Upkeep) thin(ctx context.Context, e entry, repository restic.Repository, all []restic.Snapshot, now time.Time, daily bool) error {
	isDamaged := func(s restic.Snapshot) bool { return s.IsTorn() || slices.Contains(e.Damaged, s.BackupID()) }
	whole := slices.DeleteFunc(slices.Clone(all), isDamaged)
	damaged := slices.DeleteFunc(slices.Clone(all), func(s restic.Snapshot) bool { return !isDamaged(s) })
	keep := u.config.keepOf(e.World)
	surplus := slices.Concat(keep.surplus(whole, now), keep.surplus(damaged, now))
	if u.busy(e.World) {
		return restic.ErrBusy
	}
	for _, s := range surplus {
		if err := repository.Forget(ctx, s.ID); err != nil {
			return err
		}
	}
	if !daily { // Pruning rewrites packs, which is worth it only once a day.
		return nil
	}
	return repository.Prune(ctx, nil)
}
