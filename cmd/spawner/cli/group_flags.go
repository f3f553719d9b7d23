package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/templates"
)

// groupFlags describe a group that has no file. Only those that are given count.
type groupFlags struct {
	name       *string
	groupType  *domain.GroupType
	active     *bool
	port       *int
	maxPlayers *int
	priority   *int
	tags       []string
	properties *domain.Properties

	variants []string
	runs     struct {
		blueprint, image string
		memory, heap     *domain.Bytes
		cpu              *float64
	}

	minServers, maxServers *int
	scaling                struct {
		mode      *domain.ScalingMode
		threshold *float64
		slots     *int
		idleTime  *wire.FileDuration
	}
	warm  struct{ minimum, maximum *int }
	match struct{ teams, teamSize, minPlayers *int }

	host        domain.HostID
	allow, deny []string
}

func addGroupFlags(flags *pflag.FlagSet) *groupFlags {
	f := new(groupFlags)
	optional(flags, &f.groupType, "type", "plain (or server), hub (or lobby), minigame or proxy (default: plain)", parseGroupType)
	optionalBool(flags, &f.active, "active", "whether it runs (default: true)")
	optional(flags, &f.port, "public-port", "the port on which a proxy listens (default: 25565)", strconv.Atoi)
	optional(flags, &f.maxPlayers, "max-players", "the players that each server takes (default: 50, or a minigame's full teams)", parseCount)
	optional(flags, &f.priority, "priority", "higher gets room on the hosts first", strconv.Atoi)
	flags.StringSliceVar(&f.tags, "tags", nil, "its tags, which also select templates")
	optional(flags, &f.properties, "properties", "a JSON object, which is merged into its properties", parseProperties)

	flags.StringSliceVar(&f.variants, "variants", nil, "the variants that it runs, from those that group files list")
	flags.StringVar(&f.runs.blueprint, "blueprint", "", "the blueprint that it runs in place of variants, by name or ID")
	flags.StringVar(&f.runs.image, "image", "", "the image that it runs, in place of a blueprint")
	optional(flags, &f.runs.memory, "max-memory", "the memory that each server reserves, such as 2G", templates.ParseMemory)
	optional(flags, &f.runs.heap, "min-memory", "Java's initial heap", templates.ParseMemory)
	optional(flags, &f.runs.cpu, "cores", "the cores that each server reserves (default: 0.1)", parseFloat)

	optional(flags, &f.minServers, "scaling-min", "the fewest servers", strconv.Atoi)
	optional(flags, &f.maxServers, "scaling-max", "the most servers (default: the fewest, and for a minigame at least 1)", strconv.Atoi)
	optional(flags, &f.scaling.mode, "scaling-mode", "SLOTS or SERVER (default: SLOTS)", domain.ParseScalingMode)
	optional(flags, &f.scaling.threshold, "player-threshold", "the share of places at which it counts as full (default: 0.75)", parseFloat)
	optional(flags, &f.scaling.slots, "available-slots", "the places to keep free", strconv.Atoi)
	optional(flags, &f.scaling.idleTime, "idle-time", "how long a needless server is left empty (default: 3m)", parseFileDuration)

	optional(flags, &f.warm.minimum, "warm-min", "the fewest servers that a minigame keeps ready (default: 0)", strconv.Atoi)
	optional(flags, &f.warm.maximum, "warm-max", "the most that it keeps ready (default: the fewest)", strconv.Atoi)
	optional(flags, &f.match.teams, "teams", "the teams in a minigame's match", strconv.Atoi)
	optional(flags, &f.match.teamSize, "team-size", "the most players in a team", strconv.Atoi)
	optional(flags, &f.match.minPlayers, "min-players", "the fewest players that make a match (default: the most)", strconv.Atoi)

	flags.StringSliceVar(&f.allow, "allow-hosts", nil, "the only hosts that it may use, the preferred first")
	flags.StringSliceVar(&f.deny, "deny-hosts", nil, "the hosts that it may not use; \"\" allows all again")
	flags.StringVar((*string)(&f.host), "serverhost", "", "the host of a persistent server's world (default: where it first starts)")
	return f
}

func parseGroupType(text string) (domain.GroupType, error) {
	switch name := strings.ToLower(text); domain.GroupType(name) {
	case "server":
		return domain.Plain, nil
	case "lobby":
		return domain.Hub, nil
	case domain.Plain, domain.Hub, domain.Minigame, domain.Proxy:
		return domain.GroupType(name), nil
	default:
		return "", errors.New("must be plain, hub, minigame or proxy")
	}
}

