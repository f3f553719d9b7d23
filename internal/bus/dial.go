// Package bus is how controllers and agents speak over NATS: an embedded [Embedded]
// or external [Cluster], the names of subjects and streams, and the two ends of
// the host protocol, [Fleet] and [HostLink].
//
// The bus only delivers. Anything on it may be lost, late or repeated, and its
// store may vanish, because the owner sends orders again and keep-alives repeat
// what reports said. Only the output of servers, which [Terminals] reads, is kept
// nowhere else.
package bus

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/url"
	"time"

	"github.com/nats-io/nats.go"
)

const (
	// retryInterval paces attempts to reach a server or a consumer that is away.
	retryInterval = 200 * time.Millisecond
	// connectTimeout is far below [natsconf.AuthTimeout]. When no controller answers the auth callout, a
	// host then times out and retries, before NATS can tell it that it was refused.
	connectTimeout = 3 * time.Second
	// subscriptionBacklog is a quarter of the default, which reserves half a megabyte for each subscription.
	subscriptionBacklog = 16_384
)

var errAddress = errors.New("the NATS address is not a URL such as nats://host:4222")

// reconnectDelay grows, so that a host whose credential was revoked seldom tries again.
func reconnectDelay(attempts int) time.Duration {
	delay := min(retryInterval*time.Duration(1+attempts/10), 10*retryInterval)
	return delay + rand.N(delay/2)
}

func connect(address string, logger *slog.Logger, options ...nats.Option) (*nats.Conn, error) {
	conn, err := nats.Connect(address, append([]nats.Option{
		nats.Timeout(connectTimeout),
		nats.SetCustomDialer(&checkedDialer{logger: logger}),
		nats.MaxReconnects(-1),
		nats.IgnoreAuthErrorAbort(),
		nats.CustomReconnectDelay(reconnectDelay),
		// A message that waited out a disconnection is stale; its sender repeats it.
		nats.ReconnectBufSize(-1),
		nats.SyncQueueLen(subscriptionBacklog),
		nats.PingInterval(2 * time.Second),
		nats.MaxPingsOutstanding(3),
		nats.FlusherTimeout(10 * time.Second),
		nats.NoCallbacksAfterClientClose(),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) { logger.Warn("lost the connection to NATS", "error", err) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			logger.Warn("NATS reports a problem", "error", err)
		}),
	}, options...)...)
	if _, malformed := errors.AsType[*url.Error](err); malformed {
		return nil, errAddress // That error quotes the address, password and all.
	}
	if err != nil {
		return nil, fmt.Errorf("connect to NATS: %w", err)
	}
	return conn, nil
}

// connectWithRetries repeats an attempt until it succeeds, or shows that a setting is wrong.
func connectWithRetries(ctx context.Context, logger *slog.Logger, attempt func() (*nats.Conn, error)) (*nats.Conn, error) {
	for first := true; ; first = false {
		conn, err := attempt()
		if err == nil || isPermanent(err) {
			return conn, err
		}
		if first {
			logger.Warn("waiting for NATS", "error", err)
		}
		select {
		case <-ctx.Done():
			return nil, fmt.Errorf("%w: %w", err, ctx.Err())
		case <-time.After(retryInterval):
		}
	}
}

func isPermanent(err error) bool {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return untrusted || errors.Is(err, errAddress) || errors.Is(err, errExposed) ||
		errors.Is(err, nats.ErrAuthorization) || errors.Is(err, nats.ErrSecureConnWanted)
}
