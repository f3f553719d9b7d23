package bus

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"spawner/domain"
	"spawner/internal/plaintext"
)

const (
	// LineLimit is how many bytes of a line of output are kept.
	LineLimit = 4 << 10
	// batchLimit bounds a message in the log stream.
	batchLimit = 16 << 10
)

// Cursor is a place in one server's output. It rises from line to line and stays
// the same when a line is read again, so readers can skip what was sent twice.
type Cursor int64

// LogBatch is consecutive lines of one server that travel together. The zero
// value is empty.
type LogBatch struct {
	// encoded holds "CURSOR TEXT" and a line feed for each line.
	encoded []byte
}

// Add appends a line that has no line feed, unless the batch is too full for it.
func (b *LogBatch) Add(cursor Cursor, text string) bool {
	longer := fmt.Appendf(b.encoded, "%d %s\n", cursor, plaintext.Head(text, LineLimit))
	if len(longer) > batchLimit {
		return false
	}
	b.encoded = longer
	return true
}

// linesIn trusts nothing of a batch, since any host can write its own.
func linesIn(header nats.Header, encoded []byte) iter.Seq2[Cursor, string] {
	return func(yield func(Cursor, string) bool) {
		if header.Get(protocolHeader) != protocolVersion {
			return
		}
		for record := range bytes.Lines(encoded) {
			number, text, _ := strings.Cut(strings.TrimSuffix(string(record), "\n"), " ")
			cursor, err := strconv.ParseInt(number, 10, 64)
			if err == nil && !yield(Cursor(cursor), plaintext.Head(plaintext.Clean(text), LineLimit)) {
				return
			}
		}
	}
}

// AppendLog returns once the log stream holds a batch. After an error the batch
// may be sent again. The error wraps [ErrRefused] if the owner answered that NATS
// cannot store logs now, and [ErrUnavailable] if none answered.
func (l *HostLink) AppendLog(ctx context.Context, instance domain.InstanceID, batch LogBatch) error {
	ctx, cancel := context.WithTimeout(ctx, appendTimeout)
	defer cancel()
	_, err := l.js.PublishMsg(ctx, newMessage(l.names.log(token(instance)), batch.encoded))
	_, rejected := errors.AsType[*jetstream.APIError](err)
	switch {
	case err == nil:
		return nil
	case rejected:
		return fmt.Errorf("%w: %w", ErrRefused, err)
	default:
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
}
