package bus

import (
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"
)

// EraseLogs deletes every stored batch of output that has a line for which mentions is true, and counts them.
func (t *Terminals) EraseLogs(ctx context.Context, mentions func(line string) bool) (erased int, err error) {
	if erased, err = t.eraseLogs(ctx, mentions); err != nil {
		return erased, fmt.Errorf("%w: %w", ErrAway, err)
	}
	return erased, nil
}

func (t *Terminals) eraseLogs(ctx context.Context, mentions func(line string) bool) (erased int, _ error) {
	stream, err := t.ensureLogStream(ctx)
	if err != nil {
		return 0, err
	}
	consumer, err := stream.OrderedConsumer(ctx, jetstream.OrderedConsumerConfig{})
	if err != nil {
		return 0, err
	}
	for end, reached := stream.CachedInfo().State.LastSeq, uint64(0); reached < end; {
		batches, err := consumer.FetchNoWait(1024)
		if err != nil {
			return erased, err
		}
		before := reached
		for batch := range batches.Messages() {
			metadata, err := batch.Metadata()
			if err != nil {
				return erased, err
			}
			if reached = metadata.Sequence.Stream; !batchMentions(batch, mentions) {
				continue
			}
			if err := stream.SecureDeleteMsg(ctx, reached); err != nil {
				return erased, err
			}
			erased++
		}
		if err := errors.Join(batches.Error(), ctx.Err()); err != nil || reached == before { // the last ones may have expired
			return erased, err
		}
	}
	return erased, nil
}

func batchMentions(batch jetstream.Msg, mentions func(line string) bool) bool {
	for _, line := range linesIn(batch.Headers(), batch.Data()) {
		if mentions(line) {
			return true
		}
	}
	return false
}
