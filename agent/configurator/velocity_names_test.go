package configurator

import (
	"net/netip"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestVelocityMayTryAndForceNamesThatOnlySpawnerKnows(t *testing.T) {
	const forced = "[forced-hosts]\n'smp.example.com' = ['survival', 'lobby']\n"
	for file, servers := range map[string]map[string]any{
		forced: {"lobby": "127.0.0.1:0", "survival": "127.0.0.1:0", "try": []any{}},
		"[servers]\nsurvival = '10.0.0.2:25565'\ntry = ['lobby-2']\n" + forced: {
			"lobby": "127.0.0.1:0", "lobby-2": "127.0.0.1:0", "survival": "10.0.0.2:25565", "try": []any{"lobby-2"},
		},
	} {
		written, err := Settings{Bind: netip.MustParseAddrPort("0.0.0.0:25565")}.velocity([]byte(file))
		require.NoError(t, err)
		var read struct{ Servers map[string]any }
		require.NoError(t, toml.Unmarshal(written, &read))
		assert.Equal(t, servers, read.Servers)
	}
}
