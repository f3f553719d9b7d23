package rehearsal_test

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain"
	"spawner/domain/rehearsal"
	"spawner/domain/teams"
	"spawner/domain/timeline"
)

const epoch domain.Time = 1_893_456_000_000

// reality is a network with stand-ins of its own, whose events a [rehearsal.Past] sees as it would the log's.
type reality struct {
	owner    *domain.Decider
	follower *domain.State
	past     *rehearsal.Past
	now      domain.Time
	future   timeline.Timeline[domain.Time]
	random   *rand.Rand
	players  uint64
	script
}

// script says how many players queue in a second, by the share of the time that has passed.
type script struct {
	span, boot, game domain.Duration
	rate             func(share float64) float64
	seed             uint64
}

// evening peaks at three times its mean.
func evening(boot domain.Duration, seed uint64) script {
	return script{60 * boot, boot, boot / 2, func(share float64) float64 {
		fromPeak := (share - 0.5) / 0.17
		return (2.4 + 46*math.Exp(-fromPeak*fromPeak)) / time.Duration(boot).Seconds()
	}, seed}
}

func files(leastWarm, mostWarm int) *domain.Configuration {
	c := new(domain.Configuration)
	for _, spec := range []domain.GroupSpec{{
		ID: "duel", Type: domain.Minigame, Capacity: domain.Capacity{MaximumInstances: 2000, MinimumWarm: leastWarm, MaximumWarm: mostWarm},
		Matchmaking: domain.Matchmaking{
			Rules: teams.Rules{MinimumPlayers: 4, MaximumPlayers: 4, TeamCount: 2, TeamSize: 2, MaximumSpread: 2}, CandidateWindow: 20,
		},
	}, {
		ID: "lobby", Type: domain.Hub, Capacity: domain.Capacity{MinimumInstances: 1, MaximumInstances: 9, MinimumWarm: 1, MaximumWarm: 1},
		Routing: domain.Routing{MaximumPlayers: 20, TargetPlayers: 12},
	}} {
		v := domain.Variant{ID: domain.VariantID(spec.ID), Revision: 1, Checksum: domain.Checksum(spec.ID), Ready: domain.ReadyByBridge}
		v.Resources = domain.Resources{CPU: 100, Memory: domain.GiB}
		spec.Enabled, spec.Variants = true, []domain.VariantChoice{{ID: v.ID, Checksum: v.Checksum, Enabled: true, Weight: 1}}
		spec.Timeouts = domain.UsualTimeouts(spec.Type)
		t := &spec.Timeouts
		t.Startup, t.PlayerStale, t.Health = 10*domain.Minute, 500*domain.Hour, 500*domain.Hour
		if spec.Type == domain.Minigame {
			t.InstanceAcquisition = 10 * domain.Minute
		}
		c.Groups, c.Variants = append(c.Groups, spec), append(c.Variants, v)
	}
	return c
}

// happen has a large host and a small one, and ten players in the lobby. Its mishaps may plan more.
func happen(t testing.TB, s script, c *domain.Configuration, mishaps ...func(*reality)) *rehearsal.Past {
	settings := domain.DefaultSettings()
	settings.HostOfflineAfter = 500 * domain.Hour
	r := &reality{follower: domain.NewState(), now: epoch, random: rand.New(rand.NewPCG(s.seed, 0)), script: s}
	r.owner = domain.NewDecider(domain.NewState(), settings, rand.NewPCG(s.seed, 1), epoch)
	from := epoch.Add(2 * s.boot)
	to := from.Add(s.span)
	r.past = rehearsal.NewPast(r.follower, from, to)
	for _, host := range []domain.HostID{"large", "small"} {
		room := map[domain.HostID]domain.Bytes{"large": 2000, "small": 8}[host]
		offer := domain.HostOffer{Allocatable: domain.Resources{CPU: 1_000_000, Memory: room * domain.GiB}, Ports: 2000}
		do(t, r, domain.KeepAlive{Report: domain.Report{Host: host}, Offer: offer})
	}
	do(t, r, domain.Configure{Configuration: *c})
	r.future.Plan(from, func() {
		for hub := range r.owner.Group("lobby").Members() {
			for range 10 {
				do(t, r, domain.ReportJoin{Instance: hub.ID, Player: r.newPlayer()})
			}
		}
		r.arrive(t, from)
	})
	for _, plan := range mishaps {
		plan(r)
	}
	over := false
	r.future.Plan(to, func() { over = true })
	for !over {
		r.future.Advance(&r.now, r.owner.NextWake(), func() { do(t, r, domain.Tick{}) })
	}
	return r.past
}

