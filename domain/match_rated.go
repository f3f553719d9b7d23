package domain

import (
	"cmp"
	"math"
	"slices"

	"spawner/domain/rating"
	"spawner/domain/teams"
)

// A ranked match may span as many rating points as its oldest ticket accepts. Every possible match has a newest ticket,
// so it is enough that each ticket looks among its neighbours when it comes, and again when a window reaches what it saw.

const (
	// RatingLimit bounds a rating either side of zero.
	RatingLimit = 1_000_000
	// placeBits is the part of a rank that orders equal ratings by age.
	placeBits = 42
)

// What a [RatingWindow] has unless it says otherwise.
const (
	DefaultRatingWindow = 20
	DefaultWidening     = 8
)

// RatingWindow is the gap between the highest and the lowest rating of a match that a ticket accepts.
type RatingWindow struct {
	Window         int     `json:"window"`
	WidenPerSecond float64 `json:"widenPerSecond"`
}

// Ranked reports whether matches are made by rating, and rated.
func (m Matchmaking) Ranked() bool { return m.Rating != nil }

// at returns the gap that a ticket accepts by now.
func (w *RatingWindow) at(queuedAt, now Time) int {
	return w.Window + int(min(w.WidenPerSecond*float64(max(now-queuedAt, 0))/1000, 2*RatingLimit))
}

// never is later than any ticket lasts.
const never Time = math.MaxInt64

// reaches returns when a ticket accepts the gap.
func (w *RatingWindow) reaches(gap int, queuedAt Time) Time {
	if gap <= w.Window {
		return queuedAt
	}
	wait := math.Ceil(float64(gap-w.Window) * 1000 / w.WidenPerSecond)
	if wait > float64(longestTimeout/Millisecond) {
		return never
	}
	return queuedAt + Time(wait)
}

// Rating is the mean of the players' ratings. Those who queued before their group was ranked count as newcomers.
func (t *Ticket) Rating() int {
	if len(t.Ratings) == 0 {
		return rating.Start
	}
	return MeanRating(t.Ratings)
}

// MeanRating takes at least one.
func MeanRating(ratings []int) int {
	sum := 0
	for _, points := range ratings {
		sum += points
	}
	return int(math.Round(float64(sum) / float64(len(ratings))))
}

func (t *Ticket) ratingRank() int64 { return int64(t.Rating())<<placeBits + int64(t.Place) }

func (c Enqueue) checkRatings() error {
	if len(c.Ratings) > len(c.Players) {
		return refuse(Invalid, "ratings has %d players, and the party only %d", len(c.Ratings), len(c.Players))
	}
	rated := 0
	for _, player := range c.Players {
		points, given := c.Ratings[player]
		if given {
			rated++
		}
		if !(math.Abs(points) <= RatingLimit) {
			return refuse(Invalid, "the rating of %s must be from %d to %d, not %g", player, -RatingLimit, RatingLimit, points)
		}
	}
	if rated < len(c.Ratings) {
		return refuse(Invalid, "ratings names a player who is not in the party")
	}
	return nil
}

func (c Enqueue) ratingsIn(g *Group) []int {
	if !g.Matchmaking.Ranked() {
		return nil
	}
	ratings := make([]int, len(c.Players))
	for n, player := range c.Players {
		ratings[n] = rating.Start
		if points, given := c.Ratings[player]; given {
			ratings[n] = int(math.Round(points))
		} else if points, known := c.Known[player]; known {
			ratings[n] = points
		}
	}
	return ratings
}

// Pairing is why tickets were found close enough for a match.
type Pairing struct {
	Gap int `json:"gap"`
	// Window is the gap that the oldest of them accepted.
	Window int `json:"window"`
}

// spread is the ratings that some tickets span, and when the oldest was queued.
type spread struct {
	lowest, highest int
	since           Time
}

func spreadOf(t *Ticket) spread { return spread{t.Rating(), t.Rating(), t.QueuedAt} }

func (s spread) with(t *Ticket) spread {
	points := t.Rating()
	return spread{min(s.lowest, points), max(s.highest, points), min(s.since, t.QueuedAt)}
}

func (s spread) gap() int { return s.highest - s.lowest }

func spreadOfAll(tickets []*Ticket) spread {
	all := spreadOf(tickets[0])
	for _, t := range tickets[1:] {
		all = all.with(t)
	}
	return all
}

func (g *Group) pairingOf(tickets []*Ticket, now Time) *Pairing {
	if !g.Matchmaking.Ranked() {
		return nil
	}
	all := spreadOfAll(tickets)
	return &Pairing{all.gap(), max(all.gap(), g.Matchmaking.Rating.at(all.since, now))}
}

// prospect is the best match in sight for a ticket. Without tickets there is none.
type prospect struct {
	tickets []*Ticket // oldest first
	spread
	// dueAt is when the window allows it, and not before the present.
	dueAt Time
}

func (p prospect) due(now Time) bool { return p.tickets != nil && p.dueAt <= now }

// beats prefers the sooner, then the oldest ticket, then the narrower.
func (p prospect) beats(other prospect) bool {
	return other.tickets == nil || cmp.Or(cmp.Compare(p.dueAt, other.dueAt), byPlace(p.tickets[0], other.tickets[0]), p.gap()-other.gap()) < 0
}

// neighbourhood is the tickets that could share a ticket's narrowest match, in order of rating. It is scratch space.
type neighbourhood struct {
	found   []ranked[*Ticket]
	waiting []teams.Rated
	pivot   int
}

