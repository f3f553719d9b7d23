package audit

import (
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/eventstore"
	"spawner/projections"
	"spawner/projections/stage"
)

func TestVerifyNamesTheEventThatWasEditedRemovedOrReordered(t *testing.T) {
	r := newRig(t)
	r.play(3)
	r.Follower()
	head := r.Commit()
	require.Equal(t, wire.Report{Head: head.LogMark(), Events: int64(head.Position), Faults: []wire.Fault{}}, r.verify(head))
	r.sql(`CREATE TABLE sound AS SELECT * FROM events`)

	edit := func(change string) string { return `UPDATE events SET ` + change + ` WHERE position = 30` }
	swap := func(with string) []string {
		return []string{
			edit(`position = -1`),
			`UPDATE events SET position = 30 WHERE position = ` + with,
			`UPDATE events SET position = ` + with + ` WHERE position = -1`,
		}
	}
	for _, c := range []struct {
		tampering []string
		kind      wire.FaultKind
		at        domain.Position
		says      string
	}{
		{[]string{edit(`body = body || ' '`)}, wire.EventAltered, 30, "Event 30 was altered"},
		{[]string{edit(`actor = 'key:somebody'`)}, wire.EventAltered, 30, "Event 30 was altered"},
		{[]string{edit(`time = time + '1s'`)}, wire.EventAltered, 30, "Event 30 was altered"},
		{[]string{edit(`concerns = 'x'`)}, wire.EventAltered, 30, "Event 30 was altered"},
		{[]string{edit(`version = 9`)}, wire.EventAltered, 30, "Event 30 was altered"},
		{[]string{edit(`hash = 'short'`)}, wire.EventAltered, 30, "Event 30 was altered"},
		{[]string{`DELETE FROM events WHERE position = 30`}, wire.EventMissing, 30, "Event 30 is missing"},
		{[]string{`DELETE FROM events WHERE position = 1`}, wire.EventMissing, 1, "Event 1 is missing"},
		{[]string{`DELETE FROM events WHERE position = (SELECT position FROM log_heads)`}, wire.EventMissing, head.Position, "is missing"},
		{swap("31"), wire.EventReordered, 30, "Event 30 is out of order: it now stands at position 31"},
		{swap("55"), wire.EventReordered, 30, "it now stands at position 55"},
	} {
		for _, statement := range c.tampering {
			r.sql(statement)
		}
		report := r.verify(eventstore.Mark{})
		require.Len(t, report.Faults, 1, c.tampering)
		assert.Equal(t, c.kind, report.Faults[0].Kind, c.tampering)
		assert.Equal(t, c.at, report.Faults[0].Position, c.tampering)
		assert.Contains(t, report.Faults[0].Message, c.says)
		assert.EqualValues(t, c.at-1, report.Events)
		r.sql(`DELETE FROM events`)
		r.sql(`INSERT INTO events SELECT * FROM sound`)
	}
}

func TestOnlyARecordedHeadShowsALogThatWasCutShortOrRewritten(t *testing.T) {
	r := newRig(t)
	earlier := r.Commit()
	r.play(1)
	recorded := r.Commit()
	assert.Empty(t, r.verify(earlier).Faults)

	r.sql(`DELETE FROM events WHERE position > $1`, earlier.Position)
	r.sql(`UPDATE log_heads SET position = $1, hash = $2`, earlier.Position, earlier.Hash[:])
	assert.Empty(t, r.faults())
	assert.Contains(t, r.verify(recorded).Faults[0].Message, "its end was cut off")
	earlier.Hash[0]++
	assert.Contains(t, r.verify(earlier).Faults[0].Message, "the log was rewritten")
}

func TestVerifyFindsEventsPastTheHead(t *testing.T) {
	r := newRig(t)
	earlier := r.Commit()
	r.play(1)
	r.Follower()
	recorded := r.Commit()
	firstBad := func() domain.Position {
		faults := r.verify(recorded).Faults
		require.NotEmpty(t, faults)
		return faults[0].Position
	}

	r.sql(`UPDATE log_heads SET position = $1, hash = $2`, earlier.Position, earlier.Hash[:])
	assert.Equal(t, earlier.Position+1, firstBad())
	r.sql(`DELETE FROM log_heads`)
	assert.EqualValues(t, 1, firstBad())
}

func TestARebuildMendsWhatVerifyFindsAndLeavesOtherNetworksAlone(t *testing.T) {
	r := newRig(t)
	other := newNetwork(t, r.Pool, "other")
	other.play(2)
	other.Follower()
	early := r.Commit()
	gone, changed := r.play(1), r.play(60)
	late := r.Commit()
	models := r.Follower().ReadModels
	require.NoError(t, r.Log.Index(t.Context()))
	require.NoError(t, r.Log.SaveSnapshot(t.Context(), early))
	require.NoError(t, r.Log.SaveSnapshot(t.Context(), late))
	sound, err := models.Sessions.List(t.Context(), projections.Filter{Ended: true, Limit: 100})
	require.NoError(t, err)
	require.Empty(t, r.faults())

	r.sql(`DELETE FROM sessions WHERE id = $1`, gone.ID)
	r.sql(`UPDATE sessions SET document = '{}', version = 1e9 WHERE id = $1`, changed.ID)
	r.sql(`INSERT INTO incidents VALUES ('default', 'Invented00000000', '', '', '', true, now(), 3, '{}')`)
	r.sql(`UPDATE snapshots SET state = (SELECT state FROM snapshots WHERE position = $1) WHERE position = $2`, early.Position, late.Position)
	r.sql(`UPDATE log_index SET filter = '\x00', bits = 8`)
	var found []string
	for _, fault := range r.faults() {
		found = append(found, string(fault.Kind)+" "+fault.Message)
	}
	require.Len(t, found, 5, found)
	for n, says := range []string{
		"INDEX", "READ_MODEL The read models lack session " + string(gone.ID), "do not show session " + string(changed.ID),
		"SNAPSHOT", `hold incident "Invented00000000"`,
	} {
		assert.Contains(t, found[n], says)
	}
	assert.Empty(t, other.faults())

	report, err := r.Rebuild(t.Context(), func(wire.Progress) {})
	require.NoError(t, err)
	assert.Len(t, report.Faults, 5)
	again := r.verify(late)
	assert.Empty(t, again.Faults)
	assert.Equal(t, 2, again.Snapshots)
	assert.Empty(t, other.faults())
	mended, err := models.Sessions.List(t.Context(), projections.Filter{Ended: true, Limit: 100})
	require.NoError(t, err)
	assert.Equal(t, sound, mended)
}

func TestARebuildUndoesNothingThatAFollowerSavedMeanwhile(t *testing.T) {
	r := newRig(t)
	match := r.Begin("duel", stage.Player(1), stage.Player(2))
	r.Follower()
	r.sql(`UPDATE instances SET state = 'WRONG' WHERE group_id = 'lobby'`)
	report, err := r.Rebuild(t.Context(), func(wire.Progress) {
		r.Finish(match)
		r.play(1)
		r.Follower()
	})
	require.NoError(t, err)
	assert.Len(t, report.Faults, 1)
	assert.Empty(t, r.faults())
}

func TestOneJobRunsAtATimeInEachNetwork(t *testing.T) {
	r := newRig(t)
	other := newNetwork(t, r.Pool, "other")
	require.NoError(t, r.alone(t.Context(), func(*pgx.Conn) error {
		_, err := r.Prune(t.Context(), r.Now)
		assert.ErrorIs(t, err, errBusy)
		assert.Empty(t, other.faults())
		return nil
	}))
	assert.Empty(t, r.faults())
}
