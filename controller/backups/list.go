package backups

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/restic"
)

// List reads a world's backups from every place that answers. The world is now on home.
func (n *Network) List(ctx context.Context, world domain.GroupID, home domain.HostID) (wire.BackupList, error) {
	list := wire.BackupList{Backups: []wire.Backup{}, Unreachable: []string{}}
	if err := domain.CheckConfigID(world); err != nil {
		return list, refuse(domain.Invalid, "%v", err)
	}
	unread, err := n.entriesOf(ctx, world)
	if err != nil {
		return list, err
	}
	var newest time.Time
	for _, p := range n.places(ctx) {
		if p.Problem != "" {
			continue
		}
		snapshots, err := n.repository(p.files, world).Snapshots(ctx)
		if err != nil && !errors.Is(err, restic.ErrDamaged) {
			n.config.Logger.Warn("cannot list the backups in a place", "place", p.String(), "error", err)
			continue
		}
		e := unread[p.ID]
		if delete(unread, p.ID); e.SavedAt.After(newest) {
			newest = e.SavedAt
		}
		near := origin{host: home}.nearness(p) > 0 || slices.Contains(e.NearHosts, home)
		for _, s := range slices.DeleteFunc(snapshots, restic.Snapshot.IsDraft) {
			id := s.BackupID()
			list.Backups = append(list.Backups, wire.Backup{
				ID: id, Time: domain.TimeOf(s.Time), Size: domain.Bytes(s.Summary.Size), Stored: domain.Bytes(s.Summary.Stored),
				Minecraft: s.Minecraft(), Host: s.Host(), Place: p.String(), OnOwnHost: near,
				Verified: slices.Contains(e.Verified, id), Damaged: slices.Contains(e.Damaged, id), Torn: s.IsTorn(),
			})
		}
	}
	slices.SortStableFunc(list.Backups, func(a, b wire.Backup) int { return cmp.Compare(a.Time, b.Time) })
	for _, e := range unread {
		if e.SavedAt.Unix() > 0 && e.SavedAt.After(newest) {
			list.Unreachable = append(list.Unreachable, e.PlaceName)
		}
	}
	slices.Sort(list.Unreachable)
	list.RecoveryKeyUnseen, err = n.RecoveryKeyUnseen(ctx)
	return list, err
}

// OnOwnMachine lists those of the worlds, given with their hosts, whose latest backup would be lost together with them.
func (n *Network) OnOwnMachine(ctx context.Context, homes map[domain.GroupID]domain.HostID) (worlds []domain.GroupID, _ error) {
	entries, err := n.entries(ctx)
	latest := map[domain.GroupID]entry{}
	for _, e := range entries {
		if e.SavedAt.Unix() > 0 && e.SavedAt.After(latest[e.World].SavedAt) {
			latest[e.World] = e
		}
	}
	for world, home := range homes {
		if slices.Contains(latest[world].NearHosts, home) {
			worlds = append(worlds, world)
		}
	}
	slices.Sort(worlds)
	return worlds, err
}

// Check refuses a backup that is not whole, or lacks the path. The empty path is the whole world.
func (n *Network) Check(ctx context.Context, world domain.GroupID, id domain.BackupID, path string) error {
	if err := domain.CheckConfigID(world); err != nil {
		return refuse(domain.Invalid, "%v", err)
	}
	p, snapshot, err := n.find(ctx, world, id)
	if err != nil {
		return err
	}
	if err = n.repository(p.files, world).Check(ctx, snapshot, path); errors.Is(err, fs.ErrNotExist) {
		return refuse(domain.NotFound, "%v", err)
	} else if err != nil {
		return refuse(domain.Conflict, "cannot read backup %s in %s: %v", id, p, err)
	}
	return nil
}

// find looks first in the place that was used last.
func (n *Network) find(ctx context.Context, world domain.GroupID, id domain.BackupID) (place, restic.Snapshot, error) {
	unsearched, err := n.entriesOf(ctx, world)
	if err != nil {
		return place{}, restic.Snapshot{}, err
	}
	places := slices.DeleteFunc(n.places(ctx), func(p place) bool { return p.Problem != "" })
	slices.SortStableFunc(places, func(a, b place) int { return unsearched[b.ID].SavedAt.Compare(unsearched[a.ID].SavedAt) })
	var doubt string
	for _, p := range places {
		snapshot, err := n.repository(p.files, world).Snapshot(ctx, string(id))
		if err == nil {
			return p, snapshot, nil
		} else if delete(unsearched, p.ID); !errors.Is(err, fs.ErrNotExist) {
			doubt = fmt.Sprintf("%s cannot be read: %v", p, err)
		}
	}
	for _, e := range unsearched {
		doubt = cmp.Or(doubt, e.PlaceName+" is away")
	}
	if doubt != "" {
		return place{}, restic.Snapshot{}, refuse(domain.Conflict, "cannot find backup %.80q of %s, and %s", id, world, doubt)
	}
	return place{}, restic.Snapshot{}, refuse(domain.NotFound, "%s has no backup %.80q", world, id)
}
