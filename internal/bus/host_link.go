package bus

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"spawner/domain"
)

// HostConfig says how an agent reaches the bus, and as whom.
type HostConfig struct {
	// Set either URL or Server. Credentials in the URL take the place of Password.
	URL      string
	Embedded *Embedded
	// TLS, if set, is required of the server at URL.
	TLS *tls.Config

	Network  domain.NetworkID
	Host     domain.HostID
	Password string
	Logger   *slog.Logger
}

// HostLink is an agent's end of the protocol. It renews its connection for
// ever, and is safe for concurrent use.
type HostLink struct {
	conn        *nats.Conn
	js          jetstream.JetStream
	host        domain.HostID
	names       hostNames
	logger      *slog.Logger
	reconnected signal // for the agent
	rebind      signal // for Orders
	twins       twinWatch
}

// signal remembers that something happened, but not how often.
type signal chan struct{}

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// DialHost connects an agent. It waits for an absent server until ctx ends, but
// fails at once on a bad address or password.
func DialHost(ctx context.Context, config HostConfig) (*HostLink, error) {
	if err := errors.Join(domain.CheckConfigID(config.Network), domain.CheckConfigID(config.Host)); err != nil {
		return nil, fmt.Errorf("network or host: %w", err)
	}
	if (config.URL == "") == (config.Embedded == nil) {
		return nil, errors.New("a host needs either the URL of NATS or an embedded server")
	}
	l := &HostLink{
		host: config.Host, names: namesOf(config.Network, config.Host), logger: config.Logger,
		reconnected: make(signal, 1), rebind: make(signal, 1),
	}
	options := []nats.Option{
		nats.Name("spawner agent " + l.names.user()),
		nats.UserInfo(l.names.user(), config.Password),
		nats.CustomInboxPrefix(l.names.inbox()),
		nats.SyncQueueLen(hostBacklog),
		nats.ReconnectHandler(func(*nats.Conn) {
			l.logger.Info("reconnected to NATS")
			l.rebind.raise()
			l.reconnected.raise()
		}),
	}
	if config.Embedded != nil {
		options = append(options, nats.InProcessServer(config.Embedded.nats))
	} else if config.TLS != nil {
		options = append(options, nats.Secure(config.TLS))
	}

	var err error
	l.conn, err = connectWithRetries(ctx, l.logger, func() (*nats.Conn, error) { return connect(config.URL, l.logger, options...) })
	if errors.Is(err, nats.ErrAuthorization) {
		return nil, fmt.Errorf("the password of host %s in network %s was not accepted: %w", config.Host, config.Network, err)
	} else if err != nil {
		return nil, err
	}
	if l.js, err = jetstream.New(l.conn); err == nil {
		_, err = l.conn.Subscribe(l.names.keepAliveRequest(), l.handleKeepAliveRequest)
	}
	if err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

func (l *HostLink) handleKeepAliveRequest(call *nats.Msg) {
	if _, err := decode[struct{}](call.Header, call.Data); err == nil && call.Subject == l.names.keepAliveRequest() {
		l.reconnected.raise()
	}
}

// Report sends a report without waiting for it to arrive. It fails while the link is down.
func (l *HostLink) Report(report domain.Report) error {
	return sendRuntimes(l.conn, l.names.topicSubject(topicReport), &report, &report.Runtimes)
}

// KeepAlive sends a keep-alive as [HostLink.Report] sends a report, and in order with those.
func (l *HostLink) KeepAlive(keepAlive domain.KeepAlive) error {
	keepAlive.Twin = l.twins.recent()
	return sendRuntimes(l.conn, l.names.topicSubject(topicKeepAlive), &keepAlive, &keepAlive.Runtimes)
}

// sendRuntimes publishes body, of which runtimes is a field. If many crashes make it too large, it
// drops their details and tries again, since the host would otherwise seem silent.
func sendRuntimes[Body any](conn *nats.Conn, subject string, body *Body, runtimes *[]domain.InstanceReport) error {
	err := publish(conn, subject, body)
	if errors.Is(err, nats.ErrMaxPayload) {
		*runtimes = slices.Clone(*runtimes)
		for i := range *runtimes {
			(*runtimes)[i].Failure.Detail = ""
		}
		err = publish(conn, subject, body)
	}
	if errors.Is(err, nats.ErrReconnectBufExceeded) {
		return fmt.Errorf("%w: no connection to NATS", ErrUnavailable)
	}
	return err
}

// Credentials asks the owner for an instance's credentials, once. The error
// wraps [ErrRefused] or [ErrUnavailable].
func (l *HostLink) Credentials(ctx context.Context, instance domain.InstanceID) (Credentials, error) {
	reply, err := askOwner[credentialsReply](ctx, l, topicCredentials, credentialsRequest{Instance: instance})
	if err != nil {
		return Credentials{}, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return reply.result()
}

func askOwner[Reply, Request any](ctx context.Context, l *HostLink, about topic, body Request) (reply Reply, _ error) {
	request, err := encode(l.names.topicSubject(about), body)
	if err != nil {
		return reply, err
	}
	ctx, cancel := context.WithTimeout(ctx, credentialsTimeout)
	defer cancel()
	message, err := l.conn.RequestMsgWithContext(ctx, request)
	if err != nil {
		return reply, err
	}
	return decode[Reply](message.Header, message.Data)
}

// Reconnected fires when the link is renewed, when [HostLink.Orders] finds its
// consumer, and when an owner begins to listen. The agent should send a keep-alive.
func (l *HostLink) Reconnected() <-chan struct{} { return l.reconnected }

// Close sends what is buffered and ends the link.
func (l *HostLink) Close() {
	l.conn.Close()
	l.rebind.raise()
}
