package rating

import (
	"encoding/json"
	"math"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The values are those of openskill.py, as testdata/generate.py got them.
func TestRatingsAgreeWithOpenSkill(t *testing.T) {
	var matches []struct {
		Places        []int
		Before, After [][]Skill
	}
	text, err := os.ReadFile("testdata/openskill.json")
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &matches))
	require.Len(t, matches, 28)
	for number, match := range matches {
		teams := make([]Team, len(match.Places))
		for n, place := range match.Places {
			teams[n] = Team{place, match.Before[n]}
		}
		for team, skills := range Rate(teams) {
			for n, skill := range skills {
				assert.InDelta(t, match.After[team][n].Mean, skill.Mean, 1e-9, "match %d, team %d", number, team)
				assert.InDelta(t, match.After[team][n].Deviation, skill.Deviation, 1e-9, "match %d, team %d", number, team)
			}
		}
	}
}

func TestAHopelessMatchHasFiniteRatings(t *testing.T) {
	for _, place := range []int{1, 2, 3} {
		for _, team := range Rate([]Team{{2, []Skill{{1e6, 0.1}}}, {place, []Skill{{-1e6, 0.1}}}}) {
			assert.Less(t, math.Abs(team[0].Mean), 2e6)
			assert.Positive(t, team[0].Deviation)
		}
	}
}
