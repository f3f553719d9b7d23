package e2e

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/client"
	"spawner/api/wire"
	"spawner/cmd/spawner/netdir"
	"spawner/domain"
	"spawner/eventstore"
	"spawner/internal/datadir"
	"spawner/internal/layers"
	"spawner/internal/testkit/pgtest"
)

const standInFile = "templates/stand-in/variant.yml"

// liveSite is a site whose database the test can read.
type liveSite struct {
	*site
	database   string
	pool       *pgxpool.Pool
	controller *process
	api        *client.Client
}

func newLiveSite(t *testing.T, network files) *liveSite {
	pgtest.Require(t)
	s := &liveSite{database: startDatabase(t, newDatabaseDir(t)).URL(), site: newSite(t, network)}
	var err error
	s.pool, err = pgxpool.New(t.Context(), s.database)
	require.NoError(t, err)
	t.Cleanup(s.pool.Close)
	s.start()
	s.api = s.operator()
	return s
}

func (s *liveSite) start() { s.controller = s.up("--database-url", s.database) }

// releaseUnderLoad applies revision 2, with its file edited, while players duel.
func releaseUnderLoad(t *testing.T, soak time.Duration, edit func(variant string) string) *liveSite {
	network := standInNetwork("127.0.0.1", 2*time.Second)
	for _, file := range []string{"groups/lobby.yml", "groups/duel.yml"} {
		network[file] = strings.Replace(network[file], "health: 4s", "health: 30m", 1) + fmt.Sprintf("rollout: {soak: %s}\n", soak)
	}
	network["groups/duel.yml"] = strings.ReplaceAll(network["groups/duel.yml"], "warm_instances: 1", "warm_instances: 3")
	s := newLiveSite(t, network)
	playDuels(t, s.api, 4)
	awaitSession(t, s.api, domain.SessionStateRunning)
	network[standInFile] = edit(strings.Replace(network[standInFile], "revision: 1", "revision: 2", 1))
	assert.Contains(t, s.run("apply", newSite(t, network).dir), "stand-in: revision 1 -> 2")
	return s
}

func (s *liveSite) awaitRollouts(are func(wire.RolloutStatus) bool) {
	s.t.Helper()
	eventually(s.t, func(c *assert.CollectT) {
		rollouts, err := s.api.Rollouts(s.t.Context())
		require.NoError(c, err)
		require.NotEmpty(c, rollouts)
		for _, r := range rollouts {
			assert.True(c, are(r), "%+v", r)
		}
	})
}

// awaitGameOn waits for a game that begins from now on to be played out on the revision.
func (s *liveSite) awaitGameOn(revision int) {
	since := domain.TimeOf(time.Now())
	eventually(s.t, func(c *assert.CollectT) {
		sessions, err := s.api.Sessions(s.t.Context(), client.Filter{State: string(domain.SessionStateFinished), Ended: true})
		require.NoError(c, err)
		require.NotEmpty(c, sessions)
		require.Greater(c, sessions[0].FormedAt, since)
		i, err := s.api.Instance(s.t.Context(), string(sessions[0].Instance))
		require.NoError(c, err)
		assert.Equal(c, revision, i.Revision)
	})
}

// requireNobodyNoticed replays the log: every game that ended was played out, and no
// drain of a rollout took a ready pool under its minimum. It counts those drains.
func (s *liveSite) requireNobodyNoticed() (drains int) {
	log, state := eventstore.NewLog(s.pool, domain.DefaultNetwork, slog.Default()), domain.NewState()
	head, err := log.Head(s.t.Context())
	require.NoError(s.t, err)
	require.NoError(s.t, log.Feed(s.t.Context(), new(eventstore.Chain), head.Position, func(step []domain.Event) error {
		for n := range step {
			if _, err := state.Apply(&step[n]); err != nil {
				return err
			}
			switch e := step[n].Fact.(type) {
			case *domain.SessionEnded:
				assert.Equal(s.t, domain.SessionStateFinished, e.State, "%+v", e)
			case *domain.InstanceDraining:
				if g := state.Group(state.Instance(e.Instance).Group); e.Reason == domain.DrainRollout {
					drains++
					assert.GreaterOrEqual(s.t, g.Census().WarmReady, g.Capacity.MinimumWarm, g.ID)
				}
			}
		}
		return nil
	}))
	return drains
}

func TestAGoodReleaseCompletesUnderLoadThroughAKill(t *testing.T) {
	t.Parallel()
	s := releaseUnderLoad(t, time.Second, func(variant string) string { return variant })
	eventually(t, func(c *assert.CollectT) {
		rollouts, _ := s.api.Rollouts(t.Context())
		assert.True(c, slices.ContainsFunc(rollouts, func(r wire.RolloutStatus) bool { return r.Serving.Revision == 2 }))
	})
	s.controller.kill()
	s.start()

	assert.Equal(t, 2, strings.Count(s.run("rollout", "status", "--wait"), "COMPLETED"))
	s.awaitGameOn(2)
	assert.Positive(t, s.requireNobodyNoticed())
}

