//go:build unix

package agent

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestJavaIsSoughtInItsHomeAndThenOnThePath(t *testing.T) {
	home, usr, empty := t.TempDir(), t.TempDir(), t.TempDir()
	for _, program := range []string{home + "/bin/java", home + "/bin/sh", usr + "/bin/java", usr + "/bin/sh"} {
		require.NoError(t, os.MkdirAll(filepath.Dir(program), 0o755))
		require.NoError(t, os.WriteFile(program, nil, 0o755))
	}
	for _, c := range []struct{ name, home, want string }{{"java", home, home}, {"java", empty, usr}, {"java", "", usr}, {"sh", home, usr}} {
		found, err := findProgram(c.name, []string{"PATH=" + usr + "/bin", "JAVA_HOME=" + c.home})
		require.NoError(t, err)
		assert.Equal(t, c.want+"/bin/"+c.name, found)
	}
	_, err := findProgram("java", []string{"PATH=" + empty})
	assert.ErrorContains(t, err, "this host has no Java")
}
