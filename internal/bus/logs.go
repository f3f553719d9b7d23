package bus

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"spawner/domain"
)

const (
	// A server's oldest batches make way for its newest, so it holds at most a
	// sixteenth of its network's stream.
	batchesPerInstance = 1024
	logStreamLimit     = 16 * batchesPerInstance * batchLimit
	logLifetime        = 7 * 24 * time.Hour

	appendTimeout = 10 * time.Second
)

// Line is one line of a server's output.
type Line struct {
	// Time is when the line reached the bus, so no host's clock has a part in it.
	Time time.Time
	// Text cannot steer a terminal, but a page must still escape it.
	Text string
}

// LogOptions selects lines. The zero value is all that is kept, and no more.
type LogOptions struct {
	// Tail, if positive, leaves out all but that many of the lines so far.
	Tail int
	// OnlyNew leaves them all out.
	OnlyNew bool
	// Follow goes on with new lines until the context ends, which is no error.
	Follow bool
}

// ensureLogStream is for readers. It creates a missing stream, and leaves it to the owner to update an outdated one.
func (t *Terminals) ensureLogStream(ctx context.Context) (jetstream.Stream, error) {
	return EnsureStream(ctx, t.js, t.logStreamConfig())
}

func (t *Terminals) logStreamConfig() jetstream.StreamConfig {
	hosts := namesOfAnyHost(t.network)
	return t.ingestPrefix.guard(hosts.allTopicsPrefix(), jetstream.StreamConfig{
		Name:              hosts.logStream(),
		Discard:           jetstream.DiscardNew, // [makeRoom] chooses whose output goes
		Storage:           jetstream.FileStorage,
		MaxAge:            logLifetime,
		MaxBytes:          logStreamLimit,
		MaxMsgsPerSubject: batchesPerInstance,
		MaxMsgSize:        batchLimit + 256, // with headers
		MaxConsumers:      consumerLimit,    // one for each follower
	})
}

// Logs yields what a server wrote while on a host, oldest first, even after its
// end. An error is the last thing yielded.
func (t *Terminals) Logs(ctx context.Context, host domain.HostID, instance domain.InstanceID, options LogOptions) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) {
		if err := t.readLog(ctx, host, instance, options, func(line Line) bool { return yield(line, nil) }); err != nil {
			yield(Line{}, fmt.Errorf("read the log of instance %s: %w", instance, err))
		}
	}
}

func (t *Terminals) readLog(
	ctx context.Context, host domain.HostID, instance domain.InstanceID, options LogOptions, yield func(Line) bool,
) error {
	stream, err := t.ensureLogStream(ctx)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrAway, err)
	}
	reader := logReader{stream: stream, created: stream.CachedInfo().Created, subject: namesOf(t.network, host).log(token(instance))}
	lines, err := reader.stored(ctx, options.Tail)
	if err != nil {
		return err
	}
	for _, line := range lines {
		if !options.OnlyNew && !yield(line) {
			return nil
		}
	}
	// Once it has begun, following outlasts any outage.
	for options.Follow && reader.follow(ctx, yield) != nil {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(retryInterval):
		}
		if t.conn.IsClosed() {
			return nats.ErrConnectionClosed
		}
	}
	return nil
}

// logReader moves through one server's batches.
type logReader struct {
	stream  jetstream.Stream
	subject string

	created  time.Time // of the stream in which sequence counts
	sequence uint64    // of the last batch read
	cursor   Cursor    // of the last line read
}

// stored reads up to what was the stream's end when the reader was made.
func (r *logReader) stored(ctx context.Context, tail int) ([]Line, error) {
	var lines []Line
	for end := r.stream.CachedInfo().State.LastSeq; r.sequence < end; {
		batch, err := r.stream.GetMsg(ctx, r.sequence+1, jetstream.WithGetMsgSubject(r.subject))
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			break
		}
		if err != nil {
			return nil, err
		}
		r.sequence = batch.Sequence
		lines = append(lines, r.unseen(batch.Header, batch.Data, batch.Time)...)
		if tail > 0 {
			lines = lines[max(0, len(lines)-tail):]
		}
	}
	return lines, nil
}

// follow returns nil once yield wants no more. After an error it can go on where it was.
func (r *logReader) follow(ctx context.Context, yield func(Line) bool) error {
	creating, cancel := context.WithTimeout(ctx, jetStreamTimeout)
	defer cancel()
	consumer, err := r.stream.CreateConsumer(creating, jetstream.ConsumerConfig{
		FilterSubject:     r.subject,
		DeliverPolicy:     jetstream.DeliverByStartSequencePolicy,
		OptStartSeq:       r.sequence + 1,
		AckPolicy:         jetstream.AckNonePolicy,
		MemoryStorage:     true,
		InactiveThreshold: 10 * time.Second,
	})
	if err != nil {
		return err
	}
	if info, err := r.stream.Info(creating); err != nil {
		return err
	} else if !info.Created.Equal(r.created) {
		r.created, r.sequence = info.Created, 0
		return errors.New("the stream was replaced, and counts from the beginning")
	}
	batches, err := consumer.Messages(jetstream.PullMaxMessages(32), jetstream.PullHeartbeat(pullHeartbeat))
	if err != nil {
		return err
	}
	defer batches.Stop()
	for expected := uint64(1); ; expected++ {
		batch, err := batches.Next(jetstream.NextContext(ctx))
		if err != nil {
			return err
		}
		metadata, err := batch.Metadata()
		if err != nil {
			return err
		}
		if metadata.Sequence.Consumer != expected {
			return errors.New("a batch was lost on the way")
		}
		r.sequence = metadata.Sequence.Stream
		for _, line := range r.unseen(batch.Headers(), batch.Data(), metadata.Timestamp) {
			if !yield(line) {
				return nil
			}
		}
	}
}

// unseen leaves out lines that an agent sent again because it missed the answer.
func (r *logReader) unseen(header nats.Header, batch []byte, arrived time.Time) (lines []Line) {
	for cursor, text := range linesIn(header, batch) {
		if cursor > r.cursor {
			r.cursor = cursor
			lines = append(lines, Line{Time: arrived, Text: text})
		}
	}
	return lines
}
