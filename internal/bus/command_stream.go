package bus

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"spawner/domain"
)

const (
	// orderLifetime is how long an order waits for its host.
	orderLifetime = time.Minute
	// ordersPerSubject keeps the stream from being filled by the orders for one host that never takes them.
	ordersPerSubject = 4096
)

// commandStream holds the orders that found their host away, until it takes them. It may
// be lost, since the owner repeats any order that has not taken effect.
type commandStream struct {
	js      jetstream.JetStream
	network domain.NetworkID
}

func (c commandStream) ensure(ctx context.Context) (jetstream.Stream, error) {
	hosts := namesOfAnyHost(c.network)
	storage := jetstream.MemoryStorage
	if Replicas(c.js.Conn()) > 1 {
		// Members that restart empty elect no leader until every one of them is back.
		storage = jetstream.FileStorage
	}
	return ensureGuarded(ctx, c.js, ingestPrefixOf(c.js.Conn(), c.network).guard(hosts.allOrdersPrefix(), jetstream.StreamConfig{
		Name:              hosts.stream(),
		MaxMsgsPerSubject: ordersPerSubject,
		Retention:         jetstream.WorkQueuePolicy,
		Storage:           storage,
		MaxAge:            orderLifetime,
		MaxBytes:          32 << 20,
		MaxConsumers:      consumerLimit, // one for each host
	}))
}

// ensureConsumer makes whatever is missing of the stream and a host's consumer.
func (c commandStream) ensureConsumer(ctx context.Context, host domain.HostID) error {
	stream, err := c.ensure(ctx)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, jetStreamTimeout)
	defer cancel()
	names := namesOf(c.network, host)
	if _, err := stream.Consumer(ctx, names.consumer()); !errors.Is(err, jetstream.ErrConsumerNotFound) {
		return err
	}
	_, err = stream.CreateOrUpdateConsumer(ctx, jetstream.ConsumerConfig{
		Durable:           names.consumer(),
		FilterSubject:     names.orders(),
		AckPolicy:         jetstream.AckExplicitPolicy,
		AckWait:           10 * time.Second,
		InactiveThreshold: time.Hour, // so that departed hosts leave nothing behind
	})
	return err
}

// forget drops a host's consumer and the orders that wait for it.
func (c commandStream) forget(ctx context.Context, host domain.HostID) error {
	ctx, cancel := context.WithTimeout(ctx, jetStreamTimeout)
	defer cancel()
	names := namesOf(c.network, host)
	stream, err := c.js.Stream(ctx, names.stream())
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	if err := stream.DeleteConsumer(ctx, names.consumer()); err != nil && !errors.Is(err, jetstream.ErrConsumerNotFound) {
		return err
	}
	return stream.Purge(ctx, jetstream.WithPurgeSubject(names.orders()))
}
