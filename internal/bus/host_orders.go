package bus

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"spawner/domain"
	"spawner/internal/backoff"
)

// pullHeartbeat reveals a consumer that vanished without a word.
const pullHeartbeat = 10 * time.Second

// Orders passes this host's orders to handle, one at a time, until ctx ends (nil)
// or the link is closed. It outlasts the loss of the server or its store. An order
// is acknowledged on receipt, so handle should start the work and return.
func (l *HostLink) Orders(ctx context.Context, handle func(domain.Order)) error {
	// The first tries come quickly, because the fleet makes a consumer in a moment.
	for pauses := backoff.Between(2*time.Millisecond, retryInterval); ; {
		if consumer, err := l.bind(ctx); err == nil {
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

// pull takes orders until something suggests that the consumer is gone. It listens on the host's subject only once it has
// those that waited, so that new ones do not overtake them.
func (l *HostLink) pull(ctx context.Context, consumer jetstream.Consumer, handle func(domain.Order)) error {
	stored, failed, stop, err := storedOrders(consumer)
	if err != nil {
		return err
	}
	defer stop()
	var direct chan *nats.Msg
	for waiting, first := consumer.CachedInfo().NumPending, true; ; first = false {
		if waiting == 0 && direct == nil {
			direct = make(chan *nats.Msg, hostBacklog)
			// As a queue, so that two agents with one name do not both act.
			subscription, err := l.conn.ChanQueueSubscribe(l.names.orders(), "agents", direct)
			if err != nil {
				return err
			}
			defer subscription.Unsubscribe()          //nolint:errcheck // It fails only once the connection has closed.
			_ = l.conn.FlushTimeout(jetStreamTimeout) // until NATS knows of it, orders are stored
		}
		if first {
			l.reconnected.raise()
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-l.rebind:
			return nats.ErrDisconnected
		case err := <-failed:
			return err
		case message := <-stored:
			_ = message.Ack() // if it is lost the order repeats, as any order may
			l.take(&nats.Msg{Subject: message.Subject(), Header: message.Headers(), Data: message.Data()}, handle)
			if place, err := message.Metadata(); err == nil {
				waiting = place.NumPending
			}
		case message := <-direct:
			if strings.HasPrefix(message.Reply, l.names.receipt("")) { // or another host had it sent here
				_ = l.conn.PublishMsg(newMessage(message.Reply, nil)) // likewise
				l.take(message, handle)
			}
		}
	}
}

// storedOrders delivers a consumer's messages until it fails, or stop is called.
func storedOrders(consumer jetstream.Consumer) (_ <-chan jetstream.Msg, _ <-chan error, stop func(), _ error) {
	messages, err := consumer.Messages(jetstream.PullHeartbeat(pullHeartbeat))
	if err != nil {
		return nil, nil, nil, err
	}
	stored, failed, stopped := make(chan jetstream.Msg), make(chan error, 1), make(chan struct{})
	go func() {
		for {
			message, err := messages.Next()
			if err != nil {
				failed <- err
				return
			}
			select {
			case stored <- message:
			case <-stopped:
			}
		}
	}()
	return stored, failed, func() { close(stopped); messages.Stop() }, nil
}

func (l *HostLink) take(message *nats.Msg, handle func(domain.Order)) {
	order, err := decode[domain.Order](message.Header, message.Data)
	if err == nil {
		err = l.checkOrder(message.Subject, order)
	}
	if err != nil {
		l.logger.Warn("discarded a message that is not an order for this host", "subject", message.Subject, "error", err)
		return
	}
	handle(order)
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
