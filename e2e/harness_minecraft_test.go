package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/agent/mcping"
	"spawner/api/client"
	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/testkit"
)

// These name jars that take the place of the test proxy, and of the Minestom example as Maven builds it.
var (
	velocityJar   = os.Getenv("E2E_VELOCITY_JAR")
	paperJar      = os.Getenv("E2E_PAPER_JAR")
	minestomJar   = os.Getenv("E2E_MINESTOM_JAR")
	bungeeCordJar = os.Getenv("E2E_BUNGEECORD_JAR")
	// bungeeGuardJar is for that BungeeCord, which has Minestom behind it.
	bungeeGuardJar = os.Getenv("E2E_BUNGEEGUARD_JAR")
)

// minecraft is a network of real servers behind a proxy. Its hubs are the group "lobby", and all its servers run the example game.
type minecraft struct {
	*site
	operator *client.Client
	spawner  *process
	crowd    *crowd
	endpoint string
	protocol int
}

// forever keeps a slow machine from running into a group's deadlines.
const forever = "startup: 30m, transfer: 30m, player_stale: 30m, instance_acquisition: 30m, lobby_stale: 2h"

func lobbies(count, seats int, timeouts string) files {
	return files{"groups/lobby.yml": fmt.Sprintf(`id: lobby
type: hub
variants: [{id: game}]
capacity: {minimum_instances: %d, maximum_instances: %[1]d, minimum_warm_instances: %[1]d, maximum_warm_instances: %[1]d}
routing: {maximum_players_per_instance: %d, target_players_per_instance: %[2]d}
timeouts: {%s}
`, count, seats, timeouts)}
}

func duels(id domain.GroupID, warm, maximum int, timeouts string) files {
	return files{"groups/" + string(id) + ".yml": fmt.Sprintf(`id: %s
type: minigame
variants: [{id: game}]
capacity: {minimum_instances: 0, maximum_instances: %d, minimum_warm_instances: %d, maximum_warm_instances: %[3]d}
matchmaking: {minimum_players: 2, maximum_players: 2, team_count: 2, team_size: 1}
timeouts: {%s}
`, id, maximum, warm, timeouts)}
}

// newMinecraft returns once players can log in.
func newMinecraft(t testing.TB, network ...files) *minecraft {
	return newMinecraftWith(t, nil, network...)
}

// newMinecraftWith also takes flags for `spawner up`.
func newMinecraftWith(t testing.TB, flags []string, network ...files) *minecraft {
	requireNode(t)
	java := requireJava25(t)
	if slices.Contains(flags, "docker") {
		java = "java" // the image's
	}
	if velocityJar == "" || cmp.Or(paperJar, minestomJar) == "" {
		buildBridges(t)
	}
	port := takePorts(1)
	m := &minecraft{site: newSite(t, nil), crowd: newCrowd(t), endpoint: fmt.Sprint("127.0.0.1:", port)}
	m.writeProxy(java, port)
	m.writeServer(java, ending(network))
	for _, more := range network {
		m.write(more)
	}
	t.Cleanup(m.showServersOnFailure)
	m.spawner = m.up(flags...)
	m.operator = m.site.operator()
	m.running("proxy", 1)
	status, err := mcping.Ping(t.Context(), m.running("lobby", 1)[0].Endpoint)
	require.NoError(t, err)
	m.protocol = status.Version.Protocol
	return m
}

func requireJava25(t testing.TB) string {
	java := "java"
	if home := os.Getenv("JAVA_HOME"); home != "" {
		java = filepath.Join(home, "bin/java")
	}
	java = testkit.RequireProgram(t, java)
	if exec.Command(filepath.Join(filepath.Dir(java), "javac"), "--release", "25", "--version").Run() != nil {
		testkit.Missing(t, "JDK 25 or later")
	}
	return java
}

// javaVariant leaves out the optimising compiler, which does not pay in a JVM that lives for seconds.
func javaVariant(id, java, memory string, configurator domain.Configurator, arguments string) string {
	return fmt.Sprintf(`id: %s
revision: 1
docker: {image: 'eclipse-temurin:25-jre', memory: %s, cpu: 1}
configurator: %s
command: [%q, '-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC', -jar, server.jar, %s]
`, id, memory, configurator, java, arguments)
}

