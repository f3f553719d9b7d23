package backuptest

import (
	"archive/zip"
	"compress/gzip"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Level is a level.dat as that version of Minecraft saves it.
func Level(t testing.TB, version string) string {
	var packed strings.Builder
	packer := gzip.NewWriter(&packed)
	_, err := fmt.Fprintf(packer, "\x0a\x00\x00\x0a\x00\x04Data\x08\x00\x04Name\x00\x039.9\x03\x00\x0bDataVersion\x00\x00\x10\xff"+
		"\x0a\x00\x07Version\x01\x00\x08Snapshot\x00\x08\x00\x06Series\x00\x04main\x03\x00\x02Id\x00\x00\x10\xff"+
		"\x08\x00\x04Name\x00%c%s\x00\x00\x00", len(version), version)
	require.NoError(t, errors.Join(err, packer.Close()))
	return packed.String()
}

// Jar is a server's jar that tells its version, and holds nothing else.
func Jar(t testing.TB, version string) string {
	var jar strings.Builder
	archive := zip.NewWriter(&jar)
	entry, err := archive.Create("version.json")
	require.NoError(t, err)
	_, err = fmt.Fprintf(entry, `{"id": %q, "world_version": 3700}`, version)
	require.NoError(t, errors.Join(err, archive.Close()))
	return jar.String()
}