// parseCount refuses zero, which a definition would take for a number that is not given.
func parseCount(text string) (int, error) {
	count, err := strconv.Atoi(text)
	if err == nil && count < 1 {
		err = errors.New("must be at least 1")
	}
	return count, err
}

func parseProperties(text string) (p domain.Properties, err error) {
	err = p.UnmarshalJSON([]byte(text))
	return p, err
}

func parseFileDuration(text string) (d wire.FileDuration, err error) {
	err = d.UnmarshalText([]byte(text))
	return d, err
}

// applyTo changes what the flags name, and refuses those that the group has no use for. The controller judges the result.
func (f *groupFlags) applyTo(d *wire.GroupDefinition) error {
	setGiven(&d.Name, f.name)
	setGiven(&d.Priority, f.priority)
	d.Enabled = cmp.Or(f.active, d.Enabled)
	if f.tags != nil {
		d.Tags = f.tags
	}
	if f.properties != nil {
		d.Properties = d.Properties.Merge(*f.properties)
	}
	return cmp.Or(f.applyType(d), f.applyRuns(d), f.applySize(d), f.applyPlayers(d), f.applyPlacement(d))
}

func setGiven[T any](field, given *T) { *field = *cmp.Or(given, field) }

func isZero[T comparable](value T) bool { return value == *new(T) }

// applyType lets a persistent server stay one, since its type says only whether it is a proxy.
func (f *groupFlags) applyType(d *wire.GroupDefinition) error {
	wasProxy := d.Public != nil
	if f.groupType != nil {
		switch wanted := *f.groupType; {
		case d.Type != domain.Persistent:
			d.Type = wanted
		case wanted != domain.Plain && wanted != domain.Proxy:
			return errors.New("a persistent server is a plain server or a proxy")
		}
		if d.Public = cmp.Or(d.Public, &wire.GroupPublic{}); *f.groupType != domain.Proxy {
			d.Public = nil
		}
	}
	if d.Public == nil {
		if f.port != nil {
			return errors.New("--public-port is only for a proxy")
		}
		return nil
	}
	if f.properties != nil || !wasProxy {
		if err := followPortProperty(d); err != nil {
			return err
		}
	}
	setGiven(&d.Public.Port, f.port)
	return nil
}

// followPortProperty honours start-port, which is how /v0 names a proxy's port.
func followPortProperty(d *wire.GroupDefinition) (err error) {
	var named struct {
		Port json.Number `json:"start-port"`
	}
	if err = json.Unmarshal([]byte(cmp.Or(d.Properties, "{}")), &named); err == nil && named.Port != "" {
		d.Public.Port, err = parseCount(string(named.Port))
	}
	if err != nil {
		return errors.New("the property start-port must be a port's number")
	}
	return nil
}

func (f *groupFlags) applyRuns(d *wire.GroupDefinition) error {
	runs := f.runs
	switch {
	case runs.blueprint != "" && runs.image != "":
		return errors.New("give --blueprint or --image, not both")
	case f.variants != nil && !isZero(runs):
		return errors.New("variants have their own image, memory and cores, so --variants takes no flag for those")
	case f.variants != nil:
		d.Runs, d.Variants = nil, chooseVariants(f.variants, d.Variants)
		return nil
	case runs.blueprint != "" || runs.image != "":
		d.Runs, d.Variants = cmp.Or(d.Runs, &wire.GroupRuns{}), nil
		d.Runs.Blueprint, d.Runs.Image = runs.blueprint, runs.image
	case d.Runs == nil && !isZero(runs):
		return fmt.Errorf("group %s runs variants, whose files set their memory and cores", d.ID)
	case d.Runs == nil:
		return nil
	}
	if runs.memory != nil {
		d.Runs.Memory = runs.memory.String()
	}
	if runs.heap != nil {
		d.Runs.InitialHeap = runs.heap.String()
	}
	setGiven(&d.Runs.CPU, runs.cpu)
	return nil
}

// chooseVariants keeps the settings of those that stay.
func chooseVariants(ids []string, before []wire.GroupChoice) []wire.GroupChoice {
	chosen := make([]wire.GroupChoice, len(ids))
	for n, id := range ids {
		chosen[n].ID = domain.VariantID(id)
		for _, variant := range before {
			if variant.ID == chosen[n].ID {
				chosen[n] = variant
			}
		}
	}
	return chosen
}

