package e2e

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/client"
	"spawner/api/wire"
	"spawner/cmd/spawner/standin"
	"spawner/domain"
	"spawner/internal/datadir"
	"spawner/internal/testkit/backuptest"
	"spawner/internal/testkit/natstest"
)

// lastVerified waits until the newest backup of survival has been read back.
func (s *site) lastVerified() (last wire.Backup) {
	s.t.Helper()
	eventually(s.t, func(c *assert.CollectT) {
		list, err := s.operator().Backups(s.t.Context(), "survival")
		require.NoError(c, err)
		require.NotEmpty(c, list.Backups)
		last = list.Backups[len(list.Backups)-1]
		assert.True(c, last.Verified)
	})
	return last
}

func TestAllIsRestoredFromTheRecoveryKeyAndTheBucketAlone(t *testing.T) {
	t.Parallel()
	bucket := backuptest.Bucket(t)
	up := func(s *site) *process {
		var args []string
		for name, value := range backuptest.Credentials {
			args = append(args, name+"="+value)
		}
		args = append(args, "up", "--id", "home", "--backup-to", bucket, "--backup-installation-every", "1h")
		return s.startRole(append(append(args, s.controllerFlags()...), agentFlags(s.ports)...))
	}
	lost := newSite(t, survival("home", 0, ""))
	first, operator := up(lost), settler{lost.operator(), t}
	operator.build(operator.running(wire.Instance{}), "a castle")
	lost.run("world", "backup", "survival")
	assert.Contains(t, lost.status(), "spawner recovery-key")
	var recovery wire.Recovery
	require.NoError(t, json.Unmarshal([]byte(lost.run("recovery-key", "--json")), &recovery))
	assert.NotContains(t, lost.status(), "spawner recovery-key")
	first.await(t, "backed up the installation")
	lost.run("down")
	require.NoError(t, os.RemoveAll(lost.data))

	place, opened := recovery.Places[0].Location, t.TempDir()
	backuptest.Restic(t, place+"/worlds/default/survival", recovery.Key, "restore", "latest", "--target", opened)
	saved, err := os.ReadFile(filepath.Join(opened, standin.WorldFile))
	require.NoError(t, err)
	assert.Contains(t, string(saved), "a castle")

	backuptest.Restic(t, place+"/installation", recovery.Key, "restore", "latest", "--target", opened)
	anew := newSite(t, survival("home", 0, ""))
	anew.run("restore", filepath.Join(opened, "installation.zip"))
	up(anew)
	anew.run("world", "restore", "survival", "--stop")
	assert.Equal(t, string(saved), savedIn(t, anew.data))
}

func TestANewDatabaseWithNewHostsMakesNoBlankWorldAndTheOldOneComesBack(t *testing.T) {
	t.Parallel()
	up := func(s *site, flags ...string) *process {
		return s.startRole(slices.Concat([]string{"up", "--id", "home"}, flags, s.controllerFlags(), agentFlags(s.ports)))
	}
	place := t.TempDir()
	lost := newSite(t, survival("home", 0, ""))
	first, operator := up(lost, "--backup-to", place, "--backup-installation-every", "1h"), settler{lost.operator(), t}
	operator.build(operator.running(wire.Instance{}), "a castle")
	lost.run("world", "backup", "survival")
	assert.Contains(t, lost.status(), "The latest backup of survival is on the world's own machine")
	first.await(t, "backed up the installation")
	lost.run("down")

	blank := newSite(t, survival("home", 0, ""))
	up(blank, "--backup-to", place)
	eventually(t, func(c *assert.CollectT) {
		assert.Contains(c, blank.run("incidents"), "a world of that name has existed")
	})
	assert.Contains(t, blank.run("why", "survival"), "its backups are in "+place)
	blank.run("world", "reset", "survival", "--stop")
	settler{blank.operator(), t}.running(wire.Instance{})
	blank.run("down")

	keys, err := filepath.Glob(filepath.Join(lost.data, "recovery-key-*"))
	require.NoError(t, err)
	require.Len(t, keys, 1)
	anew, key := newSite(t, survival("home", 0, "")), filepath.Base(keys[0])
	require.NoError(t, errors.Join(os.MkdirAll(anew.data, 0o700), os.Rename(keys[0], filepath.Join(anew.data, key))))
	anew.run("restore", filepath.Join(place, strings.TrimPrefix(key, "recovery-key-"), "installation"))
	up(anew, "--backup-to", place)
	anew.run("world", "restore", "survival", "--stop")
	assert.Contains(t, savedIn(t, anew.data), "a castle")
}

func TestAHostReachesOnlyItsOwnBackupsThroughAnyController(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, survival("home", 0, "")), t.Context()
	i := newInstallation(s, natstest.Options{Lone: true})
	i.addReplicas(2)
	s.data = i.replicas[0].data
	home, other := s.joinMachine("home"), s.joinMachine("other")
	settler{i.operator(), t}.running(wire.Instance{})
	s.run("world", "backup", "survival")
	backup := s.lastVerified()

	as := func(m *machine, through *replica) *client.Client {
		host, err := datadir.Dir(m.data).Membership()
		require.NoError(t, err)
		return connect(t, client.Config{URL: strings.Replace(through.url(), "//", "//default."+string(host.Host)+":"+host.Secret+"@", 1)})
	}
	for _, through := range i.replicas {
		access, err := as(home, through).OpenBackups(ctx, "survival", wire.BackupRequest{Backup: backup.ID})
		require.NoError(t, err)
		trace, err := as(home, through).TraceWorld(ctx, "survival")
		require.NoError(t, err)
		assert.Contains(t, trace.Repository, "worlds/default/survival")
		files := as(home, through).BackupFiles("survival", access.Place)
		snapshots, err := files.List(ctx, "snapshots")
		require.NoError(t, err)
		require.NotEmpty(t, snapshots)
		assert.ErrorContains(t, files.Remove(ctx, snapshots[0].Name), "only a lock can be removed")

		for host, world := range map[*machine]domain.GroupID{other: "survival", home: "creative"} {
			_, err = as(host, through).OpenBackups(ctx, world, wire.BackupRequest{Backup: backup.ID})
			assert.ErrorContains(t, err, "does not have the world")
			_, err = as(host, through).BackupFiles(world, access.Place).List(ctx, "snapshots")
			assert.ErrorContains(t, err, "does not have the world")
		}
		_, err = as(home, through).PlaceFiles(access.Place).List(ctx, "worlds")
		assert.True(t, client.HasCode(err, wire.CodeUnauthorized), err)
	}
}
