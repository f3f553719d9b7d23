package restic

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"sync"
	"sync/atomic"
)

const (
	chunkSize = 512 << 10
	packSize  = 8 << 20
	// An index file is written after this many packs or blobs, so that a save that is cut loses little.
	packsInAnIndex = 32
	blobsInAnIndex = 20_000
	// compressedFlag is added to a blob's kind in the header of a pack.
	compressedFlag = 2
)

// writer puts blobs into packs, and those into the index. Several goroutines may use it.
type writer struct {
	Repository
	// has says which blobs need not be stored.
	has    func(blobName) bool
	stored atomic.Int64

	mu    sync.Mutex
	added map[blobName]bool
	// open has a pack for each kind of blob, since the two may not share one.
	open      [2]*openPack
	unindexed []*pack
}

type openPack struct {
	content []byte
	blobs   []blob
}

var compressionBuffers = sync.Pool{New: func() any { return new([]byte) }}

func (r Repository) newWriter(has func(blobName) bool) *writer {
	return &writer{Repository: r, has: has, added: map[blobName]bool{}}
}

// add stores a blob unless the repository has it. After an error, the writer may have lost any blob that it took.
func (w *writer) add(ctx context.Context, kind blobKind, plain []byte) (ID, error) {
	name := blobName{sha256.Sum256(plain), kind}
	if w.has(name) || !w.claim(name) {
		return name.ID, nil
	}
	if err := inTransit.Acquire(ctx, 1); err != nil {
		return name.ID, err
	}
	defer inTransit.Release(1)
	buffer := compressionBuffers.Get().(*[]byte)
	defer compressionBuffers.Put(buffer)
	*buffer = compressor().EncodeAll(plain, (*buffer)[:0])
	full := w.append(blob{blobName: name, Uncompressed: uint32(len(plain))}, *buffer)
	return name.ID, w.upload(ctx, full)
}

func (w *writer) claim(name blobName) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	taken := w.added[name]
	w.added[name] = true
	return !taken
}

// append returns the pack if that fills it.
func (w *writer) append(b blob, compressed []byte) *openPack {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.open[b.Kind] == nil {
		w.open[b.Kind] = &openPack{}
		if b.Kind == dataBlob {
			w.open[b.Kind].content = make([]byte, 0, UsualFileSize)
		}
	}
	p := w.open[b.Kind]
	b.Offset, b.Length = uint32(len(p.content)), uint32(len(compressed)+sealOverhead)
	p.content, p.blobs = w.Key.seal(p.content, compressed), append(p.blobs, b)
	if len(p.content) < packSize && len(p.blobs) < blobsInAnIndex {
		return nil
	}
	w.open[b.Kind] = nil
	return p
}

func (w *writer) upload(ctx context.Context, p *openPack) error {
	if p == nil {
		return nil
	}
	var header []byte
	for _, b := range p.blobs {
		header = append(header, byte(b.Kind)+compressedFlag)
		header = binary.LittleEndian.AppendUint32(header, b.Length)
		header = binary.LittleEndian.AppendUint32(header, b.Uncompressed)
		header = append(header, b.ID[:]...)
	}
	content := binary.LittleEndian.AppendUint32(w.Key.seal(p.content, header), uint32(len(header)+sealOverhead))
	id := sha256.Sum256(content)
	if err := w.Store.Put(ctx, fileName(packsDir, id), content); err != nil {
		return err
	}
	w.stored.Add(int64(len(content)))

	w.mu.Lock()
	var due []*pack
	if w.unindexed = append(w.unindexed, &pack{ID: id, Blobs: p.blobs}); len(w.unindexed) >= packsInAnIndex {
		due, w.unindexed = w.unindexed, nil
	}
	w.mu.Unlock()
	return w.writeIndex(ctx, due)
}

// flush follows the last add.
func (w *writer) flush(ctx context.Context) error {
	for kind, p := range w.open {
		w.open[kind] = nil
		if err := w.upload(ctx, p); err != nil {
			return err
		}
	}
	due := w.unindexed
	w.unindexed = nil
	return w.writeIndex(ctx, due)
}

func (r Repository) writeIndex(ctx context.Context, packs []*pack) error {
	for len(packs) > 0 {
		n := 0
		for blobs := 0; n < len(packs) && blobs < blobsInAnIndex; n++ {
			blobs += len(packs[n].Blobs)
		}
		if _, err := writeDocument(ctx, r, indexDir, indexFile{packs[:n]}); err != nil {
			return err
		}
		packs = packs[n:]
	}
	return nil
}
