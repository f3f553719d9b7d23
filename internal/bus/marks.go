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
	requests, err := f.conn.SubscribeSync(namesOfAnyHost(f.network).topicSubject(topicMark))
	if err != nil {
		return
	}
	defer requests.Unsubscribe() //nolint:errcheck // It fails only once the connection has closed.
	_ = f.receive(ctx, requests, func(request hostMessage) {
		if err := f.answerMark(ctx, request, holds); err != nil && ctx.Err() == nil {
			f.logDropped(request.Msg, err)
		}
	})
}

func (f *Fleet) answerMark(ctx context.Context, request hostMessage, holds func(context.Context, domain.LogMark) (bool, error)) error {
	if err := f.checkReplySubject(request); err != nil {
		return err
	}
	mark, err := decode[domain.LogMark](request.Header, request.Data)
	if err != nil {
		return err
	}
	held, err := holds(ctx, mark)
	if err != nil {
		return err
	}
	return publish(f.conn, request.Reply, held)
}
