package domain

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Configurator names the settings that an agent writes into a server's files before it starts.
type Configurator string

// The configurators.
const (
	PaperBehindVelocity Configurator = "paper_velocity"
	StandaloneServer    Configurator = "spigot_standalone"
	VelocityProxy       Configurator = "velocity"
	// These two names mean the same configurator.
	SpigotBehindBungeeCord Configurator = "spigot"
	PaperBehindBungeeCord  Configurator = "paper_bungeecord"
	BungeeCordProxy        Configurator = "bungeecord"
	// GuardedVelocityProxy forwards as BungeeCord does, with BungeeGuard's token, for servers too old for anything else.
	GuardedVelocityProxy Configurator = "velocity_bungeeguard"
	// UnguardedSpigot is how an operator accepts a server that believes whoever reaches its port.
	UnguardedSpigot Configurator = "spigot_unguarded"
)

// ProxyMode says whether a proxy has Mojang authenticate its players. The servers behind it must know.
type ProxyMode string

// The modes of a proxy.
const (
	ProxyOnline  ProxyMode = "ONLINE"
	ProxyOffline ProxyMode = "OFFLINE"
)

// Configurators lists them all.
func Configurators() []Configurator {
	return []Configurator{
		PaperBehindVelocity, StandaloneServer, VelocityProxy, SpigotBehindBungeeCord, PaperBehindBungeeCord, BungeeCordProxy,
		GuardedVelocityProxy, UnguardedSpigot,
	}
}

func (c Configurator) check() error {
	if c != "" && !slices.Contains(Configurators(), c) {
		return fmt.Errorf("its configurator must be one of %q, not %.80q", Configurators(), c)
	}
	return nil
}

// IsProxy reports whether the configurator is a proxy's.
func (c Configurator) IsProxy() bool { return c.IsVelocity() || c == BungeeCordProxy }

// IsVelocity reports whether it is Velocity's, with either kind of forwarding.
func (c Configurator) IsVelocity() bool { return c == VelocityProxy || c == GuardedVelocityProxy }

// NeedsGuard reports whether it is for a server that only BungeeGuard keeps from admitting anybody under any name.
func (c Configurator) NeedsGuard() bool {
	return c == SpigotBehindBungeeCord || c == PaperBehindBungeeCord
}

// Forwarding is how a proxy tells a server who a player is. The two must agree.
type Forwarding string

// The kinds of forwarding.
const (
	ModernForwarding     Forwarding = "MODERN"
	BungeeCordForwarding Forwarding = "BUNGEECORD"
)

// Forwarding is empty for a server that is behind no proxy.
func (c Configurator) Forwarding() Forwarding {
	switch c {
	case PaperBehindVelocity, VelocityProxy:
		return ModernForwarding
	case SpigotBehindBungeeCord, PaperBehindBungeeCord, UnguardedSpigot, BungeeCordProxy, GuardedVelocityProxy:
		return BungeeCordForwarding
	default:
		return ""
	}
}

// Forwards reports whether the configurator needs the [ForwardingSecret].
func (c Configurator) Forwards() bool { return c.Forwarding() != "" && c != UnguardedSpigot }

var (
	// paperTypes are the itzg image's names for servers that read Paper's settings. A custom jar may be one.
	paperTypes = []string{"PAPER", "PURPUR", "PUFFERFISH", "LEAF", "FOLIA", "CUSTOM"}
	// olderPaper matches the versions before 1.19, which keep those settings in another file.
	olderPaper = regexp.MustCompile(`^1\.(\d|1[0-8])(\D|$)`)
)

// CheckForwarding refuses a server that is known to apply only half of [PaperBehindVelocity]: it would stop
// authenticating players, and never check the proxy's forwarding secret.
func (v Variant) CheckForwarding() error {
	if v.Configurator != PaperBehindVelocity || len(v.Command) > 0 || !strings.Contains(v.Image, "itzg/minecraft-server") {
		return nil
	}
	return checkPaper(cmp.Or(v.Environment["TYPE"], "VANILLA"), v.Environment["VERSION"])
}

func checkPaper(kind, version string) error {
	const danger = "would let anybody in under any name: the configurator " + PaperBehindVelocity + " needs"
	if !slices.Contains(paperTypes, strings.ToUpper(kind)) {
		return fmt.Errorf("a server of TYPE %.80q %s one of %s", kind, danger, strings.Join(paperTypes, ", "))
	}
	if olderPaper.MatchString(version) {
		return fmt.Errorf("a server of VERSION %.80q %s 1.19 or later", version, danger)
	}
	return nil
}

// UsualConfigurator picks the software's default. A server that cannot check a forwarding secret stays standalone,
// and so authenticates its own players.
func (w Software) UsualConfigurator() Configurator {
	switch {
	case w.is("velocity"):
		return VelocityProxy
	case w.isProxy():
		return BungeeCordProxy
	case w.Name != "" && w.CheckForwarding(PaperBehindVelocity) == nil:
		return PaperBehindVelocity
	default:
		return StandaloneServer
	}
}

// CheckForwarding is [Variant.CheckForwarding] for software that is named.
func (w Software) CheckForwarding(c Configurator) error {
	if c != PaperBehindVelocity {
		return nil
	}
	return checkPaper(cmp.Or(w.Name, "custom"), w.GameVersion)
}
