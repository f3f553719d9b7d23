package agent_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain"
)

func TestAJavaThatIsTooOldIsNamedAndNotRun(t *testing.T) {
	home := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(home, "bin"), 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(home, "bin/java"), []byte("#!/bin/sh\nread line\n"), 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(home, "release"), []byte(`JAVA_VERSION="21.0.2"`), 0o644))
	h := runningHost(t, processes("java"))
	needing := func(java int) domain.Order {
		order := h.startOrder("JAVA_HOME=" + home)
		order.Variant.Java = java
		return order
	}
	h.obeyed(needing(21), domain.RuntimeRunning)
	failure := h.obeyed(needing(25), domain.RuntimeExited).Failure
	assert.Contains(t, failure.Detail, "needs Java 25, and "+home+"/bin/java is Java 21: install Java 25")
}
