package e2e

import (
	"encoding/json"
	"errors"
	"net"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"

	processes "github.com/shirou/gopsutil/v4/process"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/agent/mcping"
	"spawner/api/client"
	"spawner/api/wire"
	"spawner/cmd/spawner/demo"
	"spawner/domain"
	"spawner/internal/testkit/pgtest"
)

// demoCommand returns the arguments of a demo, and the directory in which it makes its own.
func demoCommand(t *testing.T, flags ...string) (args []string, temp string) {
	pgtest.Require(t)
	temp = t.TempDir()
	return append([]string{"TMPDIR=" + temp, "demo", "--ports", newPortRange()}, flags...), temp
}

// processesOf lists the processes that name, or work in, a demo's temporary directory.
func processesOf(t *testing.T, temp string) (commands []string) {
	all, err := processes.Processes()
	require.NoError(t, err)
	for _, p := range all {
		// A process that has ended, or is another user's, reads as empty.
		dir, _ := p.Cwd()
		if line, _ := p.Cmdline(); strings.HasPrefix(dir, temp) || strings.Contains(line, temp) {
			commands = append(commands, line)
		}
	}
	return commands
}

func assertNothingIsLeft(t *testing.T, temp string) {
	t.Helper()
	assert.Empty(t, processesOf(t, temp))
	left, err := os.ReadDir(temp)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestTheDemoPlaysBothGamesAndLeavesNothingAfterCtrlC(t *testing.T) {
	t.Parallel()
	// It is taken either way.
	if usual, err := net.Listen("tcp", "127.0.0.1:1337"); err == nil {
		defer usual.Close()
	}
	args, temp := demoCommand(t, "--duration", "1h")
	p := start(t, args...)
	p.await(t, "attach survival-1")
	data := regexp.MustCompile(`--data-dir (\S+)`).FindStringSubmatch(p.output.String())[1]
	config := (&site{t: t, data: data}).config()
	assert.Contains(t, p.output.String(), "Open     "+config.URL+"/login#")
	operator := connect(t, config)
	p.signal(syscall.SIGPIPE) // as when a browser hangs up during a reply

	for _, story := range []string{
		`lobby-2 +started in \S+, (because the hubs are filling up|for the players who are expected)`,
		`duel-\d +match \d+ ends after \S+: (red|blue) wins the 1v1, \w+ 1500 → \d+, \w+ 1500 → \d+`,
		`bedwars-\d +match \d+ begins with \d+ players, in parties of [23]\+`,
		`bedwars-\d +match \d+ ends after \S+: \w+ wins the [23]v[23]v[23]v[23]`,
	} {
		eventually(t, func(c *assert.CollectT) { assert.Regexp(c, story, p.output.String()) })
	}
	assert.Regexp(t, `1 +[A-Z][a-z]+[A-Z][a-z]+ +1[5-9]\d\d`, run(t, "leaderboard", "duel", "--data-dir", data))
	assert.Contains(t, run(t, "players", "find", "SwiftBucket", "--data-dir", data), "RustyParrot", "they are a party")
	assert.Contains(t, run(t, "world", "backup", "survival", "--data-dir", data), "survival")
	finished := awaitSession(t, operator, domain.SessionStateFinished)
	eventually(t, func(c *assert.CollectT) {
		game, err := operator.Instance(t.Context(), string(finished.Instance))
		require.NoError(c, err)
		assert.Equal(c, domain.InstanceStateStopped, game.State)
		world, err := operator.Instance(t.Context(), "survival-1")
		require.NoError(c, err)
		status, err := mcping.Ping(t.Context(), world.Endpoint)
		require.NoError(c, err)
		assert.Equal(c, "Spawner stand-in", status.Version.Name)
	})
	require.NoError(t, operator.Console(t.Context(), "survival-1", "crash"))
	p.await(t, "failed (runtime exited): the server exited with status 1")
	running := strings.Join(processesOf(t, temp), "\n")
	assert.Contains(t, running, "stand-in")
	assert.Contains(t, running, "postgres")

	p.signal(syscall.SIGINT)
	require.NoError(t, p.exit(t))
	assert.Regexp(t, `\d+ matches finished\. All that the demo started is stopped and removed`, p.output.String())
	assert.Equal(t, 1, strings.Count(p.output.String(), "level="), "only the first backup's word of the recovery key")
	assertNothingIsLeft(t, temp)
}

func TestTheDemoFailsIfNoMatchFinishedInItsDuration(t *testing.T) {
	t.Parallel()
	args, temp := demoCommand(t, "--listen", newAddress(), "--duration", "1s")
	_, err := tryRun(args...)
	assert.ErrorContains(t, err, "exit status 1: spawner: no match finished in")
	assertNothingIsLeft(t, temp)
}

func TestTheDemoEndsWhenNobodyReadsIt(t *testing.T) {
	t.Parallel()
	args, temp := demoCommand(t, "--listen", newAddress(), "--json")
	c := command(within(t, 2*patience), args...)
	output, err := c.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, c.Start())
	var (
		site   demo.Site
		remark demo.Remark
	)
	lines := json.NewDecoder(output)
	assert.NoError(t, errors.Join(lines.Decode(&site), lines.Decode(&remark), output.Close()))
	assert.Contains(t, site.DataDir, temp)
	assert.NotEmpty(t, remark.Text)
	require.NoError(t, c.Wait())
	assertNothingIsLeft(t, temp)
}

