package bus

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"spawner/domain"
)

const (
	hostBacklog        = 1024
	repairsAtOnce      = 4
	requestsAtOnce     = 64
	credentialsTimeout = 5 * time.Second
)

// FleetHandler receives what hosts send. Calls about different hosts may overlap; one
// host's keep-alives and reports come one at a time, in the order sent.
type FleetHandler interface {
	// KeepAlive must not block.
	KeepAlive(domain.KeepAlive)
	// Report must not block.
	Report(domain.Report)
	// Credentials may block briefly. An error that wraps [ErrRefused] is final for
	// the host; any other invites it to ask again. The host sees the error's text.
	Credentials(context.Context, domain.HostID, domain.InstanceID) (Credentials, error)
}

// Fleet is the controller's end of the protocol with one network's hosts. Every
// replica may have one, but only the network's owner runs [Fleet.Serve].
type Fleet struct {
	*Terminals
	// HoldOutput, if set, says when the output of servers must wait on their hosts.
	HoldOutput func() bool

	logger   *slog.Logger
	commands commandStream
	outbox   chan *queuedOrder
}

// NewFleet sends nothing and needs no closing.
func NewFleet(conn *nats.Conn, network domain.NetworkID, logger *slog.Logger) (*Fleet, error) {
	if err := domain.CheckConfigID(network); err != nil {
		return nil, fmt.Errorf("network: %w", err)
	}
	terminals, err := NewTerminals(conn, network)
	if err != nil {
		return nil, err
	}
	return &Fleet{
		Terminals: terminals, logger: logger,
		commands: commandStream{js: terminals.js, network: network}, outbox: make(chan *queuedOrder, outboxSize),
	}, nil
}

// Forget drops the consumer and the waiting orders of a host that was removed,
// so that a later host of that name starts afresh. It can be repeated.
func (f *Fleet) Forget(ctx context.Context, host domain.HostID) error {
	if err := f.commands.forget(ctx, host); err != nil {
		return fmt.Errorf("drop the orders of host %s: %w: %w", host, ErrAway, err)
	}
	return nil
}

// Serve sends orders and hands over what hosts say, until ctx ends (nil) or the
// connection is closed. It outlasts any outage of NATS, no handler call outlasts
// it, and it can run again once it has returned.
func (f *Fleet) Serve(ctx context.Context, handler FleetHandler) error {
	if err := f.serve(ctx, handler); ctx.Err() == nil {
		return fmt.Errorf("serve the hosts of %s: %w", f.network, err)
	}
	return nil
}

func (f *Fleet) serve(ctx context.Context, handler FleetHandler) error {
	hosts := namesOfAnyHost(f.network)
	notices, err := f.conn.SubscribeSync(hosts.topicSubject(anyNotice))
	if err != nil {
		return err
	}
	defer notices.Unsubscribe() //nolint:errcheck // It fails only once the connection has closed.
	requests, err := f.conn.SubscribeSync(hosts.topicSubject(topicCredentials))
	if err != nil {
		return err
	}
	defer requests.Unsubscribe() //nolint:errcheck // Likewise.
	batches, err := f.conn.SubscribeSync(hosts.log("*"))
	if err != nil {
		return err
	}
	defer batches.Unsubscribe() //nolint:errcheck // Likewise.
	// Reports that were sent while nobody listened are lost, so ask every host for a keep-alive now.
	// If this request is lost too, the next regular keep-alive makes up for it.
	_ = publish(f.conn, hosts.keepAliveRequest(), struct{}{})

	group, ctx := errgroup.WithContext(ctx)
	prepared := make(chan struct{})
	group.Go(func() error {
		f.prepareOrders(ctx, prepared)
		f.prepareLogs(ctx)
		f.keepReplicated(ctx)
		return nil
	})
	group.Go(func() error { return f.sendOrders(ctx, prepared) })
	group.Go(func() error { return f.handleNotices(ctx, notices, handler) })
	group.Go(func() error { return f.answerRequests(ctx, requests, handler) })
	group.Go(func() error { return (&logIntake{Fleet: f}).run(ctx, batches) })
	return group.Wait()
}

// hostMessage is a message with what its subject says of it.
type hostMessage struct {
	*nats.Msg
	host  domain.HostID
	topic topic
}

// receive is [receive] for subjects on which hosts speak.
func (f *Fleet) receive(ctx context.Context, subscription *nats.Subscription, handle func(hostMessage)) error {
	return receive(ctx, subscription, func(message *nats.Msg) {
		if host, what, err := parseTopicSubject(f.network, message.Subject); err != nil {
			f.logDropped(message, err)
		} else {
			handle(hostMessage{Msg: message, host: host, topic: what})
		}
	})
}

func (f *Fleet) logDropped(message *nats.Msg, err error) {
	f.logger.Warn("dropped a message from a host", "subject", message.Subject, "error", err)
}

// hostQueue keeps one host's notices in order, and keeps its large inventory from delaying other hosts. Repairs run on
// a goroutine of their own, so that trouble in JetStream cannot make a living host look silent.
type hostQueue struct {
	notices chan *hostMessage
	repair  signal
}

