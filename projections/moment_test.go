package projections_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"spawner/domain"
	"spawner/projections"
	"spawner/projections/stage"
)

func TestAReadOfTheQueuesSharesItsLimitAndCountsAll(t *testing.T) {
	const share = projections.TicketsLimit / 2
	s := newStage(t)
	s.Configure(stage.Duel("duel", 0), stage.Duel("sumo", 0)) // with no host, so that few leave the queue
	const waiting = share + 100
	for n, group := range []domain.GroupID{"duel", "sumo"} {
		for player := range waiting {
			s.Enqueue(group, stage.Player(n*waiting+player))
		}
	}

	queues := s.Follower().Queues(projections.QueueFilter{})

	assert.Len(t, queues, 2)
	for _, queue := range queues {
		assert.Len(t, queue.Tickets, share)
		assert.Greater(t, queue.Length, share)
	}
}
