package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/wire"
	"spawner/domain"
)

// company is four bots behind two proxies. Each scene begins and ends with all of them in a hub, and Bob behind the second proxy.
type company struct {
	*minecraft
	second                  string
	alice, bob, carol, dave *bot
}

// The scenes share a network, since its servers' starts are most of their cost.
func TestBotsKeepCompany(t *testing.T) {
	t.Parallel()
	port := takePorts(1)
	m := newMinecraft(t, lobbies(2, 10, forever), files{
		"groups/second.yml": proxyGroup("second", port),
		"groups/pairs.yml": `id: pairs
type: minigame
variants: [{id: game}]
capacity: {minimum_instances: 0, maximum_instances: 2, minimum_warm_instances: 0, maximum_warm_instances: 0}
matchmaking: {minimum_players: 3, maximum_players: 4, team_count: 2, team_size: 2, spectators: 1}
timeouts: {rejoin: 30m, ` + forever + `}
`,
	})
	m.running("lobby", 2)
	m.running("second", 1)
	c := &company{minecraft: m, second: fmt.Sprint("127.0.0.1:", port), alice: m.join("Alice"), carol: m.join("Carol"), dave: m.join("Dave")}
	c.bob = c.joinAt(c.second, "Bob")

	c.formParty()
	c.queueAsPartyAndWatch()
	c.playPrivatelyThroughCrashes()
	c.duelByConsent()
	c.playTournament()
}

func (c *company) joinAt(endpoint, name string) *bot {
	b := c.crowd.connect(name, endpoint, c.protocol)
	b.spawns()
	return b
}

func (c *company) awaitPlayer(b *bot, holds func(*assert.CollectT, wire.Player)) {
	c.t.Helper()
	c.eventually(func(t *assert.CollectT) {
		player, err := c.operator.Player(c.t.Context(), b.name)
		require.NoError(t, err)
		holds(t, player)
	})
}

func (c *company) isOn(b *bot, server string) {
	c.t.Helper()
	c.awaitPlayer(b, func(t *assert.CollectT, player wire.Player) { assert.Equal(t, server, player.Server) })
}

// comeHome returns once the controller, too, has them out of their match.
func (c *company) comeHome(bots ...*bot) {
	c.t.Helper()
	for _, b := range bots {
		b.reads("You were moved to a hub")
		c.awaitPlayer(b, func(t *assert.CollectT, player wire.Player) {
			assert.Equal(t, domain.GroupID("lobby"), player.Group)
			assert.Empty(t, player.Session)
		})
	}
}

func (b *bot) invites(guest *bot) {
	b.t.Helper()
	b.asks("/party invite "+strings.ToLower(guest.name), "You have invited|has yet to answer")
	guest.reads(b.name + " invites you to a party")
	guest.asks("/party accept "+b.name, "You have joined the party")
	b.reads(guest.name + " has joined the party")
}

// team waits for the start of a game.
func (b *bot) team() string {
	b.t.Helper()
	return b.reads(`^Fight! You are in team \d`)
}

func (c *company) formParty() {
	alice, bob, carol, dave := c.alice, c.bob, c.carol, c.dave
	alice.asks("/party", "^/party invite NAME")
	alice.asks("/party invite <red>Nobody", "Nobody called <red>Nobody is online")
	bob.asks("/party accept", "You have no such invitation")
	for _, guest := range []*bot{bob, carol, dave} {
		alice.invites(guest)
	}
	bob.asks("/party list", "^Leader: Alice. Members: Bob, Carol, Dave$")
	bob.asks("/party kick Carol", "Only the leader")
	alice.asks("/play pairs", "Your party is too large")
	alice.asks("/party kick Carol", "Carol was kicked from the party")
	carol.reads("You were kicked from the party")
	dave.asks("/party leave", "You have left the party")
	bob.reads("Dave has left the party")

	for b, hub := range map[*bot]string{alice: "lobby-1", bob: "lobby-2"} {
		_, _ = tryRun("players", "send", b.name, hub, "--data-dir", c.data) // it may be there already
		c.isOn(b, hub)
	}
	alice.asks("/party warp", "Your party is on its way")
	bob.reads("Alice has called the party together")
	c.isOn(bob, "lobby-1")
	assert.Regexp(c.t, `Party +Alice \(leader\), Bob`, c.run("players", "find", "bob"))
}

