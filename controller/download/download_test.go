package download_test

import (
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/controller/download"
	"spawner/domain"
	"spawner/internal/layers"
	"spawner/internal/testkit/downloadtest"
)

var (
	loopback = download.Allowance{netip.MustParsePrefix("127.0.0.1/32")}
	jar      = downloadtest.Jar("chat")
)

func fromURL(address string) domain.Source {
	return domain.Source{Site: domain.SiteURL, Location: address}
}

// fetch returns the file as a server would find it.
func fetch(t *testing.T, config download.Config, source domain.Source) (domain.Pin, []byte, *domain.DownloadError) {
	t.Helper()
	store, err := layers.Open(t.TempDir())
	require.NoError(t, err)
	pin, err := download.NewFetcher(config).Fetch(t.Context(), source, "plugins/chat.jar", store)
	if failure, failed := errors.AsType[*domain.DownloadError](err); failed {
		return pin, nil, failure
	}
	require.NoError(t, err)
	dir := t.TempDir()
	require.NoError(t, store.LayOut(t.Context(), []domain.Layer{{Checksum: pin.Layer}}, dir))
	content, err := os.ReadFile(filepath.Join(dir, "plugins/chat.jar"))
	require.NoError(t, err)
	return pin, content, nil
}

func TestAURLBecomesALayerThroughRedirects(t *testing.T) {
	site := downloadtest.NewSite(t)
	site.Handle("GET /latest", http.RedirectHandler(site.Serve("/chat.jar", jar), http.StatusFound))
	source := fromURL(site.URL + "/latest")
	source.SHA256 = domain.Checksum(fmt.Sprintf("%x", sha256.Sum256(jar)))

	pin, content, failure := fetch(t, download.Config{Allowance: loopback, SizeLimit: domain.Bytes(len(jar))}, source)
	require.Nil(t, failure)
	assert.Equal(t, jar, content)
	assert.Equal(t, domain.Pin{SHA256: source.SHA256, Size: domain.Bytes(len(jar)), Layer: pin.Layer}, pin)

	source.SHA256 = domain.Checksum(strings.Repeat("0", 64))
	_, _, failure = fetch(t, download.Config{Allowance: loopback}, source)
	mismatch := fmt.Sprintf("the file's SHA-256 is %s, not %s", pin.SHA256, source.SHA256)
	assert.Equal(t, &domain.DownloadError{Cause: mismatch, Permanent: true}, failure)
}

func TestPapersLauncherComesWithItsOriginalIfThatCanBeHad(t *testing.T) {
	site := downloadtest.NewSite(t)
	original := downloadtest.Jar("vanilla")
	good := site.Serve("/vanilla.jar", original)
	for name, c := range map[string]struct {
		address, file string
		want          []string
	}{
		"whole":    {good, "mojang_1.21.jar", []string{"cache", "cache/mojang_1.21.jar", "server.jar"}},
		"gone":     {site.URL + "/gone.jar", "mojang_1.21.jar", []string{"server.jar"}},
		"other":    {site.Serve("/other.jar", jar), "mojang_1.21.jar", []string{"server.jar"}},
		"bad-name": {good, "../mojang.jar", []string{"server.jar"}},
	} {
		launcher := downloadtest.Zip("META-INF/MANIFEST.MF", "",
			"META-INF/download-context", fmt.Sprintf("%x\t%s\t%s", sha256.Sum256(original), c.address, c.file))
		store, err := layers.Open(t.TempDir())
		require.NoError(t, err)
		source := fromURL(site.Serve("/paper-"+name, launcher))
		pin, err := download.NewFetcher(download.Config{Allowance: loopback}).Fetch(t.Context(), source, domain.ServerJar, store)
		require.NoError(t, err, name)
		manifest, err := store.Manifest(pin.Layer)
		require.NoError(t, err, name)
		var paths []string
		for _, file := range manifest {
			paths = append(paths, file.Path)
		}
		assert.Equal(t, c.want, paths, name)
	}
}

