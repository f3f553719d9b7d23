package backup

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/klauspost/compress/zip"
	"github.com/stretchr/testify/require"
)

func FuzzADamagedBackupIsRefusedOrReadsUnchanged(f *testing.F) {
	const rows = "the rows of a table"
	var whole bytes.Buffer
	archive := zip.NewWriter(&whole)
	for _, entry := range [][2]string{
		{manifestEntry, `{"schema":1,"tables":["events"]}`},
		{credentialsEntry, `{"adminToken":"token"}`},
		{tableEntry("events"), rows},
	} {
		w, err := archive.Create(entry[0])
		require.NoError(f, err)
		_, err = io.WriteString(w, entry[1])
		require.NoError(f, err)
	}
	require.NoError(f, archive.Close())
	f.Add(uint16(0), []byte{})
	f.Add(uint16(50), []byte{0, 0, 0, 0})
	path := filepath.Join(f.TempDir(), "backup.zip")
	f.Fuzz(func(t *testing.T, at uint16, damage []byte) {
		damaged := bytes.Clone(whole.Bytes())
		copy(damaged[int(at)%len(damaged):], damage)
		require.NoError(t, os.WriteFile(path, damaged, 0o600))
		file, err := Open(path)
		if err != nil && len(damage) > 0 {
			require.ErrorContains(t, err, path)
			return
		}
		require.NoError(t, err)
		defer file.Close()
		var read bytes.Buffer
		require.NoError(t, file.read(tableEntry("events"), func(r io.Reader) error { _, err := read.ReadFrom(r); return err }))
		require.Equal(t, []string{rows, "token"}, []string{read.String(), file.credentials.AdminToken})
	})
}
