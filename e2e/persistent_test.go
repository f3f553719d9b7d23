package e2e

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/client"
	"spawner/api/wire"
	"spawner/cmd/spawner/standin"
	"spawner/domain"
	"spawner/internal/datadir"
	"spawner/internal/testkit/dockertest"
	"spawner/internal/testkit/natstest"
)

// survival is a network of one persistent stand-in server, with further lines for its group's file.
func survival(host domain.HostID, saveTime time.Duration, more string) files {
	return files{
		"templates/survival/variant.yml": fmt.Sprintf(`id: survival
revision: 1
docker: {image: %q, memory: 128M, cpu: 0.5}
command: [spawner, stand-in, --bind, 127.0.0.1, --save-time, %s]
environment: {PATH: %q}
`, standInImage, saveTime, filepath.Dir(binary())+":/bin"),
		"templates/survival/" + standin.WorldFile: "spawn\n",
		"groups/survival.yml": fmt.Sprintf("id: survival\ntype: persistent\nhost: %s\nvariants: [{id: survival}]\n%s\n",
			host, more),
	}
}

// settler is an operator who cares for the group survival.
type settler struct {
	*client.Client
	t *testing.T
}

// running waits for a ready server that is not the former one.
func (s settler) running(former wire.Instance) (found wire.Instance) {
	s.t.Helper()
	eventually(s.t, func(c *assert.CollectT) {
		instances, err := s.Instances(s.t.Context(), client.Filter{Group: "survival", State: string(domain.InstanceStateRunning)})
		require.NoError(c, err)
		require.Len(c, instances, 1)
		found = instances[0]
		assert.NotEqual(c, former.ID, found.ID)
		assert.NotEmpty(c, found.Endpoint)
	})
	return found
}

func (s settler) awaitLog(server wire.Instance, text string, times int) {
	s.t.Helper()
	eventually(s.t, func(c *assert.CollectT) {
		var log strings.Builder
		for line, err := range s.Logs(s.t.Context(), string(server.ID), 0, false) {
			require.NoError(c, err)
			fmt.Fprintln(&log, line.Text)
		}
		assert.Equal(c, times, strings.Count(log.String(), text), log.String())
	})
}

// build changes the world, in the server's memory only.
func (s settler) build(server wire.Instance, what string) {
	s.t.Helper()
	require.NoError(s.t, s.Console(s.t.Context(), string(server.ID), "say "+what))
	s.awaitLog(server, what, 1)
}

func (s settler) incident(kind domain.IncidentKind) (found wire.Incident) {
	s.t.Helper()
	eventually(s.t, func(c *assert.CollectT) {
		incidents, err := s.Incidents(s.t.Context(), client.Filter{})
		require.NoError(c, err)
		at := slices.IndexFunc(incidents, func(i wire.Incident) bool { return i.Kind == kind })
		require.GreaterOrEqual(c, at, 0, "%+v", incidents)
		found = incidents[at]
	})
	return found
}

func worldIn(data string) string {
	return filepath.Join(datadir.Dir(data).Agent(), "worlds", "default", "survival", "data")
}

func savedIn(t *testing.T, data string) string {
	text, err := os.ReadFile(filepath.Join(worldIn(data), standin.WorldFile))
	require.NoError(t, err)
	return string(text)
}

// machine is a host whose agent can be started again.
type machine struct {
	*process
	data string
	args []string
}

func (s *site) joinMachine(id domain.HostID) *machine {
	m := s.newMachine(id)
	m.start(s.t)
	return m
}

func (s *site) newMachine(id domain.HostID, flags ...string) *machine {
	m := &machine{data: newDataDir(s.t)}
	token := strings.Fields(s.run("host", "add", string(id)))[3]
	m.args = slices.Concat([]string{"agent", "--join", token, "--data-dir", m.data}, agentFlags(newPortRange()), flags)
	return m
}

