package layers

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzAManifestNamesNothingOutsideItsLayer(f *testing.F) {
	f.Add(Manifest{{Path: "a b", Directory: true}, {Path: "a b/é.jar", Size: 3, Hash: ChecksumOf(nil), Executable: true}}.Encode())
	f.Add(Manifest{{Path: "..", Directory: true}, {Path: "../x", Hash: ChecksumOf(nil)}}.Encode())
	f.Fuzz(func(t *testing.T, encoded []byte) {
		manifest, err := DecodeManifest(encoded, ChecksumOf(encoded))
		if err != nil {
			return
		}
		require.Equal(t, encoded, manifest.Encode())
		for _, entry := range manifest {
			require.True(t, filepath.IsLocal(entry.Path) && entry.Size >= 0, "%+v", entry)
			require.True(t, entry.Directory || filepath.IsLocal(string(entry.Hash)), "%+v", entry)
		}
	})
}
