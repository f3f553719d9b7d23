package world

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain"
)

func TestALevelIsLostOnlyIfTheServerHadItAndWouldMakeItAnew(t *testing.T) {
	const smp = "level-name=old\r\nlevel-name=smp\r\n"
	played := tree{propertiesFile: smp, "smp/level.dat": "", "smp_nether/level.dat": ""}
	for name, c := range map[string]struct {
		before, after tree
		lost          string
	}{
		"untouched":              {played, played, ""},
		"only the nether stays":  {played, tree{propertiesFile: smp, "smp_nether/level.dat": ""}, "smp"},
		"a bare mount point":     {played, tree{propertiesFile: smp, "smp/session.lock": ""}, "smp"},
		"the settings went too":  {played, tree{"bukkit.yml": ""}, "smp"},
		"cut while saving":       {played, tree{propertiesFile: smp, "smp/region/r.0.0.mca": ""}, ""},
		"linked to another disk": {played, tree{propertiesFile: smp, "smp": "-> /mnt/smp"}, ""},
		"another name":           {played, tree{propertiesFile: "level-name=season2"}, ""},
		"no level yet":           {tree{propertiesFile: smp}, tree{propertiesFile: smp}, ""},
		"a proxy":                {tree{"velocity.toml": ""}, tree{"velocity.toml": ""}, ""},
		"the default name":       {tree{propertiesFile: "", "world/level.dat": ""}, tree{propertiesFile: ""}, "world"},
		"respelt by the server": {
			tree{propertiesFile: "level-name=./maps/é!", "maps/é!/level.dat": ""}, tree{propertiesFile: `level-name=maps/\u00E9\!`}, "maps/é!",
		},
	} {
		t.Run(name, func(t *testing.T) {
			home := Home(t.TempDir())
			for _, files := range []tree{c.before, c.after} {
				require.NoError(t, os.RemoveAll(home.Data()))
				files.writeTo(t, home.Data())
				require.NoError(t, home.NoteLevel())
			}
			assert.Equal(t, c.lost, home.LostLevel())
		})
	}
}

func TestAWorldThatReplacesAnotherAnswersOnlyForItsOwnLevel(t *testing.T) {
	home := Home(t.TempDir())
	install := func(files tree) {
		arrival := Arrival(t.TempDir())
		files.writeTo(t, arrival.Files())
		_, err := home.Install(arrival, "", domain.LogMark{Position: 7})
		require.NoError(t, err)
	}
	install(tree{propertiesFile: "", "world/level.dat": ""})
	require.NoError(t, os.RemoveAll(filepath.Join(home.Data(), "world")))
	assert.Equal(t, "world", home.LostLevel())
	install(tree{propertiesFile: ""})
	assert.Empty(t, home.LostLevel())
}