func (m *machine) start(t testing.TB) {
	m.process = start(t, m.args...)
	m.await(t, "takes orders")
}

func TestAPersistentServerGetsItsTimeIsNeverDoubledAndTellsOfAKill(t *testing.T) {
	t.Parallel()
	const timeouts = "timeouts: {health: 2s, shutdown: %s}"
	s, ctx := newSite(t, survival("home", 2*time.Second, fmt.Sprintf(timeouts, "1m"))), t.Context()
	s.controller("--host-offline-timeout", "7s")
	operator := settler{s.operator(), t}
	home, spare := s.joinMachine("home"), s.joinMachine("spare")
	first := operator.running(wire.Instance{})
	operator.build(first, "a castle")

	// Its host is lost and its stop is ordered, while another host has room.
	home.kill()
	require.NoError(t, operator.StopInstance(ctx, first.ID, true))
	operator.incident(domain.HostUnavailable)
	assert.Contains(t, s.run("why", "survival"), "two never share a world")
	withCapacity := survival("home", 0, fmt.Sprintf(timeouts, "1m")+"\ncapacity: {maximum_instances: 2}")["groups/survival.yml"]
	s.write(files{"groups/survival.yml": withCapacity})
	_, err := tryRun("apply", s.dir, "--data-dir", s.data)
	assert.ErrorContains(t, err, "exactly one on its host")

	// From its next start on, it needs longer than it is given.
	s.write(survival("home", time.Hour, fmt.Sprintf(timeouts, "1s")))
	s.run("apply", s.dir)
	home.start(t)
	second := operator.running(first)
	first, err = operator.Instance(ctx, string(first.ID))
	require.NoError(t, err)
	assert.False(t, first.Killed)
	assert.LessOrEqual(t, first.StoppedAt, second.StartedAt)
	assert.Equal(t, "spawn\na castle\n", savedIn(t, home.data))
	assert.NoDirExists(t, worldIn(spare.data))

	require.NoError(t, operator.StopInstance(ctx, second.ID, true))
	assert.Contains(t, operator.incident(domain.WorldUnsaved).Summary, string(second.ID))
	operator.running(second)
}

func TestAWorldIsArchivedRestoredAdoptedAndDeleted(t *testing.T) {
	t.Parallel()
	s := newSite(t, survival("home", 0, ""))
	s.controller()
	operator := settler{s.operator(), t}
	home, spare := s.joinMachine("home"), s.joinMachine("spare")
	server := operator.running(wire.Instance{})
	operator.build(server, "a castle")

	archive := filepath.Join(t.TempDir(), "survival.tar.gz")
	var backup domain.WorldHandled
	require.NoError(t, json.Unmarshal([]byte(s.run("world", "backup", "survival", archive, "--json")), &backup))
	content, err := os.ReadFile(archive)
	require.NoError(t, err)
	assert.EqualValues(t, fmt.Sprintf("%x", sha256.Sum256(content)), backup.Checksum)
	packed, err := exec.Command("tar", "-xzOf", archive, standin.WorldFile).Output()
	require.NoError(t, err)
	assert.Equal(t, "spawn\na castle\n", string(packed))
	refused := func(why string, args ...string) {
		t.Helper()
		_, err := tryRun(slices.Concat([]string{"world"}, args, []string{"--data-dir", s.data})...)
		assert.ErrorContains(t, err, why)
	}
	refused("exists already", "backup", "survival", archive)
	refused("give --host", "backup", "creative", archive+".other")

	operator.build(server, "a crater")
	refused("is running in the world", "restore", "survival", archive)
	require.NoError(t, os.WriteFile(archive+".cut", content[:len(content)-1], 0o600))
	refused("the world was not changed", "restore", "survival", archive+".cut", "--stop")
	assert.Equal(t, server.ID, operator.running(wire.Instance{}).ID, "a bad archive stops no server")
	assert.Contains(t, s.run("world", "restore", "survival", archive, "--stop"), "is kept as")
	server = operator.running(server)
	assert.Equal(t, "spawn\na castle\n", savedIn(t, home.data))
	kept, _ := filepath.Glob(filepath.Join(worldIn(home.data), "..", "replaced", "*", standin.WorldFile))
	require.Len(t, kept, 1)
	replaced, err := os.ReadFile(kept[0])
	require.NoError(t, err)
	assert.Equal(t, "spawn\na castle\na crater\n", string(replaced))
	story := s.run("why", "survival")
	assert.Equal(t, 2, strings.Count(story, string(backup.Checksum[:12])), story)

	s.run("world", "restore", "survival", archive, "--host", "spare")
	s.run("world", "adopt", "survival", "--host", "spare")
	assert.EqualValues(t, "spare", operator.running(server).Host)
	assert.Equal(t, "spawn\na castle\n", savedIn(t, spare.data))
	assert.Regexp(t, `survival +home .* no group runs it here`, s.run("world", "list"))

	refused("give --host", "delete", "survival", "--yes")
	refused("nothing was deleted", "delete", "survival", "--host", "home")
	refused("is running in the world", "delete", "survival", "--host", "spare", "--yes")
	s.run("world", "delete", "survival", "--host", "home", "--replaced", filepath.Base(filepath.Dir(kept[0])), "--yes")
	assert.NoFileExists(t, kept[0])
	assert.DirExists(t, worldIn(home.data))
	s.run("world", "delete", "survival", "--host", "home", "--yes")
	assert.NoDirExists(t, worldIn(home.data))
	s.run("audit", "verify")
}