func (r *reality) newPlayer() (id domain.PlayerID) {
	r.players++
	binary.BigEndian.PutUint64(id[8:], r.players)
	return id
}

func (r *reality) arrive(t testing.TB, from domain.Time) {
	player := r.newPlayer()
	do(t, r, domain.Enqueue{Group: "duel", Party: domain.PartyID(strconv.FormatUint(r.players, 10)), Players: []domain.PlayerID{player}})
	share := float64(r.now-from) / float64(domain.Time(0).Add(r.span))
	r.future.Plan(r.now+domain.Time(1000*r.random.ExpFloat64()/r.rate(share)), func() { r.arrive(t, from) })
}

// about plans something after a time that varies by a fifth.
func (r *reality) about(delay, usual domain.Duration, act func()) {
	r.future.Plan(r.now.Add(delay+domain.Duration(float64(usual)*(0.8+0.4*r.random.Float64()))), act)
}

func do[R any](t testing.TB, r *reality, command domain.Command[R]) {
	_, effects, err := domain.Decide(r.owner, r.now, domain.Request{Actor: domain.Operator}, command)
	if err != nil {
		t.Fatal(err)
	}
	for _, event := range effects.Events {
		changes, err := r.follower.Apply(&event)
		if err != nil {
			t.Fatal(err)
		}
		r.past.See(&event, changes)
		if e, ordered := event.Fact.(*domain.TransferOrdered); ordered && e.Session != "" {
			r.about(0, 20*domain.Millisecond, func() { r.play(t, e) })
		}
	}
	for _, order := range effects.Orders {
		report := func(state domain.RuntimeState) {
			runtime := domain.InstanceReport{Instance: order.Instance, State: state, Endpoint: "host:1"}
			do(t, r, domain.Report{Host: order.Host, Runtimes: []domain.InstanceReport{runtime}})
		}
		if order.Operation == domain.Stop {
			r.about(0, r.boot/10, func() { report(domain.RuntimeRemoved) })
			continue
		}
		r.about(order.Delay, 0, func() {
			report(domain.RuntimeRunning)
			r.about(0, r.boot, func() { do(t, r, domain.ServerReady{Instance: order.Instance}) })
		})
	}
}

func (r *reality) play(t testing.TB, e *domain.TransferOrdered) {
	for _, player := range e.Players {
		do(t, r, domain.ReportJoin{Instance: e.Target, Player: player})
	}
	do(t, r, domain.GameStarting{Instance: e.Target, Session: e.Session})
	r.about(0, r.game, func() {
		do(t, r, domain.GameFinished{Instance: e.Target, Session: e.Session})
		for _, player := range e.Players {
			do(t, r, domain.ReportQuit{Instance: e.Target, Player: player})
		}
	})
}

func rehearse(t testing.TB, past *rehearsal.Past, changes rehearsal.Changes) rehearsal.Comparison {
	report, err := past.Rehearse(t.Context(), changes)
	require.NoError(t, err)
	return report
}

