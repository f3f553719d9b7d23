package netdir_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/groups"
)

func TestAPlanNamesSettingsByTheKeysOfTheirFiles(t *testing.T) {
	type schema struct{ Properties map[string]*schema }
	var file schema
	require.NoError(t, json.Unmarshal(groups.Schema(), &file))
	network := load(t, example(t, map[string]string{
		"groups/scaled.yml": "id: scaled\ntype: plain\nvariants: [{id: lobby}]\npriority: 2\ntags: [a]\nrollout: {soak: 1s}\n" +
			"routing: {maximum_players_per_instance: 9}\nplacement: {allow: [a1, b1], prefer: [a1]}\n" +
			"scaling: {mode: slots, min_servers: 1, max_servers: 2, available_slots: 3, scale_down: {idle_time: 1m}}\n",
		"groups/world.yml": "id: world\ntype: persistent\nvariants: [{id: survival}]\nhost: a1\ndaily_backup: false\n",
	}))
	for _, group := range network.Configuration.Groups {
		for key := range group.Settings() {
			at := &file
			for name := range strings.SplitSeq(key, ".") {
				if at != nil && at != file.Properties["variants"] { // whose items go by their IDs
					at = at.Properties[name]
				}
			}
			assert.NotNil(t, at, "%s has no key %s", group.File, key)
		}
	}
}
