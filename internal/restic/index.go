package restic

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"sync"

	"golang.org/x/sync/errgroup"
)

// blobKind says whether a blob is a piece of a file or the list of a directory.
type blobKind uint8

const (
	dataBlob blobKind = iota
	treeBlob
)

func (k blobKind) MarshalText() ([]byte, error) { return []byte([]string{"data", "tree"}[k]), nil }

func (k *blobKind) UnmarshalText(text []byte) error {
	if *k = dataBlob; string(text) == "tree" {
		*k = treeBlob
	}
	return nil
}

type blobName struct {
	ID   ID       `json:"id"`
	Kind blobKind `json:"type"`
}

// blob is one entry of a pack.
type blob struct {
	blobName
	Offset uint32 `json:"offset"`
	Length uint32 `json:"length"`
	// Uncompressed is zero for a blob that is not compressed.
	Uncompressed uint32 `json:"uncompressed_length,omitempty"`
}

func (b *blob) size() int64 {
	if b.Uncompressed > 0 {
		return int64(b.Uncompressed)
	}
	return int64(b.Length) - sealOverhead
}

func (b *blob) end() int64 { return int64(b.Offset) + int64(b.Length) }

type pack struct {
	ID    ID     `json:"id"`
	Blobs []blob `json:"blobs"`
}

type indexFile struct {
	Packs []*pack `json:"packs"`
}

type location struct {
	pack *pack
	*blob
}

// index says where the blobs of a repository are. It leaves out packs that are gone, so that a save stores their content anew.
type index struct {
	// files are those that it was read from, and stored is all the packs that the store has.
	files, stored map[ID]File
	packs         map[ID]*pack
	blobs         map[blobName]location
	// stale says that the files name a pack twice, or one that is gone.
	stale bool
	// damage names the files that could not be read.
	damage error
}

func (r Repository) loadIndex(ctx context.Context) (x *index, err error) {
	x = &index{packs: map[ID]*pack{}, blobs: map[blobName]location{}}
	if x.files, err = r.list(ctx, indexDir); err != nil {
		return nil, err
	}
	if x.stored, err = r.list(ctx, packsDir); err != nil {
		return nil, err
	}
	var mu sync.Mutex
	reads, reading := errgroup.WithContext(ctx)
	reads.SetLimit(workers)
	for id := range x.files {
		reads.Go(func() error {
			file, err := readDocument[indexFile](reading, r, indexDir, id)
			mu.Lock()
			defer mu.Unlock()
			if errors.Is(err, ErrDamaged) || errors.Is(err, fs.ErrNotExist) {
				x.damage = fmt.Errorf("%s is %w; `restic repair index` makes it anew", fileName(indexDir, id), ErrDamaged)
				return nil
			}
			for _, p := range file.Packs {
				x.add(p)
			}
			return err
		})
	}
	return x, reads.Wait()
}

func (x *index) add(p *pack) {
	if p == nil || x.packs[p.ID] != nil || x.stored[p.ID].Size == 0 {
		x.stale = true
		return
	}
	x.packs[p.ID] = p
	for n, b := range p.Blobs {
		// Of two copies, the newer was made because of something that was wrong with the older, or its pack.
		other, twice := x.blobs[b.blobName]
		if b.end() <= x.stored[p.ID].Size && (!twice || x.stored[p.ID].Time.After(x.stored[other.pack.ID].Time)) {
			x.blobs[b.blobName] = location{p, &p.Blobs[n]}
		}
	}
}

func (x *index) hasAll(content []ID) bool {
	for _, id := range content {
		if _, has := x.blobs[blobName{id, dataBlob}]; !has {
			return false
		}
	}
	return true
}

// openBlob takes a blob out of the part of its pack that begins at offset, which it overwrites.
func (r Repository) openBlob(b *blob, part []byte, offset int64, buffer []byte) ([]byte, error) {
	if b.end()-offset > int64(len(part)) {
		return nil, fmt.Errorf("%w: it is cut short", ErrDamaged)
	}
	plain, err := r.Key.open(part[int64(b.Offset)-offset : b.end()-offset])
	if err == nil && b.Uncompressed > 0 {
		plain, err = decompressor().DecodeAll(plain, buffer[:0])
	}
	if err != nil || sha256.Sum256(plain) != b.ID {
		return nil, fmt.Errorf("%w: it does not match its checksum", ErrDamaged)
	}
	return plain, nil
}