func TestUnchangedFilesGiveWhatReallyHappened(t *testing.T) {
	t.Parallel()
	for seed, warm := range [][2]int{{1, 60}, {1, 1}, {9, 9}} {
		report := rehearse(t, happen(t, evening(30*domain.Second, uint64(seed)), files(warm[0], warm[1])), rehearsal.Changes{})
		was, again := report.Real.Groups["duel"], report.Rehearsed.Groups["duel"]
		assert.InDelta(t, was.Matches, again.Matches, 2)
		assert.InDelta(t, was.Late, again.Late, 0.03)
		assert.InEpsilon(t, was.Idle, again.Idle, 0.15)
		assert.InEpsilon(t, was.Total, again.Total, 0.05)
		assert.InEpsilon(t, int64(report.Real.Peak.Memory), int64(report.Rehearsed.Peak.Memory), 0.15)
		assert.Zero(t, report.Rehearsed.Full)
	}
}

func TestOtherFilesGiveWhatTheyReallyWouldHave(t *testing.T) {
	t.Parallel()
	s := evening(4*domain.Second, 7)
	fixed := rehearse(t, happen(t, s, files(12, 12)), rehearsal.Changes{Configuration: files(1, 60)})
	floating := rehearse(t, happen(t, s, files(1, 60)), rehearsal.Changes{}).Real.Groups["duel"]
	assert.InEpsilon(t, floating.Idle, fixed.Rehearsed.Groups["duel"].Idle, 0.2)
	assert.Less(t, floating.Idle, 0.4*fixed.Real.Groups["duel"].Idle)
	assert.Less(t, floating.Late, 0.06)
}

func TestMoreLoadAndFewerHosts(t *testing.T) {
	t.Parallel()
	past := happen(t, evening(30*domain.Second, 1), files(1, 60))
	busier := rehearse(t, past, rehearsal.Changes{Load: 1.5})
	assert.InEpsilon(t, 1.5*float64(busier.Real.Groups["duel"].Matches), busier.Rehearsed.Groups["duel"].Matches, 0.05)
	assert.Equal(t, [2]int{1, 2}, [2]int{busier.Real.Groups["lobby"].PeakServers, busier.Rehearsed.Groups["lobby"].PeakServers})
	assert.Equal(t, busier, rehearse(t, past, rehearsal.Changes{Load: 1.5}))

	cramped := rehearse(t, past, rehearsal.Changes{WithoutHosts: []domain.HostID{"large"}}).Rehearsed
	assert.Equal(t, 8*domain.GiB, cramped.Peak.Memory)
	assert.NotZero(t, cramped.Full.At)
	assert.Greater(t, cramped.Groups["duel"].Late, 0.5)

	none := rehearse(t, past, rehearsal.Changes{WithoutHosts: []domain.HostID{"large", "small"}})
	assert.Equal(t, none.From, none.Rehearsed.Full.At)
	assert.Greater(t, none.Rehearsed.Groups["duel"].Unplayed, 4*none.Real.Groups["duel"].Matches-1)
}

// rush has some matches form in its first seconds, which would play on beyond its end.
var rush = script{10 * domain.Minute, 2 * domain.Second, domain.Hour, func(share float64) float64 {
	if share < 0.005 {
		return 10
	}
	return 1e-6
}, 1}

func TestACrowdThatFindsNoRoomWaitsForTheNextServer(t *testing.T) {
	t.Parallel()
	report := rehearse(t, happen(t, rush, files(1, 1)), rehearsal.Changes{Load: 10})
	assert.Equal(t, 9, report.Rehearsed.Groups["lobby"].PeakServers, "for a hundred players")
}

func TestAGameWhoseServerWasStoppedByForceEndsThen(t *testing.T) {
	t.Parallel()
	past := happen(t, rush, files(1, 1), func(r *reality) {
		r.future.Plan(epoch.Add(30*domain.Second), func() {
			for _, i := range slices.Collect(r.owner.Group("duel").Members()) {
				if i.Session != "" {
					do(t, r, domain.StopInstance{Instance: i.ID, Force: true})
				}
			}
		})
	})
	report := rehearse(t, past, rehearsal.Changes{})
	require.Positive(t, report.Real.Groups["duel"].Matches)
	assert.InEpsilon(t, report.Real.Groups["duel"].Total, report.Rehearsed.Groups["duel"].Total, 0.05)
}

