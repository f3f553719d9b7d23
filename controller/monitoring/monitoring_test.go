package monitoring

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/database"
	"spawner/internal/testkit/pgtest"
	"spawner/projections/stage"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var noon = domain.TimeOf(time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC))

func minutesPast(minutes int) domain.Time { return noon.Add(domain.Duration(minutes) * domain.Minute) }

// rig is a network of two hubs, whose startup timeout is 90 s, at noon.
type rig struct {
	*Sampler
	stage *stage.Stage
	t     *testing.T
}

var lobby = source{"lobby", "lobby"}

func newRig(t *testing.T) rig {
	t.Parallel()
	pool, err := database.Open(t.Context(), pgtest.URL(t))
	require.NoError(t, err)
	t.Cleanup(pool.Close)
	s := stage.New(t, pool, domain.DefaultNetwork, noon)
	s.AddHost("host", 5)
	s.Configure(stage.Hub("lobby", 2))
	s.Obey()
	s.Join(s.Named("lobby-1").ID, stage.Player(1))
	return rig{NewSampler(Store{Pool: pool, Network: s.Network}, s.Follower()), s, t}
}

func (r rig) heartbeat(server string, at domain.Time, tps float64) {
	i, sum := r.stage.Named(server), domain.TPS{OneMinute: tps, FiveMinutes: tps, FifteenMinutes: 20}
	r.HearTPS(map[domain.TPSSource]domain.TPSTotal{{Group: i.Group, Variant: i.Variant}: {Sum: sum, Heartbeats: 1}}, at)
	require.NoError(r.t, r.sample(r.t.Context(), at))
}

// boot has a server become ready, ten seconds after its creation plus its boot.
func (r rig) boot(ready domain.Time, took domain.Duration) {
	server := &domain.Instance{
		Origin:  domain.Origin{Group: lobby.group, Content: domain.Content{Variant: lobby.variant}},
		ReadyAt: ready, StartedAt: ready.Add(-took),
	}
	server.CreatedAt = server.StartedAt.Add(-10 * domain.Second)
	r.hearEvent(&domain.Event{Time: ready, Fact: new(domain.InstanceReady)}, &domain.Changes{Instances: []*domain.Instance{server}})
	require.NoError(r.t, r.sample(r.t.Context(), ready))
}

func (r rig) history(group domain.GroupID, name string, now domain.Time) wire.Monitoring {
	span, _ := SpanNamed(name)
	history, err := r.store.History(r.t.Context(), group, span, now)
	require.NoError(r.t, err)
	return history
}

func (r rig) alerts(now domain.Time, edits ...func(*wire.Group)) (kinds []wire.AlertKind) {
	groups := r.follower.Groups()
	for _, edit := range edits {
		edit(&groups[0])
	}
	alerts, err := r.store.Alerts(r.t.Context(), groups, now)
	require.NoError(r.t, err)
	for _, alert := range alerts {
		kinds = append(kinds, alert.Kind)
	}
	return kinds
}

func TestPointsAreMeansOfTheirSamplesAtMultiplesOfTheStep(t *testing.T) {
	r := newRig(t)
	r.heartbeat("lobby-1", minutesPast(1).Add(5*domain.Second), 20)
	r.heartbeat("lobby-2", minutesPast(1).Add(50*domain.Second), 20)
	r.heartbeat("lobby-1", minutesPast(3), 10)

	point := func(at domain.Time, tps float64, samples int64) wire.TPSPoint {
		return wire.TPSPoint{At: at, TPS: domain.TPS{OneMinute: tps, FiveMinutes: tps, FifteenMinutes: 20}, Samples: samples}
	}
	assert.Equal(t, []wire.TPSPoint{point(minutesPast(1), 20, 2), point(minutesPast(3), 10, 1)},
		r.history("lobby", "1h", minutesPast(4)).Variants[0].TPS)
	for _, span := range []string{"6h", "24h", "7d"} {
		for _, group := range []domain.GroupID{"lobby", ""} {
			history := r.history(group, span, minutesPast(4))
			assert.Equal(t, []wire.TPSPoint{point(noon, 16.67, 3)}, history.Variants[0].TPS)
			assert.Equal(t, []wire.LoadPoint{{At: noon, Players: 1, Active: 2, Warm: 2}}, history.Load)
		}
	}
	assert.Empty(t, r.history("lobby", "1h", minutesPast(65)).Load)
}

func TestAStartCountsForTheHourAfterIt(t *testing.T) {
	r := newRig(t)
	r.boot(minutesPast(0), 20*domain.Second)
	r.boot(minutesPast(30), 40*domain.Second)
	r.boot(minutesPast(10), 99*domain.Second) // a follower has started again

	points := map[domain.Time]wire.StartupPoint{}
	for _, point := range r.history("lobby", "1h", minutesPast(70)).Variants[0].Startup {
		points[point.At] = point
	}
	assert.Equal(t, wire.StartupPoint{At: minutesPast(20), Total: 30_000, Boot: 20_000, Samples: 1}, points[minutesPast(20)])
	assert.Equal(t, wire.StartupPoint{At: minutesPast(60), Total: 40_000, Boot: 30_000, Samples: 2}, points[minutesPast(60)])
	assert.Equal(t, wire.StartupPoint{At: minutesPast(61), Total: 50_000, Boot: 40_000, Samples: 1}, points[minutesPast(61)])
}

