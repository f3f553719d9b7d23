package configurator_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"spawner/agent/configurator"
	"spawner/domain"
)

func TestTheHeapLeavesHeadroom(t *testing.T) {
	for limit, heap := range map[domain.Bytes]domain.Bytes{256: 128, 512: 256, 768: 512, 2048: 1536, 8192: 6144, 32768: 30720} {
		assert.Equal(t, heap*domain.MiB, configurator.Heap(limit*domain.MiB))
	}
}

func TestAHeapThatFillsTheLimitIsCorrected(t *testing.T) {
	type variables = map[string]string
	const itzg, paper = "itzg/minecraft-server:1", domain.PaperBehindVelocity
	for name, c := range map[string]struct {
		given     domain.Variant
		want      variables
		command   []string
		overruled int
	}{
		"equal to the limit": {domain.Variant{Environment: variables{"MEMORY": "2G"}}, variables{"MEMORY": "1536M"}, nil, 1},
		"in other spellings": {
			domain.Variant{Image: itzg, Environment: variables{"INIT_MEMORY": "2097152k", "MAX_MEMORY": "100%"}},
			variables{"INIT_MEMORY": "1536M", "MAX_MEMORY": "1536M", "MEMORY": "1536M"},
			nil, 2,
		},
		"in options": {
			domain.Variant{Image: itzg, Environment: variables{"JVM_OPTS": "-Xss1m -XX:MaxRAMPercentage=95.5"}},
			variables{"JVM_OPTS": "-Xss1m -XX:MaxRAMPercentage=75.0", "MEMORY": ""},
			nil, 1,
		},
		"in the command": {
			domain.Variant{Configurator: paper, Command: []string{"sh", "-c", "java -Xms2048M -Xmx4g -jar a.jar"}},
			variables{},
			[]string{"sh", "-c", "java -Xms1536M -Xmx1536M -jar a.jar"},
			2,
		},
		"as a share, which outside a container is of the whole machine": {
			domain.Variant{Command: []string{"java", "-XX:MaxRAMPercentage=50"}},
			variables{"JAVA_TOOL_OPTIONS": "-Xmx1024M"},
			[]string{"java", "-XX:MaxRAMPercentage=50"},
			0,
		},
		"as too large a share": {
			domain.Variant{Command: []string{"java", "-XX:MaxRAMPercentage=95.0"}},
			variables{"JAVA_TOOL_OPTIONS": "-Xmx1536M"},
			[]string{"java", "-XX:MaxRAMPercentage=75.0"},
			1,
		},
		"as Java cannot read it": {
			domain.Variant{Image: itzg, Environment: variables{
				"MEMORY": "1GB", "INIT_MEMORY": "0.5 GiB", "MAX_MEMORY": "8GB", "JVM_OPTS": "-Xmx1.25G",
			}},
			variables{"MEMORY": "1024M", "INIT_MEMORY": "512M", "MAX_MEMORY": "1536M", "JVM_OPTS": "-Xmx1280M"},
			nil, 4,
		},
		"without a unit": {domain.Variant{Image: itzg, Environment: variables{"MEMORY": "1024"}}, variables{"MEMORY": "1536M"}, nil, 1},
		"for another program": {
			domain.Variant{Environment: variables{"MEMORY": "1GB", "MAX_MEMORY": "512"}}, variables{"MEMORY": "1GB", "MAX_MEMORY": "512"}, nil, 0,
		},
		"unset in an itzg image": {domain.Variant{Image: itzg}, variables{"MEMORY": "1536M"}, nil, 0},
		"unset in a command": {
			domain.Variant{Configurator: paper, Command: []string{"java"}}, variables{"JAVA_TOOL_OPTIONS": "-Xmx1536M"}, []string{"java"}, 0,
		},
		"smaller": {domain.Variant{Image: itzg, Environment: variables{"MEMORY": "75%"}}, variables{"MEMORY": "75%"}, nil, 0},
		"a small maximum": {
			domain.Variant{Image: itzg, Environment: variables{"MAX_MEMORY": "1G"}}, variables{"MAX_MEMORY": "1G", "MEMORY": "1G"}, nil, 0,
		},
		"not Java": {domain.Variant{Image: "node:20"}, variables{}, nil, 0},
		"undoing the configurator": {
			domain.Variant{Configurator: paper, Environment: variables{"ONLINE_MODE": "true", "PAPER_VELOCITY_SECRET": ""}},
			variables{"MEMORY": "1536M"},
			nil, 2,
		},
	} {
		t.Run(name, func(t *testing.T) {
			c.given.Resources.Memory = 2 * domain.GiB
			before := c.given
			before.Environment, before.Command = maps.Clone(before.Environment), slices.Clone(before.Command)
			adjusted, overruled := configurator.Adjust(c.given)
			assert.Equal(t, c.want, adjusted.Environment)
			assert.Equal(t, c.command, adjusted.Command)
			assert.Len(t, overruled, c.overruled)
			assert.Equal(t, before, c.given, "others share the variant")
		})
	}
}
