package domain

import (
	"cmp"
	"fmt"
)

// startOption is a variant that a group could start now, and where.
type startOption struct {
	choice VariantChoice
	host   *Host
}

// startOptions returns the choices that fit a host and are the most
// under-represented in the warm pool, or else why there are none.
func (s *State) startOptions(choices []VariantChoice, g *Group, now Time, overrides startOverrides) ([]startOption, BlockerCause) {
	switch {
	case !g.Enabled:
		return nil, GroupDisabled
	case g.HasRecipe() && len(g.Variants) == 0:
		return nil, NothingToRun
	case g.awaitsPredecessor():
		return nil, PredecessorAlive
	case s.WorldBlocker(g).Cause != "":
		return nil, s.WorldBlocker(g).Cause
	case s.awaitedDownload(choices) != nil:
		return nil, DownloadMissing
	case g.pool.active >= g.Bounds().MaximumInstances+overrides.surge:
		return nil, GroupMaximumReached
	}
	var options []startOption
	cause := VariantsFailing
	for _, choice := range choices {
		if !s.mayStart(g, choice, now) {
			continue
		}
		policy, _ := g.policyOf(choice)
		host := s.place(g, overrides, s.variants[choice.Checksum].Resources, policy.LastHost)
		if host == nil {
			cause = InsufficientResources
			continue
		}
		order := -1
		if len(options) > 0 { // share of the pool per weight, cross-multiplied to stay exact
			best := options[0].choice
			order = cmp.Compare(g.pool.warm[choice.ID]*best.Weight, g.pool.warm[best.ID]*choice.Weight)
		}
		if order < 0 {
			options = options[:0]
		}
		if order <= 0 {
			options = append(options, startOption{choice, host})
		}
	}
	if len(options) > 0 {
		return options, ""
	}
	return nil, cause
}

func (s *State) mayStart(g *Group, choice VariantChoice, now Time) bool {
	policy, failing := g.policyOf(choice)
	mayRetry := policy.RetryAt != 0 && policy.RetryAt <= now
	return choice.Enabled && (!failing || mayRetry) && s.missingDownload(choice.Checksum) == nil
}

// StartBlocker says why the group could not start a server now, if it could not.
func (s *State) StartBlocker(g *Group, now Time) Blocker {
	return s.blockerAmong(g.choices, g, now, startOverrides{})
}

func (s *State) blockerAmong(choices []VariantChoice, g *Group, now Time, overrides startOverrides) Blocker {
	switch _, cause := s.startOptions(choices, g, now, overrides); cause {
	case GroupDisabled:
		return Blocker{cause, g.describeDisabled()}
	case GroupMaximumReached:
		return Blocker{cause, g.describeMaximum()}
	case NothingToRun:
		return Blocker{cause, fmt.Sprintf("group %s has neither a blueprint nor an image to run", g.ID)}
	case PredecessorAlive:
		return s.describePredecessor(g)
	case AwaitingJob, AwaitingBackup, WorldNotThere, WorldTooNew:
		return s.WorldBlocker(g)
	case DownloadMissing:
		return Blocker{cause, s.awaitedDownload(choices).Describe()}
	case VariantsFailing:
		return Blocker{cause, g.describeFailingVariant(choices)}
	case InsufficientResources:
		return s.describeShortage(g, overrides, s.smallestNeed(choices, g, now))
	default:
		return Blocker{}
	}
}

func (g *Group) describeDisabled() string { return fmt.Sprintf("group %s is disabled", g.ID) }

func (g *Group) describeMaximum() string {
	return fmt.Sprintf("group %s is at its maximum of %s", g.ID, Count(g.Bounds().MaximumInstances, "server"))
}

func (g *Group) describeFailingVariant(choices []VariantChoice) string {
	for _, choice := range choices {
		if policy, failing := g.Startup[choice.ID]; failing && choice.Enabled {
			return fmt.Sprintf("revision %d of variant %s is %s after %s; the last was %s",
				policy.Revision, choice.ID, policy.State, Count(policy.Failures, "failed start"), policy.LastFailure.headline())
		}
	}
	return fmt.Sprintf("group %s has no enabled variant", g.ID)
}

func (s *State) smallestNeed(choices []VariantChoice, g *Group, now Time) (need Resources) {
	for _, choice := range choices {
		if r := s.variants[choice.Checksum].Resources; s.mayStart(g, choice, now) && (need.Memory == 0 || r.Memory < need.Memory) {
			need = r
		}
	}
	return need
}

// findStart is [State.startOptions] for a group that wants a server. If only room
// is lacking, the group is settled again when a host changes.
func (s *step) findStart(g *Group, surge int) ([]startOption, BlockerCause) {
	return s.findStartAmong(g.choices, g, startOverrides{surge: surge})
}

func (s *step) findStartAmong(choices []VariantChoice, g *Group, overrides startOverrides) ([]startOption, BlockerCause) {
	options, cause := s.startOptions(choices, g, s.now, overrides)
	if cause == InsufficientResources {
		s.awaitingRoom[g.ID] = g.ID
	}
	return options, cause
}

// start creates and places an instance of one of the options, drawn by weight.
func (s *step) start(g *Group, options []startOption, reason StartReason, replaces InstanceID) *Instance {
	option := s.drawByWeight(options)
	i := s.create(g, Origin{Content: s.contentOf(g, option.choice), Reason: reason, Replaces: replaces})
	s.assignHost(g, i, option, Content{})
	return i
}

func (s *step) create(g *Group, origin Origin) *Instance {
	id := newID[InstanceID](s)
	origin.Group, origin.Number = g.ID, s.freeNumber(g)
	s.emit(&InstanceCreated{Instance: id, Origin: origin})
	return s.instances[id]
}

func (s *step) placeQueued(g *Group, i *Instance, options []startOption) {
	option := s.drawByWeight(options)
	s.assignHost(g, i, option, s.contentOf(g, option.choice))
}

func (s *State) contentOf(g *Group, choice VariantChoice) Content {
	v := s.variants[choice.Checksum]
	content := Content{Variant: v.ID, Revision: v.Revision, Checksum: v.Checksum, Resources: v.Resources, Public: g.Public}
	if v.Configurator != "" {
		content.Places = g.maximumPlayers()
	}
	return content
}

// assignHost places an instance and orders its start. Content is zero unless the instance was queued, and so has none yet.
func (s *step) assignHost(g *Group, i *Instance, option startOption, content Content) {
	s.planWorld(g, option.host.ID)
	s.emit(&InstancePlaced{Instance: i.ID, Host: option.host.ID, Command: newID[CommandID](s), Content: content})
	if policy, failing := g.policyOf(option.choice); failing {
		policy.State, policy.Probe, policy.RetryAt = StartupProbing, i.ID, 0
		s.emit(&GroupStartupPolicyChanged{Group: g.ID, Variant: i.Variant, Policy: policy})
	}
	s.started++
	s.placed = i
	s.sendCommand(i)
}

func (s *step) drawByWeight(options []startOption) startOption {
	total := 0
	for _, option := range options {
		total += option.choice.Weight
	}
	draw := s.random.IntN(total)
	for draw >= options[0].choice.Weight {
		draw, options = draw-options[0].choice.Weight, options[1:]
	}
	return options[0]
}
