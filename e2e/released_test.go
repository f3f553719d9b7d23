package e2e

import (
	"compress/gzip"
	"context"
	"encoding/json"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/client"
	"spawner/api/wire"
	"spawner/domain"
	"spawner/eventstore"
	"spawner/internal/datadir"
	"spawner/internal/testkit"
	"spawner/migrations"
)

// releasedDir holds what a released binary wrote. Its README says how.
const releasedDir = "testdata/released"

const releasedPassword = "open sesame"

// released is a site that goes on from the released data.
type released struct {
	*site
	facts struct {
		Head              string
		Finished, Running domain.SessionID
		Server            domain.InstanceID
		Ticket            domain.TicketID
		Token             string
		Viewer, Rival     string
	}
}

func newReleased(t *testing.T) *released {
	r := &released{site: newSite(t, nil)}
	r.dir = t.TempDir()
	require.NoError(t, os.CopyFS(r.dir, os.DirFS(filepath.Join(releasedDir, "network"))))
	facts, err := os.ReadFile(filepath.Join(releasedDir, "facts.json"))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(facts, &r.facts))
	return r
}

func releasedDatabase(t *testing.T) *database {
	packed, err := os.Open(filepath.Join(releasedDir, "database.sql.gz"))
	require.NoError(t, err)
	defer packed.Close()
	unpacked, err := gzip.NewReader(packed)
	require.NoError(t, err)
	dump, err := io.ReadAll(unpacked)
	require.NoError(t, err)
	db := startDatabase(t, newDatabaseDir(t))
	db.exec(string(dump))
	return db
}

func releasedPlayer(t testing.TB, digit string) domain.PlayerID {
	player, err := domain.ParsePlayerID("00000000-0000-4000-8000-00000000000" + digit)
	require.NoError(t, err)
	return player
}

func TestAReleasedDatabaseAndDataDirectoryGoOnWithTheirMatch(t *testing.T) {
	t.Parallel()
	r, ctx := newReleased(t), t.Context()
	db := releasedDatabase(t)
	require.NoError(t, os.Mkdir(r.data, 0o700))
	require.NoError(t, exec.Command("tar", "-xzf", filepath.Join(releasedDir, "data.tar.gz"), "-C", r.data).Run())
	game := r.reviveServer()
	r.up("--database-url", db.URL())
	operator := settler{r.operator(), t}

	r.verify("--against", r.facts.Head)
	r.verify("--archives", filepath.Join(datadir.Dir(r.data).Archives(), "default"))
	r.assertAllIsThere()

	// The agent adopts the match's server, and still knows which secret to hide in its output.
	eventually(t, func(c *assert.CollectT) {
		assert.NoError(c, operator.Console(ctx, string(r.facts.Server), releasedPassword))
	})
	operator.awaitLog(wire.Instance{ID: r.facts.Server}, "heard [redacted]", 1)
	r.finishMatch()
	require.NoError(t, operator.StopInstance(ctx, r.facts.Server, true))
	require.NoError(t, game.exit(t))

	// The persistent server did not outlive the upgrade, so it starts again in its world.
	r.awaitSurvival("spawn\na castle\na tower\n")
	r.verify("--against", r.facts.Head)
}

func TestAReleasedBackupAndWorldArchiveAreRestoredAndTheMatchGoesOn(t *testing.T) {
	t.Parallel()
	r := newReleased(t)
	r.run("restore", filepath.Join(releasedDir, "backup.zip"))
	assert.Equal(t, r.facts.Head, r.verify("--offline"))

	controller := r.controller() // an agent would report that the match's server is not on this machine
	r.assertAllIsThere()
	r.finishMatch()
	controller.stop(t)

	r.up()
	eventually(t, func(c *assert.CollectT) { assert.Contains(c, r.run("host", "list"), "ONLINE") })
	r.run("world", "restore", "survival", filepath.Join(releasedDir, "world.tar.gz"), "--stop")
	r.awaitSurvival("spawn\na castle\n")
	r.verify("--against", r.facts.Head)
}

