package yamlfile_test

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/internal/yamlfile"
)

type server struct {
	Name  string
	Slots int
	Open  bool
	Tags  []string
}

func read(text string) (server, error) {
	var problems yamlfile.Problems
	fields := yamlfile.Read(fstest.MapFS{"a.yml": {Data: []byte(text)}}, "a.yml", &problems).Fields("name", "slots", "open", "tags")
	result := server{Name: fields["name"].Required().Text(), Slots: fields["slots"].Int(1, 1, 100), Open: fields["open"].Bool(false)}
	for _, tag := range fields["tags"].List() {
		result.Tags = append(result.Tags, tag.Text())
	}
	return result, problems.Err()
}

func TestFilesAsPeopleSaveThemReadAlike(t *testing.T) {
	const clean = "name: café\nslots: 10\nopen: true\ntags: [1.20, café]\n"
	utf16 := []byte{0xff, 0xfe}
	for _, character := range clean {
		utf16 = append(utf16, byte(character), 0)
	}
	for name, text := range map[string]string{
		"clean":            clean,
		"BOM and CRLF":     "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":           string(utf16),
		"document markers": "---\n" + clean + "---\n# nothing\n",
		"JSON with quotes": `{"name": "café", "slots": "10", "open": "True", "tags": ["1.20", "café"]}`,
		"other spellings":  "name: !!str café\nslots: 10.0\nopen: yes\ntags:\n- 1.20\n- café",
		"a leading zero":   strings.Replace(clean, "10", "010", 1),
		"an alias":         "name: &n café\nslots: 10\nopen: on\ntags: [1.20, *n]",
		"merge keys":       "<<: [{name: lost, slots: 10}, {slots: 5, <<: {open: true}}]\nname: café\ntags: [1.20, café]",
	} {
		t.Run(name, func(t *testing.T) {
			got, err := read(text)
			require.NoError(t, err)
			assert.Equal(t, server{Name: "café", Slots: 10, Open: true, Tags: []string{"1.20", "café"}}, got)
		})
	}
}

func TestOneMistakeMakesOneProblem(t *testing.T) {
	var laughs strings.Builder
	laughs.WriteString("a0: &a0 [x, x]\n")
	for i := range 60 {
		fmt.Fprintf(&laughs, "a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for _, test := range []struct{ text, want string }{
		{"# only a comment\n", "a.yml: the file is empty"},
		{"- a\n", `a.yml:1: the file must be made of "key: value" lines`},
		{"slots: 1\n", "a.yml:1: name is required"},
		{"slots: 1\nnaem: a\n", `a.yml:2: naem is an unknown key; did you mean "name"?`},
		{"name: a\ncolour: red\n", "a.yml:2: colour is an unknown key; the valid ones here are name, slots, open, tags"},
		{"name: a\n\"\\e[2J\": 1\n", `a.yml:2: "\x1b[2J" is an unknown key`},
		{"name: a\n[b]: c\n", "a.yml:2: has a key that is not text"},
		{"name: a\nslots: 1\nname: b\n", "a.yml:3: name is set twice; the first is on line 1"},
		{"name: a\n---\nname: b\n", "a.yml:2: a second YAML document starts here"},
		{"slots: 1\nname: caf\xe9\nopen: true\n", "a.yml:2: the file is not UTF-8"},
		{"name: a\ntags:\n\t- b\n", "a.yml:3: invalid YAML: found character that cannot start any token; indent with spaces"},
		{"name: a\ntags:\n    - b\n    - c\n  - d\nopen: true\n", "a.yml:5: invalid YAML: did not find expected key"},
		{"name: a\nslots: *missing\nopen: true\n", "a.yml:2: invalid YAML: unknown anchor 'missing'"},
		{"name:\u00a0a\nslots: 1\n", "line 1 has a no-break space"},
		{"name: a\nslots: 1.5\n", `a.yml:2: slots must be a whole number, not "1.5"`},
		{"name: a\nslots: 0\n", "a.yml:2: slots must be at least 1, not 0"},
		{"name: a\nslots: 99999999999999999999\n", "a.yml:2: slots must be at most 100"},
		{"name: a\nopen: maybe\n", `a.yml:2: open must be true or false, not "maybe"`},
		{"name: a\nopen:\n", "a.yml:2: open has no value"},
		{"name: a\ntags: b\n", "a.yml:2: tags must be a list"},
		{"name: [a]\n", "a.yml:1: name must be a single value"},
		{`name: "a\0"`, "a.yml:1: name cannot hold a NUL"},
		{"name: !secret word\n", `a.yml:1: name starts with "!"`},
		{"name: &aWelcome home\n", `a.yml:1: name starts with "&"`},
		{"name: a\n<<: defaults\n", `a.yml:2: << must name a mapping, as in "<<: *defaults"`},
		{"&loop {<<: *loop}", "or an anchor contains itself"},
		{strings.Repeat("{<<: ", 5000) + "{}" + strings.Repeat("}", 5000), "a.yml: the file is nested more than 100 levels deep"},
		{strings.Repeat("[", 200_000), "a.yml:1: invalid YAML: exceeded max depth"},
		{laughs.String(), "a.yml: the file is too large once its aliases are expanded"},
		{"name: " + strings.Repeat("a", 256<<10), "a.yml: the file is larger than 256 KiB"},
	} {
		t.Run(test.want, func(t *testing.T) {
			_, err := read(test.text)
			require.ErrorContains(t, err, test.want)
			assert.Len(t, err, 1)
		})
	}
}

func TestAPipeIsNotWaitedFor(t *testing.T) {
	var problems yamlfile.Problems
	yamlfile.Read(fstest.MapFS{"a.yml": {Mode: fs.ModeNamedPipe}}, "a.yml", &problems)
	assert.EqualError(t, problems.Err(), "a.yml: not a regular file")
}

func FuzzEveryProblemNamesItsFile(f *testing.F) {
	f.Add("name: &n a\nslots: 10\ntags: [*n]\n<<: [{open: true}]\n")
	f.Add("<<: ~\n? [a]\n: !!binary b\n---\n")
	f.Fuzz(func(t *testing.T, text string) {
		if got, err := read(text); err != nil {
			require.Regexp(t, `^a\.yml(:\d+)?: \S`, err.Error())
		} else {
			require.Positive(t, got.Slots)
		}
	})
}
