package applies

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/internal/layers"
)

func TestAFileDescendsFromTheVersionThatItIsMostLike(t *testing.T) {
	const absent = ""
	for name, c := range map[string]struct {
		versions []string
		file     string
		want     int
	}{
		"an older copy":                    {[]string{"min: 1", "min: 2", "min: 3"}, "min: 1", 0},
		"an older copy with its own edit":  {[]string{"{min: 1, max: 5}", "{min: 2, max: 5}"}, "{min: 1, max: 9}", 0},
		"an older copy saved on Windows":   {[]string{"a: 1\nb: 1\n", "a: 1\nb: 2\n"}, "a: 1\r\nb: 1\r\n", 0},
		"an older copy that lacks a line":  {[]string{"a: 1", "a: 1\nb: 2"}, "a: 3", 0},
		"a further edit of the same value": {[]string{"a: 1\nb: 1", "a: 2\nb: 1"}, "a: 3\nb: 1", 1},
		"an edit of a line that was added": {[]string{"a: 1\nc: 1", "a: 1\nb: 1\nc: 1"}, "a: 1\nb: 2\nc: 1", 1},
		"another key gets the old value":   {[]string{"a: 5\nb: 8", "a: 8\nb: 8"}, "a: 8\nb: 5", 1},
		"a version that came back":         {[]string{"a: 1", "a: 2", "a: 1", "a: 3"}, "a: 1", 2},
		"a file that was added since":      {[]string{absent, "a: 1"}, absent, 0},
		"a file that was deleted since":    {[]string{"a: 1", absent}, "a: 2", 0},
		"deleting what was edited":         {[]string{"a: 1", "a: 2"}, absent, 1},
		"an older jar":                     {[]string{"\x001", "\x002"}, "\x001", 0},
		"a newer jar":                      {[]string{"\x001", "\x002"}, "\x003", 1},
	} {
		d := &draft{texts: layers.Batch{}}
		entryOf := func(text string) layers.Entry {
			if text == absent {
				return layers.Entry{}
			}
			entry := layers.Entry{Path: "file", Hash: layers.ChecksumOf([]byte(text))}
			d.texts[entry.Hash] = []byte(text)
			return entry
		}
		var versions []layers.Entry
		for _, text := range c.versions {
			versions = append(versions, entryOf(text))
		}
		got, err := d.mostLike(entryOf(c.file), versions)
		require.NoError(t, err)
		assert.Equal(t, c.want, got, name)
	}
}
