// Package rehearsal plays a network's past again through the real rules, with other files, more players or fewer hosts.
//
// A [Past] takes from the log what Spawner does not decide: who came when, and how long games, boots and stops took.
// [Past.Rehearse] feeds that to a new [domain.Decider] in simulated time. One tally measures both.
package rehearsal

import (
	"cmp"
	"slices"

	"spawner/domain"
)

const (
	// LeadIn is how much is played before the time that counts, so that games are under way and forecasts have settled by then.
	LeadIn = 30 * domain.Minute
	// warmUp lets the pools fill before that.
	warmUp = 10 * domain.Minute
	// crowdStep is how finely the number of players on a group's servers is followed.
	crowdStep = domain.Second
)

// Past is what the log tells of a stretch of time.
type Past struct {
	state *domain.State
	// begins is when the rehearsed network is given its files. It is zero while the real one has yet to start a server.
	begins domain.Time
	tally  *tally

	arrivals []*arrival
	crowds   []crowd
	groups   map[domain.GroupID]*habits
	hosts    map[domain.HostID]domain.Host

	waiting map[domain.TicketID]*arrival
	playing map[domain.InstanceID]*game
}

// arrival is a party that joined a queue.
type arrival struct {
	at, gaveUpAt domain.Time
	group        domain.GroupID
	size         int
	ratings      []int
	variants     []domain.VariantID
	// teams has their sizes, for a private match.
	teams []int
	game  *game
}

// game has the times of one match. Those that it had yet to reach are zero.
type game struct{ called, locked, ended, left domain.Time }

// crowd is how many players a group other than a minigame had.
type crowd struct {
	at      domain.Time
	group   domain.GroupID
	players int
}

// habits is how a group's servers and games behaved.
type habits struct {
	boots, stops []timing
	// launches is the boots without their preparation.
	launches []domain.Time
	games    []*game
	// crowd is one more than the index of its latest crowd.
	crowd int
}

// timing is how many milliseconds something took that began at a time.
type timing struct{ at, took domain.Time }

// NewPast begins with a state from [LeadIn] before the time that counts. Apply each later event to that state, and then
// pass it to [Past.See].
func NewPast(state *domain.State, from, to domain.Time) *Past {
	p := &Past{
		state: state, tally: newTally(state, from, to), groups: map[domain.GroupID]*habits{}, hosts: map[domain.HostID]domain.Host{},
		waiting: map[domain.TicketID]*arrival{}, playing: map[domain.InstanceID]*game{},
	}
	if state.Position() > 0 {
		p.begins = from.Add(-LeadIn - warmUp)
	}
	p.noteHosts(slices.Collect(state.Hosts()), state.Time())
	for i := range state.Instances() {
		p.noteBoot(i)
	}
	for g := range state.Groups() {
		p.noteCrowd(g, from.Add(-LeadIn))
	}
	return p
}

func (p *Past) habitsOf(group domain.GroupID) *habits {
	if p.groups[group] == nil {
		p.groups[group] = new(habits)
	}
	return p.groups[group]
}

// See takes in the event that was just applied.
func (p *Past) See(event *domain.Event, changes *domain.Changes) {
	now := event.Time
	if _, created := event.Fact.(*domain.InstanceCreated); created && p.begins == 0 {
		p.begins = now
	}
	p.tally.see(event)
	p.seeMatches(event.Fact, now)
	for _, i := range changes.Instances {
		switch event.Fact.(type) {
		case *domain.InstanceReady:
			p.noteBoot(i)
		case *domain.InstanceStopping:
			if played := p.playing[i.ID]; played != nil { // A forced stop comes before the end of its match.
				played.locked, played.ended, played.left = cmp.Or(played.locked, now), cmp.Or(played.ended, now), now
			}
			p.playing[i.ID] = &game{left: now}
		case *domain.InstanceStopped:
			if stopping := p.playing[i.ID]; stopping != nil && stopping.left != 0 {
				of := p.habitsOf(i.Group)
				of.stops = append(of.stops, timing{stopping.left, now - stopping.left})
			}
			delete(p.playing, i.ID)
		}
		p.noteCrowd(p.state.Group(i.Group), now)
	}
	p.noteHosts(changes.Hosts, now)
}

