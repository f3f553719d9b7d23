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
	sources := map[string]string{}
	for _, program := range programs {
		addWithLibraries(sources, "/bin/"+program, testkit.RequireProgram(t, program))
	}
	e.importFiles(t, name, sources)
}

// ImportJava makes an image of enough of a JDK to run java.base, at the path that it has on this machine.
func (e *Engine) ImportJava(t testing.TB, name, home string) {
	t.Helper()
	sources := map[string]string{}
	for _, part := range []string{
		"bin/java", "lib/modules", "lib/jvm.cfg", "lib/tzdb.dat", "conf/security/java.security", "lib/server/libjvm.so",
		"lib/libjava.so", "lib/libjimage.so", "lib/libjli.so", "lib/libnet.so", "lib/libnio.so", "lib/libverify.so", "lib/libzip.so",
		"lib/libextnet.so",
	} {
		addWithLibraries(sources, filepath.Join(home, part), filepath.Join(home, part))
	}
	e.importFiles(t, name, sources)
}

func addWithLibraries(sources map[string]string, inside, source string) {
	sources[inside] = source
	needs, _ := exec.Command("ldd", source).Output() // which fails for a static program
	for word := range strings.FieldsSeq(string(needs)) {
		if filepath.IsAbs(word) {
			sources[filepath.Clean(word)] = word
		}
	}
}

// importFiles takes each file's path on this machine by its path in the image.
func (e *Engine) importFiles(t testing.TB, name string, sources map[string]string) {
	t.Helper()
	var archive bytes.Buffer
	files := tar.NewWriter(&archive)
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
