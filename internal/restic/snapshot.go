package restic

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

// Snapshot is a directory at one time.
type Snapshot struct {
	ID       ID        `json:"-"`
	Time     time.Time `json:"time"`
	Tree     ID        `json:"tree"`
	Paths    []string  `json:"paths"`
	Hostname string    `json:"hostname"`
	Tags     []string  `json:"tags,omitempty"`
	Summary  Summary   `json:"summary"`
}

// Summary tells of the save that made a snapshot.
type Summary struct {
	Began time.Time `json:"backup_start"`
	Ended time.Time `json:"backup_end"`
	Files int       `json:"total_files_processed"`
	// Size is that of the files, and Stored what the repository grew by.
	Size   int64 `json:"total_bytes_processed"`
	Stored int64 `json:"data_added_packed"`
}

// Snapshots returns them oldest first. With [ErrDamaged], it still returns those that can be read.
func (r Repository) Snapshots(ctx context.Context) (snapshots []Snapshot, damage error) {
	files, err := r.list(ctx, snapshotsDir)
	if err != nil {
		return nil, err
	}
	var mu sync.Mutex
	reads, reading := errgroup.WithContext(ctx)
	reads.SetLimit(4 * workers)
	for id := range files {
		reads.Go(func() error {
			snapshot, err := r.readSnapshot(reading, id)
			mu.Lock()
			defer mu.Unlock()
			if err == nil {
				snapshots = append(snapshots, snapshot)
			} else if errors.Is(err, ErrDamaged) {
				damage, err = err, nil
			}
			return unlessAbsent(err)
		})
	}
	if err := reads.Wait(); err != nil {
		return nil, err
	}
	slices.SortFunc(snapshots, func(a, b Snapshot) int { return a.Time.Compare(b.Time) })
	return snapshots, damage
}

// HasSnapshots needs no key.
func (r Repository) HasSnapshots(ctx context.Context) (bool, error) {
	files, err := r.list(ctx, snapshotsDir)
	return len(files) > 0, err
}

// Snapshot finds the one whose ID begins so.
func (r Repository) Snapshot(ctx context.Context, prefix string) (Snapshot, error) {
	files, err := r.list(ctx, snapshotsDir)
	if err != nil {
		return Snapshot{}, err
	}
	matches := slices.DeleteFunc(slices.Collect(maps.Keys(files)), func(id ID) bool { return !strings.HasPrefix(id.String(), prefix) })
	if len(matches) != 1 || prefix == "" {
		return Snapshot{}, absentError(fmt.Sprintf("there is no backup %.80q", prefix))
	}
	return r.readSnapshot(ctx, matches[0])
}

func (r Repository) readSnapshot(ctx context.Context, id ID) (Snapshot, error) {
	snapshot, err := readDocument[Snapshot](ctx, r, snapshotsDir, id)
	snapshot.ID = id
	return snapshot, err
}

// IsSnapshot says whether a file of a repository is one.
func IsSnapshot(name string) bool { return path.Dir(name) == snapshotsDir }

// Forget removes a snapshot. Its space comes back with [Repository.Prune].
func (r Repository) Forget(ctx context.Context, id ID) error {
	return r.Store.Remove(ctx, fileName(snapshotsDir, id))
}

// absentError is an [fs.ErrNotExist] with a message of its own.
type absentError string

func (e absentError) Error() string { return string(e) }
func (absentError) Unwrap() error   { return fs.ErrNotExist }
