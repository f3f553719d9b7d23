package world

import (
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAMapHasNoSecretsLocksOrPlayers(t *testing.T) {
	home := Home(t.TempDir())
	built := tree{"level.dat": "level", "region/r.0.0.mca": "chunks", "dimensions/a/b/region/r.0.0.mca": "more", "datapacks/a.zip": "pack"}
	level := tree{
		"session.lock": "", "uid.dat": "", "playerdata/a.dat": "", "players/stats/a.json": "", "serverconfig/discord.toml": "token",
		"dimensions/a/b/session.lock": "",
	}
	maps.Copy(level, built)
	level.writeTo(t, home.join(dataDir, "arena"))
	tree{"forwarding.secret": "secret", "away": "-> " + tree{"level.dat": ""}.writeTo(t, t.TempDir())}.writeTo(t, home.Data())

	require.NoError(t, home.CheckLevel("arena"))
	exported := t.TempDir()
	skipped, err := home.SnapshotMap(t.Context(), "arena", exported, nil, unwatched)
	require.NoError(t, err)
	assert.Equal(t, built, treeOf(t, exported))
	assert.Equal(t, []string{"playerdata", "players", "serverconfig", "session.lock", "uid.dat"}, skipped)

	for _, wrong := range []string{".", "", "arena/region", "../data/arena", "away"} {
		assert.ErrorContains(t, home.CheckLevel(wrong), `these do: ["arena"]`, wrong)
	}
	tree{"arena/data": "-> ../forwarding.secret"}.writeTo(t, home.Data())
	_, err = home.SnapshotMap(t.Context(), "arena", t.TempDir(), nil, unwatched)
	assert.ErrorContains(t, err, `"arena/data" is a link`)
}
