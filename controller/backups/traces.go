package backups

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/restic"
)

// installationFolder tells ours from whatever else a place holds.
var installationFolder = regexp.MustCompile(`^[0-9a-f]+$`)

// shelf is a whole place, with the folders of all installations that have used it.
type shelf interface {
	restic.Store
	// Folders names those that lie directly in dir.
	Folders(ctx context.Context, dir string) ([]string, error)
}

// Trace looks in the places of all living controllers for backups of a world of that name. A database that is new, or
// older than the world, knows nothing of them, so those of every installation and every network of this ID count.
func (n *Network) Trace(ctx context.Context, world domain.GroupID) (wire.WorldTrace, error) {
	trace := n.OwnTrace(ctx, n.id, world)
	for _, peer := range n.config.Peers() {
		if trace.Repository != "" {
			break
		}
		asking, cancel := context.WithTimeout(ctx, peerTimeout)
		if theirs, _ := peer.OwnTrace(asking, n.id, world); theirs != (wire.WorldTrace{}) { // The places of one that is silent are away.
			trace = theirs
		}
		cancel()
	}
	if trace.Problem != "" {
		return trace, refuse(domain.Conflict, "%s", trace.Problem)
	}
	return trace, nil
}

// OwnTrace is [Network.Trace] for the places that this controller reaches itself.
func (s *Service) OwnTrace(ctx context.Context, network domain.NetworkID, world domain.GroupID) (trace wire.WorldTrace) {
	for _, p := range s.ownPlaces() {
		repository, err := findRepository(ctx, p.shelf, network, world)
		if repository != "" {
			p.Location = strings.TrimSuffix(p.Location, s.config.Installation) + repository
			return wire.WorldTrace{Repository: p.String()}
		} else if err != nil && p.Chosen {
			trace.Problem = fmt.Sprintf("cannot read the place for backups: %v", err)
		}
	}
	return trace
}

func findRepository(ctx context.Context, in shelf, network domain.NetworkID, world domain.GroupID) (string, error) {
	installations, err := in.Folders(ctx, ".")
	if err != nil {
		return "", err
	}
	for _, installation := range slices.DeleteFunc(installations, func(name string) bool { return !installationFolder.MatchString(name) }) {
		networks, err := in.Folders(ctx, path.Join(installation, worldsFolder))
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) { // That one is another user's.
			return "", err
		}
		for _, folder := range networks {
			if id, _, _ := strings.Cut(folder, "."); id != string(network) {
				continue
			}
			dir := path.Join(installation, worldsFolder, folder, string(world))
			if used, err := (restic.Repository{Store: restic.Below(in, dir)}).HasSnapshots(ctx); err != nil {
				return "", err
			} else if used {
				return dir, nil
			}
		}
	}
	return "", nil
}
