package layers_test

import (
	"context"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain"
	"spawner/internal/layers"
)

// origin is a controller's store behind HTTP, which can be made to misbehave.
type origin struct {
	t      *testing.T
	store  *layers.Store
	config layers.CacheConfig

	mu       sync.Mutex
	requests []string
	faults   map[domain.Checksum]http.HandlerFunc
}

func newOrigin(t *testing.T) *origin {
	o := &origin{t: t, store: open(t, t.TempDir()), faults: map[domain.Checksum]http.HandlerFunc{}}
	honest := http.StripPrefix("/layers", layers.Handler(o.store))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		checksum := domain.Checksum(path.Base(r.URL.Path))
		o.mu.Lock()
		o.requests = append(o.requests, strings.TrimPrefix(r.URL.Path, "/layers/"))
		fault := o.faults[checksum]
		delete(o.faults, checksum)
		o.mu.Unlock()
		if fault != nil {
			fault(w, r)
		} else {
			honest.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	o.config = layers.CacheConfig{Dir: t.TempDir(), URLs: []string{server.URL + "/layers"}, Client: server.Client()}
	return o
}

func (o *origin) cache() *layers.Cache {
	cache, err := layers.OpenCache(o.config)
	require.NoError(o.t, err)
	return cache
}

// failOnce answers the next request for a checksum.
func (o *origin) failOnce(checksum domain.Checksum, fault http.HandlerFunc) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.faults[checksum] = fault
}

// stallOnce sends the first byte of a content, and the rest once resume is called.
func (o *origin) stallOnce(content string) (stalled <-chan struct{}, resume func()) {
	began, resumed := make(chan struct{}), make(chan struct{})
	o.failOnce(hashOf(o.t, content), func(w http.ResponseWriter, r *http.Request) {
		_, _ = w.Write([]byte(content[:1]))
		w.(http.Flusher).Flush()
		close(began)
		select {
		case <-resumed:
			_, _ = w.Write([]byte(content[1:]))
		case <-r.Context().Done():
		}
	})
	return began, func() { close(resumed) }
}

func (o *origin) takeRequests() []string {
	o.mu.Lock()
	defer o.mu.Unlock()
	requests := o.requests
	o.requests = nil
	return requests
}

func (o *origin) cachedBytes() (total int64) {
	require.NoError(o.t, filepath.Walk(o.config.Dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			total += info.Size()
		}
		return err
	}))
	return total
}

func hashOf(t *testing.T, content string) domain.Checksum {
	return scan(t, write(t, fstest.MapFS{"a": file(content)}))[0].Hash
}

// layOut starts a layout, whose result waits in the channel.
func layOut(ctx context.Context, t *testing.T, cache *layers.Cache, layer domain.Layer) <-chan error {
	dir, result := t.TempDir(), make(chan error, 1)
	go func() {
		err := cache.LayOut(ctx, []domain.Layer{layer}, dir)
		if err == nil {
			manifest, err := layers.Scan(dir)
			assert.NoError(t, err)
			assert.Equal(t, layer.Checksum, manifest.Checksum(), "what was laid out is not the layer")
		}
		result <- err
	}()
	return result
}

func TestPrefetchingFillsAtMostHalfOfTheCache(t *testing.T) {
	o := newOrigin(t)
	o.config.Limit = 5000
	cache := o.cache()
	budget := cache.NewBudget()
	prefetch := func(own string) (domain.Layer, bool) {
		layer := add(t, o.store, "game", fstest.MapFS{"shared": file(strings.Repeat("s", 1000)), "own": file(strings.Repeat(own, 600))})
		fetched, err := cache.Prefetch(t.Context(), []domain.Layer{layer}, budget, 0)
		require.NoError(t, err)
		return layer, fetched
	}
	first, _ := prefetch("a")
	_, second := prefetch("b")
	_, third := prefetch("c")
	assert.Equal(t, []bool{true, false}, []bool{second, third})

	o.takeRequests()
	require.NoError(t, <-layOut(t.Context(), t, cache, first))
	assert.Empty(t, o.takeRequests())
}

