package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/client"
	"spawner/api/wire"
	"spawner/cmd/spawner/node"
	"spawner/domain"
	"spawner/eventstore"
	"spawner/internal/datadir"
	"spawner/internal/disk"
	"spawner/internal/testkit"
	"spawner/internal/testkit/dockertest"
)

// watched is a site with a duel, a hub and a webhook. Its tests are the faults after which Spawner must not say that all is well.
type watched struct {
	*site
	*webhook
}

func newWatched(t *testing.T) *watched {
	w := &watched{newSite(t, minigame("duel", 1, 3, 2, 1)), newWebhook(t)}
	w.write(hub("lobby"))
	return w
}

func (w *watched) up(flags ...string) *process {
	return w.site.up(append(flags, "--webhook", w.url)...)
}

func (w *watched) awaitAlarm(cause, words string) {
	w.t.Helper()
	w.webhook.awaitAlarm(alarm{cause, words}, "--data-dir", w.data)
}

func (w *watched) awaitCalm(cause string) {
	w.t.Helper()
	w.awaitNotice(wire.IncidentResolved, cause)
	require.EventuallyWithT(w.t, func(c *assert.CollectT) {
		_, err := tryRun("status", "--data-dir", w.data)
		assert.NoError(c, err)
		assert.Equal(c, http.StatusOK, w.readiness())
	}, patience, time.Second)
}

func (w *watched) readiness() int {
	status, _ := call(w.t, "GET", "http://"+w.listen+"/health/ready", "")
	return status
}

// beginDuel seats two new players, and returns them with their match.
func (w *watched) beginDuel() (domain.TicketStatus, []domain.PlayerID) {
	w.t.Helper()
	operator, players := w.operator(), newPlayers(2)
	for _, player := range players {
		_, err := operator.Enqueue(w.t.Context(), partyOf("duel", player))
		require.NoError(w.t, err)
	}
	ticket, err := operator.TicketOf(w.t.Context(), players[0])
	require.NoError(w.t, err)
	return ticket, players
}

func (s server) play(session domain.SessionID, players []domain.PlayerID) {
	for _, player := range players {
		s.report(wire.GameEvent{Type: wire.PlayerJoined, Player: player})
	}
	s.report(wire.GameEvent{Type: wire.GameStarting, Session: session})
	s.report(wire.GameEvent{Type: wire.GameStarted, Session: session})
}

// mountSmallDisk is for tests in a namespace of their own.
func mountSmallDisk(t testing.TB, dir, size string) string {
	outputOf(t, "mount", "-t", "tmpfs", "-o", "size="+size, "tmpfs", dir)
	t.Cleanup(func() { outputOf(t, "umount", "--lazy", dir) })
	return dir
}

// fillDisk leaves no byte free, as a runaway program would.
func fillDisk(t testing.TB, path string) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	require.NoError(t, err)
	defer file.Close()
	for block := make([]byte, 1<<20); err == nil; {
		_, err = file.Write(block)
	}
	require.ErrorIs(t, err, syscall.ENOSPC)
}

