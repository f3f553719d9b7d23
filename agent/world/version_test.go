package world

import (
	"compress/gzip"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestALevelTellsWhichMinecraftSavedIt(t *testing.T) {
	savedBy := func(name string) string {
		var packed strings.Builder
		packer := gzip.NewWriter(&packed)
		_, err := fmt.Fprintf(packer, "\x0a\x00\x00\x0a\x00\x04Data\x08\x00\x04Name\x00\x039.9\x03\x00\x0bDataVersion\x00\x00\x10\xff"+
			"\x0a\x00\x07Version\x01\x00\x08Snapshot\x00\x08\x00\x06Series\x00\x04main\x03\x00\x02Id\x00\x00\x10\xff"+
			"\x08\x00\x04Name\x00%c%s\x00\x00\x00", len(name), name)
		require.NoError(t, errors.Join(err, packer.Close()))
		return packed.String()
	}
	for _, c := range []struct {
		files tree
		want  string
	}{
		{tree{propertiesFile: "level-name=smp", "old/level.dat": savedBy("1.16.5"), "smp/level.dat": savedBy("1.21.10")}, "1.21.10"},
		{tree{"alone/level.dat": savedBy("26.1 Pre-Release 1")}, "26.1"},
		{tree{"world/level.dat": savedBy("24w14a")}, ""},
		{tree{"world/level.dat": "damaged"}, ""},
		{tree{"velocity.toml": ""}, ""},
	} {
		home := Home(t.TempDir())
		c.files.writeTo(t, home.Data())
		assert.Equal(t, c.want, home.Minecraft())
	}
}
