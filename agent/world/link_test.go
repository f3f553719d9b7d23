package world

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestALinkThatLeadsNowhereOnTheHostIsSavedAsItIs(t *testing.T) {
	outside := t.TempDir()
	inContainer := filepath.Join(outside, "levels", "main")
	root, err := os.OpenRoot(tree{"world": "-> " + inContainer, "away": "-> " + outside}.writeTo(t, t.TempDir()))
	require.NoError(t, err)
	defer root.Close()

	target, err := SavedLink(root, "world")
	require.NoError(t, err)
	assert.Equal(t, inContainer, target)
	_, err = SavedLink(root, "away")
	assert.ErrorContains(t, err, "outside the server's directory")
}
