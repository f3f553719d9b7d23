package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/client"
	"spawner/api/wire"
	"spawner/domain"
)

func writeFiles(t *testing.T, dir string, content files) {
	(&site{t: t, dir: dir}).write(content)
}

func readFile(t *testing.T, path ...string) string {
	content, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(content)
}

func TestAWorldFollowsItsTemplateIsImportedAndExported(t *testing.T) {
	t.Parallel()
	s := newSite(t, survival("home", 0, `schedule: [{cron: "0 4 29 2 *", time_zone: Asia/Tokyo, action: restart}]`))
	s.write(files{
		"templates/survival/plugins/Ranks-1.0.jar": "1.0", "templates/survival/bukkit.yml": "a: 1",
		"templates/survival/arena/level.dat": "template", "templates/survival/arena/region/r.5.5.mca": "template",
		"groups/creative.yml": "id: creative\ntype: persistent\nenabled: false\nhost: home\nvariants: []\n",
	})
	s.up("--id", "home")
	operator, world := settler{s.operator(), t}, worldIn(s.data)
	first := operator.running(wire.Instance{})
	assert.Regexp(t, `next run of the scheduled restart is on \w+ 29 Feb \d+ 04:00 JST`, s.run("why", "survival"))

	t.Log("A new jar replaces the old one, and a file that the server changed is named before and after.")
	writeFiles(t, world, files{"bukkit.yml": "a: mine"})
	require.NoError(t, os.Remove(filepath.Join(s.dir, "templates/survival/plugins/Ranks-1.0.jar")))
	s.write(files{"templates/survival/plugins/Ranks-1.1.jar": "1.1", "templates/survival/bukkit.yml": "a: 2"})
	const left = "bukkit.yml stays, since the server has changed it"
	assert.Contains(t, s.run("apply", s.dir), left)
	assert.Contains(t, s.status(), "survival: it runs revision 1, and takes revision 2 at its next start")
	assert.Contains(t, s.run("rollout", "status", "survival", "--wait"), "WAITING")
	s.run("servers", "stop", "survival-1")
	second := operator.running(first)
	assert.Contains(t, s.status(), "survival: "+left)
	assert.NoFileExists(t, filepath.Join(world, "plugins/Ranks-1.0.jar"))
	assert.Equal(t, "1.1", readFile(t, world, "plugins/Ranks-1.1.jar"))

	t.Log("An import runs as it was.")
	old := t.TempDir()
	writeFiles(t, old, files{"mine/arena/level.dat": "mine", "mine/arena/playerdata/a.dat": "a", "mine/server.properties": ""})
	require.NoError(t, exec.Command("tar", "-czf", old+"/old.tar.gz", "-C", old, "mine").Run())
	s.run("world", "restore", "survival", old+"/old.tar.gz", "--unsealed", "--stop")
	operator.running(second)
	assert.Equal(t, "mine", readFile(t, world, "arena/level.dat"))
	assert.NoDirExists(t, filepath.Join(world, "arena/region"))

	t.Log("Its map becomes a template, and replaces another only when asked to.")
	export := []string{"world", "export", "survival", "arena", "desert", "--dir", s.dir, "--data-dir", s.data}
	assert.Contains(t, run(t, export...), "Left out: playerdata.")
	assert.Equal(t, "mine", readFile(t, s.dir, "templates/desert/world/level.dat"))
	s.write(files{"templates/desert/world/region/r.9.9.mca": "of an older map"})
	_, err := tryRun(export...)
	assert.ErrorContains(t, err, "add --yes to replace it")
	run(t, append(export, "--yes")...)
	assert.NoDirExists(t, filepath.Join(s.dir, "templates/desert/world/region"))
	run(t, "validate", s.dir)

	t.Log("Another group takes its archive only when asked to.")
	s.run("world", "backup", "survival", old+"/new.tar.gz")
	restore := []string{"world", "restore", "creative", old + "/new.tar.gz", "--data-dir", s.data}
	_, err = tryRun(restore...)
	assert.ErrorContains(t, err, "holds the world of survival, not of creative")
	run(t, append(restore, "--yes")...)
}

func TestAWorldIsSavedWhenItsMachineShutsDownAndACopyOfItsDataOwnsNothing(t *testing.T) {
	t.Parallel()
	s, programs := newSite(t, survival("home", 0, "")), t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(programs, "systemctl"), []byte("#!/bin/sh\necho stopping\nexit 1\n"), 0o755))
	path := "PATH=" + programs + string(filepath.ListSeparator) + os.Getenv("PATH")
	up := s.startRole(slices.Concat([]string{path, "up", "--id", "home"}, s.controllerFlags(), agentFlags(s.ports)))
	operator := settler{s.operator(), t}
	first := operator.running(wire.Instance{})

	staging := newDataDir(t)
	_ = exec.Command("cp", "-a", s.data, staging).Run() // Files come and go meanwhile.
	assert.Contains(t, run(t, "down", "--data-dir", staging, "--json"), `"servers": 0`)
	operator.build(first, "a castle")

	up.stop(t)
	assert.Contains(t, savedIn(t, s.data), "a castle")
	s.up()
	operator.running(first)
	incidents, err := operator.Incidents(t.Context(), client.Filter{})
	require.NoError(t, err)
	assert.False(t, slices.ContainsFunc(incidents, func(i wire.Incident) bool { return i.Kind == domain.WorldUnsaved }))
}
