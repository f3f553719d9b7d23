package bus

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/semaphore"

	"spawner/domain"
)

const (
	// batchesAtOnce is for each host, and well above what an agent sends before it waits for an answer.
	batchesAtOnce = 32
	// storeAttempts is enough for a stream that first needs its subjects updated, and then turns out to be full.
	storeAttempts = 3
)

// receipt answers a batch as JetStream itself would, which is what agents expect.
type receipt struct {
	Stream string              `json:"stream"`
	Error  *jetstream.APIError `json:"error,omitempty"`
}

// logIntake stands between hosts and the log stream, which has no quota for a sender.
type logIntake struct {
	*Fleet
	makingRoom sync.Mutex
	// failing keeps an outage to one warning.
	failing atomic.Bool
}

// run stores batches until ctx ends. One that gets no answer stays with its host, which sends it again.
func (in *logIntake) run(ctx context.Context, batches *nats.Subscription) error {
	var stores sync.WaitGroup
	defer stores.Wait()
	slots := map[domain.HostID]*semaphore.Weighted{}
	return in.receive(ctx, batches, func(batch hostMessage) {
		if batch.Header.Get(protocolHeader) != protocolVersion || in.checkReplySubject(batch) != nil {
			return // not a batch, but a reply that a host had NATS send to this subject
		}
		own := slots[batch.host]
		if own == nil {
			own = semaphore.NewWeighted(batchesAtOnce)
			slots[batch.host] = own
		}
		if own.TryAcquire(1) { // Waiting would hold up every other host.
			stores.Go(func() {
				defer own.Release(1)
				if outcome := in.store(ctx, batch); ctx.Err() == nil {
					in.answer(batch, outcome)
				}
			})
		}
	})
}

func (in *logIntake) answer(batch hostMessage, outcome error) {
	if failed := outcome != nil; in.failing.Swap(failed) != failed && failed {
		in.logger.Warn("cannot store the logs of servers", "error", outcome)
	}
	// The error from NATS is not passed on, because it might quote the secret ingest prefix.
	const notStored = "NATS did not store the batch"
	answer := receipt{Stream: namesOfAnyHost(in.network).logStream()}
	switch refusal, refused := errors.AsType[*jetstream.APIError](outcome); {
	case outcome == nil:
	case isFull(outcome), errors.Is(outcome, context.DeadlineExceeded):
		return // these are temporary, so give no answer: the host then retries, even for a server that it is removing
	case refused:
		answer.Error = &jetstream.APIError{Code: refusal.Code, ErrorCode: refusal.ErrorCode, Description: notStored}
	default:
		answer.Error = &jetstream.APIError{Code: http.StatusServiceUnavailable, Description: notStored}
	}
	body, _ := json.Marshal(answer)        // it holds only plain values
	_ = in.conn.Publish(batch.Reply, body) // If it is lost, the batch comes again and readers skip it.
}

func (in *logIntake) store(ctx context.Context, batch hostMessage) (err error) {
	if in.HoldOutput != nil && in.HoldOutput() {
		return errors.New("the disk is full")
	}
	for range storeAttempts {
		storing, cancel := context.WithTimeout(ctx, appendTimeout)
		// The host's headers stay behind, since JetStream obeys some.
		_, err = in.js.PublishMsg(storing, newMessage(in.ingestPrefix.to(batch.Subject), batch.Data), jetstream.WithRetryAttempts(0))
		cancel()
		if !isFull(err) && !errors.Is(err, jetstream.ErrNoStreamResponse) {
			break
		}
		if err := in.repairStream(ctx, isFull(err)); err != nil {
			return err
		}
	}
	return err
}

// repairStream makes the stream if it is missing, and room in it if it is full.
func (in *logIntake) repairStream(ctx context.Context, full bool) error {
	stream, err := ensureGuarded(ctx, in.js, in.logStreamConfig())
	if err != nil || !full {
		return err
	}
	in.makingRoom.Lock()
	defer in.makingRoom.Unlock()
	return makeRoom(ctx, stream)
}

func isFull(err error) bool {
	refusal, refused := errors.AsType[*jetstream.APIError](err)
	return refused && strings.Contains(refusal.Description, server.ErrMaxBytes.Error())
}
