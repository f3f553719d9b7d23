package rehearsal

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"strconv"

	"spawner/domain"
)

func (w *world) newPlayers(count int) []domain.PlayerID {
	players := make([]domain.PlayerID, count)
	for n := range players {
		w.players++
		binary.BigEndian.PutUint64(players[n][8:], uint64(w.players))
	}
	return players
}

// multiply has a party come as often as the load says. Its doubles come a little later, as strangers would.
func (w *world) multiply(a *arrival) {
	copies := int(w.load + w.random.Float64())
	if copies > 0 {
		w.enqueue(a)
	}
	for range copies - 1 {
		spread := domain.Time(0).Add(domain.Second)
		if boots := w.past.habitsOf(a.group).boots; len(boots) > 0 {
			spread += 2 * boots[nearest(boots, w.now)].took
		}
		w.at(w.now+domain.Time(w.random.Int64N(int64(spread))), func() { w.enqueue(a) })
	}
}

func (w *world) enqueue(a *arrival) {
	if a.teams != nil {
		w.startPrivateMatch(a)
		return
	}
	enqueue := domain.Enqueue{Group: a.group, Players: w.newPlayers(a.size), Variants: a.variants}
	enqueue.Party = domain.PartyID(strconv.FormatInt(w.players, 10))
	if a.ratings != nil {
		enqueue.Known = map[domain.PlayerID]int{}
		for n, rating := range a.ratings {
			enqueue.Known[enqueue.Players[n]] = rating
		}
	}
	entry, err := ask(w, enqueue)
	if err != nil {
		w.turnAway(a)
		return
	}
	w.games[entry.Ticket] = a.game
	if a.gaveUpAt != 0 {
		w.at(w.now+a.gaveUpAt-a.at, func() { tell(w, domain.Leave{Group: a.group, Party: enqueue.Party}) })
	}
}

func (w *world) startPrivateMatch(a *arrival) {
	match := domain.StartPrivateMatch{Group: a.group}
	for _, size := range a.teams {
		match.Teams = append(match.Teams, w.newPlayers(size))
	}
	if _, err := ask(w, match); err != nil {
		w.turnAway(a)
	} else if t := w.TicketOf(match.Teams[0][0]); t != nil {
		w.games[t.ID] = a.game
	}
}

// turnAway counts a party for which the rehearsed files have no game.
func (w *world) turnAway(a *arrival) {
	if w.tally.begun {
		w.tally.of(a.group).Unplayed++
	}
}

// move has players arrive at once.
func (w *world) move(t *domain.TransferOrdered) {
	for _, player := range t.Players {
		if t.Source != "" {
			tell(w, domain.ReportQuit{Instance: t.Source, Player: player})
		}
		if source := w.Instance(t.Source); source != nil && source.Group != w.Instance(t.Target).Group {
			tell(w, domain.Disconnect{Player: player}) // the hubs' real crowds already include them
		} else {
			tell(w, domain.ReportJoin{Instance: t.Target, Player: player})
		}
	}
}

// play gives a match the times of the one that its first party really played, or else of another in its group.
func (w *world) play(session *domain.Session) {
	var model *game
	for _, ticket := range session.Tickets {
		model = cmp.Or(model, w.games[ticket])
	}
	if games := w.past.habitsOf(session.Group).games; model == nil && len(games) > 0 {
		model = games[w.random.IntN(len(games))]
	} else if model == nil {
		model = new(game)
	}
	server, id := session.Instance, session.ID
	like := func(then domain.Time, do func()) {
		if then != 0 { // or it lasts to the end
			w.at(w.now+then-model.called, do)
		}
	}
	like(model.locked, func() { tell(w, domain.GameStarting{Instance: server, Session: id}) })
	like(model.locked, func() { tell(w, domain.GameStarted{Instance: server, Session: id}) })
	like(model.ended, func() {
		tell(w, domain.GameFinished{Instance: server, Session: id})
		for _, ticket := range session.Tickets {
			delete(w.games, ticket)
		}
	})
	like(model.left, func() {
		for _, m := range session.Members {
			tell(w, domain.ReportQuit{Instance: server, Player: m.Player})
		}
	})
}

// gather has players join or leave a group until it has its real crowd, times the load, or no more room.
func (w *world) gather(c crowd) {
	g := w.Group(c.group)
	if g == nil || g.Type == domain.Minigame {
		return
	}
	delete(w.unseated, c.group)
	present, wanted := w.crowds[c.group], int(math.Round(float64(c.players)*w.load))
	for ; len(present) > wanted; present = present[1:] {
		for _, i := range slices.Clone(w.Whereabouts(present[0])) {
			tell(w, domain.ReportQuit{Instance: i.ID, Player: present[0]})
		}
	}
	for len(present) < wanted {
		i := w.emptiest(g)
		if i == nil {
			w.unseated[c.group] = c
			break
		}
		present = append(present, w.newPlayers(1)...)
		tell(w, domain.ReportJoin{Instance: i.ID, Player: present[len(present)-1]})
	}
	w.crowds[c.group] = present
}

// emptiest is the server that a proxy would choose, or nil if none has room.
func (w *world) emptiest(g *domain.Group) (best *domain.Instance) {
	for i := range g.Members() {
		if places := w.Places(i); i.State != domain.InstanceStateRunning || places != 0 && i.PlayerCount() >= places {
			continue
		}
		if best == nil || cmp.Or(cmp.Compare(i.PlayerCount(), best.PlayerCount()), cmp.Compare(i.Number, best.Number)) < 0 {
			best = i
		}
	}
	return best
}
