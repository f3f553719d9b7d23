package dockertest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"spawner/internal/bareimage"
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
