package controller

import (
	"context"
	"time"

	"spawner/controller/backups"
	"spawner/domain"
	"spawner/projections"
)

const backupUpkeepInterval = 5 * time.Second

func (r *Replica) newBackups() *backups.Service {
	c := r.config
	return backups.New(backups.Config{
		Options: c.Backups, Pool: c.Pool, Installation: c.Installation.Name(), RecoveryKey: c.Installation.Key.RecoveryKey(),
		Controller: c.Self.Name, Disk: c.OwnDisk, Peers: r.backupPeers, Logger: c.Logger,
	})
}

func (r *Replica) backupPeers() (peers []backups.Peer) {
	view, _ := r.Member.View()
	for _, other := range view.Controllers {
		if peer, err := r.config.DialPeer(other.PeerURL); err == nil && other.ID != r.Member.ID() { // The peer watch tells of a wrong URL.
			peers = append(peers, peer)
		}
	}
	return peers
}

func (n *Network) tendBackups(ctx context.Context) {
	upkeep := n.Backups.Upkeep(func(world domain.GroupID) bool {
		busy, _ := projections.Read(n.Follower, func(state *domain.State) (bool, error) {
			g := state.Group(world)
			return g != nil && g.Job() != nil, nil
		})
		return busy
	})
	n.Gateway.every(ctx, backupUpkeepInterval, "backup upkeep", func(ctx context.Context) error { return upkeep.Run(ctx, time.Now()) })
}

func (n *Network) backUpInstallation(ctx context.Context) {
	schedule := n.Backups.InstallationSchedule(n.replica.config.WriteBackup)
	n.Gateway.every(ctx, backupUpkeepInterval, "installation backup", func(ctx context.Context) error { return schedule.Run(ctx, time.Now()) })
}
