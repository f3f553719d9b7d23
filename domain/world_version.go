package domain

import (
	"fmt"
	"slices"
)

const downgradeRemedy = "to go back, apply the older version with `enabled: false`, restore a backup from before the upgrade, and enable it"

// newestVersion is the newest version of Minecraft that the group may start, and empty if none is known.
func (s *State) newestVersion(g *Group) (newest string) {
	for _, choice := range g.choices {
		if version := s.variants[choice.Checksum].GameVersion(); choice.Enabled && CompareVersions(version, newest) > 0 {
			newest = version
		}
	}
	return newest
}

func (g *Group) isDowngrade(v *Variant) bool {
	return g.HasWorld() && v.GameVersion() != "" && CompareVersions(v.GameVersion(), g.World.Minecraft) < 0
}

func (g *Group) describeDowngrade(v *Variant) string {
	return DescribeDowngrade(g.World.Minecraft, v.GameVersion())
}

// DescribeDowngrade says why a server does not start on an older version.
func DescribeDowngrade(world, server string) string {
	return fmt.Sprintf("its world has run on Minecraft %s, and %s would damage it", world, server)
}

// mayFallBack says that v leaves the version to its image, and asks that for something else than the group has so far.
// The latest of one kind of server can be older than the latest of another, and nobody can tell before it starts.
func (s *State) mayFallBack(g *Group, v *Variant) bool {
	return g.HasWorld() && v.imageChoosesVersion() && slices.ContainsFunc(g.choices, func(choice VariantChoice) bool {
		had := s.variants[choice.Checksum]
		return choice.Enabled && (had.imageSetting("TYPE", "VANILLA") != v.imageSetting("TYPE", "VANILLA") ||
			had.GameVersion() == "" && had.imageSetting("VERSION", "LATEST") != v.imageSetting("VERSION", "LATEST"))
	})
}

// checkVersion refuses a variant that would damage a group's world.
func (s *State) checkVersion(spec GroupSpec, v *Variant) error {
	switch g := s.groups[spec.ID]; {
	case g == nil || v == nil || spec.Type != Persistent || !spec.Enabled:
	case g.isDowngrade(v):
		return refuse(Conflict, "group %s: %s; %s", g.ID, g.describeDowngrade(v), downgradeRemedy)
	case !slices.ContainsFunc(g.choices, func(had VariantChoice) bool { return had.Checksum == v.Checksum }) && s.mayFallBack(g, v):
		return refuse(Conflict, "group %s: the latest Minecraft of that server may be older than its world, and damage it; "+
			"give VERSION a number", g.ID)
	}
	return nil
}

// checkVersionsAmong is [State.checkVersion] for a group that lists variants. Those that are not given are known already.
func (s *State) checkVersionsAmong(spec GroupSpec, given []Variant) error {
	for _, choice := range spec.Variants {
		v := s.variants[choice.Checksum]
		if at := slices.IndexFunc(given, func(v Variant) bool { return v.Checksum == choice.Checksum }); at >= 0 {
			v = &given[at]
		}
		if err := s.checkVersion(spec, v); choice.Enabled && err != nil {
			return err
		}
	}
	return nil
}

// checkVersionOf is [State.checkVersion] for a group of the API's.
func (s *State) checkVersionOf(spec GroupSpec, c catalog) error {
	if !spec.HasRecipe() {
		return s.checkVersionsAmong(spec, nil)
	}
	v, _ := c.variantFor(spec) // a recipe that makes none is refused for that
	return s.checkVersion(spec, v)
}

// checkBackupVersion refuses to restore a world that the group could not then start.
func (s *State) checkBackupVersion(g *Group, c StartJob) error {
	if version := s.newestVersion(g); g.Enabled && version != "" && CompareVersions(version, c.Minecraft) < 0 {
		return refuse(Conflict, "that backup is of Minecraft %.64s, and %s runs %s, which would damage it: "+
			"restore an older backup, or upgrade the group first", c.Minecraft, g.ID, version)
	}
	return nil
}

// versionBlocker keeps an older Minecraft out of a world, and any other until the world is backed up.
func (s *State) versionBlocker(g *Group) (blocker Blocker) {
	for _, choice := range g.choices {
		switch v := s.variants[choice.Checksum]; {
		case !choice.Enabled || !g.HasWorld() || g.World.Minecraft == "" || v.GameVersion() == g.World.Minecraft:
		case g.isDowngrade(v):
			return Blocker{WorldTooNew, g.describeDowngrade(v) + "; " + downgradeRemedy}
		case !g.World.Upgradable:
			blocker = Blocker{AwaitingBackup, fmt.Sprintf("its world is backed up before it leaves Minecraft %s", g.World.Minecraft)}
		}
	}
	return blocker
}
