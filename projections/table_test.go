package projections_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/projections"
	"spawner/projections/stage"
)

func TestReadsWriteNothingAndShowWhatASaveWould(t *testing.T) {
	s, ctx := newStage(t), t.Context()
	s.AddHost("roomy", 20)
	s.Configure(stage.Duel("duel", 8))
	s.Obey()
	begin := func(n int) *domain.Session {
		s.Wait(domain.Second)
		return s.Begin("duel", stage.Player(2*n), stage.Player(2*n+1))
	}
	untouched, endsLater, _ := begin(1), begin(2), begin(3)
	follower := s.Follower()
	s.Finish(endsLater)
	s.Finish(begin(4))
	newest := begin(5)
	s.Commit()
	require.NoError(t, follower.CatchUp(ctx))

	sessions := follower.ReadModels.Sessions
	readAll := func() (reads [][]wire.Session) {
		for _, filter := range []projections.Filter{{}, {Ended: true}, {State: "FINISHED"}, {Group: "duel"}, {Group: "other"}} {
			var listed []wire.Session
			for filter.Limit = 2; ; {
				page, err := sessions.List(ctx, filter)
				require.NoError(t, err)
				if listed, filter.Cursor = append(listed, page.Items...), page.Next; page.Next == "" {
					break
				}
			}
			reads = append(reads, listed)
		}
		one, err := sessions.Find(ctx, string(endsLater.ID))
		require.NoError(t, err)
		some, err := sessions.FindAll(ctx, []string{string(untouched.ID), string(newest.ID)})
		require.NoError(t, err)
		return append(reads, []wire.Session{one}, some)
	}
	storedRows := func() (count int) {
		require.NoError(t, s.Pool.QueryRow(ctx, `SELECT count(*) FROM sessions`).Scan(&count))
		return count
	}

	unsaved := readAll()
	assert.Equal(t, 3, storedRows())
	for n, length := range []int{3, 5, 2, 3, 0, 1, 2} {
		assert.Len(t, unsaved[n], length, "read %d", n)
	}
	require.NoError(t, follower.ReadModels.Save(ctx))
	assert.Equal(t, 5, storedRows())
	assert.Equal(t, readAll(), unsaved)
}
