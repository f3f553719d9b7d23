package layers

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"

	"spawner/domain"
)

const (
	// SmallLimit is the size up to which files travel in batches.
	SmallLimit = 256 << 10
	// BatchLimit holds the encoding of any batch that [SendFiles] makes.
	BatchLimit = 8 << 20

	batchBytes = 4 << 20
	batchFiles = 1000
	// parallelBatches keeps both ends and the database busy.
	parallelBatches = 3
)

var errNotSmall = fmt.Errorf("a file in a batch can have at most %d bytes", SmallLimit)

// Batch holds small files by their checksums, so that they share one request and one statement.
type Batch map[domain.Checksum][]byte

// Size adds up the contents.
func (b Batch) Size() (size int64) {
	for _, content := range b {
		size += int64(len(content))
	}
	return size
}

// Encode returns a tar archive in which each file is named for its checksum.
func (b Batch) Encode() ([]byte, error) {
	var encoded bytes.Buffer
	archive := tar.NewWriter(&encoded)
	for checksum, content := range b {
		if err := archive.WriteHeader(&tar.Header{Name: string(checksum), Size: int64(len(content))}); err != nil {
			return nil, err
		}
		_, _ = archive.Write(content) // it fits its header, and goes to memory
	}
	err := archive.Close()
	return encoded.Bytes(), err
}

// DecodeBatch reads what [Batch.Encode] wrote. It does not verify the checksums.
func DecodeBatch(encoded []byte) (Batch, error) {
	batch, archive, size := Batch{}, tar.NewReader(bytes.NewReader(encoded)), int64(0)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return batch, nil
		} else if err != nil {
			return nil, err
		}
		if size += header.Size; header.Size < 0 || header.Size > SmallLimit || size > BatchLimit { // a sparse file takes no room in the archive
			return nil, fmt.Errorf("%w, and all of them %d", errNotSmall, BatchLimit)
		}
		content := make([]byte, header.Size)
		if _, err := io.ReadFull(archive, content); err != nil {
			return nil, err
		}
		batch[domain.Checksum(header.Name)] = content
	}
}

// batches divides up the small ones among some files.
func (m Manifest) batches() iter.Seq[Manifest] {
	return func(yield func(Manifest) bool) {
		var batch Manifest
		var size int64
		for _, file := range m {
			if file.Size > SmallLimit {
				continue
			}
			if batch, size = append(batch, file), size+file.Size; size >= batchBytes || len(batch) == batchFiles {
				if !yield(batch) {
					return
				}
				batch, size = nil, 0
			}
		}
		if batch != nil {
			yield(batch)
		}
	}
}
