package health

import (
	"cmp"
	"context"
	"crypto/rand"
	"time"

	"spawner/api/wire"
	"spawner/domain"
)

// noticesLimit bounds what waits for a webhook that is away.
const noticesLimit = 1000

// Notices is one webhook's place among the notices of a watch.
type Notices struct {
	watch   *Watch
	waiting []wire.Notice
}

// ReadNotices begins with what happens next.
func (w *Watch) ReadNotices() *Notices {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.readers = append(w.readers, &Notices{watch: w})
	return w.readers[len(w.readers)-1]
}

// Next returns the same notice until [Notices.Done] is called, or false if there is none.
func (n *Notices) Next(context.Context) (_ wire.Notice, found bool, _ error) {
	n.watch.mu.Lock()
	defer n.watch.mu.Unlock()
	if len(n.waiting) == 0 {
		return wire.Notice{}, false, nil
	}
	return n.waiting[0], true, nil
}

// Done moves past a notice.
func (n *Notices) Done(_ context.Context, notice wire.Notice) error {
	n.watch.mu.Lock()
	defer n.watch.mu.Unlock()
	if len(n.waiting) > 0 && n.waiting[0] == notice {
		n.waiting = n.waiting[1:]
	}
	return nil
}

func (w *Watch) activate(s *spell, now time.Time) {
	s.incident = &wire.Incident{
		ID: domain.IncidentID(rand.Text()[:16]), State: domain.IncidentStateActive,
		OpenedAt: domain.TimeOf(s.since), ActivatedAt: domain.TimeOf(now), UpdatedAt: domain.TimeOf(now),
	}
	s.incident.Subject, s.incident.Finding = s.Incident()
	w.tell(wire.IncidentActivated, s)
}

func (w *Watch) resolve(s *spell, now time.Time) {
	s.incident.State, s.incident.UpdatedAt, s.incident.ResolvedAt = domain.IncidentStateResolved, domain.TimeOf(now), domain.TimeOf(now)
	w.tell(wire.IncidentResolved, s)
}

func (w *Watch) tell(what wire.NoticeType, s *spell) {
	notice := wire.Notice{Type: what, Network: cmp.Or(s.Network, domain.DefaultNetwork), Incident: *s.incident}
	for _, reader := range w.readers {
		reader.waiting = append(reader.waiting[max(0, len(reader.waiting)-noticesLimit+1):], notice)
	}
}
