package configurator

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"spawner/domain"
)

// overriding lists the variables by which Paper, Velocity or the itzg images would undo a configurator's work.
var overriding = map[domain.Configurator][]string{
	domain.StandaloneServer:    {"SERVER_IP", "SERVER_PORT"},
	domain.PaperBehindVelocity: {"SERVER_IP", "SERVER_PORT", "ONLINE_MODE", "PAPER_VELOCITY_SECRET"},
	domain.VelocityProxy:       {"SERVER_PORT", "VELOCITY_FORWARDING_SECRET"},

	domain.SpigotBehindBungeeCord: {"SERVER_IP", "SERVER_PORT", "ONLINE_MODE"},
	domain.PaperBehindBungeeCord:  {"SERVER_IP", "SERVER_PORT", "ONLINE_MODE"},
	domain.UnguardedSpigot:        {"SERVER_IP", "SERVER_PORT", "ONLINE_MODE"},
	domain.GuardedVelocityProxy:   {"SERVER_PORT", "VELOCITY_FORWARDING_SECRET"},
	domain.BungeeCordProxy:        {"SERVER_PORT"},
}

// Adjust returns the variant as it is launched, and says what it overruled.
func Adjust(variant domain.Variant) (_ domain.Variant, overruled []string) {
	environment := map[string]string{}
	maps.Copy(environment, variant.Environment)
	variant.Environment = environment
	for _, name := range overriding[variant.Configurator] {
		if _, set := environment[name]; set {
			delete(environment, name)
			overruled = append(overruled, fmt.Sprintf("%s is left out, since the configurator %s sets that", name, variant.Configurator))
		}
	}
	overruled = append(overruled, fitHeap(&variant)...)
	return variant, overruled
}

// SkipMigrationDelay is for an adjusted variant whose world is a throwaway copy. Before Paper
// converts an older world, it gives its operator 30 s in which to stop it and make a backup.
func SkipMigrationDelay(variant domain.Variant) {
	const option = "-Dpaper.disableMigrationDelay=true"
	switch {
	case variant.Configurator.IsProxy():
	case variant.Command == nil && strings.Contains(variant.Image, "itzg/minecraft-server"):
		addOption(variant.Environment, "JVM_OPTS", option) // which spares the image's helpers
	case variant.Command == nil: // setting a variable would drop the options that the image has in it
	case variant.Configurator != "", slices.Contains(variant.Command, domain.ServerJar):
		addOption(variant.Environment, toolOptions, option)
	}
}

// addOption puts it first, where the variant's own options outrank it.
func addOption(environment map[string]string, variable, option string) {
	environment[variable] = strings.TrimSpace(option + " " + environment[variable])
}
