package domain

import (
	"maps"
	"slices"
)

// StartupState says what is being done about a variant that fails to start.
type StartupState string

// The states of a startup policy. A variant with no policy is healthy.
const (
	StartupBackingOff StartupState = "BACKING_OFF"
	StartupProbing    StartupState = "PROBING"
	StartupBlocked    StartupState = "BLOCKED"
)

// reprobeInterval is how often blocked content is tried again if it has been ready before, since its trouble is then
// likely to lie outside it and to pass.
const reprobeInterval = 5 * Minute

// StartupPolicy is the failure history of one exact variant in one group.
type StartupPolicy struct {
	State       StartupState `json:"state"`
	Revision    int          `json:"revision"`
	Checksum    Checksum     `json:"checksum"`
	Failures    int          `json:"failures"`
	LastFailure Failure      `json:"lastFailure"`
	// LastHost is where that was. The next attempt goes elsewhere if it can.
	LastHost HostID     `json:"lastHostId,omitempty"`
	RetryAt  Time       `json:"retryAt,omitzero"`
	Probe    InstanceID `json:"probe,omitempty"`
	// Retained is the instance whose failure blocked the variant. It is kept for diagnosis.
	Retained InstanceID `json:"retained,omitempty"`
}

// WithoutOutput returns the policy as anybody may see it.
func (p StartupPolicy) WithoutOutput() StartupPolicy {
	p.LastFailure = p.LastFailure.WithoutOutput()
	return p
}

// GroupStartupPolicyChanged replaces a variant's policy, or with none clears it.
type GroupStartupPolicyChanged struct {
	Group   GroupID       `json:"groupId"`
	Variant VariantID     `json:"variantId"`
	Policy  StartupPolicy `json:"policy,omitzero"`
}

// Type implements [Fact].
func (*GroupStartupPolicyChanged) Type() EventType { return "group.startup_policy_changed" }

func (e *GroupStartupPolicyChanged) apply(s *State) {
	g := existing(s.groups, e.Group)
	if e.Policy == (StartupPolicy{}) {
		delete(g.Startup, e.Variant)
	} else {
		g.Startup[e.Variant] = e.Policy
	}
	note(s, &s.changes.Groups, g)
}

// GroupContentProven records that the content which a group's new servers get has been ready.
type GroupContentProven struct {
	Group    GroupID   `json:"groupId"`
	Variant  VariantID `json:"variantId"`
	Checksum Checksum  `json:"checksum"`
}

// Type implements [Fact].
func (*GroupContentProven) Type() EventType { return "group.content_proven" }

func (e *GroupContentProven) apply(s *State) {
	g := existing(s.groups, e.Group)
	others := slices.DeleteFunc(slices.Clone(g.Proven), func(old Checksum) bool { return old == e.Checksum || !g.mayServe(old) })
	g.Proven = slices.Concat(others, []Checksum{e.Checksum})
	note(s, &s.changes.Groups, g)
}

// mayServe reports whether the group's new servers get some content, or could get it without another apply.
func (g *Group) mayServe(checksum Checksum) bool {
	has := func(r Release) bool { return r.Checksum == checksum }
	return slices.ContainsFunc(g.Variants, func(choice VariantChoice) bool {
		r := g.Rollouts[choice.ID]
		return choice.Checksum == checksum || r != nil && (has(r.Serving) || slices.ContainsFunc(r.Earlier, has))
	})
}

// proveContent is for a server that is ready.
func (s *step) proveContent(i *Instance) {
	if g := s.groups[i.Group]; !slices.Contains(g.Proven, i.Checksum) && !i.Soaking && g.serves(i.Variant, i.Checksum) {
		s.emit(&GroupContentProven{Group: g.ID, Variant: i.Variant, Checksum: i.Checksum})
	}
}

// proveByMembers is for a variant whose new servers may now get content that older ones still run.
func (s *step) proveByMembers(g *Group, variant VariantID) {
	if choice, _ := g.choice(variant); slices.Contains(g.Proven, choice.Checksum) {
		return
	}
	for i := range byID(g.pool.members) {
		if i.Variant == variant && i.State == InstanceStateRunning {
			s.proveContent(i)
		}
	}
}

// policyOf matches the checksum too, since a canary has its variant's ID but must not inherit that variant's failures.
func (g *Group) policyOf(choice VariantChoice) (_ StartupPolicy, failing bool) {
	policy, failing := g.Startup[choice.ID]
	return policy, failing && policy.Checksum == choice.Checksum
}

func (r FailureReason) blamesVariant() bool {
	return r != HostFault && r != HostLost && r != CreateCancelled && r != Forgotten && !r.refusesWorld()
}