func proxyGroup(id domain.GroupID, port int) string {
	return fmt.Sprintf(`id: %s
type: proxy
variants: [{id: proxy}]
public: {address: 127.0.0.1, port: %d}
capacity: {minimum_instances: 1, maximum_instances: 1, minimum_warm_instances: 1, maximum_warm_instances: 1}
timeouts: {startup: 30m, player_stale: 30m}
rollout: {soak: 1s}
`, id, port)
}

func (m *minecraft) writeProxy(java string, port int) {
	m.write(files{
		"groups/proxy.yml":                          proxyGroup("proxy", port),
		"templates/proxy/variant.yml":               javaVariant("proxy", java, "768M", domain.VelocityProxy, ""),
		"templates/proxy/velocity.toml":             "online-mode = false\n[advanced]\nlogin-ratelimit = 0\n",
		"templates/proxy/plugins/bStats/config.txt": "enabled=false\nserver-uuid=00000000-0000-0000-0000-000000000000\n",
	})
	if bungeeCordJar != "" {
		m.write(files{
			"templates/proxy/variant.yml": javaVariant("proxy", java, "768M", domain.BungeeCordProxy, ""),
			"templates/proxy/config.yml":  "online_mode: false\nconnection_throttle: -1\n",
		})
		m.copy(bungeeCordJar, "templates/proxy/server.jar")
		m.copy(bungeeGuardJar, "templates/proxy/plugins/BungeeGuard.jar")
		m.copy("../bridge/bungeecord/target/spawner-bungeecord.jar", "templates/proxy/plugins/spawner-bungeecord.jar")
		return
	}
	if velocityJar != "" {
		m.copy(velocityJar, "templates/proxy/server.jar")
		m.copy("../bridge/velocity/target/spawner-velocity.jar", "templates/proxy/plugins/spawner-velocity.jar")
		return
	}
	m.copy("../bridge/test-proxy/target/test-proxy.jar", "templates/proxy/server.jar")
	m.write(files{"templates/proxy/protocols.json": string(outputOf(m.t, "node", filepath.Join(minecraftDir, "protocols.js")))})
}

// ending is how long players stay after their game. A ranked one needs time to tell them their ratings.
func ending(network []files) time.Duration {
	if slices.ContainsFunc(network, func(f files) bool { return strings.Contains(f["groups/duel.yml"], "rating:") }) {
		return 4 * time.Second
	}
	return 200 * time.Millisecond
}

func (m *minecraft) writeServer(java string, ending time.Duration) {
	pace := fmt.Sprint("LAST_STANDING_COUNTDOWN: 1, LAST_STANDING_TIME_LIMIT: 1800, LAST_STANDING_ENDING: ", ending.Seconds())
	behind := domain.PaperBehindVelocity
	if bungeeCordJar != "" {
		behind = domain.SpigotBehindBungeeCord
	}
	if paperJar == "" {
		m.write(files{"templates/game/variant.yml": javaVariant("game", java, "512M", behind, "") +
			fmt.Sprintf("environment: {%s}\n", pace)})
		m.copy(cmp.Or(minestomJar, "../bridge/example-minestom/target/last-standing-minestom.jar"), "templates/game/server.jar")
		return
	}
	require.Equal(m.t, "true", os.Getenv("E2E_ACCEPT_EULA"), "Paper needs E2E_ACCEPT_EULA, which accepts https://aka.ms/MinecraftEULA")
	m.write(files{
		"templates/game/variant.yml": javaVariant("game", java, "1536M", domain.PaperBehindVelocity, "nogui") +
			fmt.Sprintf("environment: {EULA: true, %s}\n", pace),
		"templates/game/server.properties": "level-type=flat\ngenerate-structures=false\nview-distance=2\nsimulation-distance=2\n" +
			"difficulty=peaceful\nallow-flight=true\nenforce-secure-profile=false\n",
		"templates/game/config/paper-global.yml":   "proxies: {velocity: {online-mode: false}}\n",
		"templates/game/plugins/bStats/config.yml": "enabled: false\nserverUuid: 00000000-0000-0000-0000-000000000000\n",
	})
	m.copy(paperJar, "templates/game/server.jar")
	m.copy("../bridge/paper/target/spawner-paper.jar", "templates/game/plugins/spawner-paper.jar")
	m.copy("../bridge/example-paper/target/last-standing.jar", "templates/game/plugins/last-standing.jar")
}

