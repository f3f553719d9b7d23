// Package backups keeps a restic repository for each world, and one for the installation itself.
//
// The repositories are the truth. The database only notes which places have been used, and what has been checked there.
package backups

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/restic"
)

// Options are the operator's choices.
type Options struct {
	// To takes the place of the controllers' own disks.
	To Target
	// Headroom is the free space that backups leave on a disk.
	Headroom domain.Bytes
	Keep     Keep
	// InstallationEvery is the time between two backups of the installation. Zero makes none.
	InstallationEvery time.Duration
	// InstallationDelay keeps those away from a controller's start, which has enough to do.
	InstallationDelay time.Duration
}

// Config is what one controller needs.
type Config struct {
	Options
	Pool *pgxpool.Pool
	// Installation names the folder that keeps installations apart in a place that they share.
	Installation string
	RecoveryKey  string
	// Controller is this one's name.
	Controller string
	Disk       Disk
	// Peers returns the other living controllers.
	Peers  func() []Peer
	Logger *slog.Logger
}

// Disk is the directory for backups on a controller's own disk.
type Disk struct {
	Dir, Machine string
	// Host is the one that shares the controller's data directory, if there is one.
	Host func() domain.HostID
}

// Peer is another controller.
type Peer interface {
	BackupPlaces(context.Context) ([]wire.BackupPlace, error)
	PlaceFiles(wire.PlaceID) restic.Store
	OwnTrace(context.Context, domain.NetworkID, domain.GroupID) (wire.WorldTrace, error)
}

// Service is one controller's way to every place of the installation.
type Service struct {
	config Config
	// marking keeps two requests from giving a new directory two IDs.
	marking sync.Mutex
	// holders has the [peerFiles] of each place that another controller last answered for.
	holders  sync.Map
	reminder sync.Once
}

// New touches no place yet.
func New(config Config) *Service { return &Service{config: config} }

// Recovery returns the recovery key, and notes that an operator has it.
func (s *Service) Recovery(ctx context.Context) (wire.Recovery, error) {
	recovery := wire.Recovery{Key: s.config.RecoveryKey}
	for _, p := range s.places(ctx) {
		recovery.Places = append(recovery.Places, p.BackupPlace)
	}
	_, err := s.config.Pool.Exec(ctx, `UPDATE installation SET recovery_key_shown = true`)
	return recovery, err
}

// RecoveryKeyUnseen says that there are backups, and that no operator has asked for their key.
func (s *Service) RecoveryKeyUnseen(ctx context.Context) (unseen bool, err error) {
	err = s.config.Pool.QueryRow(ctx, `
		SELECT NOT recovery_key_shown AND EXISTS (SELECT FROM backup_repositories) FROM installation`).Scan(&unseen)
	return unseen, err
}

// Network is the backups of one network.
type Network struct {
	*Service
	id     domain.NetworkID
	folder string
}

// Network takes the folder that keeps the network from an earlier one of its ID.
func (s *Service) Network(id domain.NetworkID, folder string) *Network {
	return &Network{s, id, folder}
}

// theInstallation stands where a world would. The default network looks after its repository.
const theInstallation domain.GroupID = ""

// The folders that an installation has in a place.
const (
	InstallationFolder = "installation"
	worldsFolder       = "worlds"
)

// pathOf is where a repository lies in the installation's folder of any place.
func (n *Network) pathOf(world domain.GroupID) string {
	if world == theInstallation {
		return InstallationFolder
	}
	return worldsFolder + "/" + n.folder + "/" + string(world)
}

func (n *Network) repository(in restic.Store, world domain.GroupID) restic.Repository {
	path := n.pathOf(world)
	return restic.Repository{Store: restic.Below(in, path), Key: restic.DeriveKey(n.config.RecoveryKey, path)}
}
