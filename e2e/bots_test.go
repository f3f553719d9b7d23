package e2e

import (
	"encoding/json"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/client"
	"spawner/api/wire"
	"spawner/domain"
)

// duel has two bots in a hub queue, and returns when their fight has begun.
func duel(first, second *bot) {
	first.t.Helper()
	first.asks("/play duel", "You are in the queue for duel")
	second.asks("/play duel", "Match found!")
	for _, b := range []*bot{first, second} {
		b.reads("Fight!")
	}
}

// defeat ends a duel. Paper puts players out of each other's reach, and the bots cannot walk.
func defeat(winner, loser *bot) {
	winner.t.Helper()
	if paperJar != "" {
		loser.say("/forfeit")
	} else {
		for deadline := time.Now().Add(javaPatience); len(loser.events) == 0 && time.Now().Before(deadline); {
			winner.hit()
			time.Sleep(100 * time.Millisecond)
		}
	}
	winner.reads(`Team \d wins!`)
}

func TestBotsQueuePlayAndReturn(t *testing.T) {
	t.Parallel()
	m := newMinecraft(t, lobbies(1, 10, forever), duels("duel", 1, 1, forever))
	alice, bob, hub, arena := m.join("Alice"), m.join("Bob"), m.running("lobby", 1)[0], m.running("duel", 1)[0]

	alice.asks("/play", "Choose a game with /play: duel$")
	alice.asks("/play <red>chess", "There is no game called <red>chess. Choose one of: duel$")
	alice.asks("/hub", "You are already in a hub")
	alice.asks("/leave", "You are not in a queue")
	alice.asks("/play Duel", "You are in the queue for duel")
	alice.reads("You are number 1 in the queue for duel, which needs 1 more player")
	bob.asks("/play duel", "Match found!")
	alice.reads("Match found!")
	for _, b := range []*bot{alice, bob} {
		b.reads("Fight!")
	}
	m.holds(2, arena)
	m.holds(0, hub)
	alice.asks("/play duel", "You already have a match of duel")

	defeat(alice, bob)
	for _, b := range []*bot{alice, bob} {
		b.reads("You were moved to a hub")
	}
	m.holds(2, hub)
	m.running("duel", 1, arena)
	sessions, err := m.operator.Sessions(t.Context(), client.Filter{Ended: true})
	require.NoError(t, err)
	require.Len(t, sessions, 1)
	assert.Equal(t, domain.SessionStateFinished, sessions[0].State)
	var results struct{ Winners []domain.PlayerID }
	require.NoError(t, json.Unmarshal(sessions[0].Results, &results))
	assert.Equal(t, []domain.PlayerID{alice.id()}, results.Winners)

	// Players get an answer, and a way out of a game, while no controller answers.
	duel(alice, bob)
	m.spawner.signal(syscall.SIGSTOP)
	alice.say("/hub")
	alice.say("/hub")
	alice.reads("You were moved to a hub")
	m.holds(1, hub)
	alice.say("/play duel")
	alice.reads(unavailable)
	m.spawner.signal(syscall.SIGCONT)
	bob.reads(`Team \d wins!`)
	bob.reads("You were moved to a hub")
	assert.NotContains(t, strings.Join(alice.chat, "\n"), "No hub")
}

func TestBotsHearOnceOfABanAndTheOpponentKeepsItsPlace(t *testing.T) {
	t.Parallel()
	m := newMinecraft(t, lobbies(1, 10, forever), duels("duel", 1, 1, forever))
	alice, mallory, arena := m.join("Alice"), m.join("Mallory"), m.running("duel", 1)[0]
	m.ban(arena, mallory, "No flying")

	alice.asks("/play duel", "You are in the queue for duel")
	mallory.asks("/play duel", "Match found!")
	mallory.reads("(?s)You could not join your match of duel: .*(No flying|banned)")
	alice.reads("Your match of duel (could not start|has lost a player)")

	m.join("Bob").asks("/play duel", "Match found!")
	alice.reads("Fight!")
	mallory.asks("/leave", "You are not in a queue")
	refusals := slices.DeleteFunc(mallory.chat, func(line string) bool { return !strings.Contains(line, "could not") })
	assert.Len(t, refusals, 1)
}

// ban returns once the server has obeyed, which it has when it has answered the line after.
func (m *minecraft) ban(server wire.Instance, b *bot, reason string) {
	m.console(server, "ban "+b.name+" "+reason)
	m.console(server, "marker")
	m.eventually(func(c *assert.CollectT) {
		output, err := tryRun("logs", string(server.ID), "--data-dir", m.data)
		require.NoError(c, err)
		assert.Contains(c, output, "Unknown or incomplete command")
	})
}

