package audit

import (
	"fmt"

	"spawner/domain"
)

func (*narrator) ofWorlds(e decodedEvent) string {
	f, concerned := e.fact.(*domain.WorldHandled)
	if !concerned {
		return ""
	}
	world := fmt.Sprintf("the world of %s on host %s", f.Group, f.Host)
	archive := fmt.Sprintf("an archive of %s with SHA-256 %.12s", f.Size.Brief(), f.Checksum)
	if f.Act == domain.WorldRestored {
		return world + " was restored from " + archive + when(f.Replaced != "", ", and the one before was kept as "+f.Replaced)
	}
	world = when(f.Replaced != "", "the replaced copy "+f.Replaced+" of ") + world
	switch f.Act {
	case domain.WorldBackedUp:
		return world + " was backed up to " + archive
	case domain.WorldExported:
		return "a map was exported from " + world
	case domain.WorldAdopted:
		return world + " was adopted, so this log may start it"
	default:
		return world + " was deleted"
	}
}