// Receipts last five minutes, so this test decides at the time of the log's last event.
func TestAReleasedReceiptStillLetsARetryTakeEffectOnce(t *testing.T) {
	t.Parallel()
	r, ctx := newReleased(t), t.Context()
	pool, err := pgxpool.New(ctx, releasedDatabase(t).URL())
	require.NoError(t, err)
	defer pool.Close()
	require.NoError(t, migrations.Apply(ctx, pool))
	log := eventstore.NewLog(pool, domain.DefaultNetwork, testkit.Logger(t))
	head, err := log.Head(ctx)
	require.NoError(t, err)
	state, err := log.Load(ctx, head)
	require.NoError(t, err)

	then := state.Time()
	decider := domain.NewDecider(state, domain.DefaultSettings(), rand.NewPCG(1, 1), then)
	_, _, err = domain.Decide(decider, then, domain.Request{Actor: domain.Spawner}, domain.Resume{})
	require.NoError(t, err)
	_, left, err := domain.Decide(decider, then, domain.Request{Actor: domain.Operator}, domain.Leave{Group: "squads", Party: "late"})
	require.NoError(t, err)
	require.NotEmpty(t, left.Events, "the ticket was still queued")

	enqueue := domain.Enqueue{Group: "squads", Party: "late", Players: []domain.PlayerID{releasedPlayer(t, "7")}}
	entry, effects, err := domain.Decide(decider, then, domain.Request{Actor: domain.Operator, ID: "request-1", Retry: true}, enqueue)
	require.NoError(t, err)
	assert.Equal(t, r.facts.Ticket, entry.Ticket)
	assert.Empty(t, effects.Events, "the party that has left is not queued again")
}

// reviveServer stands in for the process that the released agent launched, which would have run on through the upgrade.
func (r *released) reviveServer() *process {
	if runtime.GOOS != "linux" {
		r.t.Skip("the released agent's record of a process is that of Linux")
	}
	c := exec.CommandContext(context.Background(), "sh", "-c", `
		boot=$(cat /proc/sys/kernel/random/boot_id) ticks=$(cut -d' ' -f22 /proc/$$/stat)
		printf '{"pid":%d,"birth":{"boot":"%s","ticks":%d}}' $$ "$boot" "$ticks" > ../process.json
		mkfifo ../console && exec 0<> ../console && echo revived && exec sh console.sh >> ../output.log 2>&1`)
	c.Dir = filepath.Join(datadir.Dir(r.data).Agent(), "instances", string(r.facts.Server), "data")
	c.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	server := supervise(r.t, c)
	server.await(r.t, "revived")
	return server
}

func (r *released) assertAllIsThere() {
	t, operator := r.t, r.operator()
	finished, err := operator.Session(t.Context(), r.facts.Finished)
	require.NoError(t, err)
	assert.JSONEq(t, `{"winner": "red"}`, string(finished.Results))
	assert.Contains(t, r.run("why", releasedPlayer(t, "5").String()), string(r.facts.Running))
	assert.Contains(t, r.run("events", "--type", "session.ended"), string(r.facts.Finished), "the released index finds it")

	assert.Regexp(t, `(?s)Name +Shop.*never on attic.*\{"floors":\[1,2.50\]\}`, r.run("groups", "show", "shop"))
	assert.Contains(t, r.run("blueprints"), "1.21.4")
	assert.Regexp(t, `Priority +7`, r.run("groups", "show", "squads"), "the directory is unchanged, so it undoes no later apply")
	r.run("groups", "--network-secret", r.facts.Viewer)
	r.run("status", "--network", "rival", "--network-secret", r.facts.Rival)
	r.run("network", "create", "third")
}

// finishMatch speaks for the running match's server, with the token that the release gave it.
func (r *released) finishMatch() {
	t, config := r.t, r.config()
	config.Secret, config.Token = "", r.facts.Token
	game := server{Client: connect(t, config), t: t, id: r.facts.Server}
	assignment, err := game.Assignment(t.Context(), game.id, 0, 0)
	require.NoError(t, err)
	assert.Equal(t, r.facts.Running, assignment.Session)
	assert.Equal(t, domain.SessionStateRunning, assignment.State)
	assert.Equal(t, 2, assignment.Connected)

	game.report(wire.GameEvent{Type: wire.PlayerEliminated, Session: r.facts.Running, Player: releasedPlayer(t, "6")})
	game.report(wire.GameEvent{Type: wire.GameFinished, Session: r.facts.Running})
	session, err := r.operator().Session(t.Context(), r.facts.Running)
	require.NoError(t, err)
	assert.Equal(t, domain.SessionStateFinished, session.State)
}

// awaitSurvival waits for a newly launched server that has the released secret, in a world with these buildings.
func (r *released) awaitSurvival(built string) {
	operator := r.operator()
	eventually(r.t, func(c *assert.CollectT) {
		starting, err := operator.Instances(r.t.Context(), client.Filter{Group: "survival", State: string(domain.InstanceStateStarting)})
		require.NoError(c, err)
		require.Len(c, starting, 1)
		read := func(name string) string {
			text, _ := os.ReadFile(filepath.Join(worldIn(r.data), name))
			return string(text)
		}
		assert.Contains(c, r.run("logs", string(starting[0].ID)), "logged in with")
		assert.Contains(c, read("token"), starting[0].ID)
		assert.Equal(c, releasedPassword, read("password"))
		assert.Equal(c, built, read("world/built.txt"))
	})
}
