package cli

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain"
	"spawner/internal/layers"
)

func TestOnlyAYesForEachGroupWithServersRemovesThem(t *testing.T) {
	groups := []domain.GroupPreview{
		{Group: "duel", Change: domain.GroupRemoved, Servers: 2},
		{Group: "empty", Change: domain.GroupRemoved},
		{Group: "kept", Change: domain.GroupEdited, Servers: 1},
		{Group: "lobby", Change: domain.GroupRemoved, Servers: 1},
	}
	for answers, removes := range map[string]bool{"y\n Yes \n": true, "y\nn\n": false, "y\n": false, "\ny\ny\n": false, "": false} {
		var asked strings.Builder
		err := confirmRemovals(groups, true, strings.NewReader(answers), &asked)
		assert.Equal(t, removes, err == nil, "%q", answers)
		assert.Contains(t, asked.String(), "Group duel")
	}
	assert.ErrorContains(t, confirmRemovals(groups, false, strings.NewReader("y\ny\n"), io.Discard), "add --yes")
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
