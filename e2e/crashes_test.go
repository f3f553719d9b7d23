package e2e

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/client"
	"spawner/api/wire"
	"spawner/domain"
)

// crashOnDemand writes a report and exits with status 0 when it is told to crash, as Minecraft does.
const crashOnDemand = `PID=$$ env > "$ANNOUNCE/.$SPAWNER_INSTANCE_ID"
mv "$ANNOUNCE/.$SPAWNER_INSTANCE_ID" "$ANNOUNCE/$SPAWNER_INSTANCE_ID"
echo "Alex[/203.0.113.7:50000] logged in"
while read -r line && [ "$line" != stop ]; do
	if [ "$line" = "crash hunter2" ]; then
		mkdir crash-reports
		printf 'java.lang.IllegalStateException: Alex\n\tat com.example.Arena.tick(Arena.java:7)\n' > crash-reports/crash.txt
		exit 0
	fi
done`

func TestACrashIsKeptBesideTheLogWhereItCanBeErased(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, hub("lobby")), t.Context()
	s.write(files{"templates/mute/run.sh": crashOnDemand})
	s.up()
	crashed, operator := s.readyServers("lobby", 1)[0].id, s.operator()
	key, err := operator.CreateKey(ctx, wire.NewKey{Name: "support", Role: wire.Viewer})
	require.NoError(t, err)
	asViewer := s.config()
	asViewer.Secret = key.Secret

	require.NoError(t, operator.Console(ctx, "lobby-1", "crash hunter2"))

	eventually(t, func(c *assert.CollectT) {
		instance, _ := operator.Instance(ctx, string(crashed))
		assert.Equal(c, domain.InstanceStateStopped, instance.State)
	})
	assert.Regexp(t, `lobby +1 .* mute revision 1, by files +java.lang.IllegalStateException at com.example.Arena.tick`, s.run("crashes"))
	assert.Regexp(t, `(?s)apply 1 by .*--- crash-reports/crash.txt.*Arena.java:7.*--- output.*203.0.113.7`, s.run("crashes", "show", "lobby"))
	assert.Contains(t, s.run("incidents"), "SERVERS_CRASHING")
	assert.Regexp(t, `(?s)console of lobby-1: crash hunter2 \(by the operator\).*\| Alex\[`, s.run("why", string(crashed)))

	story, err := connect(t, asViewer).Why(ctx, string(crashed), 30)
	require.NoError(t, err)
	told, err := json.Marshal(story)
	require.NoError(t, err)
	assert.Contains(t, string(told), "sent to the console")
	assert.NotRegexp(t, "hunter2|Alex", string(told))

	_, err = operator.EraseText(ctx, "Alex", " a ")
	assert.ErrorContains(t, err, "each of 3 to 256 bytes")
	s.run("erase", "ALEX", "hunter2", "--yes")

	assert.NotRegexp(t, "hunter2|Alex", s.run("crashes", "show", "lobby")+s.run("events", "--json")+s.run("logs", string(crashed)))
}

func TestStoppingByConsoleRestartingAndDownAreNoFailures(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, hub("lobby")), t.Context()
	s.up()
	first, operator := s.readyServers("lobby", 1)[0].id, s.operator()
	assert.Regexp(t, `(?s)Directory +/.*`+string(first)+`.*Replaced +\d`, eventuallyShown(s, "Directory", "servers", "show", "lobby-1"))
	eventuallyShown(s, "listening", "logs", "lobby-1")
	assert.Empty(t, s.run("logs", "-n", "0", "lobby-1"))
	assert.Empty(t, s.run("events", "-n", "0"))
	readyNext := func(count int) {
		for _, server := range s.servers("lobby", count) {
			_ = server.Report(ctx, server.id, wire.GameEvent{Type: wire.ServerReady}) // those that have stopped are refused
		}
	}

	require.NoError(t, operator.Console(ctx, "lobby-1", "stop"))
	readyNext(2)
	running, err := operator.Instances(ctx, client.Filter{State: string(domain.InstanceStateRunning)})
	require.NoError(t, err)
	restart := start(t, "servers", "restart", running[0].Name, "--data-dir", s.data)
	readyNext(3)
	require.NoError(t, restart.exit(t))
	s.run("down")
	s.up()
	readyNext(4)

	all, err := s.operator().Instances(ctx, client.Filter{Ended: true})
	require.NoError(t, err)
	require.Len(t, all, 4)
	for _, instance := range all {
		assert.Zero(t, instance.Failure)
	}
	assert.NotContains(t, s.run("incidents", "--all"), "lobby")
	assert.NotContains(t, s.run("crashes"), "lobby")
}

func eventuallyShown(s *site, wanted string, args ...string) (shown string) {
	eventually(s.t, func(c *assert.CollectT) {
		shown = s.run(args...)
		assert.Contains(c, shown, wanted)
	})
	return shown
}
