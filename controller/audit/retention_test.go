package audit

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/eventstore"
	"spawner/internal/auth"
	"spawner/internal/bus"
	"spawner/internal/testkit"
	"spawner/projections"
	"spawner/projections/stage"
)

// prune moves all that has happened so far to an archive.
func (r rig) prune() wire.Pruning {
	r.t.Helper()
	r.Follower()
	pruning, err := r.Prune(r.t.Context(), r.Now+1)
	require.NoError(r.t, err)
	return pruning
}

func (r rig) count(table string) (rows int) {
	require.NoError(r.t, r.Pool.QueryRow(r.t.Context(), `SELECT count(*) FROM `+table+` WHERE network = $1`, r.Network).Scan(&rows))
	return rows
}

func TestAPrunedLogVerifiesReplaysAndKnowsItsOldMarks(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	other := newNetwork(t, r.Pool, "other")
	other.play(1)
	other.Follower()
	held := r.Commit()
	r.play(60)
	running := r.Begin("duel", stage.Player(1), stage.Player(2))
	base, cutAt := r.Commit(), r.Now+1
	r.Wait(domain.Second)
	r.Finish(running)
	r.play(60)
	head := r.Commit()
	require.NoError(t, r.Log.Index(ctx))
	before, err := r.history().ReplayTo(ctx, head.Position)
	require.NoError(t, err)

	pruning, err := r.Prune(ctx, cutAt)
	require.NoError(t, err)
	assert.EqualValues(t, base.Position, pruning.Events)
	assert.EqualValues(t, head.Position-base.Position+1, r.count("events"))
	assert.Equal(t, 61, r.count("sessions"))
	assert.EqualValues(t, other.Position(), other.count("events"))
	assert.Equal(t, 1, other.count("sessions"))

	report := r.verify(held)
	assert.Empty(t, report.Faults)
	assert.Equal(t, base.LogMark(), report.Base)
	history := r.history()
	after, err := history.ReplayTo(ctx, head.Position)
	require.NoError(t, err)
	assert.Equal(t, before, after)
	_, err = history.ReplayTo(ctx, base.Position-1)
	assert.ErrorContains(t, err, "has been archived and pruned")
	assert.Contains(t, r.why("lobby-1").Now[0], "is RUNNING", "all its events are gone")
	assert.ErrorIs(t, r.Log.Read(ctx, held.Position, head.Position, func(*eventstore.Record) error { return nil }), eventstore.ErrPruned)

	forged := held
	forged.Hash[0]++
	for mark, ours := range map[eventstore.Mark]bool{
		held: true, base: true, forged: false,
		{Position: held.Position + 1, Hash: held.Hash}: false, {Position: 1 << 40}: false,
	} {
		found, err := r.Log.Contains(ctx, mark)
		require.NoError(t, err)
		assert.Equal(t, ours, found, mark)
	}

	// Read models that are lost come back from the base, with what has not changed since.
	r.sql(`DELETE FROM checkpoints WHERE network = 'default'`)
	live, err := r.Follower().ReadModels.Instances.List(ctx, projections.Filter{Limit: 10})
	require.NoError(t, err)
	assert.ElementsMatch(t, before.Instances, live.Items)
	assert.Empty(t, r.faults())
}

func TestANoticeOutlastsPruningUntilEveryWebhookHasTakenIt(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	var readers []*projections.NoticeReader
	for _, name := range []string{"prompt", "away"} {
		reader, err := r.Follower().ReadModels.ReadNotices(ctx, name)
		require.NoError(t, err)
		readers = append(readers, reader)
	}
	for range 3 {
		stage.Do(r.Stage, domain.Spawner, domain.TaskRan{Task: "samples", Error: "the disk is full"})
	}
	for _, reader := range readers {
		require.Positive(t, r.prune().Base.Position)
		notice, found, err := reader.Next(ctx)
		require.NoError(t, err)
		require.True(t, found)
		assert.Equal(t, wire.IncidentActivated, notice.Type)
		require.NoError(t, reader.Done(ctx, notice))
	}
	r.prune()
	assert.Zero(t, r.count("notices"))
}

