package audit

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/eventstore"
	"spawner/projections"
	"spawner/projections/stage"
)

func selects(filter wire.EventFilter, r *eventstore.Record) bool {
	refs := slices.Collect(r.Refs)
	return r.Position > filter.After && (filter.UpTo == 0 || r.Position <= filter.UpTo) &&
		r.Time >= filter.Since && (filter.Until == 0 || r.Time <= filter.Until) && (filter.Actor == "" || r.Actor == filter.Actor) &&
		(filter.Types == nil || slices.Contains(filter.Types, r.Type) || slices.Contains(filter.Types, eventstore.Family(r.Type))) &&
		!slices.ContainsFunc(filter.Concerns, func(ref domain.Ref) bool { return !slices.Contains(refs, ref) })
}

func TestASearchFindsWhatAScanFinds(t *testing.T) {
	r := newRig(t)
	r.Configure(stage.Duel("duel-2", 1)) // its ID begins with another's
	r.play(200)
	r.Commit()
	require.NoError(t, r.Log.Index(t.Context()))
	r.play(60) // more than a segment that has no filter yet
	other := newNetwork(t, r.Pool, "other")
	other.play(60)
	other.Commit()
	history := r.history()
	var all []*eventstore.Record
	require.NoError(t, r.Log.Read(t.Context(), 0, r.Position(), func(record *eventstore.Record) error {
		all = append(all, record)
		return nil
	}))

	random := rand.New(rand.NewPCG(1, 2))
	pick := func() *eventstore.Record { return all[random.IntN(len(all))] }
	for range 150 {
		var filter wire.EventFilter
		like := pick()
		for ref := range like.Refs {
			if random.IntN(3) == 0 {
				filter.Concerns = append(filter.Concerns, ref)
			}
		}
		for _, narrow := range []func(){
			func() { filter.Types = types{like.Type, eventstore.Family(pick().Type)} },
			func() { filter.Actor = like.Actor },
			func() { filter.Since = pick().Time },
			func() { filter.Until = pick().Time },
			func() { filter.After, filter.UpTo = pick().Position/2, pick().Position },
		} {
			if random.IntN(4) == 0 {
				narrow()
			}
		}
		var expected, found []domain.Position
		for _, record := range all {
			if selects(filter, record) {
				expected = append(expected, record.Position)
			}
		}
		latest, err := history.Events(t.Context(), filter, 3, true)
		require.NoError(t, err)
		require.Len(t, latest.Items, min(3, len(expected)), "%+v", filter)
		for n, event := range latest.Items {
			require.Equal(t, expected[len(expected)-len(latest.Items)+n], event.Position, "%+v", filter)
		}
		for more := true; more; {
			page, err := history.Events(t.Context(), filter, 700, false)
			require.NoError(t, err)
			for _, event := range page.Items {
				found = append(found, event.Position)
			}
			filter.After, more = page.Position, page.More
		}
		require.Equal(t, expected, found, "%+v", filter)
	}
}

func TestAReplayShowsTheNetworkAsItStood(t *testing.T) {
	r := newRig(t)
	r.play(2)
	match := r.Begin("duel", stage.Player(1), stage.Player(2))
	r.Enqueue("duel", stage.Player(3))
	mark, then := r.Commit(), r.Now.Add(domain.Second)
	expected := projections.MomentOf(r.State, mark.LogMark(), then)
	r.Wait(domain.Minute)
	r.Enqueue("duel", stage.Player(4)) // a step of many events
	r.Finish(match)
	history := r.history()

	byTime, err := history.ReplayAt(t.Context(), then)
	require.NoError(t, err)
	assert.Equal(t, expected, byTime)
	assert.Equal(t, domain.SessionStateRunning, byTime.Sessions[0].State)
	assert.Equal(t, "needs 1 more player", byTime.Queues[0].WaitingFor.Message)

	withinAStep, err := history.ReplayTo(t.Context(), mark.Position+2)
	require.NoError(t, err)
	assert.Equal(t, mark.Position, withinAStep.Position)
	assert.Equal(t, expected.Instances, withinAStep.Instances)

	beforeAll, err := history.ReplayAt(t.Context(), 1)
	require.NoError(t, err)
	assert.Empty(t, beforeAll.Groups)
	_, err = history.ReplayTo(t.Context(), r.Position()+1)
	assert.ErrorContains(t, err, "the log has no position")
}

func TestRepeatingATypeCostsASearchNothing(t *testing.T) {
	r := newRig(t)
	r.play(1)
	history, types := r.history(), []domain.EventType{"ticket", "host"}
	once, err := history.Events(t.Context(), wire.EventFilter{Types: types}, 10, false)
	require.NoError(t, err)
	require.NotEmpty(t, once.Items)
	often, err := history.Events(t.Context(), wire.EventFilter{Types: slices.Repeat(types, 5000)}, 10, false)
	require.NoError(t, err)
	assert.Equal(t, once, often)
}

func TestNobodyWaitsForTheRolloutOfADisabledGroup(t *testing.T) {
	r, duel := newRig(t), stage.Duel("duel", 1)
	stage.Do(r.Stage, domain.Spawner, domain.RestartGroup{Group: duel.ID})
	pending := func() bool { return slices.ContainsFunc(r.Follower().Rollouts(), wire.RolloutStatus.Pending) }
	require.True(t, pending())
	duel.Enabled = false
	r.Configure(stage.Hub("lobby", 1), duel)
	assert.False(t, pending())
}
