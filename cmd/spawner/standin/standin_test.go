package standin

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/agent/mcping"
	"spawner/api/client"
	"spawner/api/wire"
	"spawner/domain"
	"spawner/domain/teams"
)

// assignmentOf numbers each player by party, so that a team shows whose members it has.
func assignmentOf(profile teams.Profile, parties ...int) domain.Assignment {
	a := domain.Assignment{Recommended: profile}
	for party, size := range parties {
		for range size {
			a.Players = append(a.Players, domain.AssignedPlayer{
				Player: domain.PlayerID{byte(party)}, Ticket: domain.TicketID(fmt.Sprint(party)), State: domain.MemberConnected,
			})
		}
	}
	return a
}

func partiesByTeam(formed []team) (parties [][]byte) {
	for _, team := range formed {
		var members []byte
		for _, player := range team.players {
			members = append(members, player[0])
		}
		slices.Sort(members)
		parties = append(parties, members)
	}
	return parties
}

func TestTeamsFillTheProfileWithWholeParties(t *testing.T) {
	// The largest party fits the first team, and must not go there.
	assert.Equal(t, [][]byte{{2, 2, 3, 3, 3}, {0, 0, 1, 1}}, partiesByTeam(formTeams(assignmentOf(teams.Profile{0, 4, 5}, 2, 2, 2, 3))))
	assert.Nil(t, formTeams(assignmentOf(teams.Profile{2, 2}, 3, 1)))

	short := assignmentOf(teams.Profile{0, 1, 1}, 2, 1)
	short.Players[0].State = domain.MemberLeft
	assert.ElementsMatch(t, [][]byte{{0}, {1}}, partiesByTeam(formTeams(short)))
}

func TestPartiesTakeTurnsUntilThePlayersRunOut(t *testing.T) {
	assert.Equal(t, []Party{{"g", 3}, {"g", 1}, {"g", 2}}, Parties("g", 6, 3, 1))
	assert.Empty(t, Parties("g", 0, 1))
}

func TestLoginsAndPingsShareAPort(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	ctx, stop := context.WithCancel(t.Context())
	logins, served := make(chan domain.PlayerID, 1), make(chan error, 1)
	host := func(conn net.Conn) {
		defer conn.Close()
		player, _ := acceptLogin(conn)
		logins <- player
		<-ctx.Done()
	}
	go func() {
		served <- mcping.Serve(ctx, divertLogins(listener, host), func() mcping.Status {
			return mcping.Status{Players: mcping.Players{Online: 7}}
		})
	}()

	player := domain.PlayerID(bytes.Repeat([]byte{9}, 16))
	connection, err := Sockets{}.Connect(ctx, domain.Server{Endpoint: listener.Addr().String()}, player)
	require.NoError(t, err)
	defer connection.Leave()
	assert.Equal(t, player, <-logins)
	status, err := mcping.Ping(ctx, listener.Addr().String())
	require.NoError(t, err)
	assert.Equal(t, 7, status.Players.Online)

	stop()
	<-connection.Lost
	assert.NoError(t, <-served)
}

func TestTheProxyObeysOnlyAPlayersLatestTransfer(t *testing.T) {
	pl := &player{id: domain.PlayerID{1}, at: domain.Server{Instance: "hub"}, moved: make(chan struct{}, 1)}
	p := &proxy{players: map[domain.PlayerID]*player{pl.id: pl}}
	movesTo := func(target, source domain.InstanceID, generation domain.Position) bool {
		p.apply(client.ProxyEvent{Type: wire.TransferPlayers, Transfer: wire.Transfer{
			Instance: target, Source: source, Players: []domain.PlayerID{{2}, pl.id},
			Generations: map[domain.PlayerID]domain.Position{pl.id: generation},
		}})
		to, due := p.takeMove(pl)
		return due && to.Instance == target
	}
	assert.True(t, movesTo("game", "", 5))
	assert.True(t, movesTo("game", "", 5), "a repeat is tried again while the player has not arrived")
	assert.False(t, movesTo("older", "", 4))
	assert.False(t, movesTo("hub", "", 6), "the player is there")
	assert.False(t, movesTo("other-hub", "game", 7), "the player has left its source")
	assert.True(t, movesTo("other-hub", "hub", 8))
}
