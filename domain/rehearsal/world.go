package rehearsal

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"spawner/domain"
	"spawner/domain/timeline"
)

// world is the real [domain.Decider], with stand-ins for hosts, servers and players that never fail.
type world struct {
	*domain.Decider
	past   *Past
	load   float64
	random *rand.Rand
	now    domain.Time
	future timeline.Timeline[domain.Time]
	tally  *tally

	reports, players int64
	// nextBoot is, for each group, the index of the first real boot that has not been used.
	nextBoot map[domain.GroupID]int
	games    map[domain.TicketID]*game
	crowds   map[domain.GroupID][]domain.PlayerID
	// unseated holds the crowds for which there was too little room.
	unseated map[domain.GroupID]crowd
}

func newWorld(p *Past, state *domain.State, load float64) *world {
	settings := domain.DefaultSettings()
	settings.HostOfflineAfter = never
	for _, of := range p.groups {
		for _, timings := range [][]timing{of.boots, of.stops} {
			slices.SortStableFunc(timings, func(a, b timing) int { return cmp.Compare(a.at, b.at) })
		}
	}
	return &world{
		Decider: domain.NewDecider(state, settings, rand.NewPCG(1, 1), p.begins), past: p, load: load, random: rand.New(rand.NewPCG(2, 2)),
		now: p.begins, tally: newTally(state, p.tally.from, p.tally.to), nextBoot: map[domain.GroupID]int{},
		games: map[domain.TicketID]*game{}, crowds: map[domain.GroupID][]domain.PlayerID{}, unseated: map[domain.GroupID]crowd{},
	}
}

func (w *world) run(ctx context.Context) error {
	over := false
	w.at(w.tally.to, func() { over = true })
	w.at(w.tally.from, w.lookForRoom)
	inTurn(w, w.past.arrivals, func(a *arrival) domain.Time { return a.at }, w.multiply)
	inTurn(w, w.past.crowds, func(c crowd) domain.Time { return c.at }, w.gather)
	tell(w, domain.Resume{})
	for steps := 0; !over; steps++ {
		if steps%1024 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		w.future.Advance(&w.now, w.NextWake(), func() { tell(w, domain.Tick{}) })
	}
	return nil
}

// lookForRoom finds hosts that are too small from the start, on which nothing is placed that would show it.
func (w *world) lookForRoom() {
	w.tally.begin()
	for g := range w.Groups() {
		w.tally.watchRoom(g, w.now)
	}
}

func (w *world) at(when domain.Time, do func()) { w.future.Plan(max(when, w.now), do) }

// inTurn plans only the next of many things, which keeps the timeline short.
func inTurn[T any](w *world, things []T, when func(T) domain.Time, do func(T)) {
	if len(things) > 0 {
		w.at(when(things[0]), func() {
			do(things[0])
			inTurn(w, things[1:], when, do)
		})
	}
}

// ask runs a command, and has the stand-ins react to its effects later.
func ask[R any](w *world, command domain.Command[R]) (R, error) {
	result, effects, err := domain.Decide(w.Decider, w.now, domain.Request{Actor: domain.Spawner}, command)
	for n := range effects.Events {
		w.tally.see(&effects.Events[n])
		switch e := effects.Events[n].Fact.(type) {
		case *domain.TransferOrdered:
			w.at(w.now, func() { w.move(e) })
		case *domain.SessionAdvanced:
			if e.State == domain.SessionStateTransferring {
				w.at(w.now, func() { w.play(w.Session(e.Session)) })
			}
		case *domain.TicketClosed:
			delete(w.games, e.Ticket)
		}
	}
	for _, order := range effects.Orders {
		w.obey(order)
	}
	return result, err
}

// tell is for a command that the rules may refuse because it comes too late, as they would a real server's.
func tell[R any](w *world, command domain.Command[R]) { _, _ = ask(w, command) }

func (w *world) obey(order domain.Order) {
	report := func(state domain.RuntimeState) {
		w.reports++
		runtime := domain.InstanceReport{Instance: order.Instance, State: state, Endpoint: "rehearsal:25565"}
		tell(w, domain.Report{Host: order.Host, Stamp: domain.Stamp{Boot: 1, Sequence: w.reports}, Runtimes: []domain.InstanceReport{runtime}})
	}
	switch group := w.Instance(order.Instance).Group; order.Operation {
	case domain.Start:
		w.at(w.now+w.boot(group), func() {
			report(domain.RuntimeRunning)
			tell(w, domain.ServerReady{Instance: order.Instance})
			if c, waits := w.unseated[group]; waits {
				w.gather(c)
			}
		})
	case domain.Stop:
		var took domain.Time
		if stops := w.past.habitsOf(group).stops; len(stops) > 0 {
			took = stops[nearest(stops, w.now)].took
		}
		w.at(w.now+took, func() { report(domain.RuntimeRemoved) })
	default:
	}
}

// boot is that of a real server which was ordered at about this time, since boots are slower when hosts are busy.
func (w *world) boot(group domain.GroupID) domain.Time {
	const near = 8
	boots := w.past.habitsOf(group).boots
	if len(boots) == 0 {
		return domain.Time(0).Add(UnknownBoot)
	}
	first := nearest(boots, w.now)
	n := max(first, w.nextBoot[group])
	if end := min(first+near, len(boots)); n >= end {
		return boots[max(0, end-1-w.random.IntN(near))].took
	}
	w.nextBoot[group] = n + 1
	return boots[n].took
}

// nearest returns the index of the first timing from a time on, or else of the last.
func nearest(timings []timing, at domain.Time) int {
	n, _ := slices.BinarySearchFunc(timings, at, func(t timing, at domain.Time) int { return cmp.Compare(t.at, at) })
	return min(n, len(timings)-1)
}
