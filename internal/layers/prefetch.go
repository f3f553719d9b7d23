package layers

import (
	"context"

	"spawner/domain"
	"spawner/internal/disk"
)

// Budget is how much one round of prefetching may keep, so that it does not push out what it has just fetched, or what servers use.
type Budget struct {
	left    int64
	counted map[domain.Checksum]bool
}

// spend takes all of the files or none, and counts each content once.
func (b *Budget) spend(files Manifest) bool {
	more := map[domain.Checksum]bool{}
	left := b.left
	for _, file := range files {
		if !b.counted[file.Hash] && !more[file.Hash] {
			more[file.Hash], left = true, left-file.Size
		}
	}
	if left < 0 {
		return false
	}
	b.left = left
	for hash := range more {
		b.counted[hash] = true
	}
	return true
}

// NewBudget is half of the cache.
func (c *Cache) NewBudget() *Budget { return &Budget{c.usage.limit / 2, map[domain.Checksum]bool{}} }

// Prefetch downloads what a stack needs, unless that is beyond the budget. It leaves some of the disk free.
func (c *Cache) Prefetch(ctx context.Context, stack []domain.Layer, budget *Budget, keep domain.Bytes) (fetched bool, _ error) {
	contents, err := c.Contents(ctx, stack)
	if err != nil {
		return false, err
	}
	merged, err := Everything(contents)
	if err != nil || !budget.spend(merged) {
		return false, err
	}
	if err := disk.CheckRoom(c.store.dir, domain.Bytes(Manifest(c.store.missing(merged)).Size()), keep); err != nil {
		return false, err
	}
	release, err := c.fetch(ctx, stack, contents, merged)
	release()
	return err == nil, err
}
