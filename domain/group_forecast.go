package domain

import (
	"cmp"
	"math"

	"spawner/domain/forecast"
)

// shortestScale keeps a server that boots in an instant from having its group's meter read all the time.
const shortestScale = Second

// Forecast is what a group expects while one of its servers boots.
type Forecast struct {
	// Boot is how long its servers have lately taken from their order until they were ready.
	Boot Duration `json:"boot"`
	// Players is how many will join a minigame's queue in that time, or by how many a hub's will grow.
	Players int `json:"players"`
	// Margin is how many more a minigame allows for, and MatchSize how many its matches have lately had.
	Margin    int `json:"margin,omitempty"`
	MatchSize int `json:"matchSize,omitempty"`
}

// PerMinute is the flow of players that is expected.
func (f Forecast) PerMinute() float64 {
	return float64(f.Players) * float64(Minute) / float64(max(f.Boot, Millisecond))
}

// GroupForecastChanged replaces a group's forecast.
type GroupForecastChanged struct {
	Group GroupID `json:"groupId"`
	Forecast
}

// Type implements [Fact].
func (*GroupForecastChanged) Type() EventType { return "group.forecast_changed" }

func (e *GroupForecastChanged) apply(s *State) {
	g := existing(s.groups, e.Group)
	g.Forecast = e.Forecast
	note(s, &s.changes.Groups, g)
}

// demandWatch is what the owner has measured of a group that floats. A new owner goes on from the logged forecast.
type demandWatch struct {
	meter            forecast.Meter
	boots            forecast.Samples[Duration]
	parties, matches forecast.Samples[int]

	readAt Time // zero while the group is at rest
	// served counts the players who have left a minigame's queue for a match, and counted is [demandWatch.total] at the last reading.
	served, counted int
	// holding says that no server is started ahead until the next reading, since the last try found no room to spare.
	holding bool
}

// total rises with each player who comes. It falls with each who leaves a hub, or leaves a queue unplayed.
func (w *demandWatch) total(g *Group) int {
	if g.Type == Hub {
		return g.demandingPlayers()
	}
	return w.served + g.queue.players
}

// scale is the time from which all others derive.
func (w *demandWatch) scale() Duration { return max(w.boots.Median(), shortestScale) }

func (s *step) watchDemand(g *Group) *demandWatch {
	w := s.observations.demand[g.ID]
	if w != nil {
		return w
	}
	w = new(demandWatch)
	s.observations.demand[g.ID], w.counted = w, w.total(g)
	if g.Forecast.Boot != 0 {
		w.boots.Add(g.Forecast.Boot)
	} else if i := g.pool.ready.first(); i != nil {
		w.boots.Add(i.bootTime())
	}
	if last := g.Forecast; last.Players > 0 {
		w.meter, w.readAt = forecast.At(float64(last.Players)*float64(w.scale())/float64(max(last.Boot, Millisecond))), s.now
		w.matches.Add(last.MatchSize)
	}
	return w
}

func (i *Instance) bootTime() Duration {
	return Duration(i.ReadyAt-cmp.Or(i.DequeuedAt, i.CreatedAt)) * Millisecond
}

// measure takes from an event what forecasts need to know.
func (s *step) measure(fact Fact, changes *Changes) {
	of := func(group GroupID, take func(*demandWatch)) { ifPresent(s.observations.demand[group], take) }
	switch e := fact.(type) {
	case *InstanceReady:
		i := s.instances[e.Instance]
		of(i.Group, func(w *demandWatch) { w.boots.Add(i.bootTime()) })
	case *TicketQueued:
		of(e.Group, func(w *demandWatch) { w.parties.Add(len(e.Players)) })
	case *SessionFormed, *TicketBackfilled:
		for _, t := range changes.Tickets {
			of(t.Group, func(w *demandWatch) { w.served += len(t.Players) })
		}
	case *TicketReturned:
		t := s.tickets[e.Ticket]
		of(t.Group, func(w *demandWatch) { w.served -= len(t.Players) })
	case *SessionAdvanced:
		if session := s.sessions[e.Session]; e.State == SessionStateStarting {
			of(session.Group, func(w *demandWatch) { w.matches.Add(len(session.Members)) })
		}
	}
}

// keepForecast reads the group's meter a few times in each boot, for as long as players come. It also goes on while there is a
// surplus, such as a schedule's raise leaves, since only a reading gives way to other groups.
func (s *step) keepForecast(g *Group) {
	if !g.Floats() {
		delete(s.observations.demand, g.ID)
		s.setForecast(g, Forecast{Boot: g.Forecast.Boot})
		return
	}
	w := s.watchDemand(g)
	total := w.total(g)
	if w.readAt == 0 && total == w.counted && (g.pool.idle.len() == 0 || g.beyondOutlook() == 0) {
		return
	}
	w.readAt = cmp.Or(w.readAt, s.now)
	scale := w.scale()
	if !s.reached(w.readAt.Add(scale / forecast.ReadingsPerBoot)) {
		return
	}
	w.meter.Read(total-w.counted, float64(Duration(s.now-w.readAt)*Millisecond)/float64(scale))
	w.readAt, w.counted, w.holding = s.now, total, false
	s.apart()
	if s.setForecast(g, w.forecast(g)); w.meter.Still() && g.Forecast.Players == 0 {
		w.meter, w.readAt = forecast.Meter{}, 0
	}
	s.giveWay(g)
	s.touch(refTo(KindGroup, g.ID)) // to try a start that was held back, and to book the next reading
}

func (w *demandWatch) forecast(g *Group) Forecast {
	f := Forecast{Boot: w.boots.Median()}
	share := float64(f.Boot) / float64(w.scale())
	if g.Type == Hub {
		f.Players = int(math.Round(w.meter.Growth() * share))
		return f
	}
	rules := g.Matchmaking
	f.MatchSize = min(max(cmp.Or(w.matches.Median(), rules.MaximumPlayers), rules.MinimumPlayers), rules.MaximumPlayers)
	f.Players = int(math.Round(w.meter.Arrivals(f.MatchSize) * share))
	f.Margin = int(math.Round(forecast.Margin(float64(f.Players), w.parties.Clump())))
	return f
}

func (s *step) setForecast(g *Group, f Forecast) {
	if forecast.Differs(g.Forecast.Players, f.Players) || f.Players > 0 && f.MatchSize != g.Forecast.MatchSize {
		s.emit(&GroupForecastChanged{Group: g.ID, Forecast: f})
	}
}
