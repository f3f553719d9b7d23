//go:build unix

package doctor

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/agent"
	"spawner/domain"
)

func TestJavaIsJudgedAsAStartWouldFindIt(t *testing.T) {
	install := func(version string) (home string) {
		home = t.TempDir()
		require.NoError(t, os.Mkdir(filepath.Join(home, "bin"), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(home, "bin/java"), nil, 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(home, "release"), []byte(`JAVA_VERSION="`+version+`"`), 0o644))
		return home
	}
	older, newer, none := install("17.0.9"), install("25"), t.TempDir()
	for name, c := range map[string]struct {
		onPath, home string
		variant      domain.Variant
		want         Verdict
		remedy       string
	}{
		"JAVA_HOME mends an old PATH": {older, newer, domain.Variant{Java: 25}, OK, ""},
		"JAVA_HOME alone":             {none, newer, domain.Variant{Java: 25}, OK, ""},
		"JAVA_HOME outranks the PATH": {newer, older, domain.Variant{Java: 25}, Failure, "openjdk-25"},
		"the variant's own home":      {older, older, domain.Variant{Java: 25, Environment: map[string]string{"JAVA_HOME": newer}}, OK, ""},
		"an image says nothing":       {older, "", domain.Variant{Image: "eclipse-temurin:21-jre"}, OK, ""},
		"no Java":                     {none, "", domain.Variant{}, Failure, "default-jre"},
	} {
		t.Setenv("PATH", filepath.Join(c.onPath, "bin"))
		t.Setenv("JAVA_HOME", c.home)
		c.variant.Command = []string{"java"}
		m := Machine{Agent: &Agent{Runtime: agent.Process}, Files: &domain.Configuration{Variants: []domain.Variant{c.variant}}}
		findings := m.java(t.Context())
		require.Len(t, findings, 1, name)
		assert.Equal(t, c.want, findings[0].Verdict, name)
		assert.Contains(t, findings[0].Remedy, c.remedy, name)
	}
}
