package audit

import (
	"cmp"
	"fmt"

	"spawner/domain"
)

func (n *narrator) ofStaff(e decodedEvent) string {
	switch f := e.fact.(type) {
	case *domain.StaffActed:
		if f.By == (domain.PlayerID{}) {
			return n.ofAct(f)
		}
		return n.ofAct(f) + ", as " + n.player(f.By) + " ordered in the game"
	case *domain.MaintenanceChanged:
		what := cmp.Or(when(f.Group != "", "group "+string(f.Group)), "the network")
		return what + cmp.Or(when(f.On, " was put in maintenance"+detail(f.Message)), " was taken out of maintenance")
	case *domain.ExemptionChanged:
		return n.player(f.Player) + " was " + when(!f.Exempt, "no longer ") + "allowed to join during maintenance"
	case *domain.ListingChanged:
		return "the MOTD became " + cmp.Or(when(f.MOTD != "", fmt.Sprintf("%q", f.MOTD)), "each proxy's own") +
			when(f.MaximumPlayers != 0, ", with room for "+count(f.MaximumPlayers, "player"))
	}
	return ""
}

func (n *narrator) ofAct(f *domain.StaffActed) string {
	switch f.Act {
	case domain.ActSend:
		return fmt.Sprintf("%s was directed to %s", n.player(f.Player), f.Group)
	case domain.ActKick:
		return n.player(f.Player) + " was kicked off the network"
	case domain.ActBroadcast:
		return "a message was sent to all players"
	case domain.ActCommand:
		return "a command was sent to every server of " + string(f.Group)
	default:
		return "the name of " + n.player(f.Player) + " was erased"
	}
}

// ofAccess says why players cannot get to a group.
func (o *currentStatus) ofAccess(g *domain.Group) {
	if o.state.InMaintenance(g.ID) {
		o.say("it is in maintenance, and lets in only those whom `spawner maintenance` lists")
	}
	if g.IsProxy() && o.state.InMaintenance("") {
		o.say("the network is in maintenance, and lets in only those whom `spawner maintenance` lists")
	}
	if (g.Type == domain.Plain || g.Type == domain.Persistent) && !g.Open && !g.IsProxy() {
		o.say("only staff can go there, since it does not have `open: true`")
	}
}