func TestArchivesHoldEveryPrunedEventAndShowTampering(t *testing.T) {
	r := newRig(t)
	var archives []string
	for range 3 {
		r.play(2)
		archives = append(archives, r.prune().Archive)
	}
	assert.Zero(t, r.prune().Events)
	assert.Equal(t, 1, r.count("events"))
	first, last, err := VerifyArchives(r.archives)
	require.NoError(t, err)
	assert.EqualValues(t, 1, first.Position)
	assert.Equal(t, r.Commit(), last)
	assert.Empty(t, r.verify(last).Faults)

	require.NoError(t, os.Remove(archives[1]))
	_, _, err = VerifyArchives(r.archives)
	assert.ErrorContains(t, err, filepath.Base(archives[2])+": the log is unreadable: expected position")
}

func TestArchivesMustReachTheBase(t *testing.T) {
	r := newRig(t)
	r.prune()
	_, last, err := VerifyArchives(r.archives)
	require.NoError(t, err)
	r.play(1)
	newest := r.prune()
	assert.NoError(t, CheckReach(r.archives, last, newest.Base.Position))
	require.NoError(t, os.Remove(newest.Archive))
	assert.ErrorContains(t, CheckReach(r.archives, last, newest.Base.Position), "no archive in")
}

func TestEventsThatVerifyNoLongerReadsAreNotShown(t *testing.T) {
	r := newRig(t)
	base := r.Commit()
	_, err := r.moveBase(t.Context(), base) // as a pruning that was cut short leaves it
	require.NoError(t, err)
	r.play(1)
	events, err := r.history().Events(t.Context(), wire.EventFilter{}, 1, false)
	require.NoError(t, err)
	assert.Equal(t, base.Position+1, events.Position)
}

func TestNothingIsPrunedThatIsDamagedUnarchivedOrNotYetInTheReadModels(t *testing.T) {
	r := newRig(t)
	r.play(1)
	events := int(r.Commit().Position)
	pruning, err := r.Prune(t.Context(), r.Now+1)
	require.NoError(t, err)
	assert.Zero(t, pruning.Events)

	r.Follower()
	usable := r.archives
	r.archives = filepath.Join(os.DevNull, "archives")
	_, err = r.Prune(t.Context(), r.Now+1)
	assert.ErrorContains(t, err, "the archive cannot be written")

	r.archives = usable
	r.sql(`UPDATE events SET actor = 'key:somebody' WHERE position = 7`)
	_, err = r.Prune(t.Context(), r.Now+1)
	assert.ErrorContains(t, err, "the hash of event 7")
	assert.Equal(t, events, r.count("events"))
}

func TestAFollowerThatAPruningOvertookStartsAgainFromTheBase(t *testing.T) {
	r := newRig(t)
	broker, err := bus.StartEmbedded(bus.EmbeddedConfig{Dir: t.TempDir(), Key: auth.NewKey(), Logger: testkit.Logger(t)})
	require.NoError(t, err)
	defer broker.Close()
	conn, err := broker.Connect()
	require.NoError(t, err)
	defer conn.Close()
	relay, err := eventstore.NewRelay(conn, r.Network, testkit.Logger(t))
	require.NoError(t, err)
	r.Commit()
	lagging, err := projections.NewFollower(t.Context(), projections.Config{
		Network: r.Network, Pool: r.Pool, Log: r.Log, Relay: relay, Logger: testkit.Logger(t),
	})
	require.NoError(t, err)
	r.play(2)
	r.prune()

	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- lagging.Run(ctx) }()
	assert.Eventually(t, func() bool { return lagging.Position() == r.Position() }, time.Minute, 10*time.Millisecond)
	stop()
	assert.NoError(t, <-ended)
}