func TestChangingOnePluginMovesOnlyThatFile(t *testing.T) {
	o := newOrigin(t)
	files := fstest.MapFS{
		"server.jar": file("server"), "plugins/game.jar": file("v1"), "plugins/chat.jar": file("chat"), "logs": {Mode: fs.ModeDir},
	}
	first := add(t, o.store, "game", files)
	require.NoError(t, <-layOut(t.Context(), t, o.cache(), first))
	assert.Len(t, o.takeRequests(), 4)

	files["plugins/game.jar"] = file("v2")
	second := add(t, o.store, "game", files)
	restarted := o.cache()
	require.NoError(t, <-layOut(t.Context(), t, restarted, second))
	assert.Equal(t, []string{"manifests/" + string(second.Checksum), "blobs/" + string(hashOf(t, "v2"))}, o.takeRequests())

	require.NoError(t, <-layOut(t.Context(), t, restarted, first))
	assert.Empty(t, o.takeRequests())
}

func TestADownloadTurnsToTheControllerThatHasTheLayerAndStaysThere(t *testing.T) {
	lacking, o := newOrigin(t), newOrigin(t)
	gone := httptest.NewServer(nil)
	gone.Close()
	o.config.URLs = []string{gone.URL, lacking.config.URLs[0], o.config.URLs[0]}
	require.NoError(t, <-layOut(t.Context(), t, o.cache(), add(t, o.store, "game", fstest.MapFS{"server.jar": file("server")})))
	assert.Len(t, lacking.takeRequests(), 1)
	assert.Len(t, o.takeRequests(), 2)
}

func TestAFileThatALaterLayerReplacesIsNotDownloaded(t *testing.T) {
	o := newOrigin(t)
	stack := []domain.Layer{add(t, o.store, "base", fstest.MapFS{"a": file("old")}), add(t, o.store, "final", fstest.MapFS{"a": file("new")})}
	require.NoError(t, o.cache().LayOut(t.Context(), stack, t.TempDir()))
	assert.NotContains(t, o.takeRequests(), "blobs/"+string(hashOf(t, "old")))
}

func TestSimultaneousStartsShareEachDownload(t *testing.T) {
	o := newOrigin(t)
	layer, cache := add(t, o.store, "game", fstest.MapFS{"a": file("slow"), "b": file("b"), "twin": file("b")}), o.cache()
	stalled, resume := o.stallOnce("slow")
	var results []<-chan error
	for range 20 {
		results = append(results, layOut(t.Context(), t, cache, layer))
	}
	<-stalled
	resume()
	for _, result := range results {
		require.NoError(t, <-result)
	}
	assert.Len(t, o.takeRequests(), 3)
}

func TestAStartThatIsCalledOffLeavesItsDownloadToAnother(t *testing.T) {
	o := newOrigin(t)
	layer, cache := add(t, o.store, "game", fstest.MapFS{"a": file("slow")}), o.cache()
	stalled, _ := o.stallOnce("slow")
	ctx, cancel := context.WithCancel(t.Context())
	first := layOut(ctx, t, cache, layer)
	<-stalled
	second := layOut(t.Context(), t, cache, layer)
	require.NoError(t, <-layOut(t.Context(), t, cache, add(t, o.store, "other", fstest.MapFS{"b": file("b")})), "other starts go on")

	cancel()
	require.ErrorIs(t, <-first, context.Canceled)
	require.NoError(t, <-second)
}

func TestABadDownloadIsNamedAndLeavesNothingBehind(t *testing.T) {
	for cause, fault := range map[string]http.HandlerFunc{
		"it answers 404":              http.NotFound,
		"does not match its checksum": func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("evil")) },
		"nothing arrived for 300ms":   func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
		"unexpected EOF":              func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "4") },
		"does not match": func(w http.ResponseWriter, _ *http.Request) {
			for err := error(nil); err == nil; {
				_, err = w.Write([]byte("endless"))
			}
		},
	} {
		o := newOrigin(t)
		layer := add(t, o.store, "game", fstest.MapFS{"plugins/a.jar": file("good")})
		require.NoError(t, <-layOut(t.Context(), t, o.cache(), layer))
		// Damage makes the cache ask again.
		require.NoError(t, os.Truncate(filepath.Join(o.config.Dir, "blobs", string(hashOf(t, "good"))), 1))
		patient := o.config
		if strings.HasPrefix(cause, "nothing arrived") {
			o.config.StallTimeout = 300 * time.Millisecond
		}
		o.failOnce(hashOf(t, "good"), func(w http.ResponseWriter, r *http.Request) {
			if strings.HasPrefix(cause, "does not match") { // the cache then asks once more
				o.failOnce(hashOf(t, "good"), fault)
			}
			fault(w, r)
		})

		dir := filepath.Join(t.TempDir(), "instance")
		err := o.cache().LayOut(t.Context(), []domain.Layer{layer}, dir)
		require.ErrorIs(t, err, layers.ErrDownload)
		assert.ErrorContains(t, err, "plugins/a.jar")
		assert.ErrorContains(t, err, cause)
		assert.NoDirExists(t, dir)

		o.config = patient
		require.NoError(t, <-layOut(t.Context(), t, o.cache(), layer))
	}
}

