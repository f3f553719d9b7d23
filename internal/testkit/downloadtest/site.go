// Package downloadtest is a download site on loopback, with files and
// the parts of Modrinth's, PaperMC's and Purpur's APIs that list them.
package downloadtest

import (
	"archive/zip"
	"bytes"
	"cmp"
	"crypto/sha512"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// Site serves whatever is added to its mux, too.
type Site struct {
	*httptest.Server
	*http.ServeMux
	Requests atomic.Int64

	mu       sync.Mutex
	projects map[string][]listedVersion
	builds   []Build
}

// Version is one version of a project. It is a release for Paper 1.21.4 unless it says otherwise.
type Version struct {
	Number, Channel       string
	Loaders, GameVersions []string
	Jar                   []byte
}

type listedVersion struct {
	ID           string       `json:"id"`
	Number       string       `json:"version_number"`
	Channel      string       `json:"version_type"`
	Published    time.Time    `json:"date_published"`
	Loaders      []string     `json:"loaders"`
	GameVersions []string     `json:"game_versions"`
	Files        []listedFile `json:"files"`
}

type listedFile struct {
	URL     string            `json:"url"`
	Primary bool              `json:"primary"`
	Hashes  map[string]string `json:"hashes"`
}

// NewSite starts a site that ends with the test.
func NewSite(t testing.TB) *Site {
	s := &Site{ServeMux: http.NewServeMux(), projects: map[string][]listedVersion{}}
	s.HandleFunc("GET /v2/project/{project}/version", s.listVersions)
	s.handleMakers()
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.Requests.Add(1)
		s.ServeHTTP(w, r)
	}))
	t.Cleanup(s.Close)
	return s
}

// ModrinthURL is the base of the site's API.
func (s *Site) ModrinthURL() string { return s.URL + "/v2" }

// Serve adds a file, and returns its URL.
func (s *Site) Serve(path string, content []byte) string {
	s.HandleFunc("GET "+path, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(content) })
	return s.URL + path
}

// Publish adds a version that is newer than all others, and returns its ID. Its jar is not its first file.
func (s *Site) Publish(project string, v Version) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	count := len(s.projects[project])
	id := fmt.Sprintf("Vers%04d", count)
	file := func(name string, content []byte, primary bool) listedFile {
		hash := sha512.Sum512(content)
		return listedFile{s.Serve("/data/"+project+"/"+id+"/"+name, content), primary, map[string]string{"sha512": hex.EncodeToString(hash[:])}}
	}
	if v.Loaders == nil {
		v.Loaders = []string{"paper"}
	}
	if v.GameVersions == nil {
		v.GameVersions = []string{"1.21.4"}
	}
	s.projects[project] = slices.Insert(s.projects[project], 0, listedVersion{
		ID: id, Number: v.Number, Channel: cmp.Or(v.Channel, "release"), Published: time.Date(2025, 1, 1+count, 0, 0, 0, 1000, time.UTC),
		Loaders: v.Loaders, GameVersions: v.GameVersions,
		Files: []listedFile{file("sources.jar", Jar("sources"), false), file("plugin.jar", v.Jar, true)},
	})
	return id
}

func (s *Site) listVersions(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	versions, known := s.projects[r.PathValue("project")]
	passes := func(filter string, has []string) bool {
		var wanted []string
		return json.Unmarshal([]byte(r.FormValue(filter)), &wanted) != nil ||
			slices.ContainsFunc(wanted, func(one string) bool { return slices.Contains(has, one) })
	}
	switch {
	case anonymous(r):
		http.Error(w, "say who you are", http.StatusForbidden)
	case !known:
		http.NotFound(w, r)
	default:
		_ = json.NewEncoder(w).Encode(slices.DeleteFunc(slices.Clone(versions), func(v listedVersion) bool {
			return !passes("loaders", v.Loaders) || !passes("game_versions", v.GameVersions)
		}))
	}
}

func anonymous(r *http.Request) bool {
	return r.UserAgent() == "" || strings.HasPrefix(r.UserAgent(), "Go-http-client")
}

// Jar returns a jar whose manifest has a name.
func Jar(name string) []byte {
	return Zip("META-INF/MANIFEST.MF", "Manifest-Version: 1.0\nImplementation-Title: "+name+"\n")
}

// Zip returns an archive of files, each given as its path and then its content.
func Zip(files ...string) []byte {
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	for named := range slices.Chunk(files, 2) {
		file, _ := writer.Create(named[0]) // memory does not fail
		_, _ = file.Write([]byte(named[1]))
	}
	_ = writer.Close()
	return archive.Bytes()
}