func (f *groupFlags) applySize(d *wire.GroupDefinition) error {
	if d.Type == domain.Minigame && d.Scaling != nil {
		d.Capacity = &wire.GroupCapacity{MinimumInstances: d.Scaling.MinServers, MaximumInstances: max(d.Scaling.MaxServers, 1)}
		d.Scaling = nil
	}
	switch {
	case d.Type == domain.Persistent:
		if f.minServers != nil || f.maxServers != nil || !isZero(f.scaling) || !isZero(f.warm) || f.allow != nil || f.deny != nil {
			return errors.New("a persistent server is one server on one host, so it takes no flag of scaling or placement but --serverhost")
		}
	case d.Capacity != nil:
		if !isZero(f.scaling) {
			return errors.New("this group keeps servers warm and has no scaling mode: use --warm-min and --warm-max")
		}
		setBounds(&d.Capacity.MinimumInstances, &d.Capacity.MaximumInstances, f.minServers, f.maxServers)
		setBounds(&d.Capacity.MinimumWarm, &d.Capacity.MaximumWarm, f.warm.minimum, f.warm.maximum)
	case !isZero(f.warm):
		return errors.New("this group has a scaling mode and keeps no servers warm: use --available-slots")
	default:
		s := d.Scaling
		setBounds(&s.MinServers, &s.MaxServers, f.minServers, f.maxServers)
		setGiven(&s.Mode, f.scaling.mode)
		setGiven(&s.AvailableSlots, f.scaling.slots)
		s.Threshold, s.ScaleDown.IdleTime = cmp.Or(f.scaling.threshold, s.Threshold), cmp.Or(f.scaling.idleTime, s.ScaleDown.IdleTime)
		if s.Mode == domain.ScaleByServers { // which has no use for these
			s.AvailableSlots, s.ScaleDown.IdleTime = 0, nil
		}
	}
	return nil
}

// setBounds lets a maximum that is not given rise with the minimum.
func setBounds(minimum, maximum, givenMinimum, givenMaximum *int) {
	setGiven(minimum, givenMinimum)
	*maximum = max(*maximum, *minimum)
	setGiven(maximum, givenMaximum)
}

func (f *groupFlags) applyPlayers(d *wire.GroupDefinition) error {
	if d.Type != domain.Minigame {
		if !isZero(f.match) {
			return errors.New("--teams, --team-size and --min-players are only for --type minigame")
		}
		setGiven(&d.Routing.MaximumPlayers, f.maxPlayers)
		d.Routing.TargetPlayers = min(d.Routing.TargetPlayers, d.Routing.MaximumPlayers)
		return nil
	}
	if d.Matchmaking == nil && (f.match.teams == nil || f.match.teamSize == nil) {
		return errors.New("a minigame needs --teams and --team-size")
	}
	m := cmp.Or(d.Matchmaking, &wire.GroupMatchmaking{})
	onlyFull := m.MinimumPlayers == m.MaximumPlayers
	if f.match.teams != nil || f.match.teamSize != nil {
		setGiven(&m.TeamCount, f.match.teams)
		setGiven(&m.TeamSize, f.match.teamSize)
		m.MaximumPlayers = m.TeamCount * m.TeamSize
	}
	if setGiven(&m.MaximumPlayers, f.maxPlayers); onlyFull {
		m.MinimumPlayers = m.MaximumPlayers
	}
	setGiven(&m.MinimumPlayers, f.match.minPlayers)
	d.Matchmaking = m
	return nil
}

func (f *groupFlags) applyPlacement(d *wire.GroupDefinition) error {
	switch {
	case d.Type != domain.Persistent && f.host != "":
		return errors.New("--serverhost is only for a persistent server; use --allow-hosts")
	case f.allow != nil && f.deny != nil:
		return errors.New("give --allow-hosts or --deny-hosts, not both")
	case f.allow != nil:
		d.Placement = wire.GroupPlacement{Allow: f.allow, Prefer: f.allow}
	case f.deny != nil && d.Placement.Allow != nil:
		d.Placement = wire.GroupPlacement{Deny: f.deny}
	case f.deny != nil:
		d.Placement.Deny = f.deny
	}
	d.Host = cmp.Or(f.host, d.Host)
	return nil
}
