package bus

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"spawner/domain"
	"spawner/internal/backoff"
)

// pullHeartbeat reveals a consumer that vanished without a word.
const pullHeartbeat = 2 * time.Second

// Orders passes this host's orders to handle, one at a time, until ctx ends (nil)
// or the link is closed. It outlasts the loss of the server or its store. An order
// is acknowledged on receipt, so handle should start the work and return.
func (l *HostLink) Orders(ctx context.Context, handle func(domain.Order)) error {
	// The first tries come quickly, because the fleet makes a consumer in a moment.
	for pauses := backoff.Between(2*time.Millisecond, retryInterval); ; {
		if consumer, err := l.bind(ctx); err == nil {
			l.reconnected.raise()
			if err := l.pull(ctx, consumer, handle); ctx.Err() == nil {
				l.logger.Debug("orders were interrupted", "error", err)
			}
			pauses.Reset()
		}
		if !pauses.Wait(ctx) {
			return nil
		}
		if l.conn.IsClosed() {
			return fmt.Errorf("receive orders: %w", nats.ErrConnectionClosed)
		}
	}
}

// bind finds the host's consumer. A host may not create it, so it asks the fleet to.
func (l *HostLink) bind(ctx context.Context) (jetstream.Consumer, error) {
	ctx, cancel := context.WithTimeout(ctx, jetStreamTimeout)
	defer cancel()
	select {
	case <-l.rebind: // this binding comes after that reconnection
	default:
	}
	consumer, err := l.js.Consumer(ctx, l.names.stream(), l.names.consumer())
	if err != nil {
		return nil, errors.Join(err, l.askToAttach())
	}
	return consumer, nil
}

func (l *HostLink) askToAttach() error {
	return publish(l.conn, l.names.topicSubject(topicAttach), struct{}{})
}

// pull takes orders until something suggests that the consumer is gone.
func (l *HostLink) pull(ctx context.Context, consumer jetstream.Consumer, handle func(domain.Order)) error {
	messages, err := consumer.Messages(jetstream.PullHeartbeat(pullHeartbeat))
	if err != nil {
		return err
	}
	finished := make(chan struct{})
	defer close(finished)
	go func() {
		defer messages.Stop()
		select {
		case <-ctx.Done():
		case <-l.rebind:
		case <-finished:
		}
	}()

	for {
		message, err := messages.Next()
		if err != nil {
			return err
		}
		_ = message.Ack() // if it is lost the order repeats, as any order may
		order, err := decode[domain.Order](message.Headers(), message.Data())
		if err == nil {
			err = l.checkOrder(message.Subject(), order)
		}
		if err != nil {
			l.logger.Warn("discarded a message that is not an order for this host", "subject", message.Subject(), "error", err)
			continue
		}
		handle(order)
	}
}

// checkOrder also checks the IDs, which the agent puts in paths and container names.
func (l *HostLink) checkOrder(subject string, order domain.Order) error {
	if order.Host != l.host || subject != l.names.order(order.Operation) {
		return fmt.Errorf("it is a %.20q for host %.80q", order.Operation, order.Host)
	}
	ofInstance := order.Operation != domain.Update && !order.Operation.ConcernsWorlds()
	if err := domain.CheckGeneratedID(order.Instance); err != nil && ofInstance {
		return err
	}
	switch order.Operation {
	case domain.Start:
		if order.Variant == nil {
			return errors.New("a start needs a variant")
		}
		return errors.Join(domain.CheckConfigID(order.Group), domain.CheckConfigID(order.Variant.ID))
	case domain.Update:
		return errors.Join(domain.CheckGeneratedID(order.Update.Command), order.Update.Version.Check())
	case domain.Type:
		return errors.Join(domain.CheckGeneratedID(order.Command), CheckConsoleLine(order.Line))
	case domain.Work, domain.Drop:
		if order.Job == nil {
			return errors.New("it names no job")
		}
		return errors.Join(domain.CheckConfigID(order.Group), domain.CheckGeneratedID(order.Job.Job))
	case domain.SetAside, domain.Remember:
		return domain.CheckConfigID(order.Group)
	case domain.Stop, domain.Halt, domain.Ping:
		return nil
	default:
		return fmt.Errorf("unknown operation %.20q", order.Operation)
	}
}