func TestFaultAFullDiskIsToldAndSparesMatchesAndHeals(t *testing.T) {
	t.Parallel()
	dockertest.Isolate(t, nil, func(t *testing.T) {
		small := mountSmallDisk(t, t.TempDir(), "400M")
		w, ctx, filler := newWatched(t), t.Context(), filepath.Join(small, "filler")
		w.data = filepath.Join(small, "data")
		t.Cleanup(func() { w.run("down") })
		w.up("--disk-headroom", "1M")
		w.awaitNotice(wire.IncidentActivated, string(domain.DiskLow))
		operator, lobby, game := w.operator(), w.readyServers("lobby", 1)[0], w.readyServers("duel", 1)[0]
		ticket, players := w.beginDuel()
		game.play(ticket.Session, players)

		fillDisk(t, filler)
		w.awaitAlarm(string(domain.DiskFull), "is full")
		assert.Equal(t, http.StatusServiceUnavailable, w.readiness())
		game.report(wire.GameEvent{Type: wire.GameFinished, Session: ticket.Session})
		assert.Contains(t, w.refused("queues", "join", "duel", newPlayers(1)[0].String()), "disk is full")
		_, err := operator.Sessions(ctx, client.Filter{})
		require.NoError(t, err)
		pruning, err := operator.Prune(ctx, domain.TimeOf(time.Now()))
		require.NoError(t, err)
		assert.Positive(t, pruning.Events)

		assert.NoFileExists(t, datadir.Dir(w.data).Reserve())
		fillDisk(t, filler)
		impatient := w.config()
		impatient.Patience = 0
		typist := connect(t, impatient)
		eventually(t, func(c *assert.CollectT) {
			assert.True(c, client.HasCode(typist.Console(ctx, string(lobby.id), strings.Repeat("x", 1000)), wire.CodeUnavailable))
		})
		require.NoError(t, os.Remove(filler))
		w.awaitCalm(string(domain.DiskFull))
		require.NoError(t, operator.Console(ctx, string(lobby.id), "afterwards"))
		require.EventuallyWithT(t, func(c *assert.CollectT) {
			assert.Contains(c, w.run("logs", string(lobby.id)), "heard afterwards")
		}, patience, time.Second)
		w.beginDuel()
		reserve, err := os.Stat(datadir.Dir(w.data).Reserve())
		require.NoError(t, err)
		assert.EqualValues(t, disk.ReserveSize, reserve.Size())
		w.verify()
	})
}

func TestFaultWritesThatFailAreToldWithoutACommit(t *testing.T) {
	t.Parallel()
	w := newWatched(t)
	db := startDatabase(t, newDatabaseDir(t))
	w.up("--database-url", db.URL())
	w.readyServers("lobby", 1)
	db.exec(`ALTER TABLE events ADD CONSTRAINT no_more CHECK (false) NOT VALID`)
	w.refused("queues", "join", "duel", newPlayers(1)[0].String())
	w.awaitAlarm(string(domain.WritesFailing), "no_more")
	assert.Equal(t, http.StatusServiceUnavailable, w.readiness())
	db.exec(`ALTER TABLE events DROP CONSTRAINT no_more`)
	w.awaitCalm(string(domain.WritesFailing))

	w.forget()
	require.NoError(t, db.Stop())
	w.awaitAlarm(string(domain.WritesFailing), "the database does not answer")
}

func TestFaultAPostmasterThatGotSIGTERMIsRestarted(t *testing.T) {
	t.Parallel()
	w := newWatched(t)
	up := w.up()
	lock, err := os.ReadFile(filepath.Join(datadir.Dir(w.data).Postgres(), "data", "postmaster.pid"))
	require.NoError(t, err)
	pid, err := strconv.Atoi(strings.Fields(string(lock))[0])
	require.NoError(t, err)
	require.NoError(t, syscall.Kill(pid, syscall.SIGTERM))
	up.await(t, "the database is back")
	w.beginDuel()
}

func TestFaultAGroupWithoutItsMinimumIsTold(t *testing.T) {
	t.Parallel()
	w := newWatched(t)
	w.write(files{"templates/mute/run.sh": "exit 1"})
	w.startRole(slices.Concat([]string{"INSTANCE_START_RETRY_BASE_DELAY=10m", "up", "--webhook", w.url},
		w.controllerFlags(), agentFlags(w.ports)))
	w.awaitAlarm(string(domain.VariantsFailing), "lobby lacks a server")
}

// cloneOf copies a host's identity, and returns the command that starts an agent with it.
func cloneOf(t testing.TB, data string) []string {
	copied := newDataDir(t)
	membership, err := datadir.Dir(data).Membership()
	require.NoError(t, err)
	require.NoError(t, os.Mkdir(copied, 0o700))
	require.NoError(t, datadir.Dir(copied).SaveMembership(membership))
	return append([]string{"agent", "--data-dir", copied}, agentFlags(newPortRange())...)
}

