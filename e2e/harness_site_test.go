package e2e

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/client"
	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/datadir"
	"spawner/internal/testkit/pgtest"
)

// files maps the paths of a network directory to their content.
type files map[string]string

// site is a network directory, a data directory, and the addresses of their controller.
type site struct {
	t            testing.TB
	dir, data    string
	listen, nats string
	ports        string
	announced    string
}

// mute is a variant whose servers only tell the test their environment. The test speaks for them.
const mute = "mute"

func newSite(t testing.TB, network files) *site {
	t.Helper()
	pgtest.Require(t)
	s := &site{
		t: t, dir: t.TempDir(), data: newDataDir(t),
		listen: newAddress(), nats: newAddress(), ports: newPortRange(), announced: t.TempDir(),
	}
	s.write(files{
		"templates/mute/variant.yml": fmt.Sprintf("id: mute\nrevision: 1\ndocker: {image: 'mute:1', memory: 16M, cpu: 0.01}\n"+
			"command: [sh, run.sh]\nenvironment: {ANNOUNCE: %q}\n", s.announced),
		"templates/mute/run.sh": `PID=$$ env > "$ANNOUNCE/.$SPAWNER_INSTANCE_ID" && ` +
			`mv "$ANNOUNCE/.$SPAWNER_INSTANCE_ID" "$ANNOUNCE/$SPAWNER_INSTANCE_ID"
echo "listening on $SPAWNER_PORT"
while read -r line && [ "$line" != stop ]; do echo "heard $line"; done`,
	})
	s.write(network)
	return s
}

// newDataDir returns a path on which `spawner down` runs when the test ends.
func newDataDir(t testing.TB) string {
	dir := filepath.Join(t.TempDir(), "data")
	t.Cleanup(func() {
		if _, err := os.Stat(dir); err == nil {
			_, err := tryRun("down", "--data-dir", dir)
			assert.NoError(t, err)
		}
	})
	return dir
}

// Ports lie below those that the system hands out, so that none is taken while
// its controller restarts. Each run of the tests begins somewhere else.
var portsUsed atomic.Int32

func takePorts(count int) int {
	const first, span = 10_000, 9_000
	return first + (os.Getpid()%9*1000+int(portsUsed.Add(int32(count)))-count)%span
}

// newAddress returns a loopback host:port that no other test has.
func newAddress() string { return "127.0.0.1:" + strconv.Itoa(takePorts(1)) }

// newPortRange returns a value for --ports that no other test has.
func newPortRange() string {
	const size = 30
	first := takePorts(size)
	return fmt.Sprintf("%d-%d", first, first+size-1)
}

