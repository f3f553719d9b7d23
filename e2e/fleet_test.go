package e2e

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	processes "github.com/shirou/gopsutil/v4/process"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/client"
	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/datadir"
	"spawner/internal/testkit/dockertest"
	"spawner/internal/testkit/relay"
)

const fleetGameLength = 4 * time.Second

func TestAFleetHealsUnderPlayAndLeavesNothingAstray(t *testing.T) {
	t.Parallel()
	dockertest.Run(t, func(t *testing.T, engine *dockertest.Engine) {
		engine.ImportImage(t, standInImage, binary())
		s := newSite(t, standInNetwork("0.0.0.0", fleetGameLength))
		s.controller("--host-offline-timeout", "8s")
		f := &playedFleet{t: t, site: s, operator: s.operator(), engine: engine, killed: map[domain.InstanceID]bool{}}

		// The first host gets the hub. Its agent and its servers reach the controller through relays.
		api, bus := relay.Start(t, "tcp", s.listen), relay.Start(t, "tcp", s.nats)
		remote := f.join("remote", "--url", "http://"+api.Address(), "--nats-url", "nats://"+bus.Address())
		plain, docked := f.join("plain"), f.join("docked", "--runtime", "docker")
		leave := playDuels(t, f.operator, 10)

		t.Log("An agent is killed: its games finish without it, and it removes their servers when it returns.")
		games := f.gamesOn(plain)
		plain.agent.kill()
		f.assertFinish(games)
		f.awaitHost(plain, domain.HostOffline, domain.HostActive)
		f.startAgent(plain)
		f.awaitRemoval(games)

		t.Log("A host is cut off: its hub is replaced, and its games are heard to finish when it returns.")
		games = f.gamesOn(remote)
		hub := f.hub()
		require.Equal(t, remote.id, hub.Host)
		api.Partition()
		bus.Partition()
		eventually(t, func(c *assert.CollectT) { assert.Equal(c, domain.HostLost, f.instance(c, hub.ID).Failure.Reason) })
		assert.NotEqual(t, remote.id, f.hub().Host)
		api.Break()
		bus.Break()
		f.assertFinish(games)
		f.awaitRemoval(games)

		t.Log("Containers are killed: their games fail, and their players play on.")
		f.killContainersInMidGame(docked)

		t.Log("A host is drained: its games finish, and it ends up empty.")
		games = f.gamesOn(plain)
		s.run("host", "drain", string(plain.id))
		f.assertFinish(games)
		f.awaitHost(plain, domain.HostOnline, domain.HostMaintenance)
		f.assertFinish(f.gamesOn(docked))

		leave()
		eventually(t, f.isAtRest)
		sessions, err := f.operator.Sessions(t.Context(), client.Filter{Ended: true})
		require.NoError(t, err)
		for _, session := range sessions {
			if session.StartedAt != 0 && !f.killed[session.Instance] {
				assert.Equal(t, domain.SessionStateFinished, session.State, "%+v", session)
			}
		}
		for _, h := range f.hosts {
			run(t, "down", "--data-dir", h.data)
		}
		assertEngineIsEmpty(t, engine, 1)
		assert.Empty(t, serverProcesses(t))
	})
}

// playedFleet is a controller and its hosts, with players on them.
type playedFleet struct {
	t        *testing.T
	site     *site
	operator *client.Client
	engine   *dockertest.Engine
	hosts    []*fleetHost
	killed   map[domain.InstanceID]bool
}

type fleetHost struct {
	id    domain.HostID
	data  string
	flags []string
	agent *process
}

// join runs the command that `spawner host add` prints.
func (f *playedFleet) join(id domain.HostID, flags ...string) *fleetHost {
	h := &fleetHost{id: id, data: newDataDir(f.t), flags: slices.Concat(agentFlags(newPortRange()), flags)}
	f.hosts = append(f.hosts, h)
	printed, found := strings.CutPrefix(f.site.run("host", "add", string(id)), "spawner agent ")
	require.True(f.t, found, printed)
	f.startAgent(h, strings.Fields(printed)...)
	return h
}

func (f *playedFleet) startAgent(h *fleetHost, flags ...string) {
	h.agent = start(f.t, slices.Concat([]string{"agent", "--data-dir", h.data}, h.flags, flags)...)
	f.awaitHost(h, domain.HostOnline, domain.HostActive)
}

func (f *playedFleet) awaitHost(h *fleetHost, health domain.HostHealth, admin domain.HostAdmin) {
	f.t.Helper()
	eventually(f.t, func(c *assert.CollectT) {
		hosts, err := f.operator.Hosts(f.t.Context())
		require.NoError(c, err)
		assert.True(c, slices.ContainsFunc(hosts, func(found wire.Host) bool {
			return found.ID == h.id && found.Health == health && found.Admin == admin
		}), "%s is not %s and %s: %+v", h.id, health, admin, hosts)
	})
}

func (f *playedFleet) instance(c *assert.CollectT, id domain.InstanceID) wire.Instance {
	instance, err := f.operator.Instance(f.t.Context(), string(id))
	require.NoError(c, err)
	return instance
}

func (f *playedFleet) hub() (hub wire.Instance) {
	f.t.Helper()
	eventually(f.t, func(c *assert.CollectT) {
		hubs, err := f.operator.Instances(f.t.Context(), client.Filter{Group: "lobby", State: string(domain.InstanceStateRunning)})
		require.NoError(c, err)
		require.Len(c, hubs, 1)
		hub = hubs[0]
	})
	return hub
}

