package templates_test

import (
	"archive/zip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAServersOwnJarTellsItsVersion(t *testing.T) {
	const (
		minecraft = `{"id": "1.20.4", "name": "1.20.4", "world_version": 3700}`
		named     = "software: {name: paper, minecraft: 1.21.4}"
		java      = "docker: {image: 'a:1'}\ncommand: "
	)
	for name, c := range map[string]struct{ runs, versionFile, want string }{
		"the jar outranks the software": {named, minecraft, "1.20.4"},
		"a command":                     {java + "[java, -jar, ./server.jar, nogui]", minecraft, "1.20.4"},
		"a shell":                       {java + "[sh, -c, exec java -jar /data/server.jar]", minecraft, "1.20.4"},
		"a hash after the version":      {named, `{"id": "1.14.2 / f647ba8d", "world_version": 1963}`, "1.14.2"},
		"a jar that does not tell":      {named, "", "1.21.4"},
		"another program's file":        {java + "[java, -jar, server.jar]", `{"id": "2.0"}`, ""},
		"a jar that is not run":         {java + "[java, -jar, other.jar]", minecraft, ""},
		"a download in its place":       {"software: {minecraft: 1.21.4, url: 'https://example.com/a.jar'}", minecraft, "1.21.4"},
	} {
		var jar strings.Builder
		archive := zip.NewWriter(&jar)
		entry, err := archive.Create("version.json")
		require.NoError(t, err)
		_, err = entry.Write([]byte(c.versionFile))
		require.NoError(t, err)
		require.NoError(t, archive.Close())
		network := running("ready: ping\n" + c.runs)
		network["base/server.jar"] = jar.String()
		assert.Equal(t, c.want, mustResolve(t, network).GameVersion(), name)
	}
}
