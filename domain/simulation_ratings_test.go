package domain

import (
	"math/bits"
	"slices"

	"spawner/domain/teams"
)

func ratingLandmarks() []landmark {
	return slices.Concat(
		landmarksOf("result", "rated", "abandoned", "counted"),
		landmarksOf("unrated", UnratedServerFailed, UnratedCutOff, UnratedCancelled, UnratedNoPlacements),
		landmarksOf("pairing", "widened", "backfilled", "on a named variant"),
		landmarksOf("drain", DrainOtherVariant),
	)
}

func (w *world) drawRating() *RatingWindow {
	if w.chance(60) {
		return nil
	}
	return &RatingWindow{pick(w, 0, 100, 400), pick[float64](w, 0, 7.5, 50, 50)}
}

// withTerms gives most players a rating, and has some parties name variants.
func (w *world) withTerms(c Enqueue) Enqueue {
	c.Known = map[PlayerID]int{}
	for _, player := range c.Players {
		if w.chance(80) {
			c.Known[player] = w.between(1200, 1800)
		}
	}
	if w.chance(25) {
		c.Variants = pick(w, []VariantID{"shared"}, []VariantID{VariantID(c.Group)}, []VariantID{"shared", VariantID(c.Group)})
	}
	return c
}

// drawScore leaves out some teams, and now and then all.
func (w *world) drawScore(a Assignment) (score Score) {
	sides := a.Teams
	if sides == nil {
		for _, p := range a.Players {
			sides = append(sides, []PlayerID{p.Player})
		}
	}
	for _, side := range sides {
		if w.chance(70) {
			score.Placements = append(score.Placements, TeamPlace{w.between(1, 3), side})
			score.Statistics = map[PlayerID]map[Statistic]int64{side[0]: {"kills": 1}}
		}
	}
	if w.chance(5) {
		ask(w, Operator, VoidResults{Player: pick(w, w.players...).id}, nil)
	}
	return score
}

// checkRanking looks at the replica just after an event.
func (w *world) checkRanking(fact Fact) {
	s := w.replica
	switch f := fact.(type) {
	case *SessionFormed:
		if window := s.groups[f.Group].Matchmaking.Rating; f.Pairing != nil {
			tickets := make([]*Ticket, len(f.Tickets))
			for n, id := range f.Tickets {
				tickets[n] = s.tickets[id]
			}
			w.expect(withinWindow(window, tickets, s.time), "session %s spans more than its window: %+v", f.Session, f.Pairing)
			if f.Pairing.Gap > window.Window {
				w.reached.note("pairing", "widened")
			}
		}
	case *TicketBackfilled:
		if s.sessions[f.Session].Pairing != nil {
			w.reached.note("pairing", "backfilled")
		}
	case *TransferOrdered:
		for _, player := range f.Players {
			if t := s.ticketOf[player]; f.Session != "" && t != nil && t.Session == f.Session && t.Variants != nil {
				w.expect(slices.Contains(t.Variants, s.instances[f.Target].Variant), "ticket %s is sent to a variant that it refused", t.ID)
				w.reached.note("pairing", "on a named variant")
			}
		}
	case *SessionScored:
		w.checkResult(s.sessions[f.Session], f)
	}
}

func withinWindow(window *RatingWindow, tickets []*Ticket, now Time) bool {
	var ratings []int
	var longest Time
	for _, t := range tickets {
		ratings, longest = append(ratings, t.Rating()), max(longest, now-t.QueuedAt)
	}
	return float64(slices.Max(ratings)-slices.Min(ratings)-window.Window)*1000 <= window.WidenPerSecond*float64(longest)
}

