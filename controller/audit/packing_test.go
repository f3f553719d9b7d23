package audit

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/eventstore"
	"spawner/projections"
	"spawner/projections/stage"
)

// pack saves and indexes, as an owner would, and packs all that it can.
func (r rig) pack() {
	r.t.Helper()
	r.Follower()
	require.NoError(r.t, r.Log.Index(r.t.Context()))
	require.NoError(r.t, r.Pack(r.t.Context(), r.Now))
}

func (r rig) verifyFrom(head eventstore.Mark) wire.Report {
	r.t.Helper()
	report, err := r.Verify(r.t.Context(), Heads{From: head}, func(wire.Progress) {})
	require.NoError(r.t, err)
	return report
}

func TestPackedHistoryTellsAndProvesTheSame(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	first := r.play(1)
	r.play(10)
	recorded, then := r.Commit(), r.Now
	require.NoError(t, r.Log.SaveSnapshot(ctx, recorded))
	r.play(90)
	r.Wait(10 * domain.Minute)
	type told struct {
		Why      []wire.Explanation
		Events   wire.Events
		Moment   wire.Moment
		Sessions wire.Page[wire.Session]
		Report   wire.Report
	}
	tell := func() (all told) {
		history := r.history()
		require.NoError(t, r.Log.Index(ctx))
		for _, subject := range []string{stage.Player(1).String(), string(first.ID), string(first.Instance), "duel", "host-a"} {
			explanation, err := history.Why(ctx, subject, 200)
			require.NoError(t, err)
			require.NotEmpty(t, explanation.History)
			all.Why = append(all.Why, explanation)
		}
		var errs [3]error
		all.Events, errs[0] = history.Events(ctx, wire.EventFilter{Since: then}, 1500, false)
		all.Moment, errs[1] = history.ReplayAt(ctx, then)
		all.Sessions, errs[2] = history.Follower.ReadModels.Sessions.List(ctx, projections.Filter{Ended: true, Limit: 200})
		require.Equal(t, [3]error{}, errs)
		all.Report = r.verify(recorded)
		require.Empty(t, all.Report.Faults)
		return all
	}
	loose := tell()
	r.pack()
	var oldestLoose domain.Position
	require.NoError(t, r.Pool.QueryRow(ctx, `SELECT min(position) FROM events`).Scan(&oldestLoose))
	require.Greater(t, oldestLoose, domain.Position(2048))
	assert.Equal(t, loose, tell())

	r.sql(`UPDATE sessions SET document = (SELECT document FROM instances WHERE id = $2) WHERE id = $1 AND substr(document, 1, 1) <> '{'`,
		first.ID, first.Instance)
	report, err := r.Rebuild(ctx, func(wire.Progress) {})
	require.NoError(t, err)
	require.Len(t, report.Faults, 1)
	assert.Contains(t, report.Faults[0].Message, string(first.ID))
	assert.Equal(t, loose, tell())

	r.sql(`DELETE FROM checkpoints`)
	assert.Equal(t, loose, tell(), "the read models are rebuilt from packs")

	r.sql(`UPDATE log_packs SET records = set_byte(records, 900, 255 - get_byte(records, 900)) WHERE segment = 1`)
	faults := r.faults()
	require.Len(t, faults, 1)
	assert.Equal(t, wire.EventAltered, faults[0].Kind)
	assert.Contains(t, faults[0].Message, "the pack of events 1025 to 2048 is damaged")
}

func TestPackedHistoryIsArchivedAndPruned(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	r.play(10)
	recorded := r.Commit()
	r.play(50)
	cut := r.Now
	r.play(60)
	r.pack()
	pruning, err := r.Prune(ctx, cut)
	require.NoError(t, err)
	_, last, err := VerifyArchives(r.archives)
	require.NoError(t, err)
	assert.Equal(t, pruning.Base, last.LogMark())
	assert.Empty(t, r.verify(recorded).Faults)
}

func TestVerificationGoesOnFromAVerifiedHead(t *testing.T) {
	r := newRig(t)
	r.play(5)
	verified := r.Commit()
	require.NoError(t, r.Log.SaveSnapshot(t.Context(), verified))
	last := r.play(5)
	r.Follower()
	r.sql(`UPDATE events SET actor = 'files' WHERE position = 20`)
	report := r.verifyFrom(verified)
	assert.Empty(t, report.Faults)
	assert.Equal(t, verified.LogMark(), report.From)
	assert.EqualValues(t, r.Position()-verified.Position, report.Events)

	r.sql(`UPDATE sessions SET state = 'FAILED' WHERE id = $1`, last.ID)
	assert.Equal(t, wire.ReadModelDiffers, r.verifyFrom(verified).Faults[0].Kind)
	r.sql(`UPDATE events SET actor = 'files' WHERE position = $1`, verified.Position+1)
	assert.Equal(t, verified.Position+1, r.verifyFrom(verified).Faults[0].Position)
	verified.Hash[0]++
	assert.EqualValues(t, 20, r.verifyFrom(verified).Faults[0].Position, "a head that the log lacks is not trusted")
}
