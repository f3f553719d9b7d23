package bus

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"

	"github.com/nats-io/nats.go"

	"spawner/domain"
)

// ask sends a request to a host, once, and waits for its answer.
func (t *Terminals) ask(ctx context.Context, host domain.HostID, request *nats.Msg) (*nats.Msg, error) {
	// A host may publish only on its own subjects, answers included.
	request.Reply = namesOf(t.network, host).topicSubject(topicAnswer) + "." + rand.Text()
	answers, err := t.conn.SubscribeSync(request.Reply)
	if err != nil {
		return nil, err
	}
	defer answers.Unsubscribe() //nolint:errcheck // It fails only once the connection has closed.
	if err := t.conn.PublishMsg(request); err != nil {
		return nil, err
	}
	answer, err := answers.NextMsgWithContext(ctx)
	if errors.Is(err, nats.ErrNoResponders) {
		return nil, fmt.Errorf("%s: %w", host, ErrHostAway)
	}
	return answer, err
}

// serve answers each request on a subject in a goroutine of its own, until stop is called, which waits for them.
func (l *HostLink) serve(subject string, answer func(context.Context, *nats.Msg) error) (stop func(), err error) {
	// As a queue, so that two agents with one name do not both act.
	requests, err := l.conn.QueueSubscribeSync(subject, "agents")
	if err != nil {
		return nil, fmt.Errorf("listen on %s: %w", subject, err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	var tasks sync.WaitGroup
	tasks.Go(func() {
		_ = receive(ctx, requests, func(request *nats.Msg) { // It ends only with ctx or the link.
			tasks.Go(func() {
				// Another host can have its own orders delivered here, but under their own subject.
				err := fmt.Errorf("it was sent to %.80q", request.Subject)
				if request.Subject == subject {
					err = answer(ctx, request)
				}
				if err != nil {
					l.logger.Warn("dropped a request", "subject", subject, "error", err)
				}
			})
		})
	})
	return func() {
		_ = requests.Unsubscribe()
		cancel()
		tasks.Wait()
	}, nil
}
