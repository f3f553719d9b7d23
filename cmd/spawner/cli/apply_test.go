package cli

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spf13/cobra"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/layers"
)

func TestOnlyAYesIsConsent(t *testing.T) {
	for answer, agrees := range map[string]bool{"y\n": true, "Yes \r\n": true, "y": true, "n\n": false, "\ny\n": false, "": false} {
		assert.Equal(t, agrees, answersYes(strings.NewReader(answer)), "%q", answer)
	}
}

func TestAnApplyNamesAllItsHarmUnlessItHasConsent(t *testing.T) {
	p := wire.ApplyPlan{
		Undoes: []domain.Provenance{{Apply: 4, By: "key:ci"}},
		Groups: []domain.GroupPreview{
			{Group: "duel", Change: domain.GroupRemoved, Servers: 2},
			{Group: "empty", Change: domain.GroupRemoved},
			{Group: "kept", Change: domain.GroupEdited, Servers: 1},
		},
	}
	a := addApplyFlags(new(cobra.Command))
	a.command.SetIn(strings.NewReader("y\n"))
	agreed, err := a.agreeTo(p)
	assert.Regexp(t, `undo apply 4 by key:ci.*group duel has servers \(2\).*add --yes`, err)
	assert.Equal(t, []domain.GroupID{"duel"}, agreed.Remove)

	a.given = true
	agreed, err = a.agreeTo(p)
	require.NoError(t, err)
	assert.Equal(t, wire.ApplyRequest{Undo: true, Remove: []domain.GroupID{"duel", "empty"}}, agreed)
}

// rereader reads each file twice, as a client does that retries.
type rereader struct{ layers.Receiver }

func (rereader) AddBlob(_ context.Context, _ domain.Checksum, content *io.SectionReader) error {
	_, err := io.Copy(io.Discard, io.MultiReader(io.NewSectionReader(content, 0, content.Size()), content))
	return err
}

func TestProgressCountsARetriedFileOnce(t *testing.T) {
	const size = 1_000_000
	var out strings.Builder
	m := newUploadMeter(rereader{}, 4*size, &out)
	require.NoError(t, m.AddBlob(t.Context(), "", io.NewSectionReader(strings.NewReader(strings.Repeat("x", size)), 0, size)))
	m.finish()
	assert.True(t, strings.HasSuffix(out.String(), "Uploading:  25% of 4.0 MB\n"), out.String())
}
