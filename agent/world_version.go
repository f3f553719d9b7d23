package agent

import (
	"cmp"
	"fmt"

	"spawner/domain"
)

// guardVersion compares what the files themselves say, once they are laid out. The log knows neither the version of a jar
// from a URL or a script, nor the one that a world has reached under such a jar or under VERSION: LATEST.
func (in *instance) guardVersion(variant domain.Variant, claim domain.WorldClaim) error {
	saved, known := in.world.Minecraft(), variant.GameVersion()
	runs := cmp.Or(in.world.MinecraftRunBy(variant.Command), known)
	switch order := domain.CompareVersions(runs, saved); {
	case saved == "" || runs == "":
	case order < 0:
		return fmt.Errorf("%s: give the server that version or a later one, or restore a backup from before it",
			domain.DescribeDowngrade(saved, runs))
	case order > 0 && known == "" && !claim.Fresh: // Otherwise the owner has seen to the backup.
		in.log.Info("backing up a world before its upgrade", "from", saved, "to", runs)
		if _, err := in.agent.worlds.saveBackup(in.wanted, in.world, saveSpec{}, nil); err != nil {
			return fmt.Errorf("its world is backed up before it leaves Minecraft %s, and that failed: %w", saved, err)
		}
	}
	return nil
}
