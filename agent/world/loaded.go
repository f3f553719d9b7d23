package world

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"

	"spawner/internal/durable"
)

const (
	// loadedFile names the level that the world's server last had. It lies beside the world, out of the server's reach.
	loadedFile      = "level"
	propertiesLimit = 1 << 20
)

var (
	levelName      = regexp.MustCompile(`(?m)^\x{FEFF}?[ \t]*level-name[ \t]*[=:][ \t]*([^\r\n]+)`)
	propertyEscape = regexp.MustCompile(`\\(u[[:xdigit:]]{4}|.)`)
)

// levelNamedBy returns the level that a server with those settings loads.
func levelNamedBy(properties []byte) string {
	found := levelName.FindAllSubmatch(properties, -1)
	if found == nil {
		return DefaultLevel
	}
	return path.Clean(propertyEscape.ReplaceAllStringFunc(string(found[len(found)-1][1]), func(escape string) string {
		if letter, _, _, err := strconv.UnquoteChar(escape, 0); err == nil {
			return string(letter)
		}
		return escape[1:]
	}))
}

// loadedLevel is empty for a server that has no settings.
func loadedLevel(root *os.Root) string {
	file, _, err := openRegular(root, propertiesFile)
	if err != nil {
		return ""
	}
	defer file.Close()
	properties, err := io.ReadAll(io.LimitReader(file, propertiesLimit))
	if err != nil {
		return ""
	}
	return levelNamedBy(properties)
}

// findTerrain fails with [fs.ErrNotExist] only if a level is known to have none.
func findTerrain(root *os.Root, level string) (err error) {
	for _, part := range terrainParts {
		if _, err = root.Lstat(path.Join(level, part)); !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return err
}

func (h Home) notedLevel() string {
	name, _ := os.ReadFile(h.join(loadedFile)) // Without one, the world has had no level.
	return string(name)
}

// NoteLevel remembers the level that the server loads, once that is there.
func (h Home) NoteLevel() error {
	root, err := os.OpenRoot(h.Data())
	if err != nil {
		return err
	}
	defer root.Close()
	if level := loadedLevel(root); level != "" && level != h.notedLevel() && findTerrain(root, level) == nil {
		return durable.WriteFile(h.join(loadedFile), func(w io.Writer) error {
			_, err := io.WriteString(w, level)
			return err
		})
	}
	return nil
}

// LostLevel names the level that the server has had and would now make anew, if any. Settings that name another are on purpose.
func (h Home) LostLevel() string {
	root, err := os.OpenRoot(h.Data())
	if err != nil {
		return ""
	}
	defer root.Close()
	had := h.notedLevel()
	if had != "" && errors.Is(findTerrain(root, had), fs.ErrNotExist) && slices.Contains([]string{had, ""}, loadedLevel(root)) {
		return had
	}
	return ""
}

func (h Home) forgetLevel() error { return os.RemoveAll(h.join(loadedFile)) }
