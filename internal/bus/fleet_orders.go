package bus

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/nats-io/nats.go"

	"spawner/domain"
)

const (
	outboxSize = 16384
	// receiptTimeout is how long a host may take to say that it has an order, before the order is stored for it.
	receiptTimeout = time.Second
)

type queuedOrder struct {
	domain.Order
	since time.Time
}

// Send queues an order and never blocks. Orders leave in the order queued, but
// any of them may be lost.
func (f *Fleet) Send(order domain.Order) {
	select {
	case f.outbox <- &queuedOrder{order, time.Now()}:
	default:
		f.logLost(order, errors.New("too many orders are waiting"))
	}
}

// prepareOrders creates or updates the stream of orders, and closes tried after the first attempt. It retries until it
// succeeds: a host asks for a missing stream, but cannot tell that an existing one has outdated subjects.
func (f *Fleet) prepareOrders(ctx context.Context, tried chan<- struct{}) {
	_, err := f.commands.ensure(ctx)
	close(tried)
	if err != nil && ctx.Err() == nil {
		f.logger.Warn("cannot store orders yet", "error", err)
	}
	for err != nil {
		select {
		case <-ctx.Done():
			return
		case <-time.After(retryInterval):
			_, err = f.commands.ensure(ctx)
		}
	}
}

// sendOrders publishes each order on its host's subject, and stores only those that no host takes. For each order that
// leaves the stream, NATS looks at the consumer of every host.
func (f *Fleet) sendOrders(ctx context.Context, prepared <-chan struct{}) error {
	<-prepared
	receipts := make(chan *nats.Msg, outboxSize)
	subscription, err := f.conn.ChanSubscribe(namesOfAnyHost(f.network).receipt("*"), receipts)
	if err != nil {
		return err
	}
	defer subscription.Unsubscribe() //nolint:errcheck // It fails only once the connection has closed.

	untaken := map[string]*queuedOrder{} // by the subject of its receipt
	var review <-chan time.Time
	for {
		if review == nil && len(untaken) > 0 {
			review = time.After(receiptTimeout)
		}
		select {
		case <-ctx.Done():
			// The next owner repeats all but the lines for consoles.
			maps.DeleteFunc(untaken, func(_ string, order *queuedOrder) bool { return order.Operation != domain.Type })
			f.storeOverdue(untaken, time.Now())
			return ctx.Err()
		case order := <-f.outbox:
			if time.Since(order.since) <= orderLifetime { // or it is left from an earlier term as owner
				f.offer(order, untaken)
			}
		case receipt := <-receipts:
			// NATS itself answers, without our header, if nobody listens.
			if order := untaken[receipt.Subject]; order != nil && receipt.Header.Get(protocolHeader) == "" {
				f.store(order.Order)
			}
			delete(untaken, receipt.Subject)
		case now := <-review:
			review = nil
			f.storeOverdue(untaken, now.Add(-receiptTimeout))
		}
	}
}

func (f *Fleet) offer(order *queuedOrder, untaken map[string]*queuedOrder) {
	names := namesOf(f.network, order.Host)
	message, err := encode(names.order(order.Operation), order.Order)
	if err == nil {
		message.Reply, order.since = names.receipt(rand.Text()), time.Now()
		err = f.conn.PublishMsg(message)
	}
	if err != nil {
		f.logLost(order.Order, err)
		return
	}
	untaken[message.Reply] = order
}

func (f *Fleet) storeOverdue(untaken map[string]*queuedOrder, sentBefore time.Time) {
	oldestFirst := func(a, b string) int { return untaken[a].since.Compare(untaken[b].since) }
	for _, receipt := range slices.SortedFunc(maps.Keys(untaken), oldestFirst) {
		if order := untaken[receipt]; order.since.Before(sentBefore) {
			f.store(order.Order)
			delete(untaken, receipt)
		}
	}
}

func (f *Fleet) store(order domain.Order) {
	if err := publish(f.conn, f.ingestPrefix.to(namesOf(f.network, order.Host).order(order.Operation)), order); err != nil {
		f.logLost(order, err)
	}
}

func (f *Fleet) logLost(order domain.Order, err error) {
	f.logger.Warn("an order was not sent", "host", order.Host, "operation", order.Operation,
		"instance", order.Instance, "command", order.Command, "error", err)
}
