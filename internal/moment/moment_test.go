package moment

import (
	"context"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyWhatNeverRestsIsFrozenFor(t *testing.T) {
	tiles := slices.Repeat([]string{"tile"}, walkLimit)
	for name, c := range map[string]struct {
		restless string
		tiles    []string
		want     []string
	}{
		"a log":                      {"logs/latest.log", nil, nil},
		"a database's log":           {"db/000003.log", nil, []string{".", "db", "logs", "map"}},
		"the same beside many files": {"db/000003.log", tiles, []string{".", "db"}},
	} {
		var listedFrozen []string
		err := Catch(t.Context(), nil, func(_ context.Context, r *Round) error {
			for dir, names := range map[string][]string{".": {"db", "logs", "map"}, "db": nil, "logs": nil, "map": c.tiles} {
				if r.Enters(dir) {
					if r.Listed(dir, names); r.Frozen {
						listedFrozen = append(listedFrozen, dir)
					}
				}
			}
			if !r.Frozen {
				r.Changed(c.restless, 1)
			}
			return nil
		}, unfrozen)
		require.NoError(t, err)
		assert.ElementsMatch(t, c.want, listedFrozen, name)
	}
}

func unfrozen(ctx context.Context, work func(context.Context) error) error { return work(ctx) }

func TestAFileBetweenTwoNamesIsWaitedFor(t *testing.T) {
	root, err := os.OpenRoot(t.TempDir())
	require.NoError(t, err)
	defer root.Close()
	names, copied := []string{"a.dat_old"}, []string(nil)
	require.NoError(t, Catch(t.Context(), root, func(_ context.Context, r *Round) error {
		copied = names
		if r.Listed(".", names); r.changed != nil {
			return nil
		}
		names = []string{"a.dat", "a.dat_old"}
		return root.WriteFile("a.dat", nil, 0o600)
	}, unfrozen))
	assert.Contains(t, copied, "a.dat")
}