func (c *company) queueAsPartyAndWatch() {
	alice, bob, carol, dave := c.alice, c.bob, c.carol, c.dave
	bob.asks("/play pairs", "Only the leader")
	alice.asks("/play pairs", "You are in the queue for pairs")
	bob.reads("You are in the queue for pairs")
	dave.asks("/watch Alice", "That player is in no match that has started")
	carol.asks("/play pairs", "Match found!")
	ours := alice.team()
	assert.Equal(c.t, ours, bob.team())
	assert.NotEqual(c.t, ours, carol.team())

	dave.asks("/watch Alice", "You have a seat in the match of Alice")
	dave.reads("You are watching")
	dave.asks("/forfeit", "You are not in a fight")
	eve := c.join("Eve")
	eve.asks("/watch Alice", "no free seat")
	eve.quit()
	assert.Contains(c.t, c.run("why", "Dave"), "is no member of it")
	carol.say("/forfeit")
	dave.reads(`Team \d wins!`)
	c.comeHome(alice, bob, carol, dave)
}

func (c *company) playPrivatelyThroughCrashes() {
	c.carol.asks("/play pairs", "You are in the queue for pairs")
	c.alice.asks("/party game pairs moon", "That game has no such map")
	c.alice.asks("/party game pairs game", "Match found!")
	team := c.bob.team()
	assert.NotEqual(c.t, team, c.alice.team())
	c.dave.asks("/watch Bob", "That match is private")
	c.carol.asks("/leave", "You have left the queue") // so she filled no free place
	fightsOn := func(endpoint string) {
		c.bob = c.crowd.connect("Bob", endpoint, c.protocol)
		c.bob.reads("has kept your place")
		c.bob.reads(strings.Replace(team, "Fight!", "Fight on!", 1))
	}

	proxy := c.running("second", 1)[0]
	c.signal(proxy, syscall.SIGKILL)
	c.bob.await(botLeft, "")
	c.isOn(c.bob, "")
	c.spawner.kill()
	c.spawner = c.up()
	assert.Contains(c.t, c.run("why", "Bob"), "keeps the place of player Bob")
	fightsOn(c.endpoint)
	c.bob.asks("/party list", "^Leader: Alice. Members: Bob$")

	c.running("second", 1, proxy)
	c.bob.quit()
	c.isOn(c.bob, "")
	fightsOn(c.second)
	c.bob.say("/hub") // for good
	c.alice.reads(`Team \d wins!`)
	c.comeHome(c.alice, c.bob)
}

func (c *company) duelByConsent() {
	c.carol.asks("/duel bob", "You have challenged bob to pairs|has yet to answer")
	c.bob.reads("Carol challenges you to pairs")
	c.awaitPlayer(c.bob, func(t *assert.CollectT, player wire.Player) { assert.Empty(t, player.Session) })
	c.bob.asks("/duel Carol", "Match found!")
	assert.NotEqual(c.t, c.bob.team(), c.carol.team())
	c.alice.asks("/watch Bob", "You have a seat") // as one of his party
	c.alice.reads("You are watching")
	c.carol.say("/forfeit")
	c.comeHome(c.alice, c.bob, c.carol)
}

func (c *company) playTournament() {
	teams := [][]domain.PlayerID{{c.alice.id(), c.dave.id()}, {c.bob.id(), c.carol.id()}}
	c.eventually(func(t *assert.CollectT) { // the last match's server may still count
		_, err := c.operator.StartPrivateMatch(c.t.Context(), wire.PrivateMatchRequest{Group: "pairs", Teams: teams})
		assert.NoError(t, err)
	})
	first, second := c.alice.team(), c.bob.team()
	assert.NotEqual(c.t, first, second)
	assert.Equal(c.t, []string{first, second}, []string{c.dave.team(), c.carol.team()})
}
