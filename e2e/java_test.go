package e2e

import (
	"bufio"
	"context"
	"encoding/pem"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/client"
	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/certificate"
	"spawner/internal/testkit"
)

// The Java class WholeMatch plays through the bridges. This side runs its
// controller, crashes it when asked, and checks what the controller recorded.
func TestJavaBridgesPlayMatchesThroughControllerCrashes(t *testing.T) {
	t.Parallel()
	buildBridges(t)
	s := newSite(t, hub("lobby"))
	// A drain that is longer than a transfer leaves it to the game to send its players back.
	s.write(files{"groups/squads.yml": `id: squads
type: minigame
variants: [{id: mute}]
capacity: {minimum_instances: 0, maximum_instances: 3, minimum_warm_instances: 1, maximum_warm_instances: 1}
timeouts: {startup: 30m, transfer: 30m, player_stale: 30m, lobby_stale: 2h, drain: 2h, shutdown: 5s}
matchmaking: {minimum_players: 2, maximum_players: 6, team_count: 2, team_size: 3, team_balance: {minimum_players_per_team: 1}}
`})
	flags := foreignCertificateFlags(t)
	controller := s.up(flags...)

	operator := s.operator()
	key, err := operator.CreateKey(t.Context(), wire.NewKey{Name: "edge", Role: wire.Proxy})
	require.NoError(t, err)

	// The proxy must pass over a dead address, and ask for the pinned key although it knows the host by name.
	config := s.config()
	// Only a test that runs in Maven's own JVM can read its standard input.
	java := maven(within(t, 5*patience), "--projects", "core", "surefire:test", "-Dtest=WholeMatch", "-DforkCount=0")
	java.Env = append(java.Environ(),
		"SERVER_ENVIRONMENTS="+s.announced,
		"SPAWNER_URL=https://"+newAddress()+","+strings.Replace(config.URL, "127.0.0.1", "localhost", 1),
		"SPAWNER_PIN="+string(config.Pin), "SPAWNER_NETWORK_SECRET="+key.Secret,
	)
	serveRequests(t, java, map[string]func(){
		"controller: kill":  func() { controller.kill() },
		"controller: start": func() { controller = s.up(flags...) },
	})

	sessions, err := operator.Sessions(t.Context(), client.Filter{Ended: true})
	require.NoError(t, err)
	require.Len(t, sessions, 3)
	byState := map[domain.SessionState]wire.Session{}
	for _, session := range sessions {
		byState[session.State] = session
	}
	finished := byState[domain.SessionStateFinished]
	assert.Len(t, finished.Members, 4)
	assert.JSONEq(t, `{"winner":"<rød>","mvp":null}`, string(finished.Results))
	assert.Equal(t, "the map is broken", byState[domain.SessionStateCancelled].EndDetail)
	eventually(t, func(c *assert.CollectT) {
		arena, err := operator.Instance(t.Context(), string(finished.Instance))
		require.NoError(c, err)
		assert.Equal(c, domain.InstanceStateStopped, arena.State)
		lobby, err := operator.Instance(t.Context(), "lobby-1")
		require.NoError(c, err)
		assert.Equal(c, domain.TPS{OneMinute: 19.5, FiveMinutes: 19.75, FifteenMinutes: 20}, lobby.Vitals.TPS)
	})
}

// buildBridges leaves the jars in bridge/*/target. Maven runs once, however many tests ask.
func buildBridges(t testing.TB) {
	testkit.RequireProgram(t, "javac")
	testkit.RequireProgram(t, "mvn")
	output, err := packageBridges()
	require.NoError(t, err, "%s", output)
}

var packageBridges = sync.OnceValues(func() ([]byte, error) {
	return maven(context.Background(), "package", "-DskipTests").CombinedOutput()
})

func maven(ctx context.Context, arguments ...string) *exec.Cmd {
	return exec.CommandContext(ctx, "mvn", append([]string{"--batch-mode", "--quiet", "--file", "../bridge"}, arguments...)...)
}

// serveRequests runs a script to its end. It acts on each line of output that is a request, and answers "done".
func serveRequests(t *testing.T, script *exec.Cmd, requests map[string]func()) {
	answers, err := script.StdinPipe()
	require.NoError(t, err)
	output, err := script.StdoutPipe()
	require.NoError(t, err)
	script.Stderr = script.Stdout
	script.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	script.Cancel = func() error { return syscall.Kill(-script.Process.Pid, syscall.SIGKILL) }
	require.NoError(t, script.Start())

	for lines := bufio.NewScanner(output); lines.Scan(); {
		t.Log(lines.Text())
		if act := requests[lines.Text()]; act != nil {
			act()
			_, err := fmt.Fprintln(answers, "done")
			require.NoError(t, err)
		}
	}
	require.NoError(t, script.Wait())
}

// foreignCertificateFlags give a controller a certificate of its operator's, which no pin matches.
func foreignCertificateFlags(t *testing.T) []string {
	key, err := certificate.NewKey()
	require.NoError(t, err)
	identity, err := certificate.Identify(key)
	require.NoError(t, err)
	own, err := identity.ServerConfig(nil).GetCertificate(nil)
	require.NoError(t, err)

	path := filepath.Join(t.TempDir(), "operator.pem")
	both := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: own.Certificate[0]}),
		pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: key})...)
	require.NoError(t, os.WriteFile(path, both, 0o600))
	return []string{"--tls", "--tls-cert", path, "--tls-key", path}
}
