package domain

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain/teams"
)

func teamsNumbered(numbers ...[]int) (lineUp [][]PlayerID) {
	for _, team := range numbers {
		lineUp = append(lineUp, playerIDs(team...))
	}
	return lineUp
}

func (n *scene) private(lineUp ...[]int) *Session {
	n.t.Helper()
	return n.Session(do(n, StartPrivateMatch{Group: n.specs[0].ID, Teams: teamsNumbered(lineUp...)}).Session)
}

func TestAPrivateMatchKeepsItsTeamsAndTakesNobodyElse(t *testing.T) {
	n, _ := gathering(t, even(minigameOf("squads", Capacity{0, 5, 1, 2}, teamsOf(3, 4, 6))))
	session := n.private([]int{1, 2}, []int{3}, []int{4})
	arena := n.Instance(session.Instance)
	assert.Equal(t, TicketStateQueued, n.enqueue(5).State)
	assert.True(t, n.registryEntry(arena).Private)

	n.join(arena, 1, 2, 3)
	assert.False(t, session.Assignment().LockEligible, "a team is on its way")
	n.pass(n.specs[0].Timeouts.Transfer)
	a := session.Assignment()
	assert.True(t, a.LockEligible, "neither the minimum nor the balance holds it back")
	assert.False(t, a.AcceptingTickets)
	assert.Equal(t, []teams.Profile{{0, 1, 2}}, a.Feasible)
	assert.Equal(t, teamsNumbered([]int{1, 2}, []int{3}, []int{4}), a.Teams)
}

func TestAPrivateMatchThatLosesItsOpponentSendsNobodyToTheQueue(t *testing.T) {
	for name, warm := range map[string]int{"in its lobby": 1, "while its server boots": 0} {
		t.Run(name, func(t *testing.T) {
			n, _ := gathering(t, with(duel(), Capacity{0, 5, warm, warm}))
			waiting := n.enqueue(3)
			session := n.private([]int{1}, []int{2})
			do(n, Disconnect{Player: playerID(2)})
			assert.Equal(t, EndTooFewPlayers, session.EndReason)
			assert.Nil(t, n.TicketOf(playerID(1)))
			assert.Equal(t, TicketStateQueued, waiting.State)
		})
	}
}

func TestAPrivateMatchIsRefusedWhole(t *testing.T) {
	n, _ := gathering(t, with(squads(), Capacity{0, 1, 1, 1}))
	of := func(lineUp ...[]int) StartPrivateMatch {
		return StartPrivateMatch{Group: "squads", Teams: teamsNumbered(lineUp...)}
	}
	n.enqueue(8)
	refused(n, of([]int{1}, []int{1}), Invalid, "twice")
	denied(n, of([]int{1, 2}), DeniedTooFewPlayers)
	denied(n, of([]int{1}, []int{2}, []int{3}), DeniedTooManyPlayers)
	denied(n, of([]int{1}, numbersTo(2, 6)), DeniedTooManyPlayers)
	denied(n, of([]int{1}, []int{8}), DeniedBusy)

	request := Request{Actor: Operator, ID: "final"}
	first, err := attempt(n, request, of([]int{1}, []int{2}))
	require.NoError(t, err)
	again, err := attempt(n, request, of([]int{1}, []int{2}))
	require.NoError(t, err)
	assert.Equal(t, first, again)
	denied(n, of([]int{3}, []int{4}), DeniedNoServer)
}

func TestAPartyIsDealtIntoThePrivateMatchOfItsLeader(t *testing.T) {
	n, _ := gathering(t, squads())
	denied(n, StartPrivateMatch{Group: "squads", Leader: playerID(1)}, DeniedNoParty)
	n.party(1, 2, 3)
	denied(n, StartPrivateMatch{Group: "squads", Leader: playerID(2)}, DeniedNotLeader)
	session := n.Session(do(n, StartPrivateMatch{Group: "squads", Leader: playerID(1)}).Session)
	assert.Equal(t, teamsNumbered([]int{1, 3}, []int{2}), session.Teams)
}

func TestADuelNeedsAChallengeWhichServesOnce(t *testing.T) {
	n := newScene(t, squads(), duel(), lobby()).bootAll()
	n.join(n.named("lobby-1"), 1, 2)
	accept := StartPrivateMatch{Group: "duel", Teams: teamsNumbered([]int{1}, []int{2}), Duel: true}
	denied(n, accept, DeniedNotInvited)
	do(n, Challenge{From: playerID(2), To: playerID(1)})
	denied(n, accept, DeniedNotInvited)
	denied(n, JoinParty{Player: playerID(1)}, DeniedNotInvited)

	assert.Equal(t, Challenged{"duel"}, do(n, Challenge{From: playerID(1), To: playerID(2)}))
	do(n, CancelSession{Session: do(n, accept).Session})
	denied(n, accept, DeniedNotInvited)
}

func TestAPrivateMatchGetsItsMapThoughAnotherHasTheOnlyServer(t *testing.T) {
	maps := withVariants(with(duel(), Capacity{0, 1, 1, 1}), choiceOf(variantOf("aa", 1), 1), choiceOf(variantOf("bb", 1), 1))
	n := newScene(t, maps).bootAll()
	idle := n.named("duel-1")
	match := StartPrivateMatch{Group: "duel", Teams: teamsNumbered([]int{1}, []int{2}), Variant: "cc"}
	denied(n, match, DeniedNoMap)

	match.Variant = map[VariantID]VariantID{"aa": "bb", "bb": "aa"}[idle.Variant]
	session := n.Session(do(n, match).Session)
	require.Equal(t, DrainOtherVariant, idle.DrainReason)
	n.pass(ReportRound)
	n.remove(idle)
	n.bootAll()
	assert.Equal(t, SessionStateTransferring, session.State)
	assert.Equal(t, match.Variant, n.Instance(session.Instance).Variant)
}

func TestAPrivateMatchCountsOnlyIfItIsAskedTo(t *testing.T) {
	match := StartPrivateMatch{Group: "duel", Teams: teamsNumbered([]int{1}, []int{2}), Rated: true}
	refused(newScene(t, duel()), match, Conflict, "has no ratings")

	for _, match.Rated = range []bool{false, true} {
		ranked := duel()
		ranked.Matchmaking.Rating = &RatingWindow{}
		n := newScene(t, ranked).bootAll()
		session := n.Session(do(n, match).Session)
		n.join(n.Instance(session.Instance), 1, 2)
		do(n, GameStarting{session.Instance, session.ID})
		won := Score{Placements: []TeamPlace{{1, playerIDs(2)}}}
		do(n, GameFinished{Instance: session.Instance, Session: session.ID, Score: won})
		assert.Equal(t, match.Rated, session.Scored)
	}
}
