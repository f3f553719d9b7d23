package configurator

import (
	"bytes"
	"net/netip"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"github.com/stretchr/testify/require"
	"gopkg.in/yaml.v3"
)

var fuzzSettings = Settings{Bind: netip.MustParseAddrPort("10.0.0.1:25565"), MaximumPlayers: 8, ForwardingSecret: "0123"}

func FuzzOurPropertyIsAnEntryOfItsOwn(f *testing.F) {
	f.Add([]byte("\ufeff# a comment\\\r\nonline-mode = true\r\nmotd=one \\\r\n  two\\"))
	f.Fuzz(func(t *testing.T, content []byte) {
		edited := setProperties(content, map[string]string{"online-mode": "false"})
		entries := propertyLine.FindAll(edited, -1)
		require.Equal(t, "online-mode=false\n", string(entries[len(entries)-1]))
		require.Equal(t, edited, bytes.Join(entries, nil))
	})
}

func FuzzVelocityForwardsOrItsFileIsRefused(f *testing.F) {
	f.Add([]byte("bind = '0.0.0.0:1' # mine\r\n\"player-info-forwarding-mode\" = \"\"\"none\"\"\"\n[servers]\nlobby = 'a:1'\n[advanced]"))
	f.Add([]byte("servers = {try = []}\nshow-max-players = 1_000\n[[a.b]]\n"))
	f.Fuzz(func(t *testing.T, content []byte) {
		edited, err := fuzzSettings.velocity(content)
		if err != nil {
			return
		}
		var read map[string]any
		require.NoError(t, toml.Unmarshal(edited, &read))
		require.Equal(t, []any{"10.0.0.1:25565", "modern"}, []any{read["bind"], read["player-info-forwarding-mode"]})
	})
}

func FuzzPaperChecksForwardingOrItsFileIsRefused(f *testing.F) {
	f.Add([]byte("proxies:\r\n  velocity:\r\n    enabled: false # off\r\n    secret: ''\r\n"))
	f.Add([]byte("a: &a {enabled: no}\nproxies: {<<: {b: 1}, velocity: *a}\n"))
	f.Fuzz(func(t *testing.T, content []byte) {
		edited, err := fuzzSettings.paperGlobal(content)
		if err != nil || yaml.Unmarshal(content, new(map[string]any)) != nil { // a server reads more than this test can
			return
		}
		var read struct {
			Proxies struct {
				Velocity struct {
					Enabled bool
					Secret  string
				}
			}
		}
		require.NoError(t, yaml.Unmarshal(edited, &read), "%s", edited)
		require.True(t, read.Proxies.Velocity.Enabled && read.Proxies.Velocity.Secret == "0123", "%s", edited)
	})
}