func (p *Past) seeMatches(fact domain.Fact, now domain.Time) {
	switch e := fact.(type) {
	case *domain.TicketQueued:
		if e.PrivateMatch == "" {
			p.arrive(e.Ticket, &arrival{at: now, group: e.Group, size: len(e.Players), ratings: e.Ratings, variants: e.Variants})
		}
	case *domain.SessionFormed:
		if e.Private {
			private := &arrival{at: now, group: e.Group}
			for _, team := range e.Teams {
				private.teams = append(private.teams, len(team))
			}
			p.arrive(e.Tickets[0], private)
		}
	case *domain.TicketClosed:
		if a := p.waiting[e.Ticket]; a != nil && a.game == nil && e.Reason != domain.ClosedExpired {
			a.gaveUpAt = now
		}
		delete(p.waiting, e.Ticket)
	case *domain.TransferOrdered:
		if session := p.state.Session(e.Session); session != nil {
			p.noteCall(session, now)
		}
	case *domain.SessionAdvanced:
		if played := p.playing[p.state.Session(e.Session).Instance]; played != nil && e.State == domain.SessionStateStarting {
			played.locked = now
		}
	case *domain.SessionEnded:
		if played := p.playing[p.state.Session(e.Session).Instance]; played != nil {
			played.locked, played.ended = cmp.Or(played.locked, now), now
		}
	}
}

func (p *Past) arrive(ticket domain.TicketID, a *arrival) {
	p.arrivals, p.waiting[ticket] = append(p.arrivals, a), a
}

func (p *Past) noteCall(session *domain.Session, now domain.Time) {
	if p.playing[session.Instance] == nil {
		of := p.habitsOf(session.Group)
		p.playing[session.Instance] = &game{called: now}
		of.games = append(of.games, p.playing[session.Instance])
	}
	for _, ticket := range session.Tickets {
		if a := p.waiting[ticket]; a != nil {
			a.game = p.playing[session.Instance]
			delete(p.waiting, ticket)
		}
	}
}

func (p *Past) noteBoot(i *domain.Instance) {
	if of, ordered := p.habitsOf(i.Group), cmp.Or(i.DequeuedAt, i.CreatedAt); i.ReadyAt != 0 {
		of.boots, of.launches = append(of.boots, timing{ordered, i.ReadyAt - ordered}), append(of.launches, i.ReadyAt-i.StartedAt)
	}
}

func (p *Past) noteCrowd(g *domain.Group, now domain.Time) {
	if g == nil || g.Type == domain.Minigame || g.IsProxy() {
		return
	}
	of, players := p.habitsOf(g.ID), g.Census().Players
	switch {
	case of.crowd > 0 && now < p.crowds[of.crowd-1].at.Add(crowdStep):
		p.crowds[of.crowd-1].players = players
	case of.crowd == 0 || p.crowds[of.crowd-1].players != players:
		p.crowds = append(p.crowds, crowd{now, g.ID, players})
		of.crowd = len(p.crowds)
	}
}

// noteHosts keeps those that take work, as they are now. It forgets one that stops doing so before the time that counts.
func (p *Past) noteHosts(hosts []*domain.Host, now domain.Time) {
	for _, h := range hosts {
		if h.Health == domain.HostOnline && h.Admin == domain.HostActive && !h.Settings.Deactivated && !h.Removed {
			p.hosts[h.ID] = domain.Host{ID: h.ID, Offer: h.Offer, Health: h.Health, Admin: h.Admin, Settings: h.Settings}
		} else if now < p.tally.from {
			delete(p.hosts, h.ID)
		}
	}
}

// usualBoot is the median, from launch to ready.
func (h *habits) usualBoot() domain.Time {
	if len(h.launches) == 0 {
		return domain.Time(0).Add(UnknownBoot)
	}
	slices.Sort(h.launches)
	return h.launches[len(h.launches)/2]
}
