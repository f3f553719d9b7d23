package bus

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	// batchOverhead is what a stored batch takes beyond its subject and lines.
	batchOverhead  = 67
	measurePage    = 4096
	measureTimeout = 2 * time.Minute
)

// hostUsage is what one host has in the log stream, oldest first.
type hostUsage struct {
	bytes   int64
	batches []storedBatch
}

type storedBatch struct {
	sequence uint64
	bytes    int64
}

// makeRoom frees a quarter of a full log stream at the cost of the hosts that hold the most.
// Freeing that much at once spreads the cost of measuring over many batches.
func makeRoom(ctx context.Context, stream jetstream.Stream) error {
	ctx, cancel := context.WithTimeout(ctx, measureTimeout)
	defer cancel()
	asking, cancel := context.WithTimeout(ctx, jetStreamTimeout)
	defer cancel()
	info, err := stream.Info(asking)
	if err != nil || int64(info.State.Bytes) < info.Config.MaxBytes/8*7 {
		return err
	}
	usages, err := measureUsage(ctx, stream, info.State.LastSeq)
	if err != nil {
		return fmt.Errorf("measure each host's output: %w", err)
	}
	var sizes []int64
	var total int64
	for _, held := range usages {
		sizes, total = append(sizes, held.bytes), total+held.bytes
	}
	share := fairShare(sizes, total/4*3)
	for subjects, held := range usages {
		if keepFrom := held.cut(share); keepFrom > 0 {
			purging, cancel := context.WithTimeout(ctx, appendTimeout)
			err := stream.Purge(purging, jetstream.WithPurgeSubject(subjects), jetstream.WithPurgeSequence(keepFrom))
			if cancel(); err != nil {
				return fmt.Errorf("drop the oldest of %s: %w", subjects, err)
			}
		}
	}
	return nil
}

// fairShare is the most that each may keep so that all fit in room. What the small leave goes to the large.
func fairShare(sizes []int64, room int64) int64 {
	left := room
	for n, size := range slices.Sorted(slices.Values(sizes)) {
		if even := left / int64(len(sizes)-n); size > even {
			return even
		}
		left -= size
	}
	return room
}

// cut returns the sequence of the oldest batch that the host can keep within its share, or zero if all of them fit.
func (h *hostUsage) cut(share int64) (keepFrom uint64) {
	for n, bytes := 0, h.bytes; bytes > share; n++ {
		bytes, keepFrom = bytes-h.batches[n].bytes, h.batches[n].sequence+1
	}
	return keepFrom
}

// measureUsage reads the size of each batch up to last, since JetStream counts only messages by
// subject, and not bytes. The result's keys are patterns that each match one host's batches.
func measureUsage(ctx context.Context, stream jetstream.Stream, last uint64) (map[string]*hostUsage, error) {
	creating, cancel := context.WithTimeout(ctx, jetStreamTimeout)
	defer cancel()
	consumer, err := stream.CreateConsumer(creating, jetstream.ConsumerConfig{
		HeadersOnly: true, AckPolicy: jetstream.AckNonePolicy, MemoryStorage: true, Replicas: 1, InactiveThreshold: 10 * time.Second,
	})
	if err != nil {
		return nil, err
	}
	batches, err := consumer.Messages(jetstream.PullMaxMessages(measurePage), jetstream.PullHeartbeat(pullHeartbeat))
	if err != nil {
		return nil, err
	}
	defer batches.Stop()
	usages := map[string]*hostUsage{}
	for {
		batch, err := batches.Next(jetstream.NextContext(ctx))
		if err != nil {
			return nil, err
		}
		metadata, err := batch.Metadata()
		if err != nil {
			return nil, err
		}
		size, err := strconv.Atoi(batch.Headers().Get(nats.MsgSize))
		if err != nil {
			return nil, err
		}
		subject := batch.Subject()
		pattern := subject[:strings.LastIndexByte(subject, '.')] + ".*"
		held := usages[pattern]
		if held == nil {
			held = &hostUsage{}
			usages[pattern] = held
		}
		stored := storedBatch{metadata.Sequence.Stream, int64(len(subject) + size + batchOverhead)}
		held.bytes, held.batches = held.bytes+stored.bytes, append(held.batches, stored)
		if stored.sequence >= last || metadata.NumPending == 0 {
			return usages, nil
		}
	}
}
