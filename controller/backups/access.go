package backups

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/restic"
)

func refuse(kind domain.RefusalKind, format string, args ...any) error {
	return &domain.Refusal{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

// Open finds the repository that a host is to save a world in, or to read a backup from. The caller has checked that it may.
func (n *Network) Open(
	ctx context.Context, world domain.GroupID, host domain.HostID, wanted wire.BackupRequest,
) (wire.BackupAccess, error) {
	var (
		p   place
		err error
	)
	from := origin{host, wanted.Machine}
	if wanted.Backup != "" {
		p, _, err = n.find(ctx, world, wanted.Backup)
	} else {
		p, err = n.prepare(ctx, world, from, wanted.Size)
	}
	if err != nil {
		return wire.BackupAccess{}, err
	}
	_ = n.noteNearness(ctx, world, p, from) // It only serves a warning, which must not stop a restore.
	key := n.repository(p.files, world).Key
	return wire.BackupAccess{Place: p.ID, Key: key[:], Now: domain.TimeOf(time.Now())}, nil
}

// HostFiles is all that a host gets of a repository: it can add to it and read it, but neither change nor remove a backup.
func (n *Network) HostFiles(ctx context.Context, world domain.GroupID, id wire.PlaceID) (restic.Store, error) {
	files, err := n.files(ctx, id)
	if err != nil {
		return nil, err
	}
	return restic.AppendOnly(noting{restic.Below(files, n.pathOf(world)), n, world, id}), nil
}

// noting has each new snapshot checked, and has what a failed backup has left pruned as soon as its job is over.
type noting struct {
	restic.Store
	network *Network
	world   domain.GroupID
	place   wire.PlaceID
}

func (s noting) Put(ctx context.Context, name string, content []byte) error {
	if err := s.Store.Put(ctx, name, content); err != nil {
		_ = s.network.noteFailure(ctx, s.world, s.place) // Otherwise that waits for a day.
		return err
	} else if !restic.IsSnapshot(name) {
		return nil
	}
	return s.network.noteSave(ctx, s.world, s.place)
}

// origin is where the data of a backup comes from.
type origin struct {
	host    domain.HostID
	machine string
}

// nearness is higher the surer it is that a place would be lost together with the origin.
func (o origin) nearness(p place) int {
	switch {
	case p.Host != "" && p.Host == o.host:
		return 2
	case p.Machine != "" && p.Machine == o.machine:
		return 1
	}
	return 0
}

// rank puts first the places that are away from the origin, and of those the one that was used last.
// Where an operator has chosen a place, no controller's disk stands in for it.
func rank(places []place, from origin, used map[wire.PlaceID]entry) []place {
	if slices.ContainsFunc(places, func(p place) bool { return p.Chosen }) {
		places = slices.DeleteFunc(places, func(p place) bool { return !p.Chosen })
	}
	slices.SortFunc(places, func(a, b place) int {
		return cmp.Or(from.nearness(a)-from.nearness(b), used[b.ID].SavedAt.Compare(used[a.ID].SavedAt), cmp.Compare(a.ID, b.ID))
	})
	return places
}

// prepare returns the best place that can take a backup, with the repository made.
func (n *Network) prepare(ctx context.Context, world domain.GroupID, from origin, size domain.Bytes) (place, error) {
	used, err := n.entriesOf(ctx, world)
	if err != nil {
		return place{}, err
	}
	var problems []string
	for _, p := range rank(n.places(ctx), from, used) {
		if err := n.create(ctx, p, world, used[p.ID], size); err != nil {
			problems = append(problems, fmt.Sprintf("%s: %v", p, err))
			continue
		}
		if err := n.noteUse(ctx, world, p); err != nil {
			return place{}, err
		}
		if unseen, _ := n.RecoveryKeyUnseen(ctx); unseen {
			n.reminder.Do(func() {
				n.config.Logger.Warn("if this installation is lost, only its recovery key opens the backups: run `spawner recovery-key`")
			})
		}
		return p, nil
	}
	return place{}, refuse(domain.Conflict, "no place can take the backup: %s", strings.Join(problems, "; "))
}

// create refuses a first backup that cannot fit. Stopped only at the headroom, it would leave the disk full for nothing.
func (n *Network) create(ctx context.Context, p place, world domain.GroupID, used entry, size domain.Bytes) error {
	if p.Problem != "" {
		return errors.New(p.Problem)
	}
	repository := n.repository(p.files, world)
	if p.Spare != nil && *p.Spare == 0 {
		return errors.New("the disk is too full: it is down to its headroom")
	} else if p.Spare != nil && *p.Spare < size && used.SavedAt.Unix() <= 0 {
		if stored, err := repository.Size(ctx); err != nil {
			return err
		} else if need := size - domain.Bytes(stored); *p.Spare < need {
			return fmt.Errorf("the disk is too full: this needs up to %s, and it has %s above its headroom", need.Brief(), p.Spare.Brief())
		}
	}
	return repository.Create(ctx, n.config.RecoveryKey)
}
