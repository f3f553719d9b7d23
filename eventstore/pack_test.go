package eventstore

import (
	"context"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain"
	"spawner/internal/database"
	"spawner/internal/testkit/pgtest"
)

const (
	randomLogLength = 7*segmentSize + 300
	randomLogBegins = domain.Time(1_800_000_000_000)
	never           = 2 * randomLogBegins
)

// randomLog has rare and common terms, and volumes of two segments. Every network gets the same events.
func randomLog(t *testing.T, pool *pgxpool.Pool, network domain.NetworkID) *Log {
	t.Helper()
	l := newGrowingLog(t, pool, network)
	l.volumeSegments = 2
	random, events, now := rand.New(rand.NewPCG(1, 1)), make([]domain.Event, randomLogLength), randomLogBegins
	for n := range events {
		now += domain.Time(random.IntN(3))
		facts := []domain.Fact{&domain.SecretChanged{Name: "A"}, &domain.HostRemoved{}, &domain.HostPauseChanged{}}
		events[n] = domain.Event{
			Position: domain.Position(n + 1), Time: now, Actor: randomActor(random), Fact: facts[random.IntN(len(facts))],
			Concerns: []domain.Ref{randomRef(random), randomRef(random)}, EndsStep: random.IntN(20) == 0 || n == len(events)-1,
		}
	}
	_, err := l.writer.Append(t.Context(), events)
	require.NoError(t, err)
	require.NoError(t, l.Index(t.Context()))
	return l.Log
}

func randomActor(random *rand.Rand) domain.Actor {
	return []domain.Actor{domain.Spawner, domain.Operator}[random.IntN(2)]
}

func randomRef(random *rand.Rand) domain.Ref {
	if random.IntN(2) == 0 {
		return domain.Ref{Kind: domain.KindHost, ID: fmt.Sprint(random.IntN(1 << random.IntN(12)))}
	}
	return domain.Ref{Kind: domain.KindTicket, ID: fmt.Sprint(random.IntN(4000))}
}

func randomQuery(random *rand.Rand) Query {
	q := Query{UpTo: randomLogLength, Limit: 1 << random.IntN(9), Latest: random.IntN(2) == 0}
	options := []func(){
		func() { q.After = domain.Position(random.IntN(randomLogLength)) },
		func() { q.UpTo = domain.Position(random.IntN(randomLogLength)) },
		func() { q.Concerns = append(q.Concerns, randomRef(random)) },
		func() {
			q.Types = append(q.Types, []domain.EventType{"host", "host.removed", "secret"}[random.IntN(3)])
		},
		func() { q.Except = []domain.EventType{"host.removed"} },
		func() { q.Actor = randomActor(random) },
	}
	for range random.IntN(5) {
		options[random.IntN(len(options))]()
	}
	return q
}

func packAll(t *testing.T, l *Log, before domain.Time) {
	for packed := true; packed; {
		var err error
		packed, err = l.PackNext(t.Context(), before, func(context.Context, Span) error { return nil })
		assert.NoError(t, err)
	}
	assert.NoError(t, l.IndexVolumes(t.Context()))
}

func openPool(t *testing.T) *pgxpool.Pool {
	t.Helper()
	t.Parallel()
	pool, err := database.Open(t.Context(), pgtest.URL(t))
	require.NoError(t, err)
	t.Cleanup(pool.Close)
	return pool
}

func rowsOf(t *testing.T, l *Log, table string) (rows int) {
	t.Helper()
	require.NoError(t, l.pool.QueryRow(t.Context(), `SELECT count(*) FROM `+table+` WHERE network = $1`, l.network).Scan(&rows))
	return rows
}

// answers asks a log some of every kind of question, and returns the replies and refusals.
func answers(t *testing.T, l *Log, seed uint64, marks []Mark) (said []string) {
	ctx, random := t.Context(), rand.New(rand.NewPCG(seed, 2))
	position := func() domain.Position { // half of them at the edge of a segment
		return max(1, domain.Position([]int{random.IntN(randomLogLength), random.IntN(8)*segmentSize + random.IntN(3)}[random.IntN(2)]))
	}
	say := func(question string, records []Record, err error) {
		for _, r := range records {
			question += fmt.Sprintf(" %d %x %x", r.Position, r.Hash[:4], crc32.ChecksumIEEE(r.appendContent(nil)))
		}
		said = append(said, fmt.Sprint(question, err))
	}
	q := randomQuery(random)
	found, err := l.Search(ctx, q)
	say(fmt.Sprintf("%+v", q), found, err)
	found, err = l.At(ctx, []domain.Position{position(), position(), position()})
	say("at", found, err)
	found, from := nil, position()
	err = l.Read(ctx, from, min(randomLogLength, from+position()/4), func(r *Record) error { found = append(found, *r); return nil })
	say("read", found, err)
	mark := marks[position()-1]
	mark.Hash[0] ^= byte(random.IntN(2))
	return append(said, fmt.Sprint(l.LastStepEnd(ctx, position())), fmt.Sprint(l.Contains(ctx, mark)), fmt.Sprint(l.Holds(ctx, mark)),
		fmt.Sprint(l.FirstAtOrAfter(ctx, randomLogBegins+domain.Time(position()), position())))
}

