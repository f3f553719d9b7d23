package layers

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"slices"
	"sync"
	"time"

	"spawner/domain"
)

// usage keeps a cache within its limit. It counts an item from when a start asks
// for it, so room is made before the download.
type usage struct {
	store *Store
	limit int64

	mu    sync.Mutex
	items map[item]*use
	total int64
}

type use struct {
	item
	size    int64
	holders int
	// last is, after a restart, when the item was downloaded.
	last time.Time
}

func measureUsage(store *Store, limit int64) (*usage, error) {
	u := &usage{store: store, limit: limit, items: map[item]*use{}}
	for _, kind := range []itemKind{manifests, blobs} {
		entries, err := os.ReadDir(store.kindDir(kind))
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			info, err := entry.Info()
			if err != nil {
				return nil, err
			}
			found := u.use(item{kind, domain.Checksum(entry.Name())})
			found.last = info.ModTime()
			u.resize(found, info.Size())
		}
	}
	u.evict()
	return u, nil
}

// hold protects items, given with their expected sizes, until release is called.
func (u *usage) hold(sizes map[item]int64) (release func()) {
	u.mu.Lock()
	defer u.mu.Unlock()
	held := make([]*use, 0, len(sizes))
	for wanted, size := range sizes {
		one := u.use(wanted)
		one.holders++
		u.resize(one, max(one.size, size))
		held = append(held, one)
	}
	u.evict()
	return func() { u.release(held) }
}

func (u *usage) release(held []*use) {
	u.mu.Lock()
	defer u.mu.Unlock()
	now := time.Now()
	for _, one := range held {
		one.last = now
		if one.holders--; one.holders > 0 {
			continue
		}
		// Its download may have failed, or have been of unknown size.
		if info, err := os.Stat(u.store.path(one.item)); err == nil {
			u.resize(one, info.Size())
		} else if errors.Is(err, fs.ErrNotExist) {
			u.forget(one)
		}
	}
	u.evict()
}

func (u *usage) use(of item) *use {
	if u.items[of] == nil {
		u.items[of] = &use{item: of}
	}
	return u.items[of]
}

func (u *usage) resize(one *use, size int64) {
	u.total += size - one.size
	one.size = size
}

func (u *usage) forget(one *use) {
	u.resize(one, 0)
	delete(u.items, one.item)
}

func (u *usage) evict() {
	if u.total <= u.limit {
		return
	}
	var idle []*use
	for _, one := range u.items {
		if one.holders == 0 {
			idle = append(idle, one)
		}
	}
	slices.SortFunc(idle, func(a, b *use) int { return cmp.Or(a.last.Compare(b.last), cmp.Compare(b.size, a.size)) })
	for _, one := range idle {
		if u.total <= u.limit {
			return
		}
		if err := os.Remove(u.store.path(one.item)); err == nil || errors.Is(err, fs.ErrNotExist) {
			u.forget(one)
		}
	}
}
