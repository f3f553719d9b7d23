package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/wire"
)

func TestWhyNamesAPlayersPartyUntilTheNameIsErased(t *testing.T) {
	t.Parallel()
	s, players := newSite(t, hub("lobby")), newPlayers(2)
	s.up()
	lobby, config, operator := s.readyServers("lobby", 1)[0], s.config(), s.operator()
	for n, name := range []string{"$1Alex", "Sam"} {
		require.NoError(t, operator.Connected(t.Context(), players[n], wire.Connection{Name: name, Instance: lobby.id}))
	}
	for _, step := range [][2]string{{players[0].String() + "/party/invite", `{"player":"sam"}`}, {"Sam/party/accept", `{}`}} {
		status, body := call(t, http.MethodPost, config.URL+"/api/v1/players/"+step[0], step[1], operatorHeaders(config.Secret)...)
		require.Equal(t, http.StatusNoContent, status, body)
	}
	why := s.run("why", "Sam")
	assert.Contains(t, why, "Player $1Alex invited the player")
	assert.Contains(t, why, "only its leader, player $1Alex, can queue")

	s.run("players", "forget", players[0].String(), "--yes")
	why = s.run("why", "Sam")
	assert.NotContains(t, why, "Alex")
	assert.Contains(t, why, "only its leader, player "+players[0].String())
}
