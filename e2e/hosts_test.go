package e2e

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/client"
	"spawner/api/wire"
	"spawner/domain"
)

func TestAHostJoinsOnceOverTLSAndCanBeRemoved(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, hub("lobby")), t.Context()
	s.controller("--tls")
	operator := s.operator()
	token := strings.Fields(s.run("host", "add"))[3]
	agentWith := func(token, data string) []string {
		return slices.Concat([]string{"agent", "--join", token, "--id", "first", "--data-dir", data}, agentFlags(s.ports))
	}

	misled, err := wire.ParseJoinToken(token)
	require.NoError(t, err)
	require.Equal(t, s.config().Pin, misled.Pin)
	misled.Pin = wire.Pin("sha256//" + strings.Repeat("A", 43) + "=")
	_, err = tryRun(agentWith(misled.Encode(), newDataDir(t))...)
	require.ErrorContains(t, err, "is not the pinned controller")

	data := newDataDir(t)
	agent := start(t, agentWith(token, data)...)
	lobby := s.readyServers("lobby", 1)[0]
	assert.Equal(t, "https://"+s.listen, lobby.environment[domain.EnvURL])
	assert.EqualValues(t, s.config().Pin, lobby.environment[domain.EnvPin])
	assert.NotContains(t, lobby.environment, "SPAWNER_NETWORK_SECRET")
	_, err = tryRun(agentWith(token, newDataDir(t))...)
	require.ErrorContains(t, err, "the join token has been used")

	// It needs no token again, and both sides name the command that started the server.
	instance, err := operator.Instance(ctx, "lobby-1")
	require.NoError(t, err)
	assert.Contains(t, agent.output.String(), "command="+string(instance.Command.ID))
	assert.Contains(t, s.run("logs", "controller"), "command="+string(instance.Command.ID))
	agent.stop(t)
	agent = start(t, slices.Concat([]string{"agent", "--data-dir", data}, agentFlags(s.ports))...)
	agent.await(t, "takes orders")

	assert.ErrorContains(t, operator.RemoveHost(ctx, "first"), "drain")
	require.NoError(t, operator.Configure(ctx, domain.Configuration{}))
	eventually(t, func(c *assert.CollectT) { assert.NoError(c, operator.RemoveHost(ctx, "first")) })
	agent.await(t, "lost the connection to NATS")
	hosts, err := operator.Hosts(ctx)
	require.NoError(t, err)
	assert.Empty(t, hosts)
	agent.stop(t)
	_, err = tryRun(slices.Concat([]string{"agent", "--data-dir", data}, agentFlags(s.ports))...)
	assert.ErrorContains(t, err, "the host is unknown or was removed")
}

func TestConsolesTakeLinesAsText(t *testing.T) {
	t.Parallel()
	s := newSite(t, hub("lobby"))
	s.up()
	s.readyServers("lobby", 1)
	attach := func(name, input string) string {
		c := command(within(t, patience), "attach", name, "--data-dir", s.data)
		c.Stdin = strings.NewReader(input)
		output, err := c.CombinedOutput()
		require.NoError(t, err, string(output))
		return string(output)
	}

	attach("lobby-1", "\ufeffsay $(id) <b>gül</b>\r\n")
	eventually(t, func(c *assert.CollectT) {
		assert.Equal(c, "heard say $(id) <b>gül</b>\n", s.run("logs", "lobby-1", "--tail", "1"))
	})
	assert.ErrorContains(t, s.operator().Console(t.Context(), "lobby-1", "say a\nstop"), "line")

	console := attach("controller", "servers\nkey create typed\nup\n")
	assert.Contains(t, console, "this controller owns the network")
	assert.Regexp(t, `lobby-1 +\w+ +RUNNING`, console)
	assert.Contains(t, console, "The console takes these commands")
	assert.Contains(t, s.run("key", "list"), "typed")
}

func TestAVariantThatCannotStartIsBlockedToldOfAndRetried(t *testing.T) {
	t.Parallel()
	var away atomic.Bool
	notices := make(chan wire.Notice, 100)
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var notice wire.Notice
		if !away.Swap(true) { // the first attempt fails
			w.WriteHeader(http.StatusBadGateway)
		} else if assert.NoError(t, json.NewDecoder(r.Body).Decode(&notice)) {
			notices <- notice
		}
	}))
	t.Cleanup(hook.Close)
	awaitNotice := func(wanted wire.NoticeType) wire.Notice {
		for timeout := time.After(patience); ; {
			select {
			case notice := <-notices:
				if notice.Type == wanted && notice.Incident.Group == "lobby" {
					return notice
				}
			case <-timeout:
				require.FailNow(t, "no notice came", wanted)
			}
		}
	}

	s := newSite(t, hub("lobby"))
	s.write(files{"templates/mute/run.sh": `[ -e "$ANNOUNCE/.mended" ] || { echo "Failed to load world"; exit 1; }
PID=$$ env > "$ANNOUNCE/.draft" && mv "$ANNOUNCE/.draft" "$ANNOUNCE/$SPAWNER_INSTANCE_ID"; read -r line`})
	s.startRole(slices.Concat([]string{"INSTANCE_START_RETRY_LIMIT=1", "INSTANCE_START_RETRY_BASE_DELAY=10ms", "up", "--webhook", hook.URL},
		s.controllerFlags(), agentFlags(s.ports)))
	activated := awaitNotice(wire.IncidentActivated)
	assert.Equal(t, domain.DefaultNetwork, activated.Network)
	eventually(t, func(c *assert.CollectT) { assert.Contains(c, s.status(), "BLOCKED after 2 failed starts") })
	failed, err := s.operator().Instances(t.Context(), client.Filter{Ended: true})
	require.NoError(t, err)
	require.Len(t, failed, 2)
	eventually(t, func(c *assert.CollectT) {
		assert.Contains(c, s.run("why", string(failed[0].ID)), "Failed to load world")
		assert.Contains(c, s.run("logs", string(failed[0].ID)), "Failed to load world")
	})

	(&site{t: t, dir: s.announced}).write(files{".mended": ""})
	s.run("retry", "lobby")
	s.readyServers("lobby", 1)
	awaitNotice(wire.IncidentResolved)
}
