package domain

import (
	"cmp"
	"strings"
)

// GameVersion is the Minecraft version that a variant's server is asked to be. It is empty where the variant does not
// say, as for the newest version or a proxy.
func (v Variant) GameVersion() string {
	version := v.Minecraft
	if v.runsItzgServer() {
		version = v.Environment["VERSION"]
	}
	for _, d := range v.Downloads {
		if d.Source.fromMaker() && d.Source.Location != "velocity" {
			version = d.Source.Version
		}
	}
	if !versionNumbers.MatchString(version) {
		return ""
	}
	return version
}

func (v Variant) runsItzgServer() bool {
	return len(v.Command) == 0 && strings.Contains(v.Image, "itzg/minecraft-server")
}

func (v Variant) imageChoosesVersion() bool { return v.runsItzgServer() && v.GameVersion() == "" }

// imageSetting reads a variable as the itzg image does.
func (v Variant) imageSetting(name, otherwise string) string {
	return strings.ToUpper(cmp.Or(v.Environment[name], otherwise))
}
