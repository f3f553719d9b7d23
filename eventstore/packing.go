package eventstore

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"reflect"
	"sync"
	"time"

	"github.com/klauspost/compress/s2"

	"spawner/domain"
	"spawner/internal/fastjson"
)

// pack and unpack stream, since a state's JSON is larger than the state.
func pack(snapshot domain.Snapshot, pace pace) ([]byte, error) {
	var packed bytes.Buffer
	compressor := s2.NewWriter(&packed, s2.WriterConcurrency(1)) // its frames carry checksums
	if err := errors.Join(fastjson.Write(paced{compressor, pace}, snapshot), compressor.Close()); err != nil {
		return nil, fmt.Errorf("encode a snapshot: %w", err)
	}
	return packed.Bytes(), nil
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

func decompress(packed []byte) io.Reader { return s2.NewReader(bytes.NewReader(packed)) }

func unpack(packed []byte, at Mark, decode func(io.Reader, *domain.Snapshot) error) (snapshot domain.Snapshot, err error) {
	err = decode(decompress(packed), &snapshot)
	if err == nil && snapshot.Position != at.Position {
		err = fmt.Errorf("it holds the state at position %d", snapshot.Position)
	}
	return snapshot, err
}

// stateSchema digests the shape of a snapshot, so that nobody has to remember to raise a version.
var stateSchema = sync.OnceValue(func() string {
	digest := sha256.New()
	describeType(digest, reflect.TypeFor[domain.Snapshot]())
	return fmt.Sprintf("%x", digest.Sum(nil)[:8])
})

func describeType(w io.Writer, t reflect.Type) {
	fmt.Fprint(w, t, " ", t.Kind(), "(")
	switch t.Kind() {
	case reflect.Struct:
		for field := range t.Fields() {
			if field.IsExported() {
				fmt.Fprint(w, field.Name, " ", field.Tag)
				describeType(w, field.Type)
			}
		}
	case reflect.Pointer, reflect.Slice, reflect.Map:
		describeType(w, t.Elem())
	default:
	}
	fmt.Fprint(w, ")")
}
