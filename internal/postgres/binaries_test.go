package postgres

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/internal/testkit"
)

func versionScript(version string) []byte {
	return []byte("#!/bin/sh\necho 'postgres (PostgreSQL) " + version + "'\n")
}

func TestTheDatasOwnVersionIsChosenAndOtherwiseTheNewest(t *testing.T) {
	var from sources
	for _, version := range []string{"14.9", "16.2 (Debian 16.2-1)", "18beta1", "15.4"} {
		place := t.TempDir()
		for _, program := range []string{"postgres", "initdb"} {
			require.NoError(t, os.WriteFile(filepath.Join(place, program), versionScript(version), 0o755))
		}
		from.places = append(from.places, place)
	}
	for wanted, expected := range map[int]int{anyMajor: 18, 15: 15, 16: 16} {
		found, err := from.provide(t.Context(), account{}, wanted, testkit.Logger(t))
		require.NoError(t, err)
		assert.Equal(t, expected, found.major)
	}
	_, err := from.provide(t.Context(), account{}, 17, testkit.Logger(t))
	assert.Regexp(t, `^the data was written by PostgreSQL 17, .*; to mend it: .*17`, err)

	_, err = sources{places: from.places[:1]}.provide(t.Context(), account{}, anyMajor, testkit.Logger(t))
	assert.Regexp(t, `^PostgreSQL 15 or newer is needed, or --database-url; to mend it: .+`, err)
}

func TestTheAdviceInstallsAVersionThatWillDo(t *testing.T) {
	for on, want := range map[system]string{
		{"debian", "debian", "12.5"}:  "sudo apt install postgresql",
		{"ubuntu", "debian", "24.04"}: "sudo apt install postgresql",
		{"ubuntu", "debian", "22.04"}: "apt.postgresql.org.sh && sudo apt install postgresql-17", // its own is 14
		{"rocky", "rhel", "9.4"}:      "sudo dnf module install postgresql:16/server",            // its default is 13
		{"fedora", "fedora", "42"}:    "sudo dnf install postgresql-server",
		{"darwin", "", "15.1"}:        "brew install postgresql@17",
		{}:                            "https://www.postgresql.org/download/",
	} {
		assert.Regexp(t, want+"$", on.installCommand(anyMajor), on)
	}
	assert.Regexp(t, "apt.postgresql.org.sh && sudo apt install postgresql-16$", system{"debian", "debian", "12.5"}.installCommand(16))
}

// publish serves an archive of a stand-in PostgreSQL 17 on loopback, and counts its downloads.
func publish(t *testing.T, extra ...tar.Header) (*build, *atomic.Int32) {
	var archive bytes.Buffer
	compressed := gzip.NewWriter(&archive)
	entries := tar.NewWriter(compressed)
	script := versionScript("17.1")
	for _, header := range append([]tar.Header{
		{Typeflag: tar.TypeDir, Name: "top/", Mode: 0o700},
		{Typeflag: tar.TypeReg, Name: "top/bin/postgres", Mode: 0o755, Size: int64(len(script))},
		{Typeflag: tar.TypeLink, Name: "top/bin/initdb", Linkname: "top/bin/postgres"},
		{Typeflag: tar.TypeSymlink, Name: "top/lib/postmaster", Linkname: "../bin/postgres"},
	}, extra...) {
		require.NoError(t, entries.WriteHeader(&header))
		_, err := entries.Write(script[:header.Size])
		require.NoError(t, err)
	}
	require.NoError(t, entries.Close())
	require.NoError(t, compressed.Close())

	var downloads atomic.Int32
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/build" {
			http.NotFound(w, r)
			return
		}
		downloads.Add(1)
		assert.Regexp(t, "^spawner/", r.UserAgent())
		_, _ = w.Write(archive.Bytes())
	}))
	t.Cleanup(site.Close)
	return &build{
		major: 17, url: site.URL + "/build", checksum: fmt.Sprintf("%x", sha256.Sum256(archive.Bytes())),
		dir: filepath.Join(shortTempDir(t), "postgresql"),
	}, &downloads
}

func TestAMissingPostgreSQLIsDownloadedOnceForTheAccountThatRunsIt(t *testing.T) {
	published, downloads := publish(t)
	require.NoError(t, os.Chmod(filepath.Dir(published.dir), 0o755))
	runAs, err := accountFor("")
	require.NoError(t, err)
	from := sources{build: published}

	_, err = from.provide(t.Context(), runAs, 16, testkit.Logger(t))
	require.ErrorContains(t, err, "written by PostgreSQL 16")
	assert.Zero(t, downloads.Load(), "a build that cannot read the data is not fetched")

	for _, major := range []int{anyMajor, 17} {
		found, err := from.provide(t.Context(), runAs, major, testkit.Logger(t))
		require.NoError(t, err)
		assert.Equal(t, 17, found.major)
	}
	assert.Equal(t, int32(1), downloads.Load())
	assert.FileExists(t, filepath.Join(published.dir, "lib", "postmaster"))
}

func TestABadDownloadLeavesNothingAndSaysWhatToInstall(t *testing.T) {
	refused := func(published *build, cause string) {
		t.Helper()
		_, err := sources{build: published}.provide(t.Context(), account{}, anyMajor, testkit.Logger(t))
		require.ErrorContains(t, err, cause)
		assert.ErrorContains(t, err, "to mend it: "+InstallCommand(t.Context()))
		assert.NotContains(t, err.Error(), "\n")
		left, err := os.ReadDir(filepath.Dir(published.dir))
		require.NoError(t, err)
		assert.Empty(t, left)
	}
	published, _ := publish(t)
	published.checksum = "0000"
	refused(published, "expected 0000")
	published.url += "-gone"
	refused(published, "404 Not Found")

	for _, entry := range []tar.Header{
		{Typeflag: tar.TypeReg, Name: "top/../../outside"},
		{Typeflag: tar.TypeReg, Name: filepath.Join(t.TempDir(), "absolute")},
		{Typeflag: tar.TypeSymlink, Name: "top/up", Linkname: "../.."},
		{Typeflag: tar.TypeSymlink, Name: "top/away", Linkname: t.TempDir()},
		{Typeflag: tar.TypeFifo, Name: "top/pipe"},
	} {
		published, _ := publish(t, entry)
		refused(published, entry.Name)
	}
}