func TestABrokenReleaseRollsBackUnderLoadThroughAKill(t *testing.T) {
	t.Parallel()
	trigger := filepath.Join(t.TempDir(), "crash")
	s := releaseUnderLoad(t, time.Hour, func(variant string) string {
		script := fmt.Sprintf(`"$@" & until [ -e %s ]; do sleep 0.1; done; kill -9 $!; exit 3`, trigger)
		return strings.Replace(variant, "command: [", fmt.Sprintf("command: [sh, -c, '%s', sh, ", script), 1)
	})
	s.awaitRollouts(func(r wire.RolloutStatus) bool { return r.Canary.ReadyAt != 0 })
	s.controller.kill()
	require.NoError(t, os.WriteFile(trigger, nil, 0o644))
	s.start()

	_, err := tryRun("rollout", "status", "--wait", "--data-dir", s.data)
	require.ErrorContains(t, err, "revision 2 of variant stand-in was rolled back in group duel")
	assert.Contains(t, s.run("incidents"), "Revision 2 of variant stand-in was rolled back in group lobby, where revision 1 keeps serving")
	s.awaitGameOn(1)
	assert.Zero(t, s.requireNobodyNoticed())
}

func TestApplyPlansUndoNeedsNoFilesAndTheRestIsCollected(t *testing.T) {
	t.Parallel()
	network := minigame("duel", 1, 4, 2, 1)
	network["groups/duel.yml"] += "rollout: {soak: 1ms}\n"
	s := newLiveSite(t, network)
	first := s.readyServers("duel", 1)[0]
	laptop := filepath.Join(t.TempDir(), "network")
	require.NoError(t, os.CopyFS(laptop, os.DirFS(s.dir)))
	edit := func(file, from, to string) {
		path := filepath.Join(laptop, "templates/mute", file)
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(path, []byte(strings.Replace(string(text), from, to, 1)), 0o644))
	}
	stored := func() (inDatabase, onDisk int) {
		require.NoError(t, s.pool.QueryRow(t.Context(), `SELECT count(*) FROM layer_parts`).Scan(&inDatabase))
		paths, _ := filepath.Glob(filepath.Join(datadir.Dir(s.data).Layers(), "*", "[bm]*", "*"))
		return inDatabase, len(paths)
	}

	edit("run.sh", "listening", "waiting")
	assert.Contains(t, s.run("apply", laptop, "--dry-run"), "mute: revision 1 -> 2")
	edit("variant.yml", "revision: 1", "revision: 2")
	var plan struct {
		Groups        []domain.GroupPreview
		UploadedFiles int
	}
	require.NoError(t, json.Unmarshal([]byte(s.run("apply", laptop, "--dry-run", "--json")), &plan))
	assert.Equal(t, 2, plan.UploadedFiles)
	assert.Equal(t, []string{"duel-1"}, plan.Groups[0].Releases[0].Replace)
	assert.Equal(t, "duel-2", plan.Groups[0].Start[0].Name)
	inDatabase, _ := stored()
	assert.Equal(t, 5, inDatabase, "a dry run uploads nothing")
	assert.Regexp(t, `duel +mute +COMPLETED +1 +1`, s.run("rollout", "status", "duel"))

	applying := start(t, "apply", laptop, "--data-dir", s.data)
	require.NoError(t, applying.exit(t))
	assert.Contains(t, applying.output.String(), "Files uploaded: 2 ")
	assert.Contains(t, s.run("rollout", "pause", "duel"), "CANARY, paused")
	s.run("rollout", "resume", "duel")
	for _, server := range s.servers("duel", 2) {
		if server.id != first.id {
			server.report(wire.GameEvent{Type: wire.ServerReady})
		}
	}
	s.run("rollout", "status", "--wait")
	eventually(t, func(c *assert.CollectT) {
		old, _ := s.api.Instance(t.Context(), string(first.id))
		assert.Equal(c, domain.InstanceStateStopped, old.State)
	})

	// An upload that is never applied, a day ago.
	edit("variant.yml", "revision: 2", "revision: 3")
	abandoned, err := netdir.Load(laptop)
	require.NoError(t, err)
	require.NoError(t, abandoned.Send(t.Context(), s.api, func(layers.Entry) {}))
	require.NoError(t, os.RemoveAll(laptop))
	_, err = s.pool.Exec(t.Context(), `UPDATE layer_parts SET wanted_at = now() - interval '25 hours'`)
	require.NoError(t, err)
	inDatabase, onDisk := stored()
	require.Equal(t, 11, inDatabase)
	s.controller.stop(t)
	s.start()
	eventually(t, func(c *assert.CollectT) {
		inDatabase, left := stored()
		assert.Equal(c, [2]int{9, onDisk - 1}, [2]int{inDatabase, left}, "a small file is not on the disk before a server needs it")
	})

	assert.Regexp(t, `duel +mute +UNDONE +1 +2`, s.run("rollout", "undo", "duel"))
	eventually(t, func(c *assert.CollectT) {
		output, _ := tryRun("logs", "duel-1", "--data-dir", s.data)
		assert.Len(c, s.serversSoFar("duel"), 3)
		assert.Contains(c, output, "listening on", "the new server has the files of revision 1")
	})
	assert.Contains(t, s.run("rollout", "restart", "duel"), "is starting")
}