// permitStaff gives Velocity the permissions that the test proxy has: all to those whose names begin with "Staff", and /server to all.
func permitStaff(t testing.TB) files {
	if velocityJar == "" {
		return nil
	}
	classes, jar, source := t.TempDir(), filepath.Join(t.TempDir(), "permit.jar"), filepath.Join(minecraftDir, "permit")
	tools := filepath.Dir(requireJava25(t))
	outputOf(t, filepath.Join(tools, "javac"), "-proc:none", "-cp", velocityJar, "-d", classes, filepath.Join(source, "Permit.java"))
	outputOf(t, filepath.Join(tools, "jar"), "--create", "--file", jar, "-C", classes, ".", "-C", source, "velocity-plugin.json")
	content, err := os.ReadFile(jar)
	require.NoError(t, err)
	return files{"templates/proxy/plugins/permit.jar": string(content)}
}

func (m *minecraft) copy(from, to string) {
	content, err := os.ReadFile(from)
	require.NoError(m.t, err)
	m.write(files{to: string(content)})
}

// showServersOnFailure prints what the servers that still exist have written.
func (m *minecraft) showServersOnFailure() {
	if !m.t.Failed() {
		return
	}
	paths, _ := filepath.Glob(filepath.Join(m.data, "agent/instances/*/*.log"))
	for _, path := range paths {
		output, _ := os.ReadFile(path)
		m.t.Logf("%s:\n%s", path, output[max(0, len(output)-10_000):])
	}
}

func (m *minecraft) eventually(holds func(*assert.CollectT)) {
	m.t.Helper()
	require.EventuallyWithT(m.t, holds, javaPatience, 100*time.Millisecond)
}

// running waits until at least so many servers of a group are ready, besides those named, and returns them.
func (m *minecraft) running(group domain.GroupID, count int, besides ...wire.Instance) (servers []wire.Instance) {
	m.t.Helper()
	m.eventually(func(c *assert.CollectT) {
		servers = m.ready(c, group, besides)
		assert.GreaterOrEqual(c, len(servers), count, "servers of %s", group)
	})
	return servers
}

func (m *minecraft) ready(t require.TestingT, group domain.GroupID, besides []wire.Instance) []wire.Instance {
	servers, err := m.operator.Instances(m.t.Context(), client.Filter{Group: group, State: string(domain.InstanceStateRunning)})
	require.NoError(t, err)
	return slices.DeleteFunc(servers, func(server wire.Instance) bool {
		return server.Endpoint == "" || slices.ContainsFunc(besides, func(other wire.Instance) bool { return other.ID == server.ID })
	})
}

// holds waits until the servers themselves say that they have so many players between them.
func (m *minecraft) holds(players int, servers ...wire.Instance) {
	m.t.Helper()
	m.eventually(func(c *assert.CollectT) {
		online := 0
		for _, server := range servers {
			status, err := mcping.Ping(m.t.Context(), server.Endpoint)
			require.NoError(c, err)
			online += status.Players.Online
		}
		assert.Equal(c, players, online)
	})
}

// join returns once the player is in a hub.
func (m *minecraft) join(name string) *bot {
	m.t.Helper()
	b := m.crowd.connect(name, m.endpoint, m.protocol)
	b.spawns()
	return b
}

func (m *minecraft) console(server wire.Instance, line string) {
	require.NoError(m.t, m.operator.Console(m.t.Context(), string(server.ID), line))
}

// signal reaches a server behind Spawner's back. One that is frozen is killed when the test ends.
func (m *minecraft) signal(server wire.Instance, signal syscall.Signal) {
	record, err := os.ReadFile(filepath.Join(m.data, "agent/instances", string(server.ID), "process.json"))
	require.NoError(m.t, err)
	var identity struct{ PID int }
	require.NoError(m.t, json.Unmarshal(record, &identity))
	process, err := os.FindProcess(identity.PID)
	require.NoError(m.t, err)
	require.NoError(m.t, process.Signal(signal))
	if signal == syscall.SIGSTOP {
		m.t.Cleanup(func() { _ = process.Kill() }) // Spawner may have done so
	}
}
