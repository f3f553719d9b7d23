package eventstore

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"spawner/domain"
	"spawner/internal/bus"
)

const (
	// streamBytes need only cover a follower's short delays, and an embedded server holds it on this process's heap.
	streamBytes   = 1 << 20
	streamAge     = time.Hour
	streamCheck   = 2 * time.Second
	deliveryQueue = 512
	// messageBytes is the size at which a large commit is split into another message.
	messageBytes = 32 << 10
)

// Relay carries a network's committed records over JetStream, those of one commit together.
// It promises nothing: whoever misses a record reads it from the log.
type Relay struct {
	js      jetstream.JetStream
	network domain.NetworkID
	subject string
	logger  *slog.Logger
}

// NewRelay returns a network's relay.
func NewRelay(conn *nats.Conn, network domain.NetworkID, logger *slog.Logger) (*Relay, error) {
	js, err := jetstream.New(conn)
	return &Relay{js: js, network: network, subject: bus.EventSubject(network), logger: logger}, err
}

// Publish sends records in order and waits for no acknowledgement. A message that
// cannot be sent does not hold up the rest.
func (r *Relay) Publish(records []Record) {
	message := messages.Get().(*[]byte)
	defer messages.Put(message)
	var failure error
	for n := range records {
		if *message = records[n].appendFrame(*message); len(*message) < messageBytes && n < len(records)-1 {
			continue
		}
		if err := r.js.Conn().Publish(r.subject, *message); err != nil {
			failure = fmt.Errorf("up to event %d: %w", records[n].Position, err)
		}
		*message = (*message)[:0]
	}
	if failure != nil {
		r.logger.Warn("an event was not relayed, so followers will read it from the log", "error", failure)
	}
}

var messages = sync.Pool{New: func() any { return new([]byte) }}

// Subscribe delivers the records that are published from now on, until ctx ends, except those
// up to the position that the caller has by then. It creates the stream, and does so again whenever the stream is lost.
func (r *Relay) Subscribe(ctx context.Context, has func() domain.Position) <-chan []Record {
	records := make(chan []Record, deliveryQueue)
	subscribed := make(chan struct{})
	go func() {
		for announce := subscribed; ; announce = make(chan struct{}) {
			err := r.deliver(ctx, has, records, announce)
			if ctx.Err() != nil {
				return
			}
			r.logger.Warn("events are not arriving over JetStream; following the log instead", "error", err)
			select {
			case <-ctx.Done():
			case <-time.After(streamCheck):
			}
		}
	}()
	<-subscribed
	return records
}

// deliver closes tried once it has subscribed, or failed to.
func (r *Relay) deliver(ctx context.Context, has func() domain.Position, records chan<- []Record, tried chan<- struct{}) error {
	stream, subscription, err := r.subscribe(ctx, func(message jetstream.Msg) {
		news := skipFrames(message.Data(), has())
		if len(news) == 0 {
			return
		}
		parsed, err := parseFrames(news)
		if err != nil {
			r.logger.Debug("ignored a message that holds no events of this release", "error", err)
			return
		}
		select {
		case records <- parsed:
		case <-ctx.Done():
		}
	})
	close(tried)
	if err != nil {
		return err
	}
	defer subscription.Stop()
	closed := subscription.Closed() // each call starts a goroutine
	for created := stream.CachedInfo().Created; ; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-closed:
			return errors.New("the consumer was lost")
		case <-time.After(streamCheck):
		}
		// A consumer would wait for the old stream's sequence numbers in a new one.
		if info, err := stream.Info(ctx); err != nil {
			return err
		} else if !info.Created.Equal(created) {
			return errors.New("the stream was replaced")
		}
	}
}

// KeepStream makes the stream whenever it is missing, until ctx ends. It is for a publisher that does not subscribe.
func (r *Relay) KeepStream(ctx context.Context) {
	for checks := time.Tick(streamCheck); ; {
		if _, err := r.ensureStream(ctx); err != nil && ctx.Err() == nil {
			r.logger.Debug("cannot store events in JetStream", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-checks:
		}
	}
}

func (r *Relay) ensureStream(ctx context.Context) (jetstream.Stream, error) {
	return bus.EnsureStream(ctx, r.js, jetstream.StreamConfig{
		Name:     bus.EventStream(r.network),
		Subjects: []string{r.subject},
		Storage:  jetstream.MemoryStorage,
		MaxBytes: streamBytes,
		MaxAge:   streamAge,
	})
}

func (r *Relay) subscribe(ctx context.Context, handle jetstream.MessageHandler) (jetstream.Stream, jetstream.ConsumeContext, error) {
	stream, err := r.ensureStream(ctx)
	if err != nil {
		return nil, nil, err
	}
	consumer, err := stream.OrderedConsumer(ctx, jetstream.OrderedConsumerConfig{DeliverPolicy: jetstream.DeliverNewPolicy})
	if err != nil {
		return nil, nil, err
	}
	subscription, err := consumer.Consume(handle, jetstream.PullMaxMessages(deliveryQueue))
	return stream, subscription, err
}
