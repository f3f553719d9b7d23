package groups

import (
	"fmt"
	"math"
	"slices"

	"spawner/domain"
	"spawner/internal/yamlfile"
)

// countLimit is far above any real network. It catches slips, and keeps arithmetic from overflowing.
const countLimit = 1_000_000

// readGroup returns a file's group, and the place of its ID.
func readGroup(file *yamlfile.Value, resolve Resolver) (domain.GroupSpec, *yamlfile.Value) {
	fields := file.Fields("id", "type", "enabled", "variants", "capacity", "timeouts", "rollout", "routing", "matchmaking", "public",
		"scaling", "placement", "priority", "host", "tags", "properties", "workflows")
	spec := domain.GroupSpec{
		ID:        yamlfile.ID[domain.GroupID](fields["id"].Required()),
		Type:      yamlfile.OneOf(fields["type"].Required(), domain.GroupTypes()...),
		Enabled:   fields["enabled"].Bool(true),
		File:      file.File(),
		Variants:  readVariants(fields["variants"].Required(), resolve),
		Priority:  fields["priority"].Int(0, -countLimit, countLimit),
		Placement: readPlacement(fields["placement"]),
		Labels:    readLabels(fields),
	}
	if spec.Enabled && !fields["enabled"].Failed() && !slices.ContainsFunc(spec.Variants, isEnabled) {
		fields["variants"].Fail("needs an enabled variant, unless the group has enabled: false")
	}

	if !fields["type"].Failed() {
		refuseMisplaced(fields, spec.Type)
	}
	switch {
	case spec.Type == domain.Persistent:
		spec.Capacity, spec.Host = domain.CapacityOf(1, 1), yamlfile.ID[domain.HostID](fields["host"])
	case spec.Type != domain.Minigame && fields["scaling"].Given():
		spec.Scaling, spec.Capacity = readScaling(fields["scaling"])
		refuseGiven("cannot stand beside scaling, which sets the bounds", fields["capacity"])
	case spec.Type != domain.Minigame && !fields["type"].Failed() && !fields["capacity"].Given():
		fields["capacity"].Fail("is required, or else scaling")
	default:
		spec.Capacity = readCapacity(fields["capacity"].Required())
	}
	switch {
	case spec.Type == domain.Minigame:
		spec.Matchmaking = readMatchmaking(fields["matchmaking"].Required())
	case spec.Type == domain.Persistent, spec.Scaling.Mode != "":
		spec.Routing = readPlayerLimit(fields["routing"])
	case spec.Type == domain.Hub, spec.Type != "" && fields["routing"].Given():
		spec.Routing = readRouting(fields["routing"].Required())
	}
	if spec.Type == domain.Proxy || spec.Type == domain.Persistent && fields["public"].Given() {
		spec.Public = readPublic(fields["public"])
	}
	spec.Timeouts = readTimeouts(fields["timeouts"], spec.Type)
	spec.Rollout.Soak = yamlfile.Parse(fields["rollout"].Fields("soak")["soak"], domain.DefaultSoak, parseDuration)
	return spec, fields["id"]
}

// refuseMisplaced reports the keys that do not apply to this type of group, where ignoring them would mislead.
func refuseMisplaced(fields map[string]*yamlfile.Value, groupType domain.GroupType) {
	if groupType == domain.Persistent {
		refuseGiven("does not apply to a persistent server, which is exactly one on its host",
			fields["capacity"], fields["scaling"], fields["rollout"])
		return
	}
	refuseGiven("is only for persistent servers; use placement", fields["host"])
	if groupType != domain.Proxy {
		refuseGiven("is only for proxies; players reach other servers through one", fields["public"])
	}
	if groupType == domain.Minigame {
		refuseGiven("does not apply to a minigame, which scales by its queue; use capacity", fields["scaling"])
	}
}

func refuseGiven(why string, values ...*yamlfile.Value) {
	for _, value := range values {
		if value.Given() {
			value.Fail("%s", why)
		}
	}
}

