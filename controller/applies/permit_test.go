package applies

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/wire"
	"spawner/internal/layers"
)

const (
	duelFile = `id: duel
type: minigame
variants: [{id: duel}, {id: castle}]
capacity: {minimum_instances: 0, maximum_instances: 2, minimum_warm_instances: 0, maximum_warm_instances: 1}
matchmaking: {minimum_players: 2, maximum_players: 2, team_count: 2, team_size: 1}
`
	properties = "pvp=true\nwhite-list=true\nrcon.password=\n"
)

func textOf(text string) *wire.AppliedFile { return &wire.AppliedFile{Text: &text} }

// objections returns what is said to a builder of duel who makes an edit.
func objections(t *testing.T, files wire.AppliedFiles) string {
	d := &draft{texts: layers.Batch{}}
	require.NoError(t, d.edit(layers.Tree{}, wire.AppliedFiles{
		"groups/duel.yml": textOf(duelFile), "groups/lobby.yml": textOf("id: lobby"),
		"templates/duel/variant.yml": textOf("id: duel"), "templates/duel/server.properties": textOf(properties),
		"templates/duel/world/level.dat": textOf("old"), "templates/duel/plugins/Game.jar": textOf("jar"),
		"templates/duel/plugins/Game/castle/level.dat": textOf("old"), "templates/paper/world/level.dat": textOf("old"),
		"templates/castle/server.properties": textOf("pvp=true\nrcon.password=hunter2\n"), "templates/bare/variant.yml": textOf("id: bare"),
	}))
	d.before = d.tree
	require.NoError(t, d.edit(d.before, files))
	problems, err := d.trespasses(permit{groupFiles: map[string]bool{"groups/duel.yml": true}, templates: map[string]ownTemplate{
		"templates/duel":   {worlds: worldsIn(d.before.Layer("templates/duel")), filledIn: []string{"world/paper-world.yml"}},
		"templates/castle": {}, "templates/bare": {},
	}})
	require.NoError(t, err)
	return problems.Error()
}

func TestABuilderChangesOnlyTheFilesOfMaps(t *testing.T) {
	for name, want := range map[string]string{
		"duel/world/level.dat": "", "duel/world/region/r.0.0.mca": "", "duel/world_nether/DIM-1/region/r.0.0.mca": "",
		"duel/maps/new/level.dat": "", "duel/plugins/Game/castle/region/r.0.0.mca": "", "duel/world/datapacks/bukkit/pack.mcmeta": "",
		"duel/world/stats/8667ba71-b85a-4004-af54-457a9734eed7.json": "",

		"duel/variant.yml": fileRule, "duel/Variant.yaml": fileRule, "duel/run.sh": fileRule, "duel/ops.json": fileRule,
		"duel/plugins/Game.jar": fileRule, "duel/plugins/New.jar": fileRule, "duel/plugins/Game/config.yml": fileRule,
		"duel/plugins/level.dat": fileRule, "duel/plugins/Game/castle2/level.dat": fileRule, "duel/level.dat": fileRule,
		"duel/world/Evil.jar": fileRule, "duel/world/level.dat.sh": fileRule, "duel/worldedit/level.dat": fileRule,
		"duel/world/datapacks/a.zip": fileRule, "duel/world/datapacks/a/data/a/function/load.mcfunction": fileRule,
		"duel/world/datapacks/a/data/a/structure/b.nbt": fileRule, "duel/world/server.properties": fileRule,
		"duel/world/paper-world.yml": "fill_in",

		"paper/world/level.dat": othersRule, "new/world/level.dat": othersRule, "duel2/world/level.dat": othersRule,
		"bare/server.properties": "neither add nor delete", "castle/server.properties": passwordRule,
	} {
		said := objections(t, wire.AppliedFiles{"templates/" + name: textOf("new")})
		assert.True(t, strings.Contains(said, want) && (said == "") == (want == ""), "%s: %q", name, said)
	}
	for name, want := range map[string]string{
		"templates/duel/world": "", "templates/duel/plugins": fileRule, "templates/duel": fileRule, "groups/lobby.yml": othersRule,
		"groups/duel.yml": "neither add nor delete", "templates/duel/server.properties": "neither add nor delete", "templates": othersRule,
	} {
		said := objections(t, wire.AppliedFiles{name: nil})
		assert.True(t, strings.Contains(said, want) && (said == "") == (want == ""), "deleting %s: %q", name, said)
	}
	program := textOf("new")
	program.Executable = true
	assert.Contains(t, objections(t, wire.AppliedFiles{"templates/duel/world/level.dat": program}), "executable")
	assert.Contains(t, objections(t, wire.AppliedFiles{"groups/mine.yml": textOf(duelFile)}), othersRule)
}

func TestABuilderSetsOnlyTheListedKeysOfAGroup(t *testing.T) {
	replace := func(old, with string) string { return strings.Replace(duelFile, old, with, 1) }
	for _, text := range []string{
		replace("maximum_instances: 2", "maximum_instances: 9"), replace("{id: castle}", "{id: castle, weight: 3, enabled: false}"),
		duelFile + "enabled: false\ntimeouts: {startup: 5m}\nrollout: {soak: 5s} # a comment\n",
	} {
		assert.Empty(t, objections(t, wire.AppliedFiles{"groups/duel.yml": textOf(text)}), text)
	}
	for _, text := range []string{
		replace("id: duel\n", "id: lobby\n"), replace("castle", "velocity"), replace(", {id: castle}", ""), replace("}]", "}, {id: paper}]"),
		duelFile + "schedule: [{cron: '* * * * *', action: command, command: op me}]", duelFile + "tags: [staff]",
		duelFile + "priority: 9", duelFile + "placement: {allow: [vault]}", duelFile + "properties: {a: b}",
		duelFile + "workflows: {start: [a]}", duelFile + "<<: {priority: 9}",
	} {
		assert.Contains(t, objections(t, wire.AppliedFiles{"groups/duel.yml": textOf(text)}), groupRule, text)
	}
}

func TestABuilderSetsOnlyGameplayProperties(t *testing.T) {
	const permitted = -1
	for text, line := range map[string]int{
		"# ours\r\npvp = false\r\nwhite-list=true\r\nmotd=\\u00a7aHi\r\n\r\nrcon.password=": permitted,

		properties + "online-mode=false":                 4,
		properties + "motd=${secret.database}":           4,
		properties + "# ${secret.database}":              4,
		properties + "motd=a\renable-rcon=true":          5,
		properties + "level-name=../other":               4,
		properties + `online\u002dmode=false`:            4,
		"pvp=true\\\nwhite-list=true\nrcon.password=\n":  1,
		"pvp=true\n#white-list=true\nrcon.password=\n":   3,
		"pvp=true\nwhite-list=true\nrcon.password=abc\n": 3,
		"pvp=true\nwhite-list=true\n":                    0,
	} {
		got, changed := otherPropertyChanged(properties, text)
		assert.Equal(t, line != permitted, changed, text)
		assert.Equal(t, max(line, 0), got, text)
		assert.Equal(t, changed, objections(t, wire.AppliedFiles{"templates/duel/server.properties": textOf(text)}) != "", text)
	}
}
