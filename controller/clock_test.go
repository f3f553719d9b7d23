package controller

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain"
)

func TestOnlyTimeThatDidNotPassCountsAsAJump(t *testing.T) {
	now, old := time.Now(), domain.NewState()
	frozen := clock{lastRead: domain.TimeOf(now.Add(-time.Hour)), readAt: now.Add(-time.Hour)}
	assert.True(t, frozen.stalled(now))
	assert.Nil(t, frozen.setForward(old))

	jumped := clock{lastRead: domain.TimeOf(now.Add(-time.Hour)), readAt: now.Add(-time.Minute)}
	assert.True(t, jumped.stalled(now))
	assert.Equal(t, domain.SetClockForward{By: 59 * domain.Minute}, jumped.setForward(old))

	jumped.stalled(now.Add(-time.Hour))
	assert.Nil(t, jumped.setForward(old), "the clock was put right")
}

func TestANewOwnersClockHasJumpedIfItIsAheadOfTheDatabaseAndTheLog(t *testing.T) {
	now := domain.TimeOf(time.Now())
	for name, c := range map[string]struct{ idle, skew, want domain.Duration }{
		"its clock is ahead":      {domain.Hour + domain.Second, domain.Hour, domain.Hour},
		"the database's is late":  {domain.Second, domain.Hour, 0},
		"no controller has run":   {domain.Hour, 0, 0},
		"the clocks nearly agree": {domain.Hour, domain.Second, 0},
	} {
		var fresh clock
		fresh.inherit(now.Add(-c.idle), now, c.skew)
		assert.Equal(t, c.want, fresh.jump.by, name)
	}
}

func TestAnOwnerMovesTheDeadlinesOnceWhenItsClockJumps(t *testing.T) {
	r := newRig(t)
	p, _ := r.addOwner()
	ticket := p.enqueue(newParty())
	before := r.replay().Ticket(ticket).ExpiresAt

	owner := p.direction.Load().local
	eventually(t, func(c *assert.CollectT) {
		owner.mu.Lock()
		defer owner.mu.Unlock()
		require.NotNil(c, owner.decider)
		require.Less(c, owner.decider.Time(), domain.TimeOf(time.Now()))
		owner.clock.lastRead = owner.clock.lastRead.Add(-24 * domain.Hour)
	})
	p.enqueue(newParty())
	assert.WithinDuration(t, before.UTC().Add(24*time.Hour), r.replay().Ticket(ticket).ExpiresAt.UTC(), time.Second)
	p.assertSameAsReplay()
}
