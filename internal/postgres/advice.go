package postgres

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/shirou/gopsutil/v4/host"

	"spawner/internal/remedy"
)

// system is an operating system, in gopsutil's words.
type system struct{ name, family, version string }

func thisSystem(ctx context.Context) (s system) {
	s.name, s.family, s.version, _ = host.PlatformInformationWithContext(ctx) // an unknown one gets general advice
	return s
}

// lacking says why no PostgreSQL can run, and how to install one. A failed download is its detail.
func (s system) lacking(major int, detail error) error {
	problem := fmt.Errorf("PostgreSQL %d or newer is needed, or --database-url", oldestMajor)
	if major != anyMajor {
		problem = fmt.Errorf("the data was written by PostgreSQL %d, and no other version can read it", major)
	}
	if detail != nil {
		problem = fmt.Errorf("%w; %w", problem, detail)
	}
	return remedy.For(problem, s.installCommand(major))
}

func (s system) installCommand(major int) string {
	whole, _, _ := strings.Cut(s.version, ".")
	release, _ := strconv.Atoi(whole)
	packagesTooOld := release > 0 && (s.name == "ubuntu" && release < 24 || s.name == "debian" && release < 12)
	switch wanted := cmp.Or(major, pinnedMajor); {
	case s.name == "darwin":
		return fmt.Sprintf("brew install postgresql@%d", wanted)
	case s.family == "debian" && major == anyMajor && !packagesTooOld:
		return "sudo apt install postgresql"
	case s.family == "debian": // each release has one version, and PostgreSQL's own repository has all
		return fmt.Sprintf("sudo apt install postgresql-common && sudo /usr/share/postgresql-common/pgdg/apt.postgresql.org.sh && "+
			"sudo apt install postgresql-%d", wanted)
	case s.family == "rhel" && (release == 8 || release == 9):
		return fmt.Sprintf("sudo dnf module install postgresql:%d/server", cmp.Or(major, 16))
	case (s.family == "rhel" || s.family == "fedora") && major == anyMajor:
		return "sudo dnf install postgresql-server"
	case s.family == "alpine":
		return fmt.Sprintf("sudo apk add postgresql%d", wanted)
	default:
		return fmt.Sprintf("install PostgreSQL %d from https://www.postgresql.org/download/", wanted)
	}
}