func TestSavingComesBackOnWhoeverDiesInABackup(t *testing.T) {
	t.Parallel()
	s := newSite(t, survival("home", 2*time.Second, ""))
	controller := s.controller()
	operator := settler{s.operator(), t}
	home := s.joinMachine("home")
	server := operator.running(wire.Instance{})
	archive := filepath.Join(t.TempDir(), "survival.tar.gz")

	for n, strike := range []func(cli *process){
		(*process).kill,
		func(cli *process) {
			home.kill()
			home.start(t)
			assert.Error(t, cli.exit(t))
		},
		func(cli *process) {
			controller.kill()
			controller = s.controller()
			assert.NoError(t, cli.exit(t), "it goes on with the next controller")
		},
	} {
		assert.NoFileExists(t, archive)
		cli := start(t, "world", "backup", "survival", archive, "--data-dir", s.data)
		operator.awaitLog(server, "Saving the game", n+1)
		strike(cli)
		operator.awaitLog(server, "Automatic saving is now enabled", n+1)
	}
	assert.FileExists(t, archive)
}

func TestAWorldSurvivesDownAndWaitsForAnOperatorAfterItsDatabaseIsLost(t *testing.T) {
	t.Parallel()
	dockertest.Run(t, func(t *testing.T, engine *dockertest.Engine) {
		engine.ImportImage(t, standInImage, binary())
		network := survival("home", 2*time.Second, "")
		const variant = "templates/survival/variant.yml"
		network[variant] = strings.Replace(network[variant], "127.0.0.1", "0.0.0.0", 1)
		s := newSite(t, network)
		flags := []string{"--runtime", "docker", "--id", "home"}
		s.up(flags...)
		operator := settler{s.operator(), t}
		operator.build(operator.running(wire.Instance{}), "a castle")
		s.run("down")
		assert.Equal(t, "spawn\na castle\n", savedIn(t, s.data))

		require.NoError(t, os.RemoveAll(datadir.Dir(s.data).Postgres()))
		s.up(flags...)
		operator = settler{s.operator(), t}
		eventually(t, func(c *assert.CollectT) { assert.Contains(c, s.run("why", "survival"), "spawner world adopt survival") })
		assert.Contains(t, s.run("world", "list"), "another log's")
		s.run("world", "adopt", "survival")
		operator.running(wire.Instance{})
		assert.Equal(t, "spawn\na castle\n", savedIn(t, s.data))
	})
}

