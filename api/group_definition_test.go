package api

import (
	"encoding/json"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/groups"
	"spawner/internal/yamlfile"
)

// definitions set every key between them, each to another value than its default.
var definitions = []string{
	`{"id": "game", "type": "minigame", "enabled": false, "variants": [{"id": "one", "enabled": false, "weight": 3}],
	"capacity": {"minimum_instances": 1, "maximum_instances": 9, "minimum_warm_instances": 2, "maximum_warm_instances": 3},
	"matchmaking": {"minimum_players": 5, "maximum_players": 7, "team_count": 4, "team_size": 3, "candidate_window": 6, "spectators": 8,
		"rating": {"window": 0, "widen_per_second": 2.5}, "season": "2027-spring",
		"team_balance": {"minimum_players_per_team": 1, "maximum_team_spread": 2}},
	"timeouts": {"startup": "1500ms", "drain": "2h", "cancelled_drain": "3m", "shutdown": "4m30s", "transfer": "5s", "player_stale": "6s",
		"health": "7s", "instance_acquisition": "8s", "lobby_stale": "9s", "queue": "10s", "rejoin": "12s"},
	"schedule": [{"cron": "@daily", "time_zone": "UTC", "action": "capacity", "duration": "2h",
		"capacity": {"minimum_instances": 2, "maximum_instances": 12, "minimum_warm_instances": 4, "maximum_warm_instances": 5}}],
	"rollout": {"soak": "11s"}, "priority": -4, "placement": {"allow": ["aa", "bb", "cc"], "prefer": ["cc", "aa"], "deny": ["dd"]}}`,

	`{"id": "edge", "name": "Edge", "edition": 12, "type": "proxy", "enabled": true, "public": {"address": "::", "port": 25577},
	"runs": {"image": "proxy:1", "memory": "1536M", "cpu": 0.25, "initial_heap": "512M"},
	"scaling": {"mode": "SLOTS", "min_servers": 0, "max_servers": 0, "player_threshold": 0, "available_slots": 4,
		"scale_down": {"idle_time": "0s"}},
	"routing": {"maximum_players_per_instance": 10}, "timeouts": {"instance_lifetime": "1h"}, "placement": {"prefer": ["bb", "aa"]}}`,

	`{"id": "lobby", "type": "hub", "enabled": true, "runs": {"blueprint": "paper", "memory": "1G", "cpu": 0.1},
	"capacity": {"minimum_instances": 1, "maximum_instances": 1, "minimum_warm_instances": 0, "maximum_warm_instances": 0},
	"routing": {"maximum_players_per_instance": 10, "target_players_per_instance": 7}}`,

	`{"id": "survival", "type": "persistent", "enabled": false, "host": "home", "variants": [], "routing": {"maximum_players_per_instance": 8},
	"tags": ["a: b", "\ud83d\ude00", "&aGreen"], "properties": {"floors": [1, 2.50], "<<": null},
	"open": true, "daily_backup": false,
	"schedule": [{"cron": "0 4 * * *", "time_zone": "Europe/Berlin", "action": "restart", "countdown": "0s"},
	{"cron": "@hourly", "time_zone": "UTC", "action": "command", "command": "say hi"}],
	"workflows": {"start": ["a"], "stop": ["b"], "manual": ["c"]}}`,
}

func TestADefinitionReadsBackAsItWasWritten(t *testing.T) {
	for _, written := range definitions {
		change, err := groups.ReadRequest([]byte(written))
		require.NoError(t, err)
		read, err := json.Marshal(definitionOf(change.Spec, change.Basis))
		require.NoError(t, err)
		assert.JSONEq(t, written, string(read))
	}
}

func TestADefinitionMeansWhatTheFileDoes(t *testing.T) {
	var problems yamlfile.Problems
	specs := groups.Load(os.DirFS(".."), func(domain.VariantID, *yamlfile.Value) domain.Checksum { return "" }, &problems)
	require.NoError(t, problems.Err())
	require.NotEmpty(t, specs)
	for _, spec := range specs {
		body, err := json.Marshal(definitionOf(spec, 0))
		require.NoError(t, err)
		change, err := groups.ReadRequest(body)
		require.NoError(t, err)
		change.Spec.File = spec.File
		assert.Equal(t, spec, change.Spec)
	}
}

// fileSchema is as much of a JSON Schema as names keys.
type fileSchema struct {
	Properties map[string]fileSchema
	Items      *fileSchema
}

// A key that a definition lacked would be reset by every change to a group.
func TestADefinitionHasEveryKeyOfAFile(t *testing.T) {
	var schema fileSchema
	require.NoError(t, json.Unmarshal(groups.Schema(), &schema))
	var compare func(fileSchema, reflect.Type)
	compare = func(schema fileSchema, shape reflect.Type) {
		for shape.Kind() == reflect.Pointer || shape.Kind() == reflect.Slice {
			shape = shape.Elem()
		}
		if schema.Items != nil {
			schema = *schema.Items
		}
		if schema.Properties == nil {
			return
		}
		fields := map[string]reflect.Type{}
		for field := range shape.Fields() {
			key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			fields[key] = field.Type
		}
		for _, key := range slices.Sorted(maps.Keys(schema.Properties)) {
			require.Contains(t, fields, key, "%s lacks it", shape)
			assert.Contains(t, strings.Join(definitions, ""), `"`+key+`"`, "no sample reads it back")
			compare(schema.Properties[key], fields[key])
		}
	}
	compare(schema, reflect.TypeFor[wire.GroupDefinition]())
}

func TestABadDefinitionNamesItsField(t *testing.T) {
	const plain = `{"type": "plain", "scaling": {"mode": "SLOTS", "min_servers": 0, "max_servers": 1}`
	for body, want := range map[string]string{
		`[]`:                                    "the body must be a JSON object",
		plain + `}`:                             "variants is required, or else runs",
		plain + `, "runs": {}, "variants": []}`: "variants cannot stand beside runs",
		plain + `, "runs": "paper"}`:            "runs must be a JSON object",
		plain + `, "runs": {"image": "a", "blueprint": "b"}}`:       "runs can name a blueprint or an image, not both",
		plain + `, "runs": {"memory": "1G", "initial_heap": "2G"}}`: "runs.initial_heap must be from 0 to the 1G",
		plain + `, "runs": {"initialHeap": "2G"}}`:                  `runs.initialHeap is an unknown key; did you mean "initial_heap"?`,
		plain + `, "runs": {}, "name": "a b"}`:                      `name "a b" is not a name: use up to 100 letters, digits, _ and -`,
		plain + `, "runs": {}, "properties": []}`:                   "properties must be a JSON object",
		plain + `, "runs": {}, "priority": null}`:                   "priority has no value",
		plain + `, "variants": [{"id": "aa"}, {"id": "aa"}]}`:       `variants[1].id "aa" is listed twice`,
	} {
		_, err := readChange([]byte(body))
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "\n", "one slip gives one problem")
	}
}