func TestEachFailureSaysWhatIsWrongAndWhetherItMayPass(t *testing.T) {
	body := func(content []byte) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(content) }
	}
	status := func(code int, header, value string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { w.Header().Set(header, value); w.WriteHeader(code) }
	}
	const large = 2 << 20
	for name, c := range map[string]struct {
		handler   http.HandlerFunc
		cause     string
		permanent bool
		wait      domain.Duration
	}{
		"gone":     {http.NotFound, "answers 404 Not Found", true, 0},
		"busy":     {status(503, "Retry-After", "90"), "answers 503 Service Unavailable", false, 90 * domain.Second},
		"broken":   {status(500, "X-Ratelimit-Reset", "42"), "answers 500", false, 0},
		"limited":  {status(429, "X-Ratelimit-Reset", "42"), "answers 429", false, 42 * domain.Second},
		"page":     {body([]byte("\n<!DOCTYPE html><title>Log in</title>")), "gives a web page, not a jar", true, 0},
		"json":     {body([]byte(`{"builds": []}`)), "not a jar, but text/plain", true, 0},
		"bundle":   {body(downloadtest.Zip("chat.jar", string(jar))), "a zip archive with no Java in it", true, 0},
		"half":     {body(jar[:len(jar)/2]), "damaged or cut short", false, 0},
		"empty":    {body(nil), "the file is empty", false, 0},
		"cut":      {status(200, "Content-Length", "1000"), "unexpected EOF", false, 0},
		"promised": {status(200, "Content-Length", fmt.Sprint(large)), "larger than the limit of 1M", true, 0},
		"streamed": {body(make([]byte, large)), "larger than the limit of 1M", true, 0},
		"inflated": {func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			packer := gzip.NewWriter(w)
			_, _ = packer.Write(make([]byte, large))
			_ = packer.Close()
		}, "larger than the limit of 1M", true, 0},
		"circle": {status(302, "Location", "/file"), "redirects more than 5 times", true, 0},
		"scheme": {status(302, "Location", "file:///chat.jar"), "redirects from http to file", true, 0},
	} {
		t.Run(name, func(t *testing.T) {
			site := downloadtest.NewSite(t)
			site.Handle("GET /file", c.handler)
			_, _, failure := fetch(t, download.Config{Allowance: loopback, SizeLimit: domain.MiB}, fromURL(site.URL+"/file"))
			require.NotNil(t, failure)
			assert.Contains(t, failure.Cause, c.cause)
			assert.Equal(t, &domain.DownloadError{Cause: failure.Cause, Permanent: c.permanent, Wait: c.wait}, failure)
		})
	}
}

func TestASiteThatNeverFinishesIsLeft(t *testing.T) {
	site := downloadtest.NewSite(t)
	site.HandleFunc("/silent", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	site.HandleFunc("/dripping", func(w http.ResponseWriter, r *http.Request) {
		for ; r.Context().Err() == nil; time.Sleep(time.Millisecond) {
			_, _ = w.Write([]byte("P"))
			_ = http.NewResponseController(w).Flush()
		}
	})
	_, _, failure := fetch(t, download.Config{Allowance: loopback, StallTimeout: 50 * time.Millisecond}, fromURL(site.URL+"/silent"))
	assert.Equal(t, &domain.DownloadError{Cause: "nothing arrived for 50ms"}, failure)
	_, _, failure = fetch(t, download.Config{Allowance: loopback, Timeout: 50 * time.Millisecond}, fromURL(site.URL+"/dripping"))
	assert.Equal(t, &domain.DownloadError{Cause: "it took longer than 50ms"}, failure)
}

func TestAnUntrustedCertificateIsPermanentAndAClosedPortIsNot(t *testing.T) {
	site := httptest.NewTLSServer(http.NotFoundHandler())
	_, _, failure := fetch(t, download.Config{Allowance: loopback}, fromURL(site.URL+"/chat.jar?token=hush"))
	require.ErrorContains(t, failure, "certificate")
	assert.True(t, failure.Permanent)

	site.Close()
	_, _, failure = fetch(t, download.Config{Allowance: loopback}, fromURL(site.URL+"/chat.jar?token=hush"))
	require.ErrorContains(t, failure, "connection refused")
	assert.False(t, failure.Permanent)
	assert.NotContains(t, failure.Cause, "hush")
}

func TestNoWayLeadsToAnAddressThatIsNotAllowed(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.2:0")
	if err != nil {
		t.Skip("this system has only one loopback address")
	}
	closed := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("a request got through")
	})}}
	closed.Start()
	defer closed.Close()
	site := downloadtest.NewSite(t)
	site.Handle("GET /redirect", http.RedirectHandler(closed.URL, http.StatusFound))
	site.Serve("/v2/project/chat/version",
		[]byte(`[{"loaders": ["paper"], "files": [{"url": "`+closed.URL+`", "hashes": {"sha512": "00"}}]}]`))

	refused := func(config download.Config, source domain.Source) {
		t.Helper()
		_, _, failure := fetch(t, config, source)
		require.ErrorContains(t, failure, "is not a public address, and the controller's --allow-downloads-from does not list it")
		assert.True(t, failure.Permanent)
	}
	project := domain.Source{Site: domain.SiteModrinth, Location: "chat"}
	refused(download.Config{}, fromURL(site.URL))
	refused(download.Config{}, fromURL(strings.Replace(site.URL, "127.0.0.1", "localhost", 1)))
	refused(download.Config{ModrinthURL: site.ModrinthURL()}, project)
	assert.Zero(t, site.Requests.Load())

	refused(download.Config{Allowance: loopback}, fromURL(site.URL+"/redirect"))
	refused(download.Config{Allowance: loopback, ModrinthURL: site.ModrinthURL()}, project)
}