func TestAfterALostDatabaseNoFreshWorldBeginsOnAnotherHost(t *testing.T) {
	t.Parallel()
	network := survival("home", 0, "")
	s := newSite(t, network)
	s.up("--id", "main")
	home := s.joinMachine("home")
	settler{s.operator(), t}.running(wire.Instance{})
	eventually(t, func(c *assert.CollectT) {
		assert.FileExists(c, filepath.Join(datadir.Dir(s.data).Agent(), "known-worlds", "default.json"))
	})
	home.stop(t)
	s.run("down")
	require.NoError(t, os.RemoveAll(datadir.Dir(s.data).Postgres()))

	s.write(files{"groups/survival.yml": strings.Replace(network["groups/survival.yml"], "host: home\n", "", 1)})
	s.up("--id", "main")
	eventually(t, func(c *assert.CollectT) { assert.Contains(c, s.run("why", "survival"), "must run on host home") })
	assert.NoDirExists(t, worldIn(s.data))
}

func TestATransferGoesOnThroughAnotherReplica(t *testing.T) {
	t.Parallel()
	i, ctx := newInstallation(newSite(t, survival("home", 0, "enabled: false")), natstest.Options{}), t.Context()
	i.addReplicas(2)
	operator := i.operator()
	i.joinHost(operator, "home")
	i.owner(operator)

	// More than the sockets between can hold, so that each kill cuts a transfer short.
	const size = 48 << 20
	source := filepath.Join(t.TempDir(), "region.mca")
	noise, err := io.ReadAll(io.LimitReader(rand.Reader, size))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(source, noise, 0o600))
	archive, err := exec.Command("tar", "-czC", filepath.Dir(source), ".").Output()
	require.NoError(t, err)
	killAtFirstProgress := func(r *replica) func(int64) {
		kill := sync.OnceFunc(r.kill)
		return func(reached int64) {
			if reached > 4<<20 {
				kill()
			}
		}
	}
	patiently := func(domain.WorldJob) error { return nil }

	restore, err := connect(t, operatorAt(i.urls(0))).BeginWorldJob(ctx, "home",
		domain.WorldJobSpec{Act: domain.WorldRestored, Group: "survival", Size: domain.Bytes(len(archive)), Unsealed: true})
	require.NoError(t, err)
	content := io.NewSectionReader(strings.NewReader(string(archive)), 0, int64(len(archive)))
	require.NoError(t, restore.Upload(ctx, content, killAtFirstProgress(i.replicas[0])))
	_, err = restore.AwaitReady(ctx, patiently)
	require.NoError(t, err)
	for range 2 {
		_, err = restore.Finish(ctx)
		require.NoError(t, err)
	}

	i.restart(i.replicas[0])
	spec := domain.WorldJobSpec{Act: domain.WorldBackedUp, Group: "survival"}
	backup, err := connect(t, operatorAt(i.urls(1))).BeginWorldJob(ctx, "home", spec)
	require.NoError(t, err)
	ready, err := backup.AwaitReady(ctx, patiently)
	require.NoError(t, err)
	var copied strings.Builder
	require.NoError(t, backup.Download(ctx, ready, &copied, killAtFirstProgress(i.replicas[1])))
	extract := exec.Command("tar", "-xzO", "region.mca")
	extract.Stdin = strings.NewReader(copied.String())
	region, err := extract.Output()
	require.NoError(t, err)
	assert.Equal(t, sha256.Sum256(noise), sha256.Sum256(region))
	events, err := operator.Events(ctx, wire.EventFilter{Types: []domain.EventType{"world.handled"}}, 10, false)
	require.NoError(t, err)
	assert.Len(t, events.Items, 1, "the restore, once")
}