func TestBotsLeaveAFinishedGameAsSoonAsAHubHasRoom(t *testing.T) {
	t.Parallel()
	m := newMinecraft(t, lobbies(1, 2, forever), duels("duel", 1, 1, forever))
	alice, bob, hub := m.join("Alice"), m.join("Bob"), m.running("lobby", 1)[0]
	duel(alice, bob)
	m.counts(hub, 0)
	others := []*bot{m.join("Carol"), m.join("Dave")}
	m.counts(hub, 2)
	m.crowd.connect("Eve", m.endpoint, m.protocol).await(botKicked, "No hub can take you")

	bob.say("/forfeit")
	for _, b := range []*bot{alice, bob} {
		b.reads("No hub has room right now. You will be moved")
	}
	for _, b := range others {
		b.quit()
	}
	for _, b := range []*bot{alice, bob} {
		b.reads("You were moved to a hub")
	}
	m.holds(2, hub)
}

// counts waits until the controller knows of so many players on a server.
func (m *minecraft) counts(server wire.Instance, players int) {
	m.t.Helper()
	m.eventually(func(c *assert.CollectT) {
		now, err := m.operator.Instance(m.t.Context(), string(server.ID))
		require.NoError(c, err)
		assert.Equal(c, players, now.PlayerCount)
	})
}

// hubOfTheOnlyPlayer waits until the only player is counted, and returns its hub and the other one.
func (m *minecraft) hubOfTheOnlyPlayer(besides ...wire.Instance) (own, other wire.Instance) {
	m.t.Helper()
	m.eventually(func(c *assert.CollectT) {
		hubs := m.ready(c, "lobby", besides)
		require.Len(c, hubs, 2)
		slices.SortFunc(hubs, func(a, b wire.Instance) int { return b.PlayerCount - a.PlayerCount })
		own, other = hubs[0], hubs[1]
		assert.Equal(c, []int{1, 0}, []int{own.PlayerCount, other.PlayerCount})
	})
	return own, other
}

func TestBotsOutliveTheirHubButNotItsKick(t *testing.T) {
	t.Parallel()
	m := newMinecraft(t, lobbies(2, 10, forever))
	m.running("lobby", 2)
	mallory := m.join("Mallory")
	own, _ := m.hubOfTheOnlyPlayer()
	m.console(own, "kick Mallory Mind your <b>language")
	mallory.await(botKicked, "^Mind your <b>language$")
	m.counts(own, 0)

	alice := m.join("Alice")
	stopped, other := m.hubOfTheOnlyPlayer()
	m.console(stopped, "stop")
	alice.reads("moved to a hub")
	m.holds(1, other)

	frozen, last := m.hubOfTheOnlyPlayer(stopped)
	for _, name := range []string{"Bob", "Carol", "Dave"} {
		m.join(name)
	}
	m.holds(2, frozen)
	m.signal(frozen, syscall.SIGSTOP)
	alice.say("/hub")
	assert.Contains(t, alice.reads("hub"), "moved to a hub")
	m.join("Eve")    // when the frozen hub is the emptier one
	m.holds(5, last) // with the one who never asked
}

func TestBotsLeaveAFrozenHubWithNoControllerAndReadTheOperatorsWords(t *testing.T) {
	t.Parallel()
	m := newMinecraft(t, lobbies(2, 20, forever), files{
		"templates/proxy/plugins/spawner/messages.properties": "\uFEFFmoved-server-lost = <gold>Vous avez été <u>déplacé</u>.\r\n",
	})
	m.running("lobby", 2)
	alice := m.join("Alice")
	frozen, healthy := m.hubOfTheOnlyPlayer()
	m.spawner.kill()

	// The freeze is likely to catch some of these in the middle of their login.
	var late []*bot
	for _, name := range []string{"Bob", "Carol", "Dave", "Erin", "Frank", "Grace"} {
		late = append(late, m.crowd.connect(name, m.endpoint, m.protocol))
	}
	late[0].spawns()
	m.signal(frozen, syscall.SIGSTOP)
	m.join("Heidi")

	alice.reads(`^Vous avez été déplacé\.$`)
	m.holds(len(late)+2, healthy)
}

func TestBotsWhoWentDownWithTheirProxyLoseTheirPlace(t *testing.T) {
	t.Parallel()
	m := newMinecraft(t, lobbies(1, 10, forever), duels("duel", 0, 1, "startup: 30m, player_stale: 15s"))
	alice := m.join("Alice")
	alice.asks("/play duel", "You are in the queue for duel")
	ticket, err := m.operator.TicketOf(t.Context(), alice.id())
	require.NoError(t, err)

	proxy := m.running("proxy", 1)[0]
	m.signal(proxy, syscall.SIGKILL)
	alice.await(botLeft, "")
	m.eventually(func(c *assert.CollectT) {
		now, err := m.operator.Ticket(t.Context(), ticket.Ticket)
		require.NoError(c, err)
		assert.Equal(c, domain.TicketStateLeft, now.State)
	})

	m.running("proxy", 1, proxy)
	bob := m.join("Bob")
	bob.asks("/play duel", "You are in the queue for duel")
	bob.reads("You are number 1 in the queue for duel, which needs 1 more player")
}
