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

func (m *uploadMeter) AddBatch(ctx context.Context, batch layers.Batch) error {
	err := m.Receiver.AddBatch(ctx, batch)
	if err == nil {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.advance(batch.Size())
	}
	return err
}

// advance needs the lock.
func (m *uploadMeter) advance(size int64) {
	m.sent += size
	m.line.show("Uploading", m.sent, max(m.total, m.sent))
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
	end := max(f.reached, offset+int64(n))
	f.advance(end - f.reached)
	f.reached = end
	return n, err
}

func (m *uploadMeter) finish() { m.line.finish() }