func (w *world) checkResult(session *Session, result *SessionScored) {
	w.expect(w.history.states[trait{"result", string(session.ID)}] == "", "session %s has two results", session.ID)
	w.history.states[trait{"result", string(session.ID)}] = "out"
	w.expect(!result.Rated || session.State != SessionStateFailed, "session %s failed, and is rated", session.ID)
	w.reached.note("unrated", string(result.Unrated))
	if !session.Rated {
		w.reached.note("result", "counted")
	}
	if !result.Rated {
		return
	}
	w.reached.note("result", "rated")
	if len(session.Score.Placements) == 0 {
		w.checkNoDrawIsMadeUp(session, result)
	}
	var placed, began []PlayerID
	for _, team := range result.Placements {
		placed = append(placed, team.Players...)
	}
	for _, m := range session.Members {
		if m.Began {
			began = append(began, m.Player)
		}
		if stayed := m.connected() || m.Left == LeftEliminated; m.Began && !stayed {
			w.expect(slices.Contains(result.Abandoned, m.Player), "%s left session %s, and is rated as if not", m.Player, session.ID)
			w.reached.note("result", "abandoned")
		}
	}
	slices.SortFunc(placed, PlayerID.Compare)
	slices.SortFunc(began, PlayerID.Compare)
	w.expect(slices.Equal(placed, began), "session %s places %v, and began with %v", session.ID, placed, began)
}

// checkNoDrawIsMadeUp is for a rated match whose game placed nobody. Of those who stayed, at most one team is rated.
func (w *world) checkNoDrawIsMadeUp(session *Session, scored *SessionScored) {
	result, standings, rated := scored.resultOf(session, 0), map[PlayerID]Standing{}, 0
	result.AddTo(standings)
	for _, team := range result.Placements {
		if slices.ContainsFunc(team.Players, func(p PlayerID) bool { return standings[p].Rated() && !result.WasAbandonedBy(p) }) {
			rated++
		}
	}
	w.expect(rated <= 1, "session %s placed nobody, and rates %d teams that stayed", session.ID, rated)
}

// checkTeamsAndResults wants each party on one team, each team within its size, and no result late.
func (w *world) checkTeamsAndResults() {
	for _, session := range w.owner.sessions {
		if session.Rated && session.State.Terminal() && session.LockedAt != 0 && !session.Scored {
			w.expect(w.now <= w.owner.sinceListening(session.EndedAt).Add(2*ReportRound), "session %s has no result", session.ID)
		}
		if session.Pairing == nil || !session.State.Open() {
			continue
		}
		w.expect(len(session.Teams) <= session.Rules.TeamCount, "session %s has too many teams", session.ID)
		teamOf := map[TicketID]int{}
		for _, m := range session.Members {
			team := slices.IndexFunc(session.Teams, func(team []PlayerID) bool { return slices.Contains(team, m.Player) })
			if w.expect(m.active() == (team >= 0), "the teams of session %s are not its members", session.ID); team < 0 {
				continue
			}
			if before, known := teamOf[m.Ticket]; known && before != team || len(session.Teams[team]) > session.Rules.TeamSize {
				violate("session %s splits ticket %s, or overfills its team", session.ID, m.Ticket)
			}
			teamOf[m.Ticket] = team
		}
	}
}

// holdsAMatch tries every set of the oldest few tickets, and asks neither the indexes nor the search.
func (w *world) holdsAMatch(g *Group, variant VariantID) bool {
	var queued []*Ticket
	var sizes []int
	if !g.offersAny([]VariantID{variant}) {
		variant = anyVariant
	}
	for _, t := range w.owner.tickets {
		if t.Group == g.ID && t.State == TicketStateQueued && accepts(t.Variants, variant) {
			queued, sizes = append(queued, t), append(sizes, len(t.Players))
		}
	}
	matcher := w.owner.matcher(g.Matchmaking.Rules)
	if matcher.Select(sizes) == nil || !g.Matchmaking.Ranked() {
		return matcher.Select(sizes) != nil
	}
	slices.SortFunc(queued, byPlace)
	for set := uint(1); set < 1<<min(len(queued), 9); set++ {
		var tickets []*Ticket
		sizes = sizes[:0]
		for rest := set; rest != 0; rest &= rest - 1 {
			t := queued[bits.TrailingZeros(rest)]
			tickets, sizes = append(tickets, t), append(sizes, len(t.Players))
		}
		if withinWindow(g.Matchmaking.Rating, tickets, w.now) && matcher.Dispatchable(teams.PartiesOf(sizes...)) {
			return true
		}
	}
	return false
}
