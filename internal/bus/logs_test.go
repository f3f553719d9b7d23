package bus

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain"
)

// write sends one batch, whose cursors count up from first.
func (r *rig) write(link *HostLink, instance int, first Cursor, lines ...string) {
	r.t.Helper()
	var batch LogBatch
	for i, line := range lines {
		require.True(r.t, batch.Add(first+Cursor(i), line))
	}
	require.NoError(r.t, link.AppendLog(r.t.Context(), instanceID(instance), batch))
}

func (r *rig) read(host domain.HostID, instance int, options LogOptions) (texts []string) {
	r.t.Helper()
	for line, err := range r.fleet.Logs(r.t.Context(), host, instanceID(instance), options) {
		require.NoError(r.t, err)
		assert.WithinDuration(r.t, time.Now(), line.Time, time.Hour)
		texts = append(texts, line.Text)
	}
	return texts
}

func (r *rig) follow(host domain.HostID, instance int) (_ <-chan string, stop func()) {
	texts := make(chan string, 16)
	stop = background(r.t, func(ctx context.Context) error {
		for line, err := range r.fleet.Logs(ctx, host, instanceID(instance), LogOptions{Follow: true}) {
			if err != nil {
				return err
			}
			texts <- line.Text
		}
		return nil
	})
	return texts, stop
}

func TestALogIsReadWholeOrFromItsTailWithRepeatsLeftOut(t *testing.T) {
	r := newRig(t)
	link := r.dial(r.hostConfig("alpha"))
	assert.Empty(t, r.read("alpha", 1, LogOptions{}))
	r.write(link, 1, 1, "one", "")
	r.write(link, 2, 1, "another server")
	r.write(link, 1, 2, "", "three", "three")
	r.write(link, 2, 2, "another server")

	assert.Equal(t, []string{"one", "", "three", "three"}, r.read("alpha", 1, LogOptions{}))
	assert.Equal(t, []string{"", "three", "three"}, r.read("alpha", 1, LogOptions{Tail: 3}))
	assert.Len(t, r.read("alpha", 1, LogOptions{Tail: 99}), 4)

	r.restart(func(*EmbeddedConfig) {})
	assert.Len(t, r.read("alpha", 1, LogOptions{}), 4, "logs outlast a restart")
}

func followingGoesOnFromTheTailUntilItIsCancelled(t *testing.T, r *rig) {
	link := r.dial(r.hostConfig("alpha"))
	r.write(link, 1, 1, "one", "two")
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	var texts []string
	for line, err := range r.fleet.Logs(ctx, "alpha", instanceID(1), LogOptions{Tail: 1, Follow: true}) {
		require.NoError(t, err)
		switch texts = append(texts, line.Text); line.Text {
		case "two":
			r.write(link, 1, 2, "two", "three")
		case "three":
			r.write(link, 1, 4, "four")
		default:
			cancel()
		}
	}
	assert.Equal(t, []string{"two", "three", "four"}, texts)
}

func TestANoisyServerPushesOutOnlyItsOwnLines(t *testing.T) {
	r := newRig(t)
	link := r.dial(r.hostConfig("alpha"))
	r.write(link, 1, 1, "quiet")
	for n := range batchesPerInstance + 10 {
		r.write(link, 2, Cursor(n+1), fmt.Sprint(n))
	}
	noise := r.read("alpha", 2, LogOptions{})
	assert.Len(t, noise, batchesPerInstance)
	assert.Equal(t, "10", noise[0])
	assert.Equal(t, []string{"quiet"}, r.read("alpha", 1, LogOptions{}))

	oversized := LogBatch{encoded: make([]byte, 2*batchLimit)}
	assert.ErrorIs(t, link.AppendLog(t.Context(), instanceID(2), oversized), ErrRefused)
}

func TestWhateverAHostWritesIsReadAsBoundedPlainText(t *testing.T) {
	r := newRig(t)
	link := r.dial(r.hostConfig("alpha"))
	raw := "1 \x1b[2J\x1b]0;title\a<b>red\x1b[31m\x00\xff\r\nno cursor\n2 " + strings.Repeat("é", LineLimit)
	require.NoError(t, link.AppendLog(t.Context(), instanceID(1), LogBatch{encoded: []byte(raw)}))
	assert.Equal(t, []string{"<b>red\ufffd", strings.Repeat("é", LineLimit/2)}, r.read("alpha", 1, LogOptions{}))
}

func TestALogIsFollowedBesideAThousandOthers(t *testing.T) {
	r := newRig(t)
	for range server.JSDefaultMaxConsumersPerStream {
		_, err := r.fleet.js.CreateConsumer(t.Context(), "main_logs", jetstream.ConsumerConfig{MemoryStorage: true, InactiveThreshold: time.Hour})
		require.NoError(t, err)
	}
	link := r.dial(r.hostConfig("alpha"))
	r.write(link, 1, 1, "stored")
	followed, _ := r.follow("alpha", 1)
	assert.Equal(t, "stored", next(t, followed))
	r.write(link, 1, 2, "live")
	assert.Equal(t, "live", next(t, followed))
}

func TestALostLogStreamIsMadeAgainAndFollowedFromItsBeginning(t *testing.T) {
	r := newRig(t)
	link := r.dial(r.hostConfig("alpha"))
	r.write(link, 1, 1, "one")
	r.write(link, 1, 2, "two")
	r.write(link, 1, 3, "three")
	followed, stop := r.follow("alpha", 1)
	assert.Equal(t, []string{"one", "two", "three"}, []string{next(t, followed), next(t, followed), next(t, followed)})

	require.NoError(t, r.fleet.js.DeleteStream(t.Context(), "main_logs"))
	r.write(link, 1, 4, "four")
	assert.Equal(t, "four", next(t, followed))
	stop()

	r.resign()
	assert.ErrorIs(t, link.AppendLog(t.Context(), instanceID(1), LogBatch{}), ErrUnavailable, "output waits for the next owner")
	r.stop()
	require.Eventually(t, link.conn.IsReconnecting, patience, time.Millisecond)
	assert.ErrorIs(t, link.AppendLog(t.Context(), instanceID(1), LogBatch{}), ErrUnavailable)
}