func (f *Fleet) handleNotices(ctx context.Context, notices *nats.Subscription, handler FleetHandler) error {
	// A fleet that returns at once would otherwise ask JetStream for more than it can answer in time.
	queues, repairs := map[domain.HostID]hostQueue{}, make(chan struct{}, repairsAtOnce)
	var workers sync.WaitGroup
	defer func() {
		for _, queue := range queues {
			close(queue.notices)
		}
		workers.Wait()
	}()
	return f.receive(ctx, notices, func(notice hostMessage) {
		own, known := queues[notice.host]
		if !known {
			own = hostQueue{make(chan *hostMessage, hostBacklog), make(signal, 1)}
			queues[notice.host] = own
			workers.Go(func() {
				defer close(own.repair)
				for notice := range own.notices {
					if err := f.handleNotice(*notice, handler, own.repair); err != nil {
						f.logDropped(notice.Msg, err)
					}
				}
			})
			workers.Go(func() {
				for range own.repair {
					repairs <- struct{}{}
					f.attach(ctx, notice.host)
					<-repairs
				}
			})
		}
		select {
		case own.notices <- &notice:
		default: // Waiting would silence every other host. Its next keep-alive heals the loss.
			f.logDropped(notice.Msg, errors.New("the host speaks faster than it can be heard"))
		}
	})
}

func (f *Fleet) handleNotice(notice hostMessage, handler FleetHandler, repair signal) error {
	switch notice.topic {
	case topicKeepAlive:
		keepAlive, err := decode[domain.KeepAlive](notice.Header, notice.Data)
		if err != nil {
			return err
		}
		keepAlive.Report = f.sanitizeReport(notice.host, keepAlive.Report)
		handler.KeepAlive(keepAlive)
	case topicReport:
		report, err := decode[domain.Report](notice.Header, notice.Data)
		if err != nil {
			return err
		}
		handler.Report(f.sanitizeReport(notice.host, report))
	case topicAttach:
		if _, err := decode[struct{}](notice.Header, notice.Data); err != nil {
			return err
		}
		repair.raise()
	default:
		return errors.New("unknown topic")
	}
	return nil
}

// attach only logs a failure, since the host asks again.
func (f *Fleet) attach(ctx context.Context, host domain.HostID) {
	if err := f.commands.ensureConsumer(ctx, host); err != nil && ctx.Err() == nil {
		f.logger.Warn("a host cannot receive orders", "host", host, "error", err)
	}
	f.prepareLogs(ctx)
}

// prepareLogs only logs a failure: a network can run without its servers' logs.
func (f *Fleet) prepareLogs(ctx context.Context) {
	if _, err := ensureGuarded(ctx, f.js, f.logStreamConfig()); err != nil && ctx.Err() == nil {
		f.logger.Warn("cannot store the logs of servers", "error", err)
	}
}

// sanitizeReport names a report's host, and leaves out runtimes that cannot be Spawner's.
func (f *Fleet) sanitizeReport(host domain.HostID, report domain.Report) domain.Report {
	report.Host = host
	report.Runtimes = slices.DeleteFunc(report.Runtimes, func(runtime domain.InstanceReport) bool {
		err := domain.CheckGeneratedID(runtime.Instance)
		if err != nil {
			f.logger.Warn("ignored a runtime that a host reported", "host", host, "error", err)
		}
		return err != nil
	})
	return report
}

func (f *Fleet) answerRequests(ctx context.Context, requests *nats.Subscription, handler FleetHandler) error {
	var answers sync.WaitGroup
	defer answers.Wait()
	slots := make(chan struct{}, requestsAtOnce)
	return f.receive(ctx, requests, func(request hostMessage) {
		slots <- struct{}{}
		answers.Go(func() {
			defer func() { <-slots }()
			if err := f.answer(ctx, request, handler); err != nil {
				f.logDropped(request.Msg, err)
			}
		})
	})
}

// checkReplySubject refuses a reply subject outside the sender's inbox. NATS does not check it, and the
// controller may publish anywhere, so a host could otherwise have a reply sent to any subject.
func (f *Fleet) checkReplySubject(message hostMessage) error {
	if !strings.HasPrefix(message.Reply, namesOf(f.network, message.host).inbox()+".") {
		return fmt.Errorf("the reply subject %.80q is not the sender's own", message.Reply)
	}
	return nil
}

func (f *Fleet) answer(ctx context.Context, message hostMessage, handler FleetHandler) error {
	if err := f.checkReplySubject(message); err != nil {
		return err
	}
	request, err := decode[credentialsRequest](message.Header, message.Data)
	if err != nil {
		return err
	}
	if err := domain.CheckGeneratedID(request.Instance); err != nil {
		return publish(f.conn, message.Reply, credentialsReply{Problem: err.Error(), Refused: true})
	}
	ctx, cancel := context.WithTimeout(ctx, credentialsTimeout)
	defer cancel()
	credentials, err := handler.Credentials(ctx, message.host, request.Instance)
	if err != nil {
		return publish(f.conn, message.Reply, credentialsReply{Problem: err.Error(), Refused: errors.Is(err, ErrRefused)})
	}
	return publish(f.conn, message.Reply, credentialsReply{Credentials: credentials})
}
