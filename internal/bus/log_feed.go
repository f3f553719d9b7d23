package bus

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"spawner/domain"
)

const (
	// batchesPerTake bounds what a [LogFeed] hands over at once, at 4 MiB.
	batchesPerTake = 256
	fetchWait      = 2 * time.Second
	feedConsumer   = "archive"
)

// Output is one batch of a server's lines, as the named host sent it.
type Output struct {
	Host     domain.HostID
	Instance domain.InstanceID
	Time     time.Time
	Lines    []NumberedLine
}

// NumberedLine can be told from a repeat by its cursor.
type NumberedLine struct {
	Cursor Cursor
	Text   string
}

// LogFeed reads all output of a network, at least once. Its place is kept beside
// the log stream, so it survives a handover, and that stream is its only backlog.
type LogFeed struct {
	terminals *Terminals
	consumer  jetstream.Consumer
	taken     []jetstream.Msg
}

// Feed sends nothing and needs no closing. A network has one, however often it is asked for.
func (t *Terminals) Feed() *LogFeed { return &LogFeed{terminals: t} }

// Take returns the output of a moment, which may be none. Without [LogFeed.Done] it comes again later.
func (f *LogFeed) Take(ctx context.Context) (output []Output, err error) {
	if f.taken, err = f.fetch(ctx); err != nil {
		f.consumer = nil
		return nil, fmt.Errorf("read the servers' output from NATS: %w", err)
	}
	if len(f.taken) == 0 {
		f.consumer = nil // one that has vanished looks the same
	}
	for _, batch := range f.taken {
		host, what, err := parseTopicSubject(f.terminals.network, batch.Subject())
		instance := domain.InstanceID(strings.TrimPrefix(string(what), string(topicLog)+"."))
		metadata, unknown := batch.Metadata()
		if err != nil || unknown != nil || domain.CheckGeneratedID(instance) != nil {
			continue
		}
		next := Output{Host: host, Instance: instance, Time: metadata.Timestamp}
		for cursor, text := range linesIn(batch.Headers(), batch.Data()) {
			next.Lines = append(next.Lines, NumberedLine{cursor, text})
		}
		output = append(output, next)
	}
	return output, nil
}

func (f *LogFeed) fetch(ctx context.Context) (batches []jetstream.Msg, err error) {
	if f.consumer == nil {
		if f.consumer, err = f.bind(ctx); err != nil {
			return nil, err
		}
	}
	fetched, err := f.consumer.Fetch(batchesPerTake, jetstream.FetchMaxWait(fetchWait))
	if err != nil {
		return nil, err
	}
	for {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case batch, more := <-fetched.Messages():
			if !more {
				return batches, fetched.Error()
			}
			batches = append(batches, batch)
		}
	}
}

func (f *LogFeed) bind(ctx context.Context) (jetstream.Consumer, error) {
	stream, err := f.terminals.ensureLogStream(ctx)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, jetStreamTimeout)
	defer cancel()
	consumer, err := stream.Consumer(ctx, feedConsumer)
	if errors.Is(err, jetstream.ErrConsumerNotFound) {
		return stream.CreateConsumer(ctx, jetstream.ConsumerConfig{
			Durable: feedConsumer, AckWait: 15 * time.Second, InactiveThreshold: logLifetime,
		})
	}
	return consumer, err
}

// Done says that what was last taken is safe.
func (f *LogFeed) Done() {
	for _, batch := range f.taken {
		_ = batch.Ack() // if it is lost, the batch comes again
	}
	f.taken = nil
}