func TestEvictionTakesWhatWasUsedLongestAgo(t *testing.T) {
	o := newOrigin(t)
	o.config.Limit = 25_000
	cache := o.cache()
	sized := func(letter string) domain.Layer {
		return add(t, o.store, "game", fstest.MapFS{"a": file(strings.Repeat(letter, 10_000))})
	}
	a, b, c := sized("a"), sized("b"), sized("c")
	for _, layer := range []domain.Layer{a, b, a, c} {
		require.NoError(t, <-layOut(t.Context(), t, cache, layer))
		assert.LessOrEqual(t, o.cachedBytes(), int64(o.config.Limit))
	}
	o.takeRequests()
	require.NoError(t, <-layOut(t.Context(), t, cache, a))
	require.NoError(t, <-layOut(t.Context(), t, cache, c))
	assert.Empty(t, o.takeRequests())

	o.config.Limit = 15_000
	o.cache()
	assert.InDelta(t, 10_000, o.cachedBytes(), 500, "a lower limit applies at once")
}

func TestEvictionSparesWhatAStartIsUsing(t *testing.T) {
	o := newOrigin(t)
	o.config.Limit = 1
	cache := o.cache()
	stalled, resume := o.stallOnce("slow")
	waiting := layOut(t.Context(), t, cache, add(t, o.store, "game", fstest.MapFS{"a": file("shared"), "b": file("slow")}))
	<-stalled
	require.NoError(t, <-layOut(t.Context(), t, cache, add(t, o.store, "other", fstest.MapFS{"a": file("shared"), "c": file("c")})))
	resume()
	require.NoError(t, <-waiting)
	assert.Zero(t, o.cachedBytes())
}

func TestAHostRefusesALayerThatWouldWriteOutside(t *testing.T) {
	o := newOrigin(t)
	add(t, o.store, "bait", fstest.MapFS{"a": file("x")})
	outside := t.TempDir()
	for _, name := range []string{"../x", filepath.Join(outside, "x"), "a/../../x"} {
		manifest := layers.Manifest{{Path: name, Size: 1, Hash: hashOf(t, "x")}}
		o.failOnce(manifest.Checksum(), func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(manifest.Encode()) })
		err := o.cache().LayOut(t.Context(), []domain.Layer{{ID: "evil", Checksum: manifest.Checksum()}}, filepath.Join(outside, "instance"))
		require.ErrorContains(t, err, "is not a path inside the layer")
	}

	linked := t.TempDir()
	require.NoError(t, os.Symlink(outside, filepath.Join(linked, "plugins")))
	stack := []domain.Layer{add(t, o.store, "game", fstest.MapFS{"plugins/a.jar": file("a")})}
	require.Error(t, o.cache().LayOut(t.Context(), stack, linked))
	assert.Empty(t, scan(t, outside))
}

func TestTheHandlerServesNothingButChecksums(t *testing.T) {
	dir := write(t, fstest.MapFS{"secret": file("password")})
	handler := layers.Handler(open(t, dir))
	for _, target := range []string{
		"/blobs/..%2Fsecret", "/manifests/%2E%2E%2Fsecret", "/secret", "/blobs/", "/blobs/" + strings.Repeat("a", 64),
	} {
		answer := httptest.NewRecorder()
		handler.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, target, nil))
		assert.Equal(t, http.StatusNotFound, answer.Code, target)
	}
}
