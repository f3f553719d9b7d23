package templates_test

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain"
	"spawner/internal/yamlfile"
	"spawner/templates"
)

const (
	base  = "id: base\ndocker: {image: 'paper:1', memory: 2G, cpu: 1}\n"
	arena = "id: arena\nrevision: 1\nparents: [base]\n"
)

// files maps paths under templates/ to their content. "-> x" is a link to x.
type files map[string]string

// resolve loads the layers base and arena, with changes, for a group that uses arena.
func resolve(t *testing.T, changes files) (domain.Variant, error) {
	t.Helper()
	all := files{"base/variant.yml": base, "final/variant.yml": arena}
	maps.Copy(all, changes)
	network := fstest.MapFS{"group.yml": {Data: []byte("variant: arena")}}
	for name, text := range all {
		file := &fstest.MapFile{Data: []byte(text)}
		if target, isLink := strings.CutPrefix(text, "-> "); isLink {
			file = &fstest.MapFile{Data: []byte(target), Mode: fs.ModeSymlink}
		}
		network["templates/"+name] = file
	}
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, network))

	var problems yamlfile.Problems
	catalog := templates.Load(templates.OnDisk(dir), &problems)
	checksum := catalog.Resolve("arena", yamlfile.Read(network, "group.yml", &problems).Map()["variant"])
	if err := problems.Err(); err != nil {
		return domain.Variant{}, err
	}
	require.Len(t, catalog.Variants(), 1)
	require.Equal(t, checksum, catalog.Variants()[0].Checksum)
	return catalog.Variants()[0], nil
}

func mustResolve(t *testing.T, changes files) domain.Variant {
	t.Helper()
	variant, err := resolve(t, changes)
	require.NoError(t, err)
	return variant
}

func final(text string) files { return files{"final/variant.yml": text} }

func docker(setting string) files { return final(arena + "docker:\n  " + setting) }

func environment(setting string) files { return final(arena + "environment:\n  " + setting) }

func TestTheLastLayerThatSetsAFieldWins(t *testing.T) {
	variant := mustResolve(t, files{
		"base/variant.yml": base + "revision: 9\ncommand: [a, b]\nenvironment: {A: base, B: base, C: base}",
		"mode/Variant.YAML": "id: mode\nready: ping\ncommand: [run, 1.0, '']\nenvironment: {B: mode, C: mode}\n" +
			"docker: {image: 'paper:2', cpu: 1.001, memory: 3G, data_directory: /srv/game_1}",
		"final/variant.yml": "id: arena\nrevision: 2\nparents: [base, mode]\ndocker: {memory: 512M}\nenvironment: {C: ''}",
	})

	require.Len(t, variant.Layers, 3)
	assert.Equal(t, []domain.LayerID{"base", "mode", "arena"},
		[]domain.LayerID{variant.Layers[0].ID, variant.Layers[1].ID, variant.Layers[2].ID})
	variant.Layers, variant.Checksum = nil, ""
	assert.Equal(t, domain.Variant{
		ID: "arena", Revision: 2, Image: "paper:2", Resources: domain.Resources{CPU: 1001, Memory: 512 * domain.MiB},
		DataDirectory: "/srv/game_1", Command: []string{"run", "1.0", ""}, Ready: domain.ReadyByPing,
		Environment: map[string]string{"A": "base", "B": "mode", "C": ""},
	}, variant)
}

func TestAVariantKeepsItsDataInDataAndReportsByBridgeUnlessItSaysOtherwise(t *testing.T) {
	variant := mustResolve(t, nil)
	assert.Equal(t, "/data", variant.DataDirectory)
	assert.Equal(t, domain.ReadyByBridge, variant.Ready)
}

func TestTheChecksumFollowsTheStackAndNothingElse(t *testing.T) {
	plain := mustResolve(t, nil).Checksum
	assert.Equal(t, plain, mustResolve(t, files{
		"unused/variant.yml": "id: unused", "notes/a.txt": "-> nowhere", "README.md": "", ".old/variant.yml": base,
		"final/variant.yml~": "", "final/.#variant.yml": "-> editor.123",
	}).Checksum)
	assert.NotEqual(t, plain, mustResolve(t, files{"base/plugins/a.jar": "a"}).Checksum)
	assert.NotEqual(t, plain, mustResolve(t, files{"base/variant.yml": base + "ready: ping"}).Checksum)
}

