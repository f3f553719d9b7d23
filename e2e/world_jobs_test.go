package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/wire"
	"spawner/cmd/spawner/standin"
	"spawner/domain"
)

func (s *site) refuses(why string, args ...string) {
	s.t.Helper()
	_, err := tryRun(slices.Concat(args, []string{"--data-dir", s.data})...)
	assert.ErrorContains(s.t, err, why)
}

func TestAWorldMovesByCommandByItsFileAndWithADrainAndLosesNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t, survival("home", 0, ""))
	s.controller()
	operator := settler{s.operator(), t}
	hosts := map[domain.HostID]*machine{"home": s.joinMachine("home"), "spare": s.joinMachine("spare")}
	server, built := operator.running(wire.Instance{}), "spawn\n"
	buildAndMove := func(what string, to domain.HostID, move func()) {
		t.Helper()
		operator.build(server, what)
		built += what + "\n"
		move()
		server = operator.running(server)
		assert.Equal(t, to, server.Host)
		assert.Equal(t, built, savedIn(t, hosts[to].data))
	}
	s.refuses("no host has the ID", "world", "move", "survival", "sprae")
	s.write(survival("sprae", 0, ""))
	s.refuses("sprae, which does not exist", "apply", s.dir)

	buildAndMove("a castle", "spare", func() { s.run("world", "move", "survival", "spare") })
	assert.Contains(t, s.run("world", "move", "survival", "spare"), "already")
	assert.Contains(t, s.run("why", "survival"), "The move of survival was done")
	buildAndMove("a moat", "home", func() { s.run("host", "drain", "spare", "--move-worlds") })
	s.run("host", "activate", "spare")
	buildAndMove("a tower", "spare", func() {
		s.write(survival("spare", 0, ""))
		assert.Contains(t, s.run("apply", s.dir), "the world goes from home to spare")
	})

	eventually(t, func(c *assert.CollectT) { assert.NoDirExists(c, worldIn(hosts["home"].data)) })
	archive := filepath.Join(t.TempDir(), "survival.tar.gz")
	s.run("world", "backup", "survival", archive)
	assert.Contains(t, s.run("world", "restore", "survival", archive, "--host", "home"), "spawner world adopt")
	s.refuses("has a world of survival already", "world", "move", "survival", "home")
	buildAndMove("a bridge", "home", func() { s.run("world", "move", "survival", "home", "--replace") })
}

func TestAWorldIsRestoredByTimeByPathAndWithoutItsHost(t *testing.T) {
	t.Parallel()
	s := newSite(t, survival("home", 0, ""))
	s.controller("--host-offline-timeout", "7s")
	operator := settler{s.operator(), t}
	home, spare := s.joinMachine("home"), s.joinMachine("spare")
	server := operator.running(wire.Instance{})
	s.refuses("has no backup", "world", "restore", "survival", "--stop")
	operator.build(server, "a castle")
	assert.Contains(t, s.run("world", "backup", "survival"), "spawner recovery-key")
	first := regexp.MustCompile(`\d{4}-\d\d-\d\d \d\d:\d\d:\d\d`).FindString(s.run("world", "backups", "survival"))
	time.Sleep(time.Second) // A list tells backups apart by the second.
	operator.build(server, "a crater")
	s.run("world", "backup", "survival")

	s.refuses("add --stop", "world", "restore", "survival")
	s.refuses("its oldest is from", "world", "restore", "survival", "--at", "2020-01-01", "--stop")
	s.refuses("nothing.dat", "world", "restore", "survival", "--path", "nothing.dat", "--stop")
	assert.Equal(t, server.ID, operator.running(wire.Instance{}).ID, "none of those has stopped the server")

	newer := filepath.Join(worldIn(home.data), "newer.txt")
	require.NoError(t, os.WriteFile(newer, nil, 0o644))
	told := s.run("world", "restore", "survival", "--at", first, "--path", standin.WorldFile, "--stop")
	assert.Equal(t, "spawn\na castle\n", savedIn(t, home.data))
	assert.FileExists(t, newer)
	_, kept, _ := strings.Cut(told, "is kept as ")
	before, err := os.ReadFile(strings.TrimSuffix(kept, ".\n"))
	require.NoError(t, err)
	assert.Equal(t, "spawn\na castle\na crater\n", string(before))

	// Its server outlives the agent, as on a host that is cut off.
	server = operator.running(server)
	home.kill()
	operator.incident(domain.HostUnavailable)
	s.run("world", "restore", "survival", "--host", "spare")
	assert.Equal(t, "spawn\na castle\na crater\n", savedIn(t, spare.data))
	home.start(t)
	eventually(t, func(c *assert.CollectT) { assert.NoDirExists(c, worldIn(home.data)) })
	assert.EqualValues(t, "spare", operator.running(server).Host)
}

func TestAWorldWhoseDiskIsMissingNeverStartsBlank(t *testing.T) {
	t.Parallel()
	s := newSite(t, survival("home", 0, ""))
	s.controller()
	operator := settler{s.operator(), t}
	home := s.joinMachine("home")
	server := operator.running(wire.Instance{})
	operator.build(server, "a castle")
	unmounted := filepath.Join(home.data, "unmounted")
	unmount := func() {
		require.NoError(t, os.Rename(worldsDisk(home), unmounted))
		require.NoError(t, operator.StopInstance(t.Context(), server.ID, true))
		operator.incident(domain.WorldMissing)
		assert.NoDirExists(t, worldIn(home.data))
	}
	unmount()
	s.refuses("mount it", "world", "backup", "survival")
	require.NoError(t, os.Rename(unmounted, worldsDisk(home)))
	server = operator.running(server)
	assert.Equal(t, "spawn\na castle\n", savedIn(t, home.data))

	unmount()
	s.run("world", "reset", "survival")
	assert.Equal(t, "spawn\n", savedIn(t, home.data))
}
