package node

import (
	"net/http"
	"os"
	"path/filepath"
	"time"

	"spawner/api/client"
	"spawner/controller/backups"
	"spawner/domain"
)

// backupPatience carries a host's backup over the restart of a controller.
const backupPatience = 15 * time.Second

// ownDisk describes the place for backups that every controller has.
func (c *controllerNode) ownDisk() (disk backups.Disk, err error) {
	disk.Machine, _ = os.Hostname() // It only helps to keep backups off their own machine.
	disk.Host = func() domain.HostID {
		membership, _ := c.config.DataDir.Membership() // The agent tells of a damaged one.
		return membership.Host
	}
	disk.Dir, err = filepath.Abs(c.config.DataDir.Backups())
	return disk, err
}

func (c *controllerNode) backupPeers(shared *http.Client) func(url string) (backups.Peer, error) {
	return func(url string) (backups.Peer, error) {
		return client.New(client.Config{URL: url, Token: c.installation.Key.PeerToken(), HTTP: shared})
	}
}

// prepareBackups keeps the recovery key beside the backups, which the loss of the database alone must not lock.
// Neither a full disk nor a missing one is a reason to keep a network down.
func (c *controllerNode) prepareBackups() {
	file, key := c.config.DataDir.RecoveryKey(c.installation.Name()), c.installation.Key.RecoveryKey()
	if saved, _ := file.Read(); saved != key {
		if err := file.Save(key); err != nil {
			c.logger.Warn("cannot save the recovery key", "error", err)
		}
	}
	go func() { // A network share can hang.
		for _, place := range c.replica.Backups.OwnPlaces() {
			if place.Chosen && place.Problem != "" {
				c.logger.Warn("cannot use --backup-to", "problem", place.Problem)
			}
		}
	}()
}

// hostClient returns a client that carries the host's credential.
func (a *agentNode) hostClient() *http.Client {
	calls := client.NewHTTPClient(a.membership.Pin)
	calls.Transport = asHost{calls.Transport, a.membership}
	return calls
}