func TestModrinthGivesTheNewestStableBuildThatSuits(t *testing.T) {
	site := downloadtest.NewSite(t)
	ids := map[string]string{}
	for _, v := range []struct{ name, number, channel, loaders, games string }{
		{"old", "1.0", "release", "bukkit", "1.20.4 1.21.4"},
		{"for paper", "2.0", "release", "paper", "1.21.4"},
		{"for spigot", "2.0", "release", "spigot bukkit", "1.21.4"},
		{"for velocity", "2.0", "release", "velocity", "1.8"},
		{"for bungeecord", "2.0", "release", "bungeecord", "1.8"},
		{"a mod", "2.1", "release", "fabric", "1.21.4"},
		{"beta", "3.0-b", "beta", "paper", "1.21.4 1.21.5"},
		{"alpha", "3.1-a", "alpha", "paper", "1.21.5"},
	} {
		ids[v.name] = site.Publish("chat", downloadtest.Version{
			Number: v.number, Channel: v.channel, Loaders: strings.Fields(v.loaders), GameVersions: strings.Fields(v.games),
			Jar: downloadtest.Jar(v.name),
		})
	}
	config := download.Config{Allowance: loopback, ModrinthURL: site.ModrinthURL() + "/"}
	for _, c := range []struct{ software, game, version, want, number string }{
		{"paper", "1.21.4", "", "for paper", "2.0"},
		{"purpur", "", "", "for paper", "2.0"},
		{"spigot", "1.21.4", "", "for spigot", "2.0"},
		{"paper", "1.20.4", "", "old", "1.0"},
		{"paper", "1.21.5", "", "beta", "3.0-b"},
		{"velocity", "", "", "for velocity", "2.0"},
		{"waterfall", "", "", "for bungeecord", "2.0"},
		{"paper", "1.21.4", "3.1-a", "alpha", "3.1-a"},
		{"paper", "1.21.4", ids["for spigot"], "for spigot", "2.0"},
	} {
		pin, content, failure := fetch(t, config, domain.Source{
			Site: domain.SiteModrinth, Location: "chat", Version: c.version, Software: c.software, GameVersion: c.game,
		})
		require.Nil(t, failure, c)
		assert.Equal(t, downloadtest.Jar(c.want), content, c)
		assert.Equal(t, c.number, pin.Version, c)
	}

	site.Serve("/v2/project/forged/version",
		[]byte(`[{"loaders": ["paper"], "files": [{"url": "`+site.Serve("/forged.jar", jar)+`", "hashes": {"sha512": "00"}}]}]`))
	site.Serve("/v2/project/away/version", []byte("<html>Back soon"))
	for source, want := range map[domain.Source]domain.DownloadError{
		{Location: "caht"}:                    {Cause: `Modrinth has no project "caht"`, Permanent: true},
		{Location: "chat", Software: "folia"}: {Cause: "the project has no version for folia", Permanent: true},
		{Location: "chat", GameVersion: "1.19"}: {
			Cause: "the project has no version for paper or spigot or bukkit on Minecraft 1.19", Permanent: true,
		},
		{Location: "chat", Version: "2.1"}: {Cause: `the project has no version "2.1" for paper or spigot or bukkit`, Permanent: true},
		{Location: "forged"}:               {Cause: "the file does not have the SHA-512 that Modrinth lists"},
		{Location: "away"}:                 {Cause: "the site's answer is not a list of versions or builds"},
	} {
		source.Site = domain.SiteModrinth
		_, _, failure := fetch(t, config, source)
		assert.Equal(t, &want, failure)
	}
}
