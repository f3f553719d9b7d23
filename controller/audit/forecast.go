package audit

import (
	"fmt"
	"time"

	"spawner/domain"
)

func (*narrator) ofForecasts(e decodedEvent) string {
	switch f, concerned := e.fact.(*domain.GroupForecastChanged); {
	case !concerned:
		return ""
	case f.Players == 0:
		return fmt.Sprintf("group %s no longer expected more players", f.Group)
	default:
		return fmt.Sprintf("group %s expected %s within a boot of %s", f.Group, count(f.Players, "more player"), bootOf(f.Forecast))
	}
}

func (*narrator) ofKeptRoom(e decodedEvent) string {
	switch f, concerned := e.fact.(*domain.GroupRoomKept); {
	case !concerned:
		return ""
	case f.Room.Host == "":
		return fmt.Sprintf("room was no longer kept for group %s", f.Group)
	default:
		return fmt.Sprintf("host %s began to keep room for group %s, whose next server needs %s CPU and %s of memory",
			f.Room.Host, f.Group, f.Room.Need.CPU, f.Room.Need.Memory)
	}
}

func bootOf(f domain.Forecast) string {
	return domain.Duration(time.Duration(f.Boot).Round(100 * time.Millisecond)).Brief()
}

// ofOutlook shows the sum behind a floating pool.
func (o *currentStatus) ofOutlook(g *domain.Group) {
	sum, bounds := g.Outlook(), g.Bounds()
	switch {
	case !g.Floats():
		return
	case sum.Players == 0:
		o.say("it expects too few players to start servers ahead of them")
		return
	case g.Type == domain.Hub:
		o.say("a server takes %s to start, and by then it expects %d present + %d more = %s, who need %s at a target of %d each",
			bootOf(sum.Forecast), sum.Present, sum.Players, count(sum.Present+sum.Players, "player"),
			count(sum.Servers, "server"), g.Routing.TargetPlayers)
	default:
		o.say("a server takes %s to start, and in that time it allows for %d queued + %d expected + %d as a margin = %s, "+
			"who need %s at %d a match", bootOf(sum.Forecast), sum.Present, sum.Players, sum.Margin,
			count(sum.Present+sum.Players+sum.Margin, "player"), count(sum.Servers, "warm server"), sum.MatchSize)
	}
	switch {
	case sum.Wanted > sum.Servers:
		o.say("its minimum raises that to %d", sum.Wanted)
	case sum.Wanted < sum.Servers && g.Type == domain.Hub && sum.Wanted == bounds.MaximumInstances:
		o.say("its maximum_instances holds that to %d", sum.Wanted)
	case sum.Wanted < sum.Servers:
		o.say("its maximum_warm_instances holds that to %d", sum.Wanted)
	}
}
