package cluster

import "time"

// silenceLimit is how long a controller may fail to renew its lease before its networks go to another.
// It renews twice a second, so a stall of under three seconds moves nothing.
const silenceLimit = 3500 * time.Millisecond

// silences measures how long ago each controller renewed its lease. Only the time in which this member
// was looking counts, so that a stall of the database, or of this process, silences nobody.
type silences struct {
	lookedAt time.Time
	of       map[ControllerID]silence
}

type silence struct {
	leaseUntil time.Time
	length     time.Duration
}

// mark sets [Controller.Silent] in a view that is not yet shared.
func (s *silences) mark(view *View, self ControllerID) {
	passed, before := min(view.takenAt.Sub(s.lookedAt), renewInterval), s.of
	s.lookedAt, s.of = view.takenAt, map[ControllerID]silence{}
	for n, c := range view.Controllers {
		now := silence{leaseUntil: c.leaseUntil}
		if last := before[c.ID]; c.ID != self && last.leaseUntil.Equal(c.leaseUntil) {
			now.length = last.length + passed
		}
		s.of[c.ID], view.Controllers[n].Silent = now, now.length >= silenceLimit
	}
}
