package domain

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// denied also requires that the command changed nothing.
func denied[R any](n *scene, command Command[R], denial Denial) {
	n.t.Helper()
	_, err := attempt(n, Request{Actor: Operator}, command)
	refusal, ok := errors.AsType[*Refusal](err)
	require.True(n.t, ok, "%T%+v was not refused", command, command)
	require.Equal(n.t, denial, refusal.Denial, refusal.Message)
	require.Empty(n.t, n.last.Events)
}

// gathering has players 1 to 8 in a hub.
func gathering(t *testing.T, game GroupSpec) (*scene, *Instance) {
	n := newScene(t, game, with(lobby(), Capacity{2, 2, 2, 2})).bootAll()
	hub := n.named("lobby-1")
	n.join(hub, numbersTo(1, 8)...)
	return n, hub
}

func (n *scene) party(leader int, others ...int) *Party {
	n.t.Helper()
	for _, player := range playerIDs(others...) {
		do(n, InviteToParty{playerID(leader), player})
		do(n, JoinParty{Player: player})
	}
	return n.PartyOf(playerID(leader))
}

func TestAnInvitationServesOnceAndForAMinute(t *testing.T) {
	n, _ := gathering(t, squads())
	one, two, three := playerID(1), playerID(2), playerID(3)
	denied(n, InviteToParty{one, one}, DeniedSelf)
	denied(n, InviteToParty{one, playerID(9)}, DeniedOffline)
	denied(n, JoinParty{Player: two}, DeniedNotInvited)

	do(n, InviteToParty{one, two})
	denied(n, InviteToParty{one, two}, DeniedAlreadyInvited)
	denied(n, JoinParty{Player: two, Leader: three}, DeniedNotInvited)
	n.pass(Minute)
	denied(n, JoinParty{Player: two}, DeniedNotInvited)

	do(n, InviteToParty{one, two})
	do(n, InviteToParty{three, two})
	n.restart(Second)
	do(n, JoinParty{Player: two, Leader: one})
	assert.Equal(t, playerIDs(1, 2), n.PartyOf(two).Members)
	denied(n, JoinParty{Player: two, Leader: three}, DeniedInParty)
	denied(n, InviteToParty{one, two}, DeniedAlreadyMember)
	denied(n, InviteToParty{two, three}, DeniedNotLeader)

	do(n, KickFromParty{one, two})
	assert.Nil(t, n.PartyOf(one), "nobody is a party alone")
	denied(n, JoinParty{Player: two, Leader: one}, DeniedNotInvited)
}

func TestAPlayerInvitesOnlySoManyInAMinute(t *testing.T) {
	n, _ := gathering(t, squads())
	for range invitationLimit {
		n.party(1, 2)
		do(n, LeaveParty{playerID(2)})
	}
	denied(n, InviteToParty{playerID(1), playerID(3)}, DeniedTooManyInvitations)
	n.pass(Minute)
	n.party(1, 3)
}

func TestTheLeaderQueuesThoseOfThePartyWhoAreOnline(t *testing.T) {
	n, hub := gathering(t, squads())
	n.party(1, 2, 3, 4, 5)
	denied(n, Enqueue{Group: "squads", Party: "p", Players: playerIDs(2)}, DeniedNotLeader)
	denied(n, Enqueue{Group: "squads", Party: "p", Players: playerIDs(1)}, DeniedTooManyPlayers)

	n.quit(hub, 4, 5)
	assert.Equal(t, playerIDs(1, 2, 3), n.enqueue(1).Players)
	assert.Equal(t, playerIDs(4, 6), n.enqueue(4, 6).Players, "a party plugin's own list stands")
}

func TestJoiningOrLeavingAPartyWithdrawsTheTicket(t *testing.T) {
	n, _ := gathering(t, squads())
	leader, joiner := n.enqueue(1), n.enqueue(2)
	n.party(1, 2, 3)
	whole := n.enqueue(1)
	do(n, LeaveParty{playerID(3)})
	for _, ticket := range []*Ticket{leader, joiner, whole} {
		assert.Equal(t, ClosedWithdrawn, ticket.CloseReason)
	}
}

func TestAPartyOutlastsCrashesAndDropsWhoeverStaysOffline(t *testing.T) {
	n, hub := gathering(t, squads())
	n.party(1, 2, 3)
	n.quit(hub, 1, 2, 3)
	n.pass(Minute)
	n.restart(10 * Minute)
	n.pass(Minute)
	n.join(hub, 2, 3)
	require.Equal(t, playerIDs(1, 2, 3), n.PartyOf(playerID(1)).Members)

	n.pass(PartyGrace)
	assert.Nil(t, n.PartyOf(playerID(1)))
	assert.Equal(t, playerIDs(2, 3), n.PartyOf(playerID(2)).Members)

	n.quit(hub, 2, 3)
	n.pass(PartyGrace + rollCallInterval)
	assert.Empty(t, n.parties)
	assert.Empty(t, n.observations.parties)
}

func TestAWarpTakesNobodyOutOfAMatchOrIntoOne(t *testing.T) {
	n, hub := gathering(t, duel())
	_, arena := n.play(3, 4)
	n.quit(hub, 3, 4)
	n.party(1, 2, 3)
	denied(n, WarpParty{playerID(1)}, DeniedNobodyToWarp)
	denied(n, WarpParty{playerID(2)}, DeniedNotLeader)

	n.quit(hub, 1)
	n.join(n.named("lobby-2"), 1)
	do(n, WarpParty{playerID(1)})
	assert.Equal(t, "lobby-2", n.headedFor(2))
	assert.Empty(t, n.headedFor(3))

	n.party(4, 5)
	require.Equal(t, arena, n.ServerOf(playerID(4)))
	denied(n, WarpParty{playerID(4)}, DeniedServerClosed)
}
