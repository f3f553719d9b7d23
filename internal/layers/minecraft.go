package layers

import (
	"encoding/json"
	"io"
	"io/fs"
	"regexp"
)

const versionFileLimit = 1 << 20

// releaseID stops at a space, after which some of 1.14 have a hash.
var releaseID = regexp.MustCompile(`^\d[\w.-]{0,63}`)

// MinecraftIn is empty for a jar without Minecraft's version.json, which Mojang's and Paper's have since 1.14.
func MinecraftIn(jar fs.FS) string {
	entry, err := jar.Open("version.json")
	if err != nil {
		return ""
	}
	defer entry.Close()
	var version struct {
		ID string `json:"id"`
		// World tells Minecraft's file from any other of that name.
		World int `json:"world_version"`
	}
	if json.NewDecoder(io.LimitReader(entry, versionFileLimit)).Decode(&version) != nil || version.World == 0 {
		return ""
	}
	return releaseID.FindString(version.ID)
}