func TestMemoryHasManySpellings(t *testing.T) {
	for _, text := range []string{"2G", "2g", "2GB", "2Gi", "2GiB", "2 GB", "2048M", "2097152k", "2147483648", "'2147483648'"} {
		assert.Equal(t, 2*domain.GiB, mustResolve(t, docker("memory: "+text)).Resources.Memory, text)
	}
}

func TestAnImageMustBePinned(t *testing.T) {
	digest := "@sha256:" + strings.Repeat("a", 64)
	for _, image := range []string{"paper:1.21", "registry.test:5000/a/b:v_1-2", "paper" + digest, "paper:latest" + digest} {
		assert.Equal(t, image, mustResolve(t, docker("image: "+image)).Image)
	}
	for _, image := range []string{
		"paper", "paper:latest", "registry.test:5000/paper", "paper:", ":1", "paper:-1", "paper:" + strings.Repeat("1", 129),
		"my paper:1", `a\b:1`, "https://a/b:1", "paper@sha256:abc", "paper" + strings.ToUpper(digest), digest,
	} {
		_, err := resolve(t, docker("image: '"+image+"'"))
		assert.ErrorContains(t, err, "final/variant.yml:5: docker.image must", image)
	}
}

func TestTheEnvironmentKeepsItsSpellingButCannotReplaceSpawnersOwn(t *testing.T) {
	variant := mustResolve(t, environment(`{VERSION: 1.20, EULA: TRUE, MASK: 0755, PVP: no, my.flag: 1e3, SPAWNER_TOKEN: mine,
    URL: "${SPAWNER_URL}/${CFG_PATH}$HOME"}`))
	assert.Equal(t, map[string]string{
		"VERSION": "1.20", "EULA": "TRUE", "MASK": "0755", "PVP": "no", "my.flag": "1e3", "URL": "${SPAWNER_URL}/${CFG_PATH}$HOME",
	}, variant.Environment)
}

