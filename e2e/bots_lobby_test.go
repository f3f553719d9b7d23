package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/wire"
	"spawner/domain"
)

func TestBotsFindTheirGameByMenuSignAndCommand(t *testing.T) {
	t.Parallel()
	if paperJar != "" {
		t.Skip("only the Minestom example has a sign in its world")
	}
	m := newMinecraft(t, lobbies(1, 10, forever), duels("duel", 1, 1, forever), files{"templates/game/plugins/Spawner/lobby.yml": `
menu:
  opener: {item: compass}
  entries:
    - {slot: 2, item: no_such_thing, to: duel}
    - {slot: 13, item: IRON_SWORD, to: Duel, name: '<red>Duel for <queued> of <places>'}
signs:
  - {at: [8, 1, 10], to: duel, lines: ['<bold><name>', <state>, '<queued> queued', '<players> in <matches>']}
`})
	alice, bob, carol := m.join("Alice"), m.join("Bob"), m.join("Carol")
	hub, arena := m.running("lobby", 1)[0], m.running("duel", 1)[0]
	assert.Contains(t, m.run("logs", string(hub.ID)), `lobby.yml:5: item "no_such_thing" is none that this server knows`)

	alice.order(botOrder{Verb: "touch", Text: "8 1 10"})
	alice.reads("You are in the queue for duel")
	carol.await(botSaw, `^duel\|Open\|1 queued\|0 in 0$`)

	bob.order(botOrder{Verb: "use"})
	bob.await(botSaw, "Duel for 1 of 2")
	bob.order(botOrder{Verb: "click", Text: "13"})
	bob.reads("Fight!")
	carol.await(botSaw, `0 queued\|2 in 1$`)
	m.eventually(func(c *assert.CollectT) {
		counts, err := m.operator.Counts(t.Context())
		require.NoError(c, err)
		assert.Equal(c, 3, counts.Players)
		assert.Equal(c, []wire.ServerCount{
			{Name: arena.Name, Group: "duel", Players: 2, Places: 2, Match: domain.SessionStateRunning},
			{Name: "lobby-1", Group: "lobby", Players: 1, Places: 10},
		}, counts.Servers)
	})

	carol.say("/connect duel Alice")
	carol.reads("^Use /connect <group or server>$")
	m.console(hub, "connect duel Carol") // as an NPC does
	carol.reads("You are in the queue for duel")
}