func TestTheHostsAreThoseThatWereInServiceAtSomePoint(t *testing.T) {
	t.Parallel()
	past := happen(t, rush, files(1, 1), func(r *reality) {
		offer := domain.HostOffer{Allocatable: domain.Resources{CPU: 1, Memory: 1}, Ports: 1} // Nothing is placed there.
		for host, drainedAfter := range map[domain.HostID]domain.Duration{"before": domain.Second, "during": domain.Minute} {
			do(t, r, domain.KeepAlive{Report: domain.Report{Host: host}, Offer: offer})
			r.future.Plan(epoch.Add(drainedAfter), func() { do(t, r, domain.DrainHost{Host: host}) })
		}
	})
	_, err := past.Rehearse(t.Context(), rehearsal.Changes{WithoutHosts: []domain.HostID{"before"}})
	assert.ErrorContains(t, err, `those that did are ["during" "large" "small"]`)
}

func TestBadChangesAreRefused(t *testing.T) {
	t.Parallel()
	past, broken, lacking := happen(t, evening(domain.Second, 1), files(1, 1)), files(3, 2), files(1, 1)
	lacking.Variants = nil
	assert.ErrorContains(t, rehearsal.Changes{}.Check(epoch, epoch), "from must lie before to")
	assert.ErrorContains(t, rehearsal.Changes{}.Check(epoch, epoch.Add(800*domain.Hour)), "at most 31 days")
	assert.ErrorContains(t, rehearsal.Changes{Load: -1}.Check(1, 2), "load must be from 0.1 to 10")
	assert.ErrorContains(t, rehearsal.Changes{Configuration: broken}.Check(1, 2), "minimum_warm_instances is 3")
	_, err := past.Rehearse(t.Context(), rehearsal.Changes{Configuration: lacking})
	assert.ErrorContains(t, err, `needs variant "duel"`)
	_, err = past.Rehearse(t.Context(), rehearsal.Changes{WithoutHosts: []domain.HostID{"tiny"}})
	assert.ErrorContains(t, err, `those that did are ["large" "small"]`)
}

// BenchmarkAnEvening sets a floating pool beside the smallest fixed one that has at most 5% of its matches late.
func BenchmarkAnEvening(b *testing.B) {
	for _, boot := range []domain.Duration{2 * domain.Second, 30 * domain.Second, 2 * domain.Minute} {
		b.Run(boot.Brief(), func(b *testing.B) {
			var late, spare float64
			for seed := range uint64(b.N) {
				outcome := func(least, most int) rehearsal.GroupOutcome {
					return rehearse(b, happen(b, evening(boot, seed), files(least, most)), rehearsal.Changes{}).Real.Groups["duel"]
				}
				floating, fixed := outcome(1, 60), outcome(8, 8)
				for size := 9; fixed.Late > 0.05; size++ {
					fixed = outcome(size, size)
				}
				late, spare = late+floating.Late, spare+floating.Idle/fixed.Idle
			}
			b.ReportMetric(late/float64(b.N), "late")
			b.ReportMetric(spare/float64(b.N), "spare")
		})
	}
}

// BenchmarkAWeek has 2,000 players in ten-minute games of four, around the clock. It leaves out the reading of the log.
func BenchmarkAWeek(b *testing.B) {
	week := script{168 * domain.Hour, 30 * domain.Second, 10 * domain.Minute, func(float64) float64 { return 2000.0 / 600 }, 1}
	past := happen(b, week, files(1, 60))
	for b.Loop() {
		b.ReportMetric(float64(rehearse(b, past, rehearsal.Changes{}).Rehearsed.Groups["duel"].Matches), "matches")
	}
}
