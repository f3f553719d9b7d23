package audit

import (
	"fmt"

	"spawner/domain"
)

func (n *narrator) ofCatalog(e decodedEvent) string {
	switch f := e.fact.(type) {
	case *domain.GroupDeleted:
		return fmt.Sprintf("group %s was deleted", f.Group)
	case *domain.GroupForgotten:
		return fmt.Sprintf("nothing was left of the deleted group %s", f.Group)
	case *domain.GroupStartRefused:
		return "a start that was asked for was refused" + detail(f.Reason)
	case *domain.GroupRefusedStartsCleared:
		return fmt.Sprintf("the refused starts of group %s were cleared", f.Group)
	case *domain.TemplatesListed:
		return fmt.Sprintf("the directory held %s for groups without a file", count(len(f.Templates), "template"))
	case *domain.ConfigurationApplied:
		return describeApply(f.Apply)
	case *domain.BlueprintDefined:
		if f.New {
			return fmt.Sprintf("blueprint %s was created", f.Blueprint.Name)
		}
		return fmt.Sprintf("blueprint %s was changed", f.Blueprint.Name)
	case *domain.BlueprintDeleted:
		return fmt.Sprintf("blueprint %s was deleted", f.Name)
	case *domain.PluginDefined:
		p := f.Plugin
		return fmt.Sprintf("plugin %s was defined, from %s %s", p.Name, p.Site, domain.ConcealLocation(p.Site, p.Location))
	case *domain.PluginDeleted:
		return fmt.Sprintf("plugin %s was deleted", f.Name)
	case *domain.InstanceAdjusted:
		return "the settings of server " + n.server(f.Instance) + " were changed" + when(f.Held, ", and it was held for a game")
	}
	return ""
}

func describeApply(a domain.Apply) string {
	switch {
	case a.Tree == "":
		return fmt.Sprintf("apply %d brought a configuration without its files", a.Number)
	case a.Restores != 0:
		return fmt.Sprintf("apply %d went back to the files of apply %d", a.Number, a.Restores)
	default:
		return fmt.Sprintf("apply %d changed %s", a.Number, a.Brief())
	}
}

func describeGroup(g domain.GroupSpec) string {
	bounds := g.Capacity
	servers := rangeStart(bounds.MinimumInstances, bounds.MaximumInstances) + count(bounds.MaximumInstances, "server")
	switch {
	case !g.Enabled:
		return fmt.Sprintf("group %s was disabled", g.ID)
	case g.Type == domain.Persistent:
		return fmt.Sprintf("group %s was configured as a persistent server%s", g.ID, when(g.Host != "", " on host "+string(g.Host)))
	case g.Scaling.Mode != "":
		return fmt.Sprintf("group %s was configured as a %s group with %s, in the scaling mode %s", g.ID, g.Type, servers, g.Scaling.Mode)
	default:
		return fmt.Sprintf("group %s was configured as a %s%s with %s, and to keep %s%d warm",
			g.ID, g.Type, when(g.Type == domain.Plain, " group"),
			servers, rangeStart(bounds.MinimumWarm, bounds.MaximumWarm), bounds.MaximumWarm)
	}
}