func TestAPackedLogGivesTheAnswersOfALooseOne(t *testing.T) {
	pool, ctx := openPool(t), t.Context()
	loose, packed := randomLog(t, pool, "loose"), randomLog(t, pool, "packed")
	var marks []Mark
	require.NoError(t, loose.Read(ctx, 0, randomLogLength, func(r *Record) error { marks = append(marks, r.Mark()); return nil }))
	seed := uint64(0)
	compare := func() {
		for range 40 {
			seed++
			want := answers(t, loose, seed, marks)
			require.NotContains(t, fmt.Sprint(want), "SQLSTATE")
			require.Equal(t, want, answers(t, packed, seed, marks), "seed %d", seed)
		}
	}
	prune := func(to domain.Position) {
		for _, l := range []*Log{loose, packed} {
			require.NoError(t, l.MoveBase(ctx, domain.NewState(), marks[to-1]))
			require.NoError(t, l.Prune(ctx))
		}
	}

	var packers sync.WaitGroup // two owners at once, under readers
	for range 2 {
		packers.Go(func() { packAll(t, packed, randomLogBegins+5*segmentSize+segmentSize/2) })
	}
	compare()
	packers.Wait()
	packAll(t, packed, randomLogBegins+5*segmentSize+segmentSize/2)
	assert.Equal(t, randomLogLength-5*segmentSize, rowsOf(t, packed, "events"))
	assert.Equal(t, 2*volumeParts, rowsOf(t, packed, "log_volumes"))
	compare()

	prune(2*segmentSize + 100)
	assert.Equal(t, 3, rowsOf(t, packed, "log_packs"))
	compare()

	prune(5*segmentSize + 100)
	packAll(t, packed, never)
	assert.Equal(t, 300, rowsOf(t, packed, "events"))
	compare()
	wrong, err := packed.CheckIndex(ctx, 0, false)
	require.NoError(t, err)
	assert.Empty(t, wrong)
}

func TestAClockThatWasAheadHoldsUpNoPacking(t *testing.T) {
	l, events := newGrowingLog(t, openPool(t), "default"), make([]domain.Event, 3*segmentSize+1)
	for n := range events {
		events[n] = domain.Event{
			Position: domain.Position(n + 1), Time: randomLogBegins + domain.Time(n), Actor: domain.Spawner,
			Fact: &domain.HostRemoved{}, EndsStep: true,
		}
	}
	events[segmentSize-1].Time, events[segmentSize].Fact = never, &domain.ClockSetBack{From: never, Since: never}
	_, err := l.writer.Append(t.Context(), events)
	require.NoError(t, err)
	require.NoError(t, l.Index(t.Context()))

	packAll(t, l.Log, randomLogBegins+2*segmentSize)
	assert.Equal(t, 2, rowsOf(t, l.Log, "log_packs"), "only the third segment is too young")
}

func TestDamageIsNotPackedAndADamagedPackIsNamed(t *testing.T) {
	l, ctx := randomLog(t, openPool(t), "default"), t.Context()
	_, err := l.pool.Exec(ctx, `UPDATE events SET actor = 'files' WHERE position = 2100`)
	require.NoError(t, err)
	for packed := true; packed; {
		packed, err = l.PackNext(ctx, never, func(context.Context, Span) error { return nil })
	}
	require.ErrorContains(t, err, "the hash of event 2100 does not follow")
	assert.Equal(t, 2, rowsOf(t, l, "log_packs"))

	records, err := l.unpack(ctx, 1)
	require.NoError(t, err)
	whole := encodePack(records)
	records[500].Actor = "files"
	first, err := l.unpack(ctx, 0)
	require.NoError(t, err)
	for _, pack := range [][]byte{encodePack(records), whole[:len(whole)-9], encodePack(first), {}} {
		_, err = l.pool.Exec(ctx, `UPDATE log_packs SET records = $1 WHERE segment = 1`, pack)
		require.NoError(t, err)
		err = l.Read(ctx, 0, 2000, func(*Record) error { return nil })
		require.ErrorIs(t, err, ErrUnreadable)
		require.ErrorContains(t, err, "the pack of events 1025 to 2048 is damaged")
	}
}

func TestAWrongFilterOfAVolumeIsFoundAndMended(t *testing.T) {
	l, ctx := randomLog(t, openPool(t), "default"), t.Context()
	packAll(t, l, never)
	_, err := l.pool.Exec(ctx, `DELETE FROM log_volumes WHERE volume = 1 AND part = 7`)
	require.NoError(t, err)
	for _, want := range [][]domain.Position{{2*segmentSize + 1}, nil} {
		wrong, err := l.CheckIndex(ctx, 0, true)
		require.NoError(t, err)
		assert.Equal(t, want, wrong)
	}
}

func TestAStoredPackStillOpens(t *testing.T) {
	pack, err := os.ReadFile("testdata/first_events.pack")
	require.NoError(t, err)
	records, err := decodePack(pack)
	require.NoError(t, err)
	require.Len(t, records, 20)
	for n, want := range readSample(t)[:20] {
		assert.Equal(t, *want, records[n])
	}
}
