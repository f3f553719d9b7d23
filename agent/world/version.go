package world

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"spawner/domain"
	"spawner/internal/layers"
)

const (
	levelFileLimit = 16 << 20
	scriptLimit    = 64 << 10
	// versionTag opens the compound Version, as NBT spells that.
	versionTag = "\x0a\x00\x07Version"
)

// versionName is a string tag Name that begins as a release's number does. A weekly snapshot's does not.
var versionName = regexp.MustCompile(`(?s)\A.{0,64}?\x08\x00\x04Name\x00.(\d{1,4}(?:\.\d{1,4}){1,3})`)

// Minecraft is the release that last saved the world's level, and empty if that cannot be told.
func (h Home) Minecraft() string {
	root, err := os.OpenRoot(h.Data())
	if err != nil {
		return ""
	}
	defer root.Close()
	level := loadedLevel(root)
	if levels := levelsIn(root.FS(), "."); level == "" && levels != nil {
		level = levels[0]
	}
	file, _, err := openRegular(root, path.Join(level, layers.LevelFile))
	if err != nil {
		return ""
	}
	defer file.Close()
	unpacked, err := gzip.NewReader(file)
	if err != nil {
		return ""
	}
	tags, _ := io.ReadAll(io.LimitReader(unpacked, levelFileLimit)) // A part may be enough.
	_, version, _ := bytes.Cut(tags, []byte(versionTag))
	if found := versionName.FindSubmatch(version); found != nil {
		return string(found[1])
	}
	return ""
}

// MinecraftRunBy is the version of the jar that a command or its script names at the top of the world, and empty if that
// cannot be told. If several jars fit, it is the newest.
func (h Home) MinecraftRunBy(command []string) (newest string) {
	root, err := os.OpenRoot(h.Data())
	if err != nil {
		return ""
	}
	defer root.Close()
	text := strings.Join(command, " ")
	for word := range strings.FieldsSeq(text) {
		text += "\n" + scriptText(root, path.Base(word))
	}
	entries, _ := list(root, ".") // What cannot be read does not tell.
	var named []string
	for _, jar := range jarPath.FindAllString(text, -1) {
		if dir, name := path.Split(jar); slices.Contains(ownDirs, dir) {
			named = append(named, name)
		}
	}
	for _, jar := range entries {
		matches := func(pattern string) bool { matched, _ := path.Match(pattern, jar.Name()); return matched }
		if !slices.ContainsFunc(named, matches) {
			continue
		}
		if version := minecraftIn(root, jar.Name()); domain.CompareVersions(version, newest) > 0 {
			newest = version
		}
	}
	return newest
}

// ownDirs are the ways in which a command or a script names the world's own directory. The last is a variable.
var ownDirs = []string{"", "./", "/data/", "*/"}

var (
	jarPath  = regexp.MustCompile(`[\w.*+/-]+\.jar\b`)
	comment  = regexp.MustCompile(`(?m)(^|\s)#.*`)
	variable = regexp.MustCompile(`\$(\{[^}]*\}|\w+)`)
)

// scriptText has a wildcard for each variable, and is empty for a file that is no text.
func scriptText(root *os.Root, name string) string {
	file, info, err := openRegular(root, name)
	if err != nil {
		return ""
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, scriptLimit)) // A part may be enough.
	if info.Size() > scriptLimit || bytes.IndexByte(text, 0) >= 0 {
		return ""
	}
	return variable.ReplaceAllString(comment.ReplaceAllString(string(text), ""), "*")
}

func minecraftIn(root *os.Root, name string) string {
	file, info, err := openRegular(root, name)
	if err != nil {
		return ""
	}
	defer file.Close()
	jar, err := zip.NewReader(file, info.Size())
	if err != nil {
		return ""
	}
	return layers.MinecraftIn(jar)
}
