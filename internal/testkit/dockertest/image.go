package dockertest

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/docker/docker/api/types/image"
	"github.com/stretchr/testify/require"

	"spawner/internal/bareimage"
	"spawner/internal/testkit"
)

// BuildStatic compiles a main package, given by its import path, to a binary that
// needs no library, and returns its path. The binary has the package's name.
func BuildStatic(t testing.TB, importPath string) string {
	t.Helper()
	binary := filepath.Join(t.TempDir(), filepath.Base(importPath))
	build := exec.CommandContext(t.Context(), "go", "build", "-race=false", "-o", binary, importPath)
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	output, err := build.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return binary
}

// ImportImage makes an image of one static binary, which lies in /bin under its
// own name and is the entry point.
func (e *Engine) ImportImage(t testing.TB, name, binary string) {
	t.Helper()
	_, err := bareimage.Import(t.Context(), e.Client, name, binary)
	require.NoError(t, err)
}

// ImportPrograms makes an image of some of this machine's programs, in /bin, and of the libraries that they need.
func (e *Engine) ImportPrograms(t testing.TB, name string, programs ...string) {
	t.Helper()
	var archive bytes.Buffer
	files, sources := tar.NewWriter(&archive), map[string]string{}
	for _, program := range programs {
		source := testkit.RequireProgram(t, program)
		sources["/bin/"+program] = source
		needs, _ := exec.Command("ldd", source).Output() // which fails for a static one
		for word := range strings.FieldsSeq(string(needs)) {
			if filepath.IsAbs(word) {
				sources[word] = word
			}
		}
	}
	for inside, source := range sources {
		content, err := os.ReadFile(source)
		require.NoError(t, err)
		require.NoError(t, files.WriteHeader(&tar.Header{Name: inside[1:], Mode: 0o755, Size: int64(len(content))}))
		_, err = files.Write(content)
		require.NoError(t, err)
	}
	require.NoError(t, files.Close())
	progress, err := e.Client.ImageImport(t.Context(), image.ImportSource{Source: &archive, SourceName: "-"}, name, image.ImportOptions{})
	require.NoError(t, err)
	_, err = io.Copy(io.Discard, progress)
	require.NoError(t, errors.Join(err, progress.Close()))
}