func (s *site) write(network files) {
	for name, content := range network {
		path := filepath.Join(s.dir, name)
		require.NoError(s.t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(s.t, os.WriteFile(path, []byte(content), 0o644))
	}
}

func (s *site) controllerFlags() []string {
	return []string{"--dir", s.dir, "--data-dir", s.data, "--listen", s.listen, "--nats-listen", s.nats}
}

// up starts `spawner up` on the process runtime, and returns once it answers. Later flags outrank earlier ones.
func (s *site) up(flags ...string) *process {
	s.t.Helper()
	return s.startRole(slices.Concat([]string{"up"}, s.controllerFlags(), agentFlags(s.ports), flags))
}

// controller starts `spawner controller`, and returns once it answers.
func (s *site) controller(flags ...string) *process {
	s.t.Helper()
	return s.startRole(slices.Concat([]string{"controller"}, s.controllerFlags(), flags))
}

func (s *site) startRole(args []string) *process {
	s.t.Helper()
	p := start(s.t, args...)
	p.await(s.t, "Spawner is up")
	return p
}

func agentFlags(ports string) []string {
	return []string{"--runtime", "process", "--cpu", "64", "--memory", "128G", "--ports", ports}
}

// run runs a client command against the site's controller.
func (s *site) run(args ...string) string {
	s.t.Helper()
	return run(s.t, append(args, "--data-dir", s.data)...)
}

// status returns what `spawner status` prints, whether or not it finds all well.
func (s *site) status() string {
	output, _ := tryRun("status", "--data-dir", s.data)
	return output
}

// config is that of the network's operator. It retries through a restart.
func (s *site) config() client.Config {
	address, err := datadir.Dir(s.data).Address()
	require.NoError(s.t, err)
	secret, err := datadir.Dir(s.data).NetworkSecret().Read()
	require.NoError(s.t, err)
	return client.Config{URL: address.URL, Pin: address.Pin, Network: domain.DefaultNetwork, Secret: secret, Patience: patience}
}

func (s *site) operator() *client.Client { return connect(s.t, s.config()) }

func connect(t testing.TB, config client.Config) *client.Client {
	c, err := client.New(config)
	require.NoError(t, err)
	t.Cleanup(c.Close)
	return c
}

// server is a running instance of the mute variant, with a client that holds its token.
type server struct {
	*client.Client
	t           testing.TB
	id          domain.InstanceID
	pid         int
	environment map[string]string
}

// servers waits until a group has ever started so many mute servers, and returns them.
func (s *site) servers(group domain.GroupID, count int) (servers []server) {
	s.t.Helper()
	eventually(s.t, func(c *assert.CollectT) {
		servers = s.serversSoFar(group)
		assert.GreaterOrEqual(c, len(servers), count)
	})
	return servers
}

func (s *site) serversSoFar(group domain.GroupID) (servers []server) {
	paths, _ := filepath.Glob(filepath.Join(s.announced, "[^.]*"))
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(s.t, err)
		environment := maps.Collect(func(yield func(string, string) bool) {
			for line := range strings.Lines(string(text)) {
				name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
				yield(name, value)
			}
		})
		if environment[domain.EnvGroup] == string(group) {
			pid, _ := strconv.Atoi(environment["PID"])
			config := s.config()
			config.URL, config.Secret, config.Token = environment[domain.EnvURL], "", environment[domain.EnvToken]
			servers = append(servers, server{connect(s.t, config), s.t, domain.InstanceID(filepath.Base(path)), pid, environment})
		}
	}
	return servers
}

// readyServers also reports each of them ready, and waits until they are registered.
func (s *site) readyServers(group domain.GroupID, count int) []server {
	s.t.Helper()
	servers, operator := s.servers(group, count), s.operator()
	for _, server := range servers {
		server.report(wire.GameEvent{Type: wire.ServerReady})
		eventually(s.t, func(c *assert.CollectT) {
			instance, err := operator.Instance(s.t.Context(), string(server.id))
			assert.NoError(c, err)
			assert.NotEmpty(c, instance.Endpoint)
		})
	}
	return servers
}

func (s server) report(event wire.GameEvent) {
	s.t.Helper()
	require.NoError(s.t, s.Report(s.t.Context(), s.id, event))
}

// minigame is the file of a group of mute servers that are never given up for their silence.
func minigame(id domain.GroupID, warm, maximum, teams, teamSize int) files {
	return files{"groups/" + string(id) + ".yml": fmt.Sprintf(`id: %s
type: minigame
variants: [{id: %s}]
capacity: {minimum_instances: 0, maximum_instances: %d, minimum_warm_instances: %d, maximum_warm_instances: %[3]d}
timeouts: {startup: 30m, transfer: 30m, player_stale: 30m, instance_acquisition: 30m, lobby_stale: 2h, shutdown: 5s}
matchmaking: {minimum_players: %[5]d, maximum_players: %[5]d, team_count: %d, team_size: %d}
`, id, mute, maximum, warm, teams*teamSize, teams, teamSize)}
}

// hub is the file of a hub group with one mute server.
func hub(id domain.GroupID) files {
	return files{"groups/" + string(id) + ".yml": fmt.Sprintf(`id: %s
type: hub
variants: [{id: %s}]
capacity: {minimum_instances: 1, maximum_instances: 1, minimum_warm_instances: 1, maximum_warm_instances: 1}
timeouts: {startup: 30m, transfer: 30m, player_stale: 30m, shutdown: 5s}
routing: {maximum_players_per_instance: 100, target_players_per_instance: 70}
`, id, mute)}
}

func newPlayers(count int) []domain.PlayerID {
	players := make([]domain.PlayerID, count)
	for n := range players {
		players[n] = domain.PlayerID(uuid.New())
	}
	return players
}

func partyOf(group domain.GroupID, players ...domain.PlayerID) wire.Enqueue {
	return wire.Enqueue{Group: group, Party: domain.PartyID(players[0].String()), Players: players}
}
