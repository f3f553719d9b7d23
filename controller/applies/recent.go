package applies

import (
	"context"
	"sync"

	"spawner/domain"
	"spawner/internal/layers"
)

// recentEntries take about 10 MB.
const recentEntries = 50_000

// RecentManifests spares each page the decoding of a large template's list of files. The zero value is empty.
type RecentManifests struct {
	mu      sync.Mutex
	kept    map[domain.Checksum]layers.Manifest
	entries int
}

// get starts afresh once it is full.
func (r *RecentManifests) get(ctx context.Context, library *layers.Library, checksum domain.Checksum) (layers.Manifest, error) {
	r.mu.Lock()
	manifest, known := r.kept[checksum]
	r.mu.Unlock()
	if known {
		return manifest, nil
	}
	manifest, err := library.Manifest(ctx, checksum)
	if err != nil || len(manifest) > recentEntries {
		return manifest, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.entries += len(manifest); r.kept == nil || r.entries > recentEntries {
		r.kept, r.entries = map[domain.Checksum]layers.Manifest{}, len(manifest)
	}
	r.kept[checksum] = manifest
	return manifest, nil
}
