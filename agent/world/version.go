package world

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path"
	"regexp"

	"spawner/internal/layers"
)

const (
	levelFileLimit = 16 << 20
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