func TestTheDemoRefusesBadFlagsAndLeavesNothing(t *testing.T) {
	t.Parallel()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer taken.Close()
	for flags, cause := range map[string]string{
		"--players 1":                       "--players must be from 2 to 200, not 1",
		"--duration -1s":                    "must be a length of time",
		"--runtime podman":                  `--runtime must be docker or process, not "podman"`,
		"--listen " + taken.Addr().String(): "address already in use",
	} {
		args, temp := demoCommand(t, append([]string{"--listen", newAddress()}, strings.Fields(flags)...)...)
		_, err := tryRun(args...)
		assert.ErrorContains(t, err, cause)
		assertNothingIsLeft(t, temp)
	}
}

// The test is the developer's plugin, on a server that no player ever reaches.
func TestSimulatedPlayersFillAnAssignmentOnADevelopersOwnServer(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, minigame("squads", 1, 1, 2, 2)), t.Context()
	s.write(hub("lobby"))
	s.up()
	operator := s.operator()
	lobby, game := s.readyServers("lobby", 1)[0], s.readyServers("squads", 1)[0]
	for flags, cause := range map[string]string{
		"--group lobby":                 `--group must be one of the enabled minigames [squads], not "lobby"`,
		"--group squads --party-size 3": "--party-size must be from 1 to 2 for squads, not 3",
		"--group squads --players 0":    "--players must be from 1 to 1000, not 0",
	} {
		_, err := tryRun(append([]string{"simulate", "--data-dir", s.data}, strings.Fields(flags)...)...)
		assert.ErrorContains(t, err, cause)
	}

	simulation := start(t, "simulate", "--group", "squads", "--party-size", "2", "--duration", "1h", "--data-dir", s.data)
	var assignment domain.Assignment
	eventually(t, func(c *assert.CollectT) {
		assignment, _ = game.Assignment(ctx, game.id, 0, 0)
		assert.Equal(c, 4, assignment.Connected)
	})
	assert.True(t, assignment.LockEligible)
	game.report(wire.GameEvent{Type: wire.GameStarting, Session: assignment.Session})
	simulation.await(t, "squads-1    match 1 begins with 4 players, in parties of 2+2")
	game.report(wire.GameEvent{Type: wire.GameFinished, Session: assignment.Session, Results: json.RawMessage(`{"score":7}`)})
	simulation.await(t, `{"score":7}`)

	counts := func(c *assert.CollectT) (onHub, queuedOrMatched int) {
		hub, err := operator.Instance(ctx, string(lobby.id))
		require.NoError(c, err)
		for _, member := range assignment.Players {
			if _, err := operator.TicketOf(ctx, member.Player); !client.HasCode(err, wire.CodeNotFound) {
				queuedOrMatched++
			}
		}
		return hub.PlayerCount, queuedOrMatched
	}
	allWaitOnTheHub := func(c *assert.CollectT) {
		onHub, held := counts(c)
		assert.Equal(c, []int{4, 4}, []int{onHub, held})
	}
	eventually(t, allWaitOnTheHub) // though the plugin never sent them back
	lobby.report(wire.GameEvent{Type: wire.PlayerLeft, Player: assignment.Players[0].Player})
	eventually(t, allWaitOnTheHub) // since heartbeats vouch for them
	simulation.stop(t)
	assert.Contains(t, simulation.output.String(), "1 match finished.")
	eventually(t, func(c *assert.CollectT) {
		onHub, held := counts(c)
		assert.Equal(c, []int{0, 0}, []int{onHub, held})
	})
}
