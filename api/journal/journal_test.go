package journal

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAFollowerGetsTheTailAndThenEachNewLine(t *testing.T) {
	var j Journal
	for n := range linesKept + 10 {
		fmt.Fprintln(&j, n)
	}
	assert.Len(t, slices.Collect(j.Lines(t.Context(), 0, false)), linesKept)

	var texts []string
	for line := range j.Lines(t.Context(), 2, true) {
		if texts = append(texts, line.Text); len(texts) == 1 {
			fmt.Fprintln(&j, "new")
		} else if line.Text == "new" {
			break
		}
	}
	assert.Equal(t, []string{fmt.Sprint(linesKept + 8), fmt.Sprint(linesKept + 9), "new"}, texts)
}
