package bus

import (
	"context"
	"time"

	"github.com/nats-io/nats.go"
)

// proxyOrders is the subject by which controllers reach each other's proxies. No stream keeps it, and no host may read it.
func (f *Fleet) proxyOrders() string { return string(f.network) + ".internal.proxies" }

// OrderProxies passes a message to every controller that listens, this one included, at most once.
func (f *Fleet) OrderProxies(ctx context.Context, message []byte) error {
	if !f.conn.IsConnected() { // or the client would keep it, and deliver it late
		return ErrAway
	}
	if err := f.conn.Publish(f.proxyOrders(), message); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	return f.conn.FlushWithContext(ctx)
}

// HearProxyOrders delivers what [Fleet.OrderProxies] sends from now on, until ctx ends.
func (f *Fleet) HearProxyOrders(ctx context.Context, deliver func([]byte)) error {
	orders, err := f.conn.Subscribe(f.proxyOrders(), func(message *nats.Msg) { deliver(message.Data) })
	if err == nil {
		context.AfterFunc(ctx, func() { _ = orders.Unsubscribe() }) // it fails only once the connection has closed
	}
	return err
}
