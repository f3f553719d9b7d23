package cli

import (
	"context"
	"io"
	"sync"

	"spawner/domain"
	"spawner/internal/layers"
)

// uploadMeter is a [layers.Receiver] that shows how much has been uploaded.
type uploadMeter struct {
	layers.Receiver
	line *progressLine

	mu          sync.Mutex
	sent, total int64
}

func newUploadMeter(to layers.Receiver, total int64, out io.Writer) *uploadMeter {
	return &uploadMeter{Receiver: to, line: newProgressLine(out), total: total}
}

func (m *uploadMeter) AddBlob(ctx context.Context, checksum domain.Checksum, content *io.SectionReader) error {
	return m.Receiver.AddBlob(ctx, checksum, io.NewSectionReader(&meteredFile{uploadMeter: m, content: content}, 0, content.Size()))
}

// meteredFile counts how far it has been read, so that a retry counts nothing twice.
type meteredFile struct {
	*uploadMeter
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

func (m *uploadMeter) finish() { m.line.finish() }
