package dashboard

import (
	"fmt"
	"strings"

	"spawner/api/wire"
	"spawner/domain"
)

// blockLimit is the most blocks that a pool is drawn with. In a larger pool each stands for several servers.
const blockLimit = 12

// pool is a warm pool as a row of blocks, up to its maximum.
type pool struct {
	// Blocks holds classes: ready, booting, missing below the minimum, or else room.
	Blocks []string
	Label  string
	Least  int
}

func poolOf(g wire.Group) pool {
	census, bounds := g.Census, g.Bounds()
	least := bounds.MinimumWarm
	if g.Scaling.Mode != "" || g.Type == domain.Persistent { // all its servers are open
		least = bounds.MinimumInstances
	}
	whole := max(bounds.MaximumWarm, census.WarmReady+census.WarmPending)
	each := max(1, (whole+blockLimit-1)/blockLimit)
	label := fmt.Sprintf("%d ready and %d starting; it keeps %d to %d", census.WarmReady, census.WarmPending, least, bounds.MaximumWarm)
	p := pool{Least: least, Label: label}
	for first := 0; first < whole; first += each {
		switch {
		case first < census.WarmReady:
			p.Blocks = append(p.Blocks, "ready")
		case first < census.WarmReady+census.WarmPending:
			p.Blocks = append(p.Blocks, "booting")
		case first < least && g.Enabled:
			p.Blocks = append(p.Blocks, "missing")
		default:
			p.Blocks = append(p.Blocks, "room")
		}
	}
	return p
}

// portion is how much of one of a host's resources is reserved.
type portion struct {
	Percent int
	Label   string
}

type reservations struct{ CPU, Memory portion }

func share(h wire.Host) reservations {
	total := h.Allocatable
	reserved, all := size(h.Reserved.Memory), size(total.Memory)
	if _, unit, _ := strings.Cut(all, " "); h.Reserved.Memory == 0 {
		reserved = "0"
	} else {
		reserved = strings.TrimSuffix(reserved, " "+unit)
	}
	return reservations{
		CPU:    portion{percent(h.Reserved.CPU, total.CPU), fmt.Sprintf("%s of %s", h.Reserved.CPU, total.CPU)},
		Memory: portion{percent(h.Reserved.Memory, total.Memory), reserved + " of " + all},
	}
}

func percent[N domain.Millicores | domain.Bytes](part, whole N) int {
	return int(min(100, 100*float64(part)/float64(max(whole, 1))))
}