func TestFaultAClonedHostIsRefusedAndTold(t *testing.T) {
	t.Parallel()
	w := newWatched(t)
	w.up()
	lobby := w.readyServers("lobby", 1)[0]
	_, err := tryRun(cloneOf(t, w.data)...)
	assert.ErrorContains(t, err, "another agent is this host already")
	w.awaitAlarm("SECOND_AGENT", "A second agent")
	instance, err := w.operator().Instance(t.Context(), string(lobby.id))
	require.NoError(t, err)
	assert.Equal(t, domain.InstanceStateRunning, instance.State)
}

func TestFaultARestoredDatabaseSendsNoMatchIntoARunningGame(t *testing.T) {
	t.Parallel()
	w, backup := newWatched(t), filepath.Join(t.TempDir(), "backup.zip")
	up := w.up()
	game := w.readyServers("duel", 1)[0]
	w.run("backup", backup)
	ticket, players := w.beginDuel()
	game.play(ticket.Session, players)
	w.servers("duel", 2)
	up.stop(t)

	w.run("restore", backup, "--replace", "--yes")
	w.up()
	ticket, _ = w.beginDuel()
	assert.NotEqual(t, game.id, ticket.Instance)
	game.report(wire.GameEvent{Type: wire.Heartbeat, Players: players})
	instance, err := w.operator().Instance(t.Context(), string(game.id))
	require.NoError(t, err)
	assert.Equal(t, domain.DrainStrangers, instance.DrainReason)
	assert.Empty(t, instance.Session)
	w.awaitAlarm("UNKNOWN_LOG_MARK", "restored")
}

// appendADayAhead logs what an owner would have whose clock was that wrong, since no test may set the machine's.
func appendADayAhead(t testing.TB, pool *pgxpool.Pool) (eventstore.Mark, error) {
	writer := eventstore.NewLog(pool, domain.DefaultNetwork, testkit.Logger(t)).NewWriter("a day ahead")
	head, err := writer.Claim(t.Context())
	if err == nil {
		_, err = writer.Append(t.Context(), []domain.Event{{
			Position: head.Position + 1, Time: domain.TimeOf(time.Now().Add(24 * time.Hour)), Actor: domain.Operator, EndsStep: true,
			Fact: &domain.SecretChanged{Name: "OTHER"},
		}})
	}
	return writer.Head(), err
}

func TestFaultAClockThatWasADayAheadStopsNoDeadline(t *testing.T) {
	t.Parallel()
	w, ctx := newWatched(t), t.Context()
	room := waitingRoom("brief")
	room["groups/brief.yml"] += "timeouts: {queue: 1s}\n"
	w.write(room)
	w.up().stop(t)
	var ahead eventstore.Mark
	require.NoError(t, node.WithDatabase(ctx, datadir.Dir(w.data), "", testkit.Logger(t), func(pool *pgxpool.Pool) (err error) {
		ahead, err = appendADayAhead(t, pool)
		return err
	}))

	w.up()
	w.awaitNotice(wire.IncidentActivated, string(domain.ClockJumped))
	operator, before := w.operator(), domain.TimeOf(time.Now())
	entry, err := operator.Enqueue(ctx, partyOf("brief", newPlayers(1)...))
	require.NoError(t, err)
	eventually(t, func(c *assert.CollectT) {
		ticket, err := operator.Ticket(ctx, entry.Ticket)
		require.NoError(c, err)
		assert.Equal(c, domain.ClosedExpired, ticket.CloseReason)
	})
	moment, err := operator.ReplayAt(ctx, before)
	require.NoError(t, err)
	assert.Greater(t, moment.Position, ahead.Position)
	w.verify()
}
