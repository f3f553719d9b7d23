package e2e

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/wire"
	"spawner/domain"
)

// buildReleases links once, and writes each version over the name in a copy. They must be as long as that name.
func buildReleases(t *testing.T, dir string, versions ...string) {
	const name = "v900.90.9"
	linked := filepath.Join(t.TempDir(), "spawner")
	require.NoError(t, build(linked, "-X spawner/internal/version.release="+name))
	content, err := os.ReadFile(linked)
	require.NoError(t, err)
	for _, version := range versions {
		require.NoError(t, os.WriteFile(filepath.Join(dir, version), bytes.ReplaceAll(content, []byte(name), []byte(version)), 0o755))
	}
}

// startAs runs a command line with another binary.
func startAs(t *testing.T, path string, args ...string) *process {
	c := command(context.Background(), args...)
	c.Path, c.Args[0] = path, path
	return supervise(t, c)
}

func awaitHost(s *site, id domain.HostID, holds func(*assert.CollectT, wire.Host)) {
	s.t.Helper()
	operator := s.operator()
	eventually(s.t, func(c *assert.CollectT) {
		host, err := operator.Host(s.t.Context(), id)
		require.NoError(c, err)
		holds(c, host)
	})
}

func TestAnOutdatedAgentUpdatesOnceAndKeepsItsServers(t *testing.T) {
	t.Parallel()
	const older, newer = "v100.10.0", "v100.11.0"
	shelf, s := t.TempDir(), newSite(t, hub("lobby"))
	buildReleases(t, shelf, older, newer)
	installed := filepath.Join(shelf, "installed spawner")
	require.NoError(t, os.Symlink(older, installed))
	startAs(t, filepath.Join(shelf, newer), append([]string{"controller"}, s.controllerFlags()...)...).await(t, "Spawner is up")
	agentFlags := slices.Concat(strings.Fields(s.run("host", "add", "alpha"))[1:], []string{"--data-dir", newDataDir(t)}, agentFlags(s.ports))
	awaitUpdate := func(state domain.UpdateState, running domain.Version, failure string) {
		t.Helper()
		awaitHost(s, "alpha", func(c *assert.CollectT, host wire.Host) {
			assert.Equal(c, []any{state, running, domain.HostOnline}, []any{host.Update.State, host.Offer.Version, host.Health})
			assert.Contains(c, host.Update.Failure, failure)
		})
	}

	agent := startAs(t, installed, agentFlags...)
	lobby := s.readyServers("lobby", 1)[0]
	assert.Contains(t, s.run("host", "list"), older+", outdated")
	assert.ErrorContains(t, s.operator().UpdateHost(t.Context(), "alpha", wire.VersionChoice{}), "has no update command")
	agent.stop(t)

	script := &site{t: t, dir: shelf}
	script.write(files{"update.sh": "echo the mirror is down; exit 22"})
	update := `cd "${SPAWNER_UPDATE_BINARY%/*}" && echo "$SPAWNER_UPDATE_VERSION" >> runs && . ./update.sh`
	agent = startAs(t, installed, append(agentFlags, "--update-command", update)...)
	awaitUpdate(domain.UpdateFailed, older, "exit status 22; its output is in ")
	shown := s.run("host", "show", "alpha")
	assert.Contains(t, shown, "update.log")
	assert.NotContains(t, shown, "the mirror is down")
	assert.Contains(t, s.run("host", "list"), "update to "+newer+" failed")
	assert.Contains(t, s.run("why", "alpha"), "failed to update to "+newer)

	script.write(files{"update.sh": "true"})
	s.run("host", "update", "alpha")
	awaitUpdate(domain.UpdateFailed, older, "is version "+older)

	script.write(files{"update.sh": `ln -sf update.sh "$SPAWNER_UPDATE_BINARY"`})
	s.run("host", "update", "alpha")
	awaitUpdate(domain.UpdateFailed, older, "does not run")

	script.write(files{"update.sh": `ln -sf "$SPAWNER_UPDATE_VERSION" "$SPAWNER_UPDATE_BINARY"`})
	s.run("host", "update", "alpha")
	awaitUpdate(domain.UpdateDone, newer, "")
	assert.NotContains(t, s.run("host", "list"), "outdated")

	_, err := tryRun("host", "update", "alpha", "--to", older, "--data-dir", s.data)
	require.ErrorContains(t, err, "would be a downgrade")
	s.run("host", "update", "alpha", "--to", older, "--downgrade")
	awaitUpdate(domain.UpdateDone, older, "")

	require.NoError(t, s.operator().Console(t.Context(), string(lobby.id), "say still here"))
	eventually(t, func(c *assert.CollectT) { assert.Contains(c, s.run("logs", string(lobby.id)), "heard say still here") })
	assert.Len(t, s.serversSoFar("lobby"), 1)
	runs, err := os.ReadFile(filepath.Join(shelf, "runs"))
	require.NoError(t, err)
	assert.Equal(t, []string{newer, newer, newer, newer, older}, strings.Fields(string(runs)))
	agent.stop(t) // it is still the same process
}

func TestAnAgentJoinsAsAHostThatWasRegistered(t *testing.T) {
	t.Parallel()
	s := newSite(t, hub("lobby"))
	s.controller()
	join := strings.Fields(s.run("host", "register", "rack-4", "--display-name", "Rack <4>", "--memory-cap", "2G"))[1:]
	s.run("host", "deactivate", "rack-4")
	assert.Regexp(t, `rack-4 +OFFLINE +DEACTIVATED .* Rack <4>`, s.run("host", "list"))
	assert.Contains(t, s.run("why", "rack-4"), "its agent has not joined yet")
	_, err := s.operator().RegisterHost(t.Context(), wire.HostRegistration{HostEdit: domain.HostEdit{Name: new("rack <4>")}})
	require.ErrorContains(t, err, "already goes by")

	start(t, slices.Concat(join, []string{"--data-dir", newDataDir(t)}, agentFlags(s.ports))...)
	awaitHost(s, "rack-4", func(c *assert.CollectT, host wire.Host) {
		assert.Equal(c, domain.HostOnline, host.Health)
		assert.Equal(c, 2*domain.GiB, host.Allocatable.Memory)
		assert.Greater(c, host.Vitals.HeardAt, host.JoinedAt)
		assert.Less(c, host.Vitals.StartedAt, host.Vitals.HeardAt)
	})
	assert.Empty(t, s.serversSoFar("lobby"))

	s.run("host", "activate", "rack-4")
	s.servers("lobby", 1)
	assert.Regexp(t, `(?s)Rack <4>.*of 128G memory`, s.run("host", "set", "rack-4", "--memory-cap", "none"))
}