func TestATicketsWaitEndsWhenItIsMatched(t *testing.T) {
	r := newRig(t)
	r.stage.Configure(stage.Hub("lobby", 2), stage.Duel("duel", 1))
	r.stage.Obey()
	r.stage.Enqueue("duel", stage.Player(1))
	r.stage.Wait(8*domain.Second - domain.Millisecond)
	decider := domain.NewDecider(domain.Restore(r.stage.Snapshot().Copy()), domain.DefaultSettings(), rand.NewPCG(1, 2), r.stage.Now)
	_, effects, err := domain.Decide(decider,
		r.stage.Now+1, domain.Request{}, domain.Enqueue{Group: "duel", Party: "second", Players: []domain.PlayerID{stage.Player(2)}})
	require.NoError(t, err)
	for _, event := range effects.Events {
		changes, err := r.stage.Apply(&event)
		require.NoError(t, err)
		r.hearEvent(&event, changes)
	}
	require.NoError(t, r.sample(t.Context(), minutesPast(1)))
	assert.Equal(t, []wire.WaitPoint{{At: noon, Average: 4000, Samples: 2}}, r.history("duel", "1h", minutesPast(1)).QueueWait)
}

func TestAlertsHoldWhileFreshSamplesCrossTheirThresholds(t *testing.T) {
	r := newRig(t)
	r.heartbeat("lobby-1", minutesPast(0), 19)
	r.boot(minutesPast(0), 54*domain.Second)
	assert.Empty(t, r.alerts(minutesPast(1)), "both stand at their thresholds")

	r.heartbeat("lobby-1", minutesPast(1), 18.9)
	r.boot(minutesPast(1), 55*domain.Second)
	assert.Equal(t, []wire.AlertKind{wire.LowTPS, wire.SlowBoot}, r.alerts(minutesPast(2)))
	assert.Empty(t, r.alerts(minutesPast(2), func(g *wire.Group) { g.Enabled = false }))
	assert.Empty(t, r.alerts(minutesPast(2), func(g *wire.Group) { g.Variants = []domain.VariantChoice{{ID: "lobby"}} }))
	assert.Equal(t, []wire.AlertKind{wire.SlowBoot}, r.alerts(minutesPast(4)), "old TPS says nothing of now")

	r.heartbeat("lobby-1", minutesPast(2), 20)
	assert.Equal(t, []wire.AlertKind{wire.SlowBoot}, r.alerts(minutesPast(2)), "the newest bucket counts")
	assert.Empty(t, r.alerts(minutesPast(62)))
}

func TestSamplesAreKeptOnlyForAsLongAsAChartShowsThem(t *testing.T) {
	r := newRig(t)
	r.heartbeat("lobby-1", noon, 20)
	spansAfter := func(d domain.Duration) (spans []string) {
		require.NoError(t, r.store.prune(t.Context(), noon.Add(d)))
		require.NoError(t, r.store.Pool.QueryRow(t.Context(), `SELECT array_agg(DISTINCT span) FROM samples`).Scan(&spans))
		return spans
	}
	assert.ElementsMatch(t, []string{"1h", "6h", "24h", "7d"}, spansAfter(2*domain.Hour))
	assert.ElementsMatch(t, []string{"7d"}, spansAfter(7*24*domain.Hour))
	assert.Empty(t, spansAfter(8*24*domain.Hour))
}

func TestAForecastStandsBesideWhatCame(t *testing.T) {
	r := newRig(t)
	groups := func(present int) []wire.Group {
		sum := &domain.Outlook{Forecast: domain.Forecast{Boot: 30 * domain.Second, Players: 10}, Present: present, Wanted: 3}
		return []wire.Group{
			{GroupSpec: domain.GroupSpec{ID: "duel", Type: domain.Minigame}, Outlook: sum},
			{GroupSpec: domain.GroupSpec{ID: "lobby", Type: domain.Hub}, Outlook: sum},
		}
	}
	r.noteOutlooks(groups(1), noon)
	for range 2 {
		r.hearEvent(&domain.Event{Time: noon, Fact: &domain.TicketQueued{Group: "duel", Players: make([]domain.PlayerID, 2)}}, nil)
	}
	r.noteOutlooks(groups(0), noon.Add(10*domain.Second))
	require.NoError(t, r.store.add(t.Context(), r.unsaved))
	for group, came := range map[domain.GroupID]float64{"duel": 24, "lobby": -6} {
		assert.Equal(t, []wire.ForecastPoint{{At: noon, Expected: 20, Came: came, Wanted: 3}}, r.history(group, "1h", minutesPast(1)).Forecast)
	}
}
