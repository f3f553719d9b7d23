package domain

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain/teams"
)

func byRating(spec GroupSpec) GroupSpec {
	spec.Matchmaking.Rating = &RatingWindow{Window: 100, WidenPerSecond: 10}
	return spec
}

// enqueueAt queues a party whose players all have the rating.
func (n *scene) enqueueAt(points float64, players ...int) *Ticket {
	n.t.Helper()
	c := Enqueue{Group: n.specs[0].ID, Party: partyOf(players...), Players: playerIDs(players...), Ratings: map[PlayerID]float64{}}
	for _, player := range c.Players {
		c.Ratings[player] = points
	}
	return n.Ticket(do(n, c).Ticket)
}

func TestAWindowWidensUntilItReachesTheClosestOpponent(t *testing.T) {
	for _, restart := range []bool{false, true} {
		n := newScene(t, byRating(duel())).bootAll()
		low, far, high := n.enqueueAt(1000, 1).ID, n.enqueueAt(2500, 2).ID, n.enqueueAt(1300, 3).ID
		const reason = "the closest match for a rating of 1000 spans 300 points, and the window is 100; it is wide enough in 20s"
		assert.Equal(t, Blocker{AwaitingRating, reason}, n.TicketStatus(n.Ticket(low), n.now).WaitingFor)
		if restart {
			n.restart(0)
		}
		n.pass(20*Second - Millisecond)
		assert.Empty(t, n.Ticket(low).Session)
		n.pass(Millisecond)
		session := n.Session(n.Ticket(low).Session)
		require.NotNil(t, session)
		assert.Equal(t, []TicketID{low, high}, session.Tickets)
		assert.Equal(t, &Pairing{Gap: 300, Window: 300}, session.Pairing)
		assert.Equal(t, TicketStateQueued, n.Ticket(far).State)
	}
}

func TestANetworksOwnRatingsOutrankSpawners(t *testing.T) {
	n := newScene(t, byRating(squads()))
	players := playerIDs(1, 2, 3)
	party := Enqueue{Group: "squads", Party: "p", Players: players, Known: map[PlayerID]int{players[0]: 1700, players[1]: 1600}}
	for message, ratings := range map[string]map[PlayerID]float64{
		"not in the party": {playerID(9): 1}, "must be from": {players[0]: 1e7}, "not NaN": {players[0]: math.NaN()},
	} {
		party.Ratings = ratings
		refused(n, party, Invalid, message)
	}
	party.Ratings = map[PlayerID]float64{players[0]: 899.6}
	assert.Equal(t, []int{900, 1600, 1500}, n.Ticket(do(n, party).Ticket).Ratings)
}

func TestTeamsAreEvenAndSplitNoParty(t *testing.T) {
	spec := byRating(minigameOf("trios", Capacity{0, 5, 1, 2}, teamsOf(2, 3, 6)))
	spec.Matchmaking.Rating.Window = 1000
	n := newScene(t, spec).bootAll()
	n.enqueueAt(1800, 1, 2)
	n.enqueueAt(1700, 3)
	n.enqueueAt(1600, 4)
	n.enqueueAt(1500, 5)
	assignment := n.Session(n.enqueueAt(1200, 6).Session).Assignment()
	assert.Equal(t, [][]PlayerID{playerIDs(1, 2, 6), playerIDs(3, 4, 5)}, assignment.Teams)
	assert.True(t, assignment.Rated)
}

func TestTicketsThatNameVariantsShareOneQueue(t *testing.T) {
	maps := withVariants(duel(), choiceOf(variantOf("castle", 1), 1), choiceOf(variantOf("desert", 1), 1))
	for _, spec := range []GroupSpec{maps, byRating(maps)} {
		n := newScene(t, spec).bootAll()
		on := func(player int, variants ...VariantID) Enqueue {
			return Enqueue{Group: "duel", Party: partyOf(player), Players: playerIDs(player), Variants: variants}
		}
		refused(n, on(1, "moon"), Conflict, `has no variant "moon"; it has [castle desert]`)
		castle, desert := n.Ticket(do(n, on(1, "castle")).Ticket), n.Ticket(do(n, on(2, "desert")).Ticket)
		assert.Equal(t, AwaitingVariant, n.TicketStatus(castle, n.now).WaitingFor.Cause)
		for _, match := range []struct {
			waiting *Ticket
			next    Enqueue
		}{{castle, on(3)}, {desert, on(4, "castle", "desert")}} {
			session := n.Session(n.Ticket(do(n, match.next).Ticket).Session)
			require.NotNil(t, session)
			assert.Equal(t, session.ID, match.waiting.Session)
			assert.Equal(t, match.waiting.Variants[0], n.Instance(session.Instance).Variant)
		}
	}
}

func TestATicketForAVariantThatIsTakenBackClosesAtOnce(t *testing.T) {
	n := addForest(t)
	n.boot("duel-2")
	n.soak().playToTheEnd(1, 2)
	_, i := n.play(1, 2)
	waiting := n.Ticket(do(n, Enqueue{Group: "duel", Party: partyOf(3), Players: playerIDs(3), Variants: []VariantID{"forest"}}).Ticket)
	n.crash(i)
	assert.Equal(t, ClosedVariantsGone, waiting.CloseReason)
}

func TestAServerOfADroppedVariantTakesThoseWhoAcceptAny(t *testing.T) {
	n := newScene(t, duel()).bootAll()
	old, huge := n.named("duel-1"), variantOf("forest", 1)
	huge.Resources.Memory = 1000 * GiB
	spec := withVariants(n.Group("duel").GroupSpec, choiceOf(huge, 1))
	do(n, Configure{Configuration{Groups: []GroupSpec{spec}, Variants: []Variant{huge}}})
	do(n, Enqueue{Group: "duel", Party: partyOf(1), Players: playerIDs(1), Variants: []VariantID{"forest"}})
	n.enqueue(2)
	n.enqueue(3)
	assert.NotEmpty(t, old.Session)
}

func TestANewcomerIsMatchedAtOnceByAnElderWhomNearerTicketsHide(t *testing.T) {
	spec := byRating(duel())
	spec.Matchmaking.Rules = teams.Rules{MinimumPlayers: 3, MaximumPlayers: 3, TeamCount: 2, TeamSize: 2, MaximumSpread: 1}
	n := newScene(t, spec).bootAll()
	at := func(points float64, players ...int) *Ticket {
		c := Enqueue{Group: "duel", Party: partyOf(players[0]), Players: playerIDs(players...), Ratings: map[PlayerID]float64{}}
		for _, player := range c.Players {
			c.Ratings[player] = points
		}
		return n.Ticket(do(n, c).Ticket)
	}
	elder := at(1300, 1, 2)
	n.pass(15 * Second)
	at(1310, 3, 4)
	newcomer := at(1500, 5)
	require.NotEmpty(t, newcomer.Session)
	assert.Equal(t, newcomer.Session, elder.Session)
}
