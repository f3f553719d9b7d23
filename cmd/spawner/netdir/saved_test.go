package netdir_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/cmd/spawner/netdir"
	"spawner/domain"
)

// meaning leaves out what follows the names and bytes of the files.
func meaning(c domain.Configuration) domain.Configuration {
	for i := range c.Groups {
		c.Groups[i].File = ""
		for j := range c.Groups[i].Variants {
			c.Groups[i].Variants[j].Checksum = ""
		}
	}
	for i := range c.Variants {
		c.Variants[i].Checksum = ""
		for j := range c.Variants[i].Layers {
			c.Variants[i].Layers[j].Checksum = ""
		}
	}
	for i := range c.Templates {
		c.Templates[i].Checksum = ""
	}
	return c
}

func TestANetworkSavedOnWindowsMeansTheSame(t *testing.T) {
	dir := example(t, nil)
	clean := meaning(load(t, dir).Configuration)
	for n, file := range yamlFiles(t, dir) {
		saved := strings.TrimSuffix(file, ".yml") + []string{".YML", ".yaml"}[n%2]
		require.NoError(t, os.WriteFile(saved, []byte("\ufeff"+strings.ReplaceAll(read(t, file), "\n", "\r\n")), 0o644))
		require.NoError(t, os.Rename(file, saved+".bak"))
		require.NoError(t, os.WriteFile(saved+"~", []byte("id: ["), 0o644))
	}
	require.NoError(t, os.Rename(filepath.Join(dir, "templates/lobby"), filepath.Join(dir, "templates/hall d'entrée")))
	for _, litter := range []string{"groups/Thumbs.db", "groups/._lobby.yml", "templates/desktop.ini", "templates/.DS_Store"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, litter), []byte("\x00\x05\x16\x07"), 0o644))
	}
	assert.Equal(t, clean, meaning(load(t, dir).Configuration))
}

func TestEachFileInWindows1252IsNamedWithItsLine(t *testing.T) {
	_, err := netdir.Load(example(t, map[string]string{
		"groups/lobby.yml":            "id: lobby\r\ntype: hub\r\n# \x93spawn\x94\r\n",
		"templates/paper/variant.yml": "id: paper\r\nenvironment:\r\n  TYPE: PAPER\r\n  MOTD: \xa7aBienvenue\r\n",
	}))
	assert.EqualError(t, err, `groups/lobby.yml:3: the file is not UTF-8; save it again with that encoding
templates/paper/variant.yml:4: the file is not UTF-8; save it again with that encoding`)
}

func BenchmarkScaleDirectory(b *testing.B) {
	for _, scale := range []struct{ groups, variables int }{{50, 20}, {500, 20}, {50, 200}} {
		b.Run(fmt.Sprintf("%d_groups/%d_variables", scale.groups, scale.variables), func(b *testing.B) {
			var environment strings.Builder
			for n := range scale.variables {
				fmt.Fprintf(&environment, "  SETTING_%d: value\n", n)
			}
			files := map[string]string{}
			for n := range scale.groups {
				group := strings.ReplaceAll(read(b, "../../../groups/duel.yml"), "id: duel", fmt.Sprintf("id: game-%d", n))
				files[fmt.Sprintf("groups/game-%d.yml", n)] = group
				variant := fmt.Sprintf("id: game-%d\nrevision: 1\nparents: [paper]\nenvironment:\n%s", n, &environment)
				files[fmt.Sprintf("templates/game-%d/variant.yml", n)] = variant
			}
			dir := example(b, files)
			for b.Loop() {
				load(b, dir)
			}
		})
	}
}
