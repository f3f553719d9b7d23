package domain

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestStaffSendAPlayerToAServerAGroupOrAQueue(t *testing.T) {
	n := newScene(t, duel(), with(lobby(), Capacity{2, 4, 2, 4}), keptWorld("survival"), edge()).bootAll()
	send := func(to string) SendPlayer { return SendPlayer{Player: playerID(1), To: to} }
	refused(n, send("survival"), Conflict, "not online")
	n.reach("a", n.named("lobby-1"), 1, 2)
	refused(n, send("lobby"), Conflict, "already on lobby-1")
	refused(n, send("lobby-9"), NotFound, "no group or server")
	refused(n, send("edge"), Conflict, "is a proxy")

	assert.Equal(t, "survival", do(n, send("Survival")).Server)
	n.join(n.named("lobby-1"), 1)
	assert.Equal(t, "survival-1", n.headedFor(1), "a second report of the last arrival is no move elsewhere")
	n.reach("a", n.named("survival-1"), 1)

	assert.Equal(t, "lobby-2", do(n, send("lobby")).Server)
	assert.Equal(t, "lobby-1", do(n, send("lobby-1")).Server)
	assert.Equal(t, Sending{Group: "duel"}, do(n, send("duel")))

	session := n.match(2)
	do(n, send("lobby-2"))
	assert.Equal(t, LeftQuit, memberOf(session, 1).Left, "the match does not wait for them")
}

func TestMaintenanceClosesAQueueToAllButTheExempt(t *testing.T) {
	n := newScene(t, squads())
	staff, other := n.enqueue(1), n.enqueue(2)
	do(n, SetExemption{playerID(1), true})
	do(n, SetMaintenance{Closure{Group: "squads"}, true})
	assert.Equal(t, TicketStateQueued, staff.State)
	assert.Equal(t, ClosedMaintenance, other.CloseReason)

	n.edit(func(g *GroupSpec) { g.Priority++ })
	n.restart(Minute)
	refused(n, Enqueue{Group: "squads", Party: "party", Players: playerIDs(2)}, Conflict, "is in maintenance")
	do(n, SetExemption{playerID(1), false})
	assert.Nil(t, n.TicketOf(playerID(1)))

	do(n, SetMaintenance{Closure{Group: "squads"}, false})
	assert.Equal(t, TicketStateQueued, n.enqueue(2).State)
	assert.Equal(t, Gate{}, n.Gate())
}

func TestNobodyReturnsToAHubInMaintenance(t *testing.T) {
	n := newScene(t, duel(), lobby(), hubOf("spare", Capacity{1, 1, 1, 1}, Routing{10, 7})).bootAll()
	n.join(n.named("spare-1"), 3, 4, 5)
	do(n, SetMaintenance{Closure{Group: "lobby"}, true})
	_, arena := n.play(1, 2)
	do(n, SendToHub{arena.ID, playerIDs(1)})
	assert.Equal(t, "spare-1", n.headedFor(1))
}

func TestTheListingIsCheckedAndChangedInParts(t *testing.T) {
	n := newScene(t, edge())
	do(n, SetListing{MOTD: new("<gold>One\nTwo")})
	do(n, SetListing{MaximumPlayers: new(2000)})
	assert.Equal(t, Listing{"<gold>One\nTwo", 2000}, n.Gate().Listing)
	refused(n, SetListing{MOTD: new("1\n2\n3")}, Invalid, "3 lines")
	refused(n, SetListing{MOTD: new("§6Gold")}, Invalid, "use a tag")
	refused(n, SetListing{MOTD: new(strings.Repeat("x", 1001))}, Invalid, "1000 characters")
	refused(n, SetListing{MaximumPlayers: new(-1)}, Invalid, "maximumPlayers")
	refused(n, SetMaintenance{Closure{Group: "edge"}, true}, Conflict, "the whole network")
	refused(n, SetMaintenance{Closure{Group: "gone"}, true}, NotFound, "no group")
}
