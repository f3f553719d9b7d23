package groups

import (
	"spawner/domain"
	"spawner/internal/yamlfile"
)

// This package knows a group's keys, their defaults and how values are spelt. The domain judges the values.

var fileKeys = []string{
	"id", "type", "enabled", "variants", "capacity", "timeouts", "rollout", "routing", "matchmaking", "public",
	"scaling", "placement", "priority", "host", "open", "daily_backup", "schedule", "tags", "properties", "workflows",
}

// readFile returns a file's group, and the place of its ID.
func readFile(file *yamlfile.Value, resolve Resolver) (domain.GroupSpec, *yamlfile.Value) {
	fields := file.FieldsExcept(formerSections, fileKeys...)
	fields["id"].Required()
	spec := readSettings(fields)
	spec.File = file.File()
	spec.Variants = readVariants(fields["variants"].Required(), resolve)
	spec.Properties = readProperties(fields["properties"])
	reportProblems(file, spec)
	return spec, fields["id"]
}

// readSettings reads all that a file and a request spell alike.
func readSettings(fields map[string]*yamlfile.Value) domain.GroupSpec {
	spec := domain.GroupSpec{
		ID:        yamlfile.ID[domain.GroupID](fields["id"]),
		Type:      yamlfile.OneOf(fields["type"].Required(), domain.GroupTypes()...),
		Enabled:   fields["enabled"].Bool(true),
		Open:      fields["open"].Bool(false),
		Priority:  whole(fields["priority"], 0),
		Placement: readPlacement(fields["placement"]),
		Labels:    readLabels(fields),
	}
	switch {
	case spec.Type == domain.Persistent:
		spec.Capacity, spec.Host = domain.CapacityOf(1, 1), yamlfile.ID[domain.HostID](fields["host"])
		spec.NoDailyBackup = !fields["daily_backup"].Bool(true)
	case spec.Type != domain.Minigame && fields["scaling"].Given():
		spec.Scaling, spec.Capacity = readScaling(fields["scaling"])
		refuseGiven("cannot stand beside scaling, which sets the bounds", fields["capacity"])
	case spec.Type != domain.Minigame && !fields["type"].Failed() && !fields["capacity"].Given():
		fields["capacity"].Fail("is required, or else scaling")
	default:
		spec.Capacity = readCapacity(fields["capacity"].Required(), required)
	}
	switch {
	case spec.Type == domain.Minigame:
		spec.Matchmaking = readMatchmaking(fields["matchmaking"].Required())
	case spec.Type == domain.Persistent, spec.Scaling.Mode != "":
		spec.Routing = readRouting(fields["routing"], domain.DefaultMaximumPlayers)
	case spec.Type == domain.Hub:
		spec.Routing = readRouting(fields["routing"].Required(), 0, maximumPlayersKey, targetPlayersKey)
	case spec.Type != "" && fields["routing"].Given():
		spec.Routing = readRouting(fields["routing"], 0, maximumPlayersKey)
	}
	if spec.Type == domain.Proxy || spec.Type == domain.Persistent && fields["public"].Given() {
		spec.Public = readPublic(fields["public"])
	}
	spec.Schedule = readSchedule(fields["schedule"], spec.Type)
	spec.Timeouts = readTimeouts(fields["timeouts"], spec.Type)
	spec.Rollout.Soak = yamlfile.Parse(fields["rollout"].Fields("soak")["soak"], domain.DefaultSoak, parseTimeout)
	return spec
}

// reportProblems puts what the domain finds wrong at the keys that it names.
func reportProblems(root *yamlfile.Value, spec domain.GroupSpec) {
	if spec.Type != "" {
		for key, why := range spec.Type.MisplacedKeys() {
			refuseGiven(why, root.At(key))
		}
	}
	for _, problem := range spec.Problems(func(key string) bool { return root.At(key).Failed() }) {
		root.At(problem.Key).Fail("%s", problem.Message)
	}
}

func refuseGiven(why string, values ...*yamlfile.Value) {
	for _, value := range values {
		if value.Given() {
			value.Fail("%s", why)
		}
	}
}

// whole takes its range from the domain, so that the schema has it too.
func whole(value *yamlfile.Value, fallback int) int {
	least, most := domain.GroupRange(value.Name())
	return value.Int(fallback, least, most)
}

func required(value *yamlfile.Value) int { return whole(value.Required(), 0) }

func readVariants(list *yamlfile.Value, resolve Resolver) []domain.VariantChoice {
	choices := []domain.VariantChoice{}
	for _, item := range list.List() {
		fields := item.Fields("id", "enabled", "weight")
		choice := domain.VariantChoice{
			ID:      yamlfile.ID[domain.VariantID](fields["id"].Required()),
			Enabled: fields["enabled"].Bool(true),
			Weight:  whole(fields["weight"], 1),
		}
		if !fields["id"].Failed() {
			choice.Checksum = resolve(choice.ID, fields["id"])
		}
		choices = append(choices, choice)
	}
	return choices
}

func readCapacity(section *yamlfile.Value, read func(*yamlfile.Value) int) domain.Capacity {
	fields := section.Fields("minimum_instances", "maximum_instances", "minimum_warm_instances", "maximum_warm_instances")
	return domain.Capacity{
		MinimumInstances: read(fields["minimum_instances"]),
		MaximumInstances: read(fields["maximum_instances"]),
		MinimumWarm:      read(fields["minimum_warm_instances"]),
		MaximumWarm:      read(fields["maximum_warm_instances"]),
	}
}

const (
	maximumPlayersKey = "maximum_players_per_instance"
	targetPlayersKey  = "target_players_per_instance"
)

func readRouting(section *yamlfile.Value, usualMaximum int, requiredKeys ...string) domain.Routing {
	fields := section.Fields(maximumPlayersKey, targetPlayersKey)
	for _, key := range requiredKeys {
		fields[key].Required()
	}
	return domain.Routing{MaximumPlayers: whole(fields[maximumPlayersKey], usualMaximum), TargetPlayers: whole(fields[targetPlayersKey], 0)}
}

func readPublic(section *yamlfile.Value) domain.PublicEndpoint {
	fields := section.Fields("address", "port")
	return domain.PublicEndpoint{
		Address: yamlfile.Parse(fields["address"], domain.AnyAddress, func(text string) (string, error) { return text, nil }),
		Port:    uint16(whole(fields["port"], domain.MinecraftPort)),
	}
}