func (n *neighbourhood) gather(g *Group, t *Ticket, variant VariantID) {
	rank := t.ratingRank()
	n.found, n.waiting = append(n.found[:0], ranked[*Ticket]{rank: rank, value: t}), n.waiting[:0]
	g.lanesFor(variant, func(size int, tickets *ranking[*Ticket]) {
		n.found = tickets.appendAround(n.found, rank, (g.Matchmaking.MaximumPlayers-len(t.Players))/size)
	})
	slices.SortFunc(n.found, func(a, b ranked[*Ticket]) int { return cmp.Compare(a.rank, b.rank) })
	for at, other := range n.found {
		if other.value == t {
			n.pivot = at
		}
		n.waiting = append(n.waiting, teams.Rated{
			Size: len(other.value.Players), Rating: int(other.rank >> placeBits), Place: int64(other.value.Place),
		})
	}
}

func (n *neighbourhood) prospectOf(set []int, window *RatingWindow, now Time) prospect {
	tickets := make([]*Ticket, len(set))
	for at, index := range set {
		tickets[at] = n.found[index].value
	}
	all := spreadOfAll(tickets)
	return prospect{tickets, all, max(now, window.reaches(all.gap(), all.since))}
}

// look finds a ticket's prospect on those of the variants that it accepts.
func (n *neighbourhood) look(g *Group, t *Ticket, variants []VariantID, matcher *teams.Matcher, now Time) (best prospect) {
	window := g.Matchmaking.Rating
	for _, variant := range variants {
		if !accepts(t.Variants, variant) {
			continue
		}
		var here prospect
		n.gather(g, t, variant)
		matcher.Stretches(n.waiting, n.pivot, func(set []int) {
			if p := n.prospectOf(set, window, now); p.beats(here) {
				here = p
			}
		})
		if here.due(now) && playersOf(here.tickets) < g.Matchmaking.MaximumPlayers {
			here = n.enlarge(here, window, matcher, now)
		}
		if here.tickets != nil && here.beats(best) {
			best = here
		}
	}
	return best
}

// enlarge adds those whom the window has room for, nearest first.
func (n *neighbourhood) enlarge(p prospect, window *RatingWindow, matcher *teams.Matcher, now Time) prospect {
	allowed, from, to := window.at(p.since, now), n.pivot, n.pivot+1
	for reach := p.spread; ; {
		below, above := math.MaxInt, math.MaxInt
		if from > 0 {
			below = reach.with(n.found[from-1].value).gap()
		}
		if to < len(n.found) {
			above = reach.with(n.found[to].value).gap()
		}
		if min(below, above) > allowed {
			break
		}
		if below < above {
			from, reach = from-1, reach.with(n.found[from-1].value)
		} else {
			to, reach = to+1, reach.with(n.found[to].value)
		}
	}
	if set := matcher.SelectWith(n.waiting, from, to, n.pivot); set != nil {
		if larger := n.prospectOf(set, window, now); larger.due(now) && compareMatches(larger.tickets, p.tickets) < 0 {
			return larger
		}
	}
	return p
}

// lookForOldest returns the match of the oldest ticket that has one now, among the first of each size up to a place.
func (n *neighbourhood) lookForOldest(g *Group, before Position, variants []VariantID, matcher *teams.Matcher, now Time) []*Ticket {
	for _, t := range g.heads() {
		if t.Place >= before {
			break
		}
		if p := n.look(g, t, variants, matcher, now); p.due(now) {
			return p.tickets
		}
	}
	return nil
}

// ratedLobbiesPerShape bounds the lobbies that one step tries to fill. Younger ones get their turn as those fill or start.
const ratedLobbiesPerShape = 16

// backfillRated seats a ticket in the oldest lobby that it keeps within the window.
func (s *step) backfillRated(g *Group) bool {
	var lobbies []*Session
	for _, sessions := range g.queue.lobbies {
		lobbies = appendOldest(lobbies, sessions, ratedLobbiesPerShape)
	}
	slices.SortFunc(lobbies, func(a, b *Session) int { return cmp.Compare(a.Place, b.Place) })
	for _, session := range lobbies {
		if !s.reachable(session) || session.Pairing == nil {
			continue
		}
		if t := s.closestTo(g, session); t != nil {
			s.seatLate(t, session)
			return true
		}
	}
	return false
}

// closestTo returns the oldest of the tickets that are next to a lobby's ratings, or first in line, and fit it now.
func (s *step) closestTo(g *Group, session *Session) *Ticket {
	var seated []*Ticket
	for members := range session.byTicket {
		if slices.ContainsFunc(members, func(m Member) bool { return m.active() }) {
			seated = append(seated, s.tickets[members[0].Ticket])
		}
	}
	if seated == nil {
		return nil
	}
	lobby, shape, candidates := spreadOfAll(seated), lobbyShape{session.Rules, session.parties((*Member).active)}, g.heads()
	for _, variant := range g.contested(session.Variants) {
		g.lanesFor(variant, func(_ int, tickets *ranking[*Ticket]) {
			for _, near := range tickets.appendAround(nil, int64((lobby.lowest+lobby.highest)/2)<<placeBits, 1) {
				candidates = append(candidates, near.value)
			}
		})
	}
	slices.SortFunc(candidates, byPlace)
	for _, t := range candidates {
		if _, fits := s.admits(shape, len(t.Players)); !fits || !s.suits(session, t) {
			continue
		}
		joined := lobby.with(t)
		if at := g.Matchmaking.Rating.reaches(joined.gap(), joined.since); joined.gap() == lobby.gap() || at != never && s.reached(at) {
			return t
		}
	}
	return nil
}
