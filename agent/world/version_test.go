package world

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"spawner/internal/testkit/backuptest"
)

func TestALevelTellsWhichMinecraftSavedIt(t *testing.T) {
	savedBy := func(name string) string { return backuptest.Level(t, name) }
	for _, c := range []struct {
		files tree
		want  string
	}{
		{tree{propertiesFile: "level-name=smp", "old/level.dat": savedBy("1.16.5"), "smp/level.dat": savedBy("1.21.10")}, "1.21.10"},
		{tree{"alone/level.dat": savedBy("26.1 Pre-Release 1")}, "26.1"},
		{tree{"world/level.dat": savedBy("24w14a")}, ""},
		{tree{"world/level.dat": "damaged"}, ""},
		{tree{"velocity.toml": ""}, ""},
	} {
		home := Home(t.TempDir())
		c.files.writeTo(t, home.Data())
		assert.Equal(t, c.want, home.Minecraft())
	}
}

func TestTheJarThatACommandOrItsScriptStartsTellsItsVersion(t *testing.T) {
	home := Home(t.TempDir())
	tree{
		"paper-1.20.4.jar": backuptest.Jar(t, "1.20.4"), "paper-1.21.10.jar": backuptest.Jar(t, "1.21.10"), "forge.jar": "",
		"old.sh": "#!/bin/sh\n# java -jar paper-1.21.10.jar\nJAR=\"./paper-1.20.4.jar\"\nexec java -jar $JAR",
		"any.sh": "java -jar paper-${V}.jar", "forge.sh": "java @args.txt",
	}.writeTo(t, home.Data())
	for command, want := range map[string]string{
		"java -jar paper-1.20.4.jar": "1.20.4", "sh /data/old.sh": "1.20.4", "./any.sh": "1.21.10",
		"java -jar forge.jar": "", "./forge.sh": "", "": "",
		"java -jar /opt/paper-1.20.4.jar": "", "java -jar bin/paper-1.20.4.jar": "", "java -jar /data/paper-1.20.4.jar": "1.20.4",
	} {
		assert.Equal(t, want, home.MinecraftRunBy(strings.Fields(command)), command)
	}
}
