package applies

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain"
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
		var versions []layers.Entry
		for _, text := range c.versions {
			versions = append(versions, d.entryOf(text))
		}
		got, err := d.mostLike(d.entryOf(c.file), versions)
		require.NoError(t, err)
		assert.Equal(t, c.want, got, name)
	}
}

func TestAFileKeepsAChangeOnlyIfItHasAllThatIsLeftOfIt(t *testing.T) {
	for name, c := range map[string]struct {
		from, to, latest, file string
		want                   bool
	}{
		"an edit elsewhere":        {"a: 1\nb: 1", "a: 2\nb: 1", "a: 2\nb: 1", "a: 2\r\nb: 5", true},
		"a third value":            {"a: 1\nb: 1", "a: 2\nb: 1", "a: 2\nb: 1", "a: 3\nb: 1", false},
		"two of three values":      {"a=1 b=1 c=1", "a=2 b=2 c=2", "a=2 b=2 c=2", "a=2 b=2 c=1", false},
		"a line that was disabled": {"a: 1\nb: 1", "#a: 1\nb: 1", "#a: 1\nb: 1", "a: 1\nb: 2", false},
		"a line that was removed":  {"a: 1\nb: 1", "a: 1", "a: 1", "c: 1\na: 1\nb: 1", false},
		"an indentation":           {"a:\nb: 1", "a:\n b: 1", "a:\n b: 1", "a:\nb: 2", false},
		"a value changed again":    {"a: 1", "a: 2", "a: 3", "a: 4", true},
		"a value beside that one":  {"a: 1 b: 1", "a: 2 b: 2", "a: 3 b: 2", "a: 3 b: 4", false},
		"a deletion":               {"a: 1", "a: 2", "a: 2", "", false},
		"another jar":              {"\x001", "\x002", "\x002", "\x003", false},
		"a jar replaced again":     {"\x001", "\x002", "\x003", "\x004", true},
	} {
		d := &draft{texts: layers.Batch{}}
		got, err := d.keeps(d.entryOf(c.file), d.entryOf(c.from), d.entryOf(c.to), d.entryOf(c.latest))
		require.NoError(t, err)
		assert.Equal(t, c.want, got, name)
	}
}

// entryOf takes no text for no file.
func (d *draft) entryOf(text string) layers.Entry {
	if text == "" {
		return layers.Entry{}
	}
	entry := layers.Entry{Path: "file", Hash: layers.ChecksumOf([]byte(text))}
	d.texts[entry.Hash] = []byte(text)
	return entry
}

func TestAChangeThatIsNoLongerKeptIsStillNamed(t *testing.T) {
	const file = "templates/lobby/a.jar"
	apply := func(number domain.ApplyNumber, by domain.Actor, files ...string) domain.Apply {
		return domain.Apply{Number: number, By: by, ChangedFiles: domain.NameFiles(files)}
	}
	earlier := []domain.Apply{apply(1, domain.Files, file, "groups/a.yml"), apply(2, "key:other", file), apply(3, "key:other", "groups/b.yml")}
	noted := func(had domain.ApplyNumber, note func(trail)) []domain.ApplyNumber {
		path := trail{
			by: "key:me", earlier: earlier, had: had, applies: earlier[2:], trees: []layers.Tree{{}}, undone: map[domain.ApplyNumber][]string{},
		}
		note(path)
		return slices.Sorted(maps.Keys(path.undone))
	}
	second := []domain.ApplyNumber{2}
	assert.Equal(t, second, noted(1, func(t trail) { t.noteEarlier(file, true) }), "a directory from before it")
	assert.Empty(t, noted(2, func(t trail) { t.noteEarlier(file, false) }), "a directory that has had it")
	assert.Equal(t, second, noted(0, func(t trail) { t.noteEarlier(file, false) }), "a directory without an origin")
	assert.Empty(t, noted(0, func(t trail) { t.noteEarlier(file, true) }), "a change that a kept one has replaced")
	assert.Empty(t, noted(0, func(t trail) { t.noteEarlier("groups/a.yml", false) }), "a file as the first apply had it")
	assert.Equal(t, second, noted(0, func(t trail) { t.noteSince("templates/lobby", "old") }), "an editor")

	earlier[1] = apply(2, "key:other", append(slices.Repeat([]string{"groups/c.yml"}, 20), file)...)
	assert.Equal(t, second, noted(1, func(t trail) { t.noteEarlier(file, false) }), "a file that its event had no room for")
}

func TestAThirdValueOrJarIsAskedAboutUnlessTheDirectoryHasHadTheChange(t *testing.T) {
	const file = "groups/a.yml"
	for _, versions := range [][3]string{{"max: 1", "max: 2", "max: 3"}, {"\x001", "\x002", "\x003"}} {
		d := &draft{history: &history{manifests: map[domain.Checksum]layers.Manifest{}}, texts: layers.Batch{}}
		for n, text := range versions {
			entry := d.entryOf(text)
			entry.Path = file
			tree, err := layers.NewTree([]layers.Entry{entry})
			require.NoError(t, err)
			if d.before, d.tree = d.tree, tree; n < 2 {
				d.manifests[tree.Checksum()] = tree.Entries()
				d.applies = append(d.applies, domain.Apply{Number: domain.ApplyNumber(n + 1), By: "key:other", Tree: tree.Checksum()})
			}
		}
		d.basis, d.changes = d.applies[1], changedFiles(d.before.Entries(), d.tree.Entries())
		const second = "it would undo apply 2 by key:other, which changed " + file
		for _, d.origin = range []domain.Checksum{"", d.applies[0].Tree} {
			undone, err := d.undone("key:me")
			require.NoError(t, err)
			assert.Equal(t, second, DescribeUndoing(undone))
		}
		d.origin = d.basis.Tree
		undone, err := d.undone("key:me")
		require.NoError(t, err)
		assert.Empty(t, undone)
	}
}