// gamesOn waits until a host has games with most of their time still to go.
func (f *playedFleet) gamesOn(h *fleetHost) (games []wire.Session) {
	f.t.Helper()
	eventually(f.t, func(c *assert.CollectT) {
		running, err := f.operator.Sessions(f.t.Context(), client.Filter{State: string(domain.SessionStateRunning)})
		require.NoError(c, err)
		games = slices.DeleteFunc(running, func(game wire.Session) bool {
			return time.Since(game.StartedAt.UTC()) > fleetGameLength/2 || f.instance(c, game.Instance).Host != h.id
		})
		assert.NotEmpty(c, games, "no game has begun on %s", h.id)
	})
	return games
}

func (f *playedFleet) awaitEnd(game wire.Session) (ended wire.Session) {
	f.t.Helper()
	eventually(f.t, func(c *assert.CollectT) {
		var err error
		ended, err = f.operator.Session(f.t.Context(), game.ID)
		require.NoError(c, err)
		assert.True(c, ended.State.Terminal(), "%+v", ended)
	})
	return ended
}

func (f *playedFleet) assertFinish(games []wire.Session) {
	f.t.Helper()
	for _, game := range games {
		ended := f.awaitEnd(game)
		assert.Equal(f.t, domain.SessionStateFinished, ended.State, "%+v", ended)
	}
}

func (f *playedFleet) awaitRemoval(games []wire.Session) {
	f.t.Helper()
	eventually(f.t, func(c *assert.CollectT) {
		for _, game := range games {
			assert.Equal(c, domain.InstanceStateStopped, f.instance(c, game.Instance).State)
		}
	})
}

// killContainersInMidGame tries again if a slow machine let the game finish first.
func (f *playedFleet) killContainersInMidGame(h *fleetHost) {
	for {
		game := f.gamesOn(h)[0]
		for instance, container := range containersOf(f.t, f.engine) {
			f.killed[instance] = true
			_ = f.engine.Client.ContainerKill(f.t.Context(), container, "SIGKILL") // it may have ended by itself
		}
		if game = f.awaitEnd(game); game.State == domain.SessionStateFinished {
			continue
		}
		assert.Equal(f.t, domain.EndInstanceLost, game.EndReason)
		f.awaitRemoval([]wire.Session{game})
		eventually(f.t, func(c *assert.CollectT) {
			assert.Contains(c, f.instance(c, game.Instance).Failure.Detail, "exited with status 137")
			for _, member := range game.Members {
				ticket, err := f.operator.TicketOf(f.t.Context(), member.Player)
				require.NoError(c, err)
				assert.NotEqual(c, member.Ticket, ticket.Ticket)
			}
		})
		return
	}
}

// isAtRest compares what the controller believes with what is on the hosts.
func (f *playedFleet) isAtRest(c *assert.CollectT) {
	ctx := f.t.Context()
	sessions, err := f.operator.Sessions(ctx, client.Filter{})
	require.NoError(c, err)
	assert.Empty(c, sessions)
	groups, err := f.operator.Groups(ctx)
	require.NoError(c, err)
	for _, group := range groups {
		assert.Equal(c, domain.Census{Active: 1, WarmReady: 1}, group.Census, group.ID)
	}
	instances, err := f.operator.Instances(ctx, client.Filter{})
	require.NoError(c, err)
	require.Len(c, instances, len(groups))

	var all []domain.InstanceID
	placed, reserved := map[domain.HostID][]domain.InstanceID{}, map[domain.HostID]domain.Resources{}
	for _, i := range instances {
		assert.Zero(c, i.PlayerCount, i.Name)
		all, placed[i.Host] = append(all, i.ID), append(placed[i.Host], i.ID)
		reserved[i.Host] = domain.Resources{CPU: reserved[i.Host].CPU + i.Resources.CPU, Memory: reserved[i.Host].Memory + i.Resources.Memory}
	}
	assert.ElementsMatch(c, all, serverProcesses(c), "processes")
	hosts, err := f.operator.Hosts(ctx)
	require.NoError(c, err)
	require.Len(c, hosts, len(f.hosts))
	for _, h := range hosts {
		assert.Equal(c, domain.HostOnline, h.Health, h.ID)
		assert.Equal(c, reserved[h.ID], h.Reserved, "reservations on %s", h.ID)
		if h.Offer.Runtime == "docker" {
			assert.ElementsMatch(c, placed[h.ID], slices.Collect(maps.Keys(containersOf(f.t, f.engine))), "containers")
		}
	}
	for _, h := range f.hosts {
		entries, err := os.ReadDir(filepath.Join(datadir.Dir(h.data).Agent(), "instances"))
		require.NoError(c, err)
		var directories []domain.InstanceID
		for _, entry := range entries {
			directories = append(directories, domain.InstanceID(entry.Name()))
		}
		assert.ElementsMatch(c, placed[h.id], directories, "directories on %s", h.id)
	}
	incidents, err := f.operator.Incidents(ctx, client.Filter{})
	require.NoError(c, err)
	crashes := func(incident wire.Incident) bool { return incident.Kind == domain.ServersCrashing } // which stand for five minutes
	assert.Empty(c, slices.DeleteFunc(incidents, crashes))
}

// serverProcesses names the instance of each process in the test's PID namespace that has one.
func serverProcesses(t require.TestingT) (instances []domain.InstanceID) {
	all, err := processes.Processes()
	require.NoError(t, err)
	for _, p := range all {
		environment, _ := p.Environ() // it may have ended
		for _, variable := range environment {
			if id, found := strings.CutPrefix(variable, domain.EnvInstanceID+"="); found {
				instances = append(instances, domain.InstanceID(id))
			}
		}
	}
	return instances
}
