package bus

import (
	"context"
	"fmt"

	"spawner/domain"
)

// LogHolds asks the owner, once, whether a mark belongs to its history. The error wraps [ErrUnavailable].
func (l *HostLink) LogHolds(ctx context.Context, mark domain.LogMark) (bool, error) {
	held, err := askOwner[bool](ctx, l, topicMark, mark)
	if err != nil {
		return false, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return held, nil
}

// ServeMarks answers [HostLink.LogHolds] until ctx ends or the connection is closed.
// A failure gets no answer, so the host asks again.
func (f *Fleet) ServeMarks(ctx context.Context, holds func(context.Context, domain.LogMark) (bool, error)) {
	serveRequests(ctx, f, topicMark, func(_ domain.HostID, mark domain.LogMark) (bool, error) { return holds(ctx, mark) })
}

func serveRequests[Request, Reply any](ctx context.Context, f *Fleet, about topic, answer func(domain.HostID, Request) (Reply, error)) {
	requests, err := f.conn.SubscribeSync(namesOfAnyHost(f.network).topicSubject(about))
	if err != nil {
		return
	}
	defer requests.Unsubscribe() //nolint:errcheck // It fails only once the connection has closed.
	_ = f.receive(ctx, requests, func(request hostMessage) {
		if err := answerRequest(f, request, answer); err != nil && ctx.Err() == nil {
			f.logDropped(request.Msg, err)
		}
	})
}

func answerRequest[Request, Reply any](f *Fleet, message hostMessage, answer func(domain.HostID, Request) (Reply, error)) error {
	if err := f.checkReplySubject(message); err != nil {
		return err
	}
	request, err := decode[Request](message.Header, message.Data)
	if err != nil {
		return err
	}
	reply, err := answer(message.host, request)
	if err != nil {
		return err
	}
	return publish(f.conn, message.Reply, reply)
}
