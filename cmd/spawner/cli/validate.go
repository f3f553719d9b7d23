package cli

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"spawner/agent/configurator"
	"spawner/cmd/spawner/netdir"
	"spawner/domain"
	"spawner/internal/yamlfile"
)

func newValidateCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "validate [DIR]",
		Short: "Check a network directory, and print it with defaults and layers resolved",
		Args:  cobra.MaximumNArgs(1),
	}
	out := addOutput(command)
	command.RunE = func(_ *cobra.Command, args []string) error {
		network, err := netdir.Load(directoryArgument(args))
		if err != nil {
			problems, _ := errors.AsType[yamlfile.Problems](err)
			report := map[string]yamlfile.Problems{"errors": problems}
			return errors.Join(err, out.print(report, func(io.Writer) {})) // people read them on stderr
		}
		warnOf(network, command.ErrOrStderr())
		return out.print(network.Configuration, func(w io.Writer) { describeConfiguration(w, network.Configuration) })
	}
	return command
}

func warnOf(network *netdir.Directory, w io.Writer) {
	for _, warning := range network.Warnings() {
		fmt.Fprintln(w, "warning:", warning)
	}
}

func describeConfiguration(w io.Writer, configuration domain.Configuration) {
	for _, group := range configuration.Groups {
		describeGroup(w, group)
		fmt.Fprintln(w)
	}
	for _, variant := range configuration.Variants {
		describeVariant(w, variant)
		fmt.Fprintln(w)
	}
	fmt.Fprintf(w, "The network is valid. Groups: %d. Variants: %d.\n", len(configuration.Groups), len(configuration.Variants))
}

func describeGroup(w io.Writer, group domain.GroupSpec) {
	fmt.Fprintf(w, "group %s (%s%s) from %s\n", group.ID, group.Type, disabledNote(group.Enabled), group.File)
	var variants []string
	for _, choice := range group.Variants {
		variants = append(variants, fmt.Sprintf("%s (weight %d%s)", choice.ID, choice.Weight, disabledNote(choice.Enabled)))
	}
	describeRow(w, "variants", variants...)
	for _, trait := range traitsOf(group) {
		describeRow(w, strings.ToLower(trait.label), trait.text)
	}

	t := group.Timeouts
	timeouts := []string{
		fmt.Sprintf("startup %s, drain %s, cancelled_drain %s, shutdown %s", t.Startup, t.Drain, t.CancelledDrain, t.Shutdown),
		fmt.Sprintf("transfer %s, player_stale %s, health %s", t.Transfer, t.PlayerStale, t.Health),
	}
	if t.InstanceLifetime != 0 {
		timeouts = append(timeouts, fmt.Sprintf("instance_lifetime %s", t.InstanceLifetime))
	}
	if m := group.Matchmaking; group.Type == domain.Minigame {
		describeRow(w, "matchmaking",
			fmt.Sprintf("%d to %d players, teams: %d of %d to %d", m.MinimumPlayers, m.MaximumPlayers, m.TeamCount, m.MinimumPerTeam, m.TeamSize),
			fmt.Sprintf("maximum_team_spread %d, candidate_window %d", m.MaximumSpread, m.CandidateWindow))
		if m.Ranked() {
			describeRow(w, "rating",
				fmt.Sprintf("window %d, widen_per_second %g, season %s", m.Rating.Window, m.Rating.WidenPerSecond, m.CurrentSeason()))
		}
		timeouts = append(timeouts, fmt.Sprintf("instance_acquisition %s, lobby_stale %s, queue %s",
			t.InstanceAcquisition, t.LobbyStale, t.Queue))
		if t.Rejoin != 0 {
			timeouts = append(timeouts, fmt.Sprintf("rejoin %s", t.Rejoin))
		}
		if m.Spectators != 0 {
			describeRow(w, "spectators", domain.Count(m.Spectators, "seat"))
		}
	}
	describeRow(w, "timeouts", timeouts...)
	if group.Type != domain.Persistent {
		describeRow(w, "rollout", fmt.Sprintf("soak %s", group.Rollout.Soak))
	}
}

func describeVariant(w io.Writer, variant domain.Variant) {
	variant, overruled := configurator.Adjust(variant)
	fmt.Fprintf(w, "variant %s (checksum %.12s)\n", variant.ID, variant.Checksum)
	var stack, environment []string
	for _, layer := range variant.Layers {
		stack = append(stack, string(layer.ID))
	}
	for _, name := range slices.Sorted(maps.Keys(variant.Environment)) {
		environment = append(environment, fmt.Sprintf("%s=%q", name, variant.Environment[name]))
	}
	describeRow(w, "layers", strings.Join(stack, " + "))
	describeRow(w, "image", variant.Image)
	describeRow(w, "resources", fmt.Sprintf("cpu %s, memory %s", variant.Resources.CPU, variant.Resources.Memory))
	describeRow(w, "data", variant.DataDirectory)
	if variant.Command != nil {
		describeRow(w, "command", fmt.Sprintf("%q", variant.Command))
	}
	var downloads []string
	for _, download := range variant.Downloads {
		downloads = append(downloads, fmt.Sprintf("%s from %s", download.Path, download.Source))
	}
	describeRow(w, "downloads", downloads...)
	describeRow(w, "ready", string(variant.Ready))
	if variant.Configurator != "" {
		describeRow(w, "configurator", string(variant.Configurator))
	}
	if secrets := variant.Secrets(); secrets != nil {
		describeRow(w, "secrets", strings.Trim(fmt.Sprint(secrets), "[]"))
	}
	describeRow(w, "environment", environment...)
	describeRow(w, "overruled", overruled...)
}

// describeRow writes lines in a column, with the label beside the first.
func describeRow(w io.Writer, label string, lines ...string) {
	for _, line := range lines {
		fmt.Fprintf(w, "  %-12s %s\n", label, line)
		label = ""
	}
}

func disabledNote(enabled bool) string {
	if enabled {
		return ""
	}
	return ", disabled"
}