func isEnabled(choice domain.VariantChoice) bool { return choice.Enabled }

func readVariants(list *yamlfile.Value, resolve Resolver) []domain.VariantChoice {
	choices := []domain.VariantChoice{}
	listed := make(map[domain.VariantID]bool)
	for _, item := range list.List() {
		fields := item.Fields("id", "enabled", "weight")
		choice := domain.VariantChoice{
			ID:      yamlfile.ID[domain.VariantID](fields["id"].Required()),
			Enabled: fields["enabled"].Bool(true),
			Weight:  fields["weight"].Int(1, 1, countLimit),
		}
		if listed[choice.ID] {
			fields["id"].Fail("%q is listed twice", choice.ID)
		}
		if !fields["id"].Failed() {
			choice.Checksum = resolve(choice.ID, fields["id"])
		}
		listed[choice.ID] = true
		choices = append(choices, choice)
	}
	return choices
}

func readCapacity(section *yamlfile.Value) domain.Capacity {
	fields := section.Fields("minimum_instances", "maximum_instances", "minimum_warm_instances", "maximum_warm_instances")
	minimum := required(fields["minimum_instances"], 0, domain.InstancesLimit)
	maximum := required(fields["maximum_instances"], 1, domain.InstancesLimit)
	minimumWarm := required(fields["minimum_warm_instances"], 0, domain.InstancesLimit)
	maximumWarm := required(fields["maximum_warm_instances"], 0, domain.InstancesLimit)
	minimum.atMost(maximum)
	minimumWarm.atMost(maximumWarm)
	maximumWarm.atMost(maximum)
	return domain.Capacity{
		MinimumInstances: minimum.n,
		MaximumInstances: maximum.n,
		MinimumWarm:      minimumWarm.n,
		MaximumWarm:      maximumWarm.n,
	}
}

func readRouting(section *yamlfile.Value) domain.Routing {
	fields := section.Fields("maximum_players_per_instance", "target_players_per_instance")
	maximum := required(fields["maximum_players_per_instance"], 1, countLimit)
	target := required(fields["target_players_per_instance"], 1, countLimit)
	target.atMost(maximum)
	return domain.Routing{MaximumPlayers: maximum.n, TargetPlayers: target.n}
}

// readPlayerLimit is [readRouting] for a group that has no soft target.
func readPlayerLimit(section *yamlfile.Value) domain.Routing {
	noTarget := map[string]string{"target_players_per_instance": "applies only to a group that scales by capacity"}
	fields := section.FieldsExcept(noTarget, "maximum_players_per_instance")
	return domain.Routing{MaximumPlayers: fields["maximum_players_per_instance"].Int(domain.DefaultMaximumPlayers, 1, countLimit)}
}

func readPublic(section *yamlfile.Value) domain.PublicEndpoint {
	fields := section.Fields("address", "port")
	return domain.PublicEndpoint{
		Address: yamlfile.Parse(fields["address"], "0.0.0.0", func(text string) (string, error) {
			if !(domain.PublicEndpoint{Address: text, Port: domain.MinecraftPort}).AddrPort().IsValid() {
				return "", fmt.Errorf("must be an IP address to listen on, such as 0.0.0.0, not %.80q", text)
			}
			return text, nil
		}),
		Port: uint16(fields["port"].Int(domain.MinecraftPort, 1, math.MaxUint16)),
	}
}

// count is a number with its location in the file, so that a rule that compares two numbers can point at one.
type count struct {
	*yamlfile.Value
	n int
}

func required(value *yamlfile.Value, least, most int) count {
	return count{value, value.Required().Int(0, least, most)}
}

func (c count) atMost(limit count) {
	if c.n > limit.n && !limit.Failed() {
		c.Fail("is %d, which is more than %s (%d)", c.n, limit.Name(), limit.n)
	}
}
