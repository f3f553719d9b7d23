package eventstore

import (
	"compress/gzip"
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain"
)

// withoutZeros drops from decoded JSON whatever a missing field would also give.
func withoutZeros(value any) any {
	switch value := value.(type) {
	case map[string]any:
		for name := range value {
			value[name] = withoutZeros(value[name])
		}
		if maps.DeleteFunc(value, func(_ string, field any) bool { return field == nil }); len(value) == 0 {
			return nil
		}
	case []any:
		for n := range value {
			value[n] = withoutZeros(value[n])
		}
		if len(value) == 0 {
			return nil
		}
	default:
		if slices.Contains([]any{"", 0.0, false}, value) {
			return nil
		}
	}
	return value
}

// An upgrade goes on from the last release's snapshots, so they must be what this build would have made of the same events.
// The file has that release's state after each step of the sample log.
func TestReleasedEventsLeadToTheReleasedStates(t *testing.T) {
	file, err := os.Open("testdata/released_states.jsonl.gz")
	require.NoError(t, err)
	defer file.Close()
	lines, err := gzip.NewReader(file)
	require.NoError(t, err)
	records, state := readSample(t), domain.NewState()
	for states := json.NewDecoder(lines); states.More(); {
		var released, replayed map[string]any
		require.NoError(t, states.Decode(&released))
		position := domain.Position(released["position"].(float64))
		require.NoError(t, json.Unmarshal(replaySample(t, state, records, position), &replayed))
		require.Equal(t, withoutZeros(released), withoutZeros(replayed),
			"at position %d. Set a new field of the state only from a new event, or from a new field of an event: see CONTRIBUTING.md", position)
	}
	assert.NotZero(t, state.Position())
}

func TestNoReleasedFieldIsGone(t *testing.T) {
	released, err := os.ReadFile("testdata/released_fields.txt")
	require.NoError(t, err)
	gone := slices.DeleteFunc(strings.Fields(string(released)), func(field string) bool { return slices.Contains(storedFields(), field) })
	assert.Empty(t, gone, "what a release stored must stay readable: stop writing a field, but keep it")
}
