package installation

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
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

func TestAHostGetsSmallFilesInBatchesOrElseOneByOne(t *testing.T) {
	controller := newReplica(t, withNetwork(t))
	var contents []string
	for n := range 100 {
		contents = append(contents, fmt.Sprintf("%03d", n))
	}
	manifest := controller.upload(contents...)
	for name, c := range map[string]struct {
		batches  http.Handler
		requests int64
	}{
		"a batch":             {controller.Library, 2},
		"an older controller": {http.NotFoundHandler(), 102},
		"a wrong batch": {http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			wrong, _ := layers.Batch{manifest[0].Hash: []byte("bad")}.Encode()
			_, _ = w.Write(wrong)
		}), 102},
	} {
		var requests atomic.Int64
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if requests.Add(1); strings.HasPrefix(r.URL.Path, "/batches/") {
				c.batches.ServeHTTP(w, r)
			} else {
				controller.ServeHTTP(w, r)
			}
		}))
		t.Cleanup(server.Close)
		cache, err := layers.OpenCache(layers.CacheConfig{Dir: t.TempDir(), URLs: []string{server.URL}})
		require.NoError(t, err)
		dir := t.TempDir()
		require.NoError(t, cache.LayOut(t.Context(), stackOf(manifest), dir), name)
		found, err := layers.Scan(dir)
		require.NoError(t, err)
		assert.Equal(t, manifest, found, name)
		assert.Equal(t, c.requests, requests.Load(), name)
	}
}
