package agent

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"spawner/agent/mcping"
	"spawner/domain"
)

const recordFile = "record.json"

// record is what the next agent needs to adopt an instance. That it exists means
// that the instance has had its one launch.
type record struct {
	Group   domain.GroupID   `json:"groupId"`
	Mark    domain.LogMark   `json:"mark"`
	Grace   domain.Duration  `json:"grace"`
	Ready   domain.Readiness `json:"ready"`
	Address string           `json:"address"`
	Port    uint16           `json:"port"`
	Token   fingerprint      `json:"tokenFingerprint"`
	Secrets mask             `json:"secretFingerprints,omitempty"`
	Failure domain.Failure   `json:"failure,omitzero"`
	Clean   bool             `json:"clean,omitempty"`
	Orderly bool             `json:"orderly,omitempty"`
	// ReportsAfter is when the newest crash report that is not this server's was written.
	ReportsAfter time.Time   `json:"reportsAfter,omitzero"`
	Game         game        `json:"game,omitzero"`
	Script       scriptWatch `json:"script,omitzero"`
	RCONPort     uint16      `json:"rconPort,omitempty"`
	// ProxyHeader says that the server takes only connections that begin as a load balancer's do.
	ProxyHeader mcping.ProxyHeader `json:"proxyHeader,omitempty"`

	Persistent bool              `json:"persistent,omitempty"`
	Left       *domain.LeftFiles `json:"left,omitempty"`
	// Ended says that Cutoff has been judged.
	Ended  bool          `json:"ended,omitempty"`
	Cutoff domain.Cutoff `json:"cutoff,omitempty"`

	Configurator domain.Configurator `json:"configurator,omitempty"`
	Resources    domain.Resources    `json:"resources,omitzero"`
}

// recordOf holds what is known of an instance before its launch.
func recordOf(start domain.Order) record {
	r := record{Group: start.Group, Mark: start.Mark, Grace: start.Grace, Persistent: start.Persistent}
	if start.Variant != nil {
		r.Resources = start.Variant.Resources
	}
	return r
}

// tombstone outlives a stopped instance, to refuse a start that arrives late.
type tombstone struct {
	writtenAt time.Time
	cutoff    domain.Cutoff
}

// Instances lists the instances that have a directory.
func (s Site) Instances() ([]domain.InstanceID, error) {
	return instancesIn(filepath.Join(s.Dir, instancesDir))
}

func instancesIn(dir string) ([]domain.InstanceID, error) {
	entries, err := os.ReadDir(dir)
	var ids []domain.InstanceID
	for _, entry := range entries {
		if id := domain.InstanceID(entry.Name()); domain.CheckGeneratedID(id) == nil {
			ids = append(ids, id)
		}
	}
	return ids, err
}

// Ports lists those that the site's servers were given.
func (s Site) Ports() (ports []uint16) {
	ids, _ := s.Instances() // a site that cannot be read shows none
	for _, id := range ids {
		if saved, err := s.record(id); err == nil {
			ports = append(ports, saved.Port)
		}
	}
	return ports
}

func (s Site) record(id domain.InstanceID) (record, error) {
	return readJSON[record](filepath.Join(s.InstanceDir(id), recordFile))
}

// saveRecord does not wait for the disk: only a crash of the whole machine can
// lose the write, and that ends the server too.
func (d *directory) saveRecord(id domain.InstanceID, saved record) error {
	if err := os.MkdirAll(d.InstanceDir(id), 0o700); err != nil {
		return err
	}
	return writeJSON(filepath.Join(d.InstanceDir(id), recordFile), saved, func(*os.File) error { return nil })
}

func (d *directory) tombstonePath(id domain.InstanceID) string {
	return filepath.Join(d.Dir, tombstonesDir, string(id))
}

func (d *directory) tombstones() (map[domain.InstanceID]tombstone, error) {
	ids, err := instancesIn(filepath.Join(d.Dir, tombstonesDir))
	if err != nil {
		return nil, err
	}
	tombstones := make(map[domain.InstanceID]tombstone, len(ids))
	for _, id := range ids {
		info, err := os.Stat(d.tombstonePath(id))
		if err != nil {
			return nil, err
		}
		text, err := os.ReadFile(d.tombstonePath(id))
		if err != nil {
			return nil, err
		}
		cutoff := domain.Cutoff(text)
		if cutoff.Phrase() == "" { // an earlier release wrote only that it had killed the server
			cutoff = cutoffIf(len(text) > 0)
		}
		tombstones[id] = tombstone{writtenAt: info.ModTime(), cutoff: cutoff}
	}
	return tombstones, nil
}

// writeTombstone creates the tombstone, and keeps a cutoff that it holds already.
func (d *directory) writeTombstone(id domain.InstanceID, cutoff domain.Cutoff) error {
	stone, err := os.OpenFile(d.tombstonePath(id), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	info, err := stone.Stat()
	if err == nil && info.Size() == 0 {
		_, err = stone.WriteString(string(cutoff))
	}
	return errors.Join(err, stone.Close())
}

func (d *directory) dropTombstone(id domain.InstanceID) error {
	return os.Remove(d.tombstonePath(id))
}

// destroy calls stop, then removes all of the instance but its tombstone. It is safe to repeat, and removes the
// record only once the tombstone is written.
func (d *directory) destroy(ctx context.Context, runtime Runtime, id domain.InstanceID, stop func() (domain.Cutoff, error)) error {
	// A full disk must not prevent the very stop that frees some of it.
	unmarked := d.writeTombstone(id, "") != nil
	cutoff, err := stop()
	if cutoff != "" {
		_ = d.writeTombstone(id, cutoff) // Only a later agent would miss it.
	}
	if err != nil {
		return err
	}
	if err := runtime.Remove(ctx, id); err != nil {
		return err
	}
	if unmarked {
		if err := errors.Join(removeTree(d.DataDir(id)), d.writeTombstone(id, cutoff)); err != nil {
			return err
		}
	}
	return d.removeOrSetAside(id)
}

// removeOrSetAside lets no file of another user keep an instance from ending.
func (d *directory) removeOrSetAside(id domain.InstanceID) error {
	denied := removeTree(d.InstanceDir(id))
	if !errors.Is(denied, fs.ErrPermission) {
		return denied
	}
	aside := filepath.Join(d.Dir, "undeletable-"+string(id))
	d.Logger.Warn("a server's directory holds files of another user: delete it as root", "path", aside, "error", denied)
	return os.Rename(d.InstanceDir(id), aside)
}

// removeTree also removes directories that a server made read-only.
func removeTree(path string) error {
	if err := os.RemoveAll(path); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	_ = filepath.WalkDir(path, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700) // If this fails, so does the removal below.
		}
		return nil
	})
	return os.RemoveAll(path)
}