func TestEachBrokenRuleIsOneProblem(t *testing.T) {
	for want, changes := range map[string]files{
		"final/variant.yml:1: id is required":             final("revision: 1"),
		`base/variant.yml:1: id "Base" is not an ID`:      {"base/variant.yml": "id: Base"},
		"base/variant.yml:1: invalid YAML":                {"base/variant.yml": "id: ["},
		`"base" is also the ID of the layer in`:           final(base),
		`group.yml:1: variant "arena" is not the id in`:   final("id: other"),
		`did you mean "arenas"?`:                          final("id: arenas"),
		"already has the descriptor":                      {"base/variant.yaml": base},
		"unused/variant.yml:2: revision must be at least": {"unused/variant.yml": "id: unused\nrevision: 0"},
		`:3: parent is an unknown key; did you mean "par`: final("id: arena\nrevision: 1\nparent: [base]"),
		`:3: parents[0] "bsae" is not the id`:             final("id: arena\nrevision: 1\nparents: [bsae]"),
		`:3: parents[1] "base" is listed twice`:           final("id: arena\nrevision: 1\nparents: [base, base]"),
		`:3: parents[0] "arena" is this layer itself`:     final("id: arena\nrevision: 1\nparents: [arena]"),
		`:3: parents[0] "base" has parents of its own`:    {"base/variant.yml": base + "parents: [root]", "root/variant.yml": "id: root"},
		"docker.image is required, here or in a parent":   {"base/variant.yml": "id: base\ndocker: {memory: 1G, cpu: 1}"},
		"docker.memory is required, here or in a parent":  {"base/variant.yml": "id: base\ndocker: {image: 'a:1', cpu: 1}"},
		"docker.cpu is required, here or in a parent":     {"base/variant.yml": "id: base\ndocker: {image: 'a:1', memory: 1G}"},
		`did you mean "docker"?`:                          {"base/variant.yml": strings.Replace(base, "docker", "dokcer", 1)},
		`such as 2G or 1536M, not "1,5G"`:                 docker("memory: 1,5G"),
		"at most 16384G, not 0":                           docker("memory: 0"),
		"at most 16384G, not 9999999999G":                 docker("memory: 9999999999G"),
		"is only 2048 bytes; add a unit, as in 2048M":     docker("memory: 2048"),
		`such as 2 or 0.5, not "0"`:                       docker("cpu: 0"),
		`such as 2 or 0.5, not "NaN"`:                     docker("cpu: NaN"),
		`such as 2 or 0.5, not "0,5"`:                     docker("cpu: 0,5"),
		`at its end, not "data"`:                          docker("data_directory: data"),
		`at its end, not "/data/"`:                        docker("data_directory: /data/"),
		`at its end, not "/data/.."`:                      docker("data_directory: /data/.."),
		":4: group does not belong here":                  final(arena + "group: lobby"),
		":4: enabled does not belong here":                final(arena + "enabled: true"),
		":4: weight does not belong here":                 final(arena + "weight: 1"),
		":4: ready must be one of":                        final(arena + "ready: always"),
		":4: command must be a list":                      final(arena + "command: java -jar server.jar"),
		":4: command must start with the program":         final(arena + "command: []"),
		"command must start with the program to run":      final(arena + "command: ['', a]"),
		":4: command[0] cannot hold a NUL":                final(arena + `command: ["\0"]`),
		":5: environment.A has no value":                  environment("A:"),
		":5: environment.A must be a single value":        environment("A: [b]"),
		":5: environment.A cannot hold a NUL":             environment(`A: "\0"`),
		":5: environment.A=B cannot be passed":            environment("A=B: c"),
		`:5: environment."" cannot be passed`:             environment("'': c"),
		`:5: environment."\x00" cannot be passed`:         environment(`"\0": c`),
		"refers to ${SPAWNER_NETWORK_SECRET}, which is":   environment("A: ${SPAWNER_PORT}${SPAWNER_NETWORK_SECRET}"),
		`but "" is not a secret's name`:                   environment("A: ${secret.}"),
		`lacks a "}" after ${secret.RCON`:                 environment("A: ${secret.RCON hunter2}"),
		`lacks a "}" after ${SPAWNER_PORT`:                environment("A: ${SPAWNER_PORT"),
		"of command and environment, and the limit is":    environment("A: " + strings.Repeat("a", 64<<10)),
		"unused/a/b: a layer cannot hold a symbolic link": {"unused/variant.yml": "id: unused", "unused/a/b": "-> c"},
		`"world" is a file in layer base but a directory`: {"base/world": "", "final/world/level.dat": ""},
	} {
		t.Run(want, func(t *testing.T) {
			_, err := resolve(t, changes)
			require.ErrorContains(t, err, want)
			assert.Len(t, err, 1)
		})
	}
}

func TestForwardingNeedsAServerThatChecksIt(t *testing.T) {
	_, err := resolve(t, final("id: arena\nrevision: 1\nconfigurator: paper_velocity\n"+
		"docker: {image: itzg/minecraft-server:java21, cpu: 1, memory: 2G}"))
	assert.ErrorContains(t, err, `templates/final/variant.yml:1: id "arena" is unsafe, since a server of TYPE "VANILLA" would let anybody in`)
}

func TestAStackHoldsAtMost128Layers(t *testing.T) {
	changes, parents := files{}, "base"
	for i := range 126 {
		changes[fmt.Sprintf("p%d/variant.yml", i)] = fmt.Sprintf("id: p%d", i)
		parents += fmt.Sprintf(", p%d", i)
	}
	maps.Copy(changes, final(strings.Replace(arena, "base", parents, 1)))
	assert.Len(t, mustResolve(t, changes).Layers, 128)

	maps.Copy(changes, final(strings.Replace(arena, "base", parents+", more", 1)))
	_, err := resolve(t, changes)
	assert.EqualError(t, err, "templates/final/variant.yml:3: parents lists 128 layers, and the limit is 127")
}

func TestValuesWithOneMeaningLoadAsTyped(t *testing.T) {
	variant := mustResolve(t, files{"final/variant.yml": arena + "docker: {memory: 1.5G}\nready: PING\nconfigurator: Paper-Velocity"})
	assert.Equal(t, 1536*domain.MiB, variant.Resources.Memory)
	assert.Equal(t, domain.ReadyByPing, variant.Ready)
	assert.Equal(t, domain.PaperBehindVelocity, variant.Configurator)
}
