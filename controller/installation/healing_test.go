package installation

import (
	"context"
	"errors"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain"
	"spawner/internal/layers"
)

func TestEveryCopyOfALayerHealsFromTheArchive(t *testing.T) {
	i, copies := withNetwork(t), t.TempDir()
	manifest := newReplica(t, i).upload("small", strings.Repeat("large", partSize))
	store, err := layers.Open(filepath.Join(copies, "controller"))
	require.NoError(t, err)
	library := layers.NewLibrary(store, i.Archive("ours"))
	server := httptest.NewServer(library)
	defer server.Close()
	cache, err := layers.OpenCache(layers.CacheConfig{Dir: filepath.Join(copies, "host"), URLs: []string{server.URL}})
	require.NoError(t, err)

	zero := func(file string) error {
		content, err := os.ReadFile(file)
		return errors.Join(err, os.WriteFile(file, make([]byte, len(content)), 0o600))
	}
	for _, layOut := range []func(context.Context, []domain.Layer, string) error{cache.LayOut, library.LayOut} {
		for _, harm := range []struct {
			what string
			do   func(string) error
		}{{"*/*/*", zero}, {"*/*/*", os.Remove}, {"*/blobs", os.RemoveAll}, {"*", os.RemoveAll}} {
			require.NoError(t, layOut(t.Context(), stackOf(manifest), t.TempDir()))
			harmed, _ := filepath.Glob(filepath.Join(copies, harm.what))
			require.NotEmpty(t, harmed)
			for _, path := range harmed {
				require.NoError(t, harm.do(path))
			}
			dir := t.TempDir()
			require.NoError(t, layOut(t.Context(), stackOf(manifest), dir), harm.what)
			found, err := layers.Scan(dir)
			require.NoError(t, err)
			assert.Equal(t, manifest, found, harm.what)
		}
	}
}
