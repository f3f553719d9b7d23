package domain

import (
	"fmt"
	"slices"
)

// BridgePlatform is a kind of software that Spawner has a plugin for.
type BridgePlatform string

// The platforms.
const (
	PaperBridge      BridgePlatform = "paper"
	VelocityBridge   BridgePlatform = "velocity"
	BungeeCordBridge BridgePlatform = "bungeecord"
)

// oldestBridged is the api-version of the plugin for Paper.
const oldestBridged = "1.21"

// Jar is where the plugin lies in a server's directory.
func (p BridgePlatform) Jar() string { return pluginPath("spawner-" + string(p)) }

// Bridge says whether a variant has the plugin that makes its servers ready. It is zero where that cannot be told.
type Bridge struct {
	Platform BridgePlatform `json:"platform"`
	Missing  bool           `json:"missing,omitzero"`
}

// BridgePlatform is empty for software that none of Spawner's plugins is made for.
func (w Software) BridgePlatform() BridgePlatform {
	switch {
	case w.is("velocity"):
		return VelocityBridge
	case w.isProxy():
		return BungeeCordBridge
	case w.is("paper", "purpur", "pufferfish", "leaf"):
		return PaperBridge
	default:
		return ""
	}
}

// CheckBridge refuses software that looks as if it would load the plugin for Paper, and does not.
func (w Software) CheckBridge() error {
	switch {
	case w.is("folia"):
		return fmt.Errorf("the bridge does not load on %s: set ready: ping, or use paper", w.Name)
	case w.BridgePlatform() == PaperBridge && numbersOf(w.GameVersion) != nil && CompareVersions(w.GameVersion, oldestBridged) < 0:
		return fmt.Errorf("the bridge does not load on %.130s: set ready: ping, or use Minecraft %s or later", w, oldestBridged)
	}
	return nil
}

// MissingBridge words the lack of a bridge as a clause, and is empty if there is none.
func (v Variant) MissingBridge() string {
	if !v.Bridge.Missing {
		return ""
	}
	return fmt.Sprintf("variant %s has no %s, without which no server reports ready", v.ID, v.Bridge.Platform.Jar())
}

// checkBridgeStays refuses to take the bridge from proxies that serve. Their successors would
// take over the public port, and then refuse every login until their start timed out.
func (c Configuration) checkBridgeStays(s *State, spec GroupSpec) error {
	g := s.groups[spec.ID]
	if g == nil || !g.IsProxy() || !spec.Enabled || !s.servesWithBridge(g) {
		return nil
	}
	for _, choice := range spec.Variants {
		next := c.Variants[slices.IndexFunc(c.Variants, func(v Variant) bool { return v.Checksum == choice.Checksum })]
		if old, _ := choiceAmong(g.Variants, choice.ID); choice.Enabled && next.Bridge.Missing && choice != old {
			return refuse(Conflict, "proxy %s would refuse every login, since %s: put the jar back, or set ready: ping to do without it",
				g.ID, next.MissingBridge())
		}
	}
	return nil
}

func (s *State) servesWithBridge(g *Group) bool {
	for _, i := range g.pool.members {
		if v := s.variants[i.Checksum]; i.State == InstanceStateRunning && v.Bridge.Platform != "" && !v.Bridge.Missing {
			return true
		}
	}
	return false
}

// BridgeBlocker names the jar that one of a group's starting servers waits for in vain.
func (s *State) BridgeBlocker(g *Group) Blocker {
	for i := range byID(g.pool.members) {
		if blocker := s.bridgeBlocker(i); blocker.Cause != "" {
			return blocker
		}
	}
	return Blocker{}
}

func (s *State) bridgeBlocker(i *Instance) Blocker {
	if i.State != InstanceStateStarting || !s.variants[i.Checksum].Bridge.Missing {
		return Blocker{}
	}
	return Blocker{BridgeMissing, s.variants[i.Checksum].MissingBridge()}
}

func (s *step) startupTimeout(i *Instance) Failure {
	detail := "it was not ready by " + i.StartupDeadline.String()
	if blocker := s.bridgeBlocker(i); blocker.Cause != "" {
		detail += "; " + blocker.Message
	} else if s.showsItsStart(i) && !s.watch(i).pingFailed {
		detail += "; it answered status pings, but always with a sign that its game has started or ended"
	} else if s.hasNoBridge(i) {
		detail += "; it answered no status ping"
	}
	return Failure{StartupTimeout, detail}
}
