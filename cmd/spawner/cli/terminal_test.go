package cli

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
)

func TestAnEndlessLineOfInputIsRefusedByTheConsolesLimit(t *testing.T) {
	r := remote{output: &output{command: new(cobra.Command)}}
	r.command.SetIn(strings.NewReader("list\n" + strings.Repeat("x", 1<<20)))
	var entered []string
	err := r.readInput(func(line string) error { entered = append(entered, line); return nil })
	assert.ErrorContains(t, err, "at most 4095 bytes")
	assert.Equal(t, []string{"list"}, entered)
}