// blameVariant counts a failed start. Starts that were already under way when
// the first of them failed do not count again.
func (s *step) blameVariant(i *Instance) {
	g := s.groups[i.Group]
	choice, _ := g.choice(i.Variant)
	policy, failing := g.Startup[i.Variant]
	if i.ReadyAt != 0 || !i.Failure.Reason.blamesVariant() || choice.Checksum != i.Checksum || failing && policy.Probe != i.ID {
		return
	}
	if r := g.Rollouts[i.Variant]; i.Soaking && r != nil && (r.Serving.PinnedBefore != 0 || r.Withheld()) {
		return // the canary has other downloads than the release that serves, or none serves
	}
	policy = StartupPolicy{
		State: StartupBlocked, Revision: i.Revision, Checksum: i.Checksum,
		Failures: policy.Failures + 1, LastFailure: i.Failure, LastHost: i.Host,
	}
	if policy.Failures <= s.settings.StartRetryLimit {
		policy.State, policy.RetryAt = StartupBackingOff, s.now.Add(s.settings.StartRetryBaseDelay<<(policy.Failures-1))
		// Keep the instance for diagnosis. A persistent server's files are kept anyway.
	} else if i.Failure.Reason != RuntimeMissing && g.Type != Persistent {
		policy.Retained = i.ID
	}
	if policy.State == StartupBlocked && slices.Contains(g.Proven, i.Checksum) {
		policy.RetryAt = s.now.Add(reprobeInterval)
	}
	s.emit(&GroupStartupPolicyChanged{Group: g.ID, Variant: i.Variant, Policy: policy})
}

func (s *step) clearVariantFailures(ready *Instance) {
	if s.groups[ready.Group].Startup[ready.Variant].Checksum == ready.Checksum {
		s.dropPolicy(s.groups[ready.Group], ready.Variant)
	}
}

// dropPolicy forgets a variant's failures, and lets the instance that was kept for diagnosis be removed.
func (s *step) dropPolicy(g *Group, variant VariantID) {
	retained, t := g.Startup[variant].Retained, startupTrouble(g, variant)
	s.emit(&GroupStartupPolicyChanged{Group: g.ID, Variant: variant})
	s.clear(t)
	s.touch(refTo(KindInstance, retained))
}

func (s *step) settleStartupPolicies(g *Group) {
	if len(g.Startup) == 0 {
		return
	}
	for _, variant := range slices.Sorted(maps.Keys(g.Startup)) {
		policy := g.Startup[variant]
		choice, _ := g.choice(variant)
		switch probe := s.instances[policy.Probe]; {
		// The failures are forgotten if the content has changed, or if nothing has needed the variant for a while.
		case !g.Enabled, choice.Checksum != policy.Checksum, policy.RetryAt != 0 && s.due(policy.RetryAt.Add(failureWindow)):
			s.dropPolicy(g, variant)
			continue
		case policy.State == StartupProbing && (probe == nil || !probe.State.beforeReady()):
			policy.State, policy.Probe, policy.RetryAt = StartupBackingOff, "", s.now.Add(s.settings.StartRetryBaseDelay)
			s.emit(&GroupStartupPolicyChanged{Group: g.ID, Variant: variant, Policy: policy})
		case policy.RetryAt > s.now:
			s.wakeAt(policy.RetryAt)
		case policy.RetryAt != 0 && policy.Retained != "": // the next try may need its room, or its port
			s.touch(refTo(KindInstance, policy.Retained))
			policy.Retained = ""
			s.emit(&GroupStartupPolicyChanged{Group: g.ID, Variant: variant, Policy: policy})
		}
		s.watchStartup(g, variant)
	}
}

// RetryStartup forgets a blocked variant's failures, so that it is tried again.
type RetryStartup struct {
	Group    GroupID
	Variant  VariantID
	Revision int
}

func (c RetryStartup) decide(s *step) (Done, error) {
	g, err := s.knownGroup(c.Group)
	if err != nil {
		return Done{}, err
	}
	choice, ok := g.choice(c.Variant)
	if !ok {
		return Done{}, refuse(NotFound, "group %s has no variant %.80q", g.ID, c.Variant)
	}
	if current := s.variants[choice.Checksum].Revision; current != c.Revision {
		return Done{}, refuse(NotFound, "variant %s is at revision %d, not %d", c.Variant, current, c.Revision)
	}
	if g.Startup[c.Variant].State != StartupBlocked {
		return Done{}, refuse(Conflict, "variant %s is not blocked in group %s", c.Variant, g.ID)
	}
	s.dropPolicy(g, c.Variant)
	return Done{}, nil
}
