package eventstore

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/klauspost/compress/s2"

	"spawner/domain"
	"spawner/internal/fastjson"
)

// encodeState and decodeState stream, since a state's JSON is larger than the state.
func encodeState(snapshot domain.Snapshot, pace pace) ([]byte, error) {
	var encoded bytes.Buffer
	compressor := s2.NewWriter(&encoded, s2.WriterConcurrency(1)) // its frames carry checksums
	if err := errors.Join(fastjson.Write(paced{compressor, pace}, snapshot), compressor.Close()); err != nil {
		return nil, fmt.Errorf("encode a snapshot: %w", err)
	}
	return encoded.Bytes(), nil
}

// pace is called before each part of a long job, which it may delay or cancel.
type pace func() error

func unthrottled() error { return nil }

// throttled works a quarter of the time, which leaves most of a core to the requests that players wait for.
func throttled(ctx context.Context) pace {
	const stint, rest = time.Millisecond, 3 * time.Millisecond
	since := time.Now()
	return func() error {
		if time.Since(since) > stint {
			time.Sleep(rest)
			since = time.Now()
		}
		return ctx.Err()
	}
}

type paced struct {
	io.Writer
	pace pace
}

func (p paced) Write(data []byte) (int, error) {
	if err := p.pace(); err != nil {
		return 0, err
	}
	return p.Writer.Write(data)
}

// decodeState takes the state of any earlier build, since the fields that it lacks were zero. It refuses a newer build's
// with [fastjson.ErrUnknownName], rather than lose a part.
func decodeState(encoded []byte, at Mark) (_ *domain.State, err error) {
	var snapshot domain.Snapshot
	if err := fastjson.Read(s2.NewReader(bytes.NewReader(encoded)), &snapshot); err != nil {
		return nil, err
	}
	if snapshot.Position != at.Position {
		return nil, fmt.Errorf("it holds the state at position %d", snapshot.Position)
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("its entities do not fit together: %v", cause)
		}
	}()
	return domain.Restore(snapshot), nil
}
