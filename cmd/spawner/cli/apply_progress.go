package cli

import (
	"context"
	"io"
	"sync"

	"spawner/domain"
	"spawner/internal/layers"
)

// meter is a shelver that shows how much has been uploaded.
type meter struct {
	layers.Shelver
	line *progressLine

	mu          sync.Mutex
	sent, total int64
}

func newMeter(to layers.Shelver, total int64, out io.Writer) *meter {
	return &meter{Shelver: to, line: newProgressLine(out), total: total}
}

func (m *meter) AddBlob(ctx context.Context, checksum domain.Checksum, content *io.SectionReader) error {
	return m.Shelver.AddBlob(ctx, checksum, io.NewSectionReader(&meteredFile{meter: m, content: content}, 0, content.Size()))
}

// meteredFile counts how far it has been read, so that a retry counts nothing twice.
type meteredFile struct {
	*meter
	content io.ReaderAt
	reached int64
}

func (f *meteredFile) ReadAt(into []byte, offset int64) (int, error) {
	n, err := f.content.ReadAt(into, offset)
	f.mu.Lock()
	defer f.mu.Unlock()
	if end := offset + int64(n); end > f.reached {
		f.sent, f.reached = f.sent+end-f.reached, end
	}
	f.line.show("Uploading", f.sent, max(f.total, f.sent))
	return n, err
}

func (m *meter) finish() { m.line.finish() }
