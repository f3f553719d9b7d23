package configurator_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"spawner/agent/configurator"
	"spawner/domain"
)

func TestOnlyAGameServerIsToldToSkipTheMigrationDelay(t *testing.T) {
	type variables = map[string]string
	const skip = "-Dpaper.disableMigrationDelay=true"
	const paper = domain.PaperBehindVelocity
	java, script := []string{"java", "-jar", "server.jar"}, []string{"./start.sh"}
	for _, c := range []struct {
		given domain.Variant
		want  variables
	}{
		{domain.Variant{Command: java, Environment: variables{"JAVA_TOOL_OPTIONS": "-Da"}}, variables{"JAVA_TOOL_OPTIONS": skip + " -Da"}},
		{domain.Variant{Image: "itzg/minecraft-server:1", Environment: variables{}}, variables{"JVM_OPTS": skip}},
		{domain.Variant{Command: script, Configurator: paper, Environment: variables{}}, variables{"JAVA_TOOL_OPTIONS": skip}},
		{domain.Variant{Image: "our/paper:1", Configurator: paper, Environment: variables{}}, variables{}},
		{domain.Variant{Command: java, Configurator: domain.VelocityProxy, Environment: variables{}}, variables{}},
		{domain.Variant{Command: []string{"node"}, Environment: variables{}}, variables{}},
	} {
		configurator.SkipMigrationDelay(c.given)
		assert.Equal(t, c.want, c.given.Environment)
	}
}
