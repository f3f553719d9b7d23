package restic

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
)

const (
	// holeSize is the least run of zeros that stays a hole in a sparse file.
	holeSize = 64 << 10
	// gapLimit is how much of a pack is downloaded in vain to save a request.
	gapLimit = 64 << 10
)

var (
	zeros     [chunkSize]byte
	zeroChunk = sync.OnceValue(func() ID { return sha256.Sum256(zeros[:]) })
)

// destination is a part of a file.
type destination struct {
	name   string
	offset int64
	// blank says that it holds only zeros so far.
	blank bool
}

// compare gives a file its size, and notes the pieces that it lacks.
func (f *fetcher) compare(ctx context.Context, wanted named) error {
	var had int64
	info, err := f.root.Lstat(wanted.name)
	if err == nil && stampOf(info).links > 1 { // Writing to it would change another file.
		err = f.root.Remove(wanted.name)
	} else if err == nil {
		had, err = info.Size(), f.root.Chmod(wanted.name, 0o600)
	}
	if err := unlessAbsent(err); err != nil {
		return err
	}
	file, err := f.root.OpenFile(wanted.name, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	var offset int64
	for _, id := range wanted.content {
		offset += f.blobs[blobName{id, dataBlob}].size()
	}
	if err := file.Truncate(offset); err != nil {
		return err
	}
	chunk := chunks.Get().(*[chunkSize]byte)
	defer chunks.Put(chunk)
	offset = 0
	for _, id := range wanted.content {
		size := f.blobs[blobName{id, dataBlob}].size()
		blank, right := offset >= had, offset >= had && id == zeroChunk()
		if !blank && size <= chunkSize {
			if _, err := file.ReadAt(chunk[:size], offset); cmp.Or(err, ctx.Err()) != nil {
				return cmp.Or(err, ctx.Err())
			}
			blank, right = bytes.Equal(chunk[:size], zeros[:size]), sha256.Sum256(chunk[:size]) == id
		}
		if !right {
			f.meter.add(0, size)
			f.mu.Lock()
			f.lacking[id] = append(f.lacking[id], destination{wanted.name, offset, blank})
			f.mu.Unlock()
		}
		offset += size
	}
	return nil
}

func (f *fetcher) download(ctx context.Context) error {
	var places []location
	for id := range f.lacking {
		places = append(places, f.blobs[blobName{id, dataBlob}])
	}
	if err := f.checkRoom(places); err != nil {
		return err
	}
	return each(ctx, workers, runs(places), func(ctx context.Context, run []location) error {
		if err := f.checkRoom(run); err != nil { // Others fill the disk too.
			return err
		}
		return f.readBlobs(ctx, run, f.write)
	})
}

func (f *fetcher) checkRoom(places []location) error {
	var need int64
	for _, at := range places {
		need += at.size() * int64(len(f.lacking[at.ID]))
	}
	if f.Room == nil || need == 0 {
		return nil
	}
	return f.Room(need)
}

func (f *fetcher) write(at location, plain []byte) error {
	for _, to := range f.lacking[at.ID] {
		file, err := f.root.OpenFile(to.name, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		for done := 0; done < len(plain) && err == nil; done += holeSize {
			if part := plain[done:min(done+holeSize, len(plain))]; !to.blank || !bytes.Equal(part, zeros[:len(part)]) {
				_, err = file.WriteAt(part, to.offset+int64(done))
			}
		}
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
		f.meter.add(int64(len(plain)), 0)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.result.Downloaded += int64(at.Length)
	return nil
}

// runs sorts blobs into groups that one request can read.
func runs(places []location) (grouped [][]location) {
	slices.SortFunc(places, func(a, b location) int {
		return cmp.Or(bytes.Compare(a.pack.ID[:], b.pack.ID[:]), cmp.Compare(a.Offset, b.Offset))
	})
	first := 0
	for n, at := range places {
		if n+1 == len(places) || places[n+1].pack != at.pack || int64(places[n+1].Offset) > at.end()+gapLimit ||
			at.end()-int64(places[first].Offset) >= packSize {
			grouped, first = append(grouped, places[first:n+1]), n+1
		}
	}
	return grouped
}

// readBlobs hands over each blob of a run, once it is checked.
func (r Repository) readBlobs(ctx context.Context, run []location, take func(at location, plain []byte) error) error {
	if err := inTransit.Acquire(ctx, 1); err != nil {
		return err
	}
	defer inTransit.Release(1)
	start := int64(run[0].Offset)
	part, err := r.readPack(ctx, run[0].pack.ID, Span{start, run[len(run)-1].end() - start})
	if err != nil {
		return err
	}
	chunk := chunks.Get().(*[chunkSize]byte)
	defer chunks.Put(chunk)
	for _, at := range run {
		plain, err := r.openBlob(at.blob, part, start, chunk[:])
		if err != nil {
			return fmt.Errorf("%s is %w", fileName(packsDir, at.pack.ID), err)
		}
		if err := take(at, plain); err != nil {
			return err
		}
	}
	return nil
}
