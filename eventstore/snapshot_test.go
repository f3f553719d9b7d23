package eventstore

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/klauspost/compress/s2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain"
	"spawner/internal/database"
	"spawner/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// growingLog appends the sample log step by step, and keeps the state at its head.
type growingLog struct {
	*Log
	writer *Writer
	state  *domain.State
	rest   []*Record
	copies int
}

func newGrowingLog(t *testing.T, pool *pgxpool.Pool, network domain.NetworkID) *growingLog {
	t.Helper()
	_, err := pool.Exec(t.Context(), `INSERT INTO networks (id, secret_hash) VALUES ($1, '')`, network)
	require.NoError(t, err)
	g := &growingLog{Log: NewLog(pool, network, slog.New(slog.DiscardHandler)), state: domain.NewState(), rest: readSample(t)}
	g.snapshotInterval, g.writer = 50, g.NewWriter("test")
	_, err = g.writer.Claim(t.Context())
	require.NoError(t, err)
	return g
}

func (g *growingLog) grow(t *testing.T) {
	t.Helper()
	var step []domain.Event
	for ; len(step) == 0 || !step[len(step)-1].EndsStep; g.rest = g.rest[1:] {
		r := g.rest[0]
		fact, err := r.Fact()
		require.NoError(t, err)
		step = append(step, domain.Event{
			Position: r.Position, Time: r.Time, Actor: r.Actor, Fingerprint: r.Fingerprint, EndsStep: r.EndsStep, Fact: fact,
		})
	}
	_, err := g.writer.Append(t.Context(), step)
	require.NoError(t, err)
	for n := range step {
		_, err := g.state.Apply(&step[n])
		require.NoError(t, err)
	}
}

func (g *growingLog) refresh(t *testing.T) {
	t.Helper()
	require.NoError(t, g.RefreshSnapshot(t.Context(), g.writer.Head(), func() (domain.Snapshot, Mark) {
		g.copies++
		return g.state.Snapshot().Copy(), g.writer.Head()
	}))
}

func TestSnapshotsAreCopiedWhenOnTimeAndReplayedWhenOverdue(t *testing.T) {
	pool, err := database.Open(t.Context(), pgtest.URL(t))
	require.NoError(t, err)
	defer pool.Close()
	for network, punctual := range map[domain.NetworkID]bool{"punctual": true, "overdue": false} {
		g := newGrowingLog(t, pool, network)
		for g.state.Position() < 180 {
			if g.grow(t); punctual {
				g.refresh(t)
			}
		}
		g.refresh(t)
		marks, err := g.Snapshots(t.Context())
		require.NoError(t, err)
		require.Len(t, marks, 3, network)
		assert.Equal(t, punctual, g.copies == 3, network)
		assert.Equal(t, punctual, g.copies > 0, network)

		replayed, from := domain.NewState(), Mark{}
		for _, mark := range marks {
			require.NoError(t, g.Advance(t.Context(), replayed, from, mark))
			agrees, err := g.SnapshotAgrees(t.Context(), mark, replayed)
			require.NoError(t, err)
			assert.True(t, agrees, "%s at %d", network, mark.Position)
			from = mark
		}
	}
}

func TestASnapshotOfTheLastReleaseIsUsedAndOneOfANewerBuildIsLeftAlone(t *testing.T) {
	pool, err := database.Open(t.Context(), pgtest.URL(t))
	require.NoError(t, err)
	defer pool.Close()
	g := newGrowingLog(t, pool, "upgraded")
	store := func(position domain.Position, change *strings.Replacer) Mark {
		for g.state.Position() < position {
			g.grow(t)
		}
		state, err := os.ReadFile(fmt.Sprintf("%s/state-%06d.json", sampleDir, position))
		require.NoError(t, err)
		var packed bytes.Buffer
		compressor, head := s2.NewWriter(&packed), g.writer.Head()
		_, err = change.WriteString(compressor, string(state))
		require.NoError(t, errors.Join(err, compressor.Close()))
		_, err = pool.Exec(t.Context(), `INSERT INTO snapshots VALUES ('upgraded', $1, $2, 'another', $3)`,
			position, head.Hash[:], packed.Bytes())
		require.NoError(t, err)
		return head
	}
	released := store(185, strings.NewReplacer())
	agrees, err := g.SnapshotAgrees(t.Context(), released, g.state)
	require.NoError(t, err)
	assert.True(t, agrees)
	newer := store(186, strings.NewReplacer(`"registryRevision"`, `"teleporters":[1],"registryRevision"`))

	_, from, err := g.readSnapshot(t.Context(), newer.Position)
	require.NoError(t, err)
	assert.Equal(t, released, from)
	kept, err := g.Snapshots(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []Mark{released, newer}, kept)
}
