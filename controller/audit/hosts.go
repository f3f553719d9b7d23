package audit

import (
	"fmt"

	"spawner/domain"
)

func hostSettings(s domain.HostSettings) string {
	return "take " + when(s.Deactivated, "no ") + "new servers" +
		when(s.Name != "", ", under the name "+s.Name) +
		when(s.MemoryCap > 0, ", with at most "+size(s.MemoryCap)+" of memory") +
		when(s.TargetVersion != "", ", aiming at version "+string(s.TargetVersion))
}

func hostUpdate(u domain.HostUpdate) string {
	switch version := string(u.Version); u.State {
	case domain.UpdateDone:
		return "finished its update to " + version
	case domain.UpdateFailed:
		return "failed to update to " + version + detail(u.Failure)
	default:
		return "was asked to " + when(u.Downgrade, "go back") + when(!u.Downgrade, "update") + " to " + version
	}
}

func foreignServers(f *domain.HostForeignChanged) string {
	if f.Taken == (domain.Resources{}) {
		return fmt.Sprintf("servers that the log does not know no longer took room on host %s", f.Host)
	}
	return fmt.Sprintf("servers that the log does not know took %s CPU and %s of memory on host %s", f.Taken.CPU, size(f.Taken.Memory), f.Host)
}
