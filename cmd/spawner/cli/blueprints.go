package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	v0 "spawner/api/v0"
	"spawner/domain"
)

func newBlueprintsCommand() *cobra.Command {
	list := func() *cobra.Command {
		command := &cobra.Command{Short: "List the blueprints, which say what groups without a file run"}
		return clientCommand(command, func(r remote, _ []string) error {
			blueprints, err := r.Blueprints(r.ctx)
			if err != nil {
				return err
			}
			return r.print(blueprints, func(w io.Writer) { describeBlueprints(w, blueprints...) })
		})
	}
	removeCommand := &cobra.Command{Use: "delete BLUEPRINT", Short: "Delete a blueprint that no group uses"}
	remove := aboutOne(removeCommand, blueprintNames, func(r remote, name string) error {
		blueprint, err := r.blueprint(name)
		if err == nil {
			err = r.DeleteBlueprint(r.ctx, blueprint.ID)
		}
		if err != nil {
			return err
		}
		return r.done("Blueprint %s is deleted.", oneLine(*blueprint.Name))
	})
	return nounCommand("blueprints", []string{"blueprint"}, list, newCreateBlueprintCommand(), newUpdateBlueprintCommand(), remove)
}

// blueprintFlags describe a blueprint. Only those that are given count.
type blueprintFlags struct {
	v0.BlueprintInput
	java struct {
		Version   string   `json:"version,omitempty"`
		Options   []string `json:"options,omitempty"`
		Arguments []string `json:"args,omitempty"`
	}
}

func addBlueprintFlags(flags *pflag.FlagSet) *blueprintFlags {
	f := new(blueprintFlags)
	optional(flags, &f.JarURL, "jar", "the URL of the server's jar (default: a template holds server.jar)", parseText)
	optional(flags, &f.Software, "software", "such as paper or velocity", parseText)
	optional(flags, &f.GameVersion, "minecraft", "the game's version, which decides which builds of plugins suit", parseText)
	optional(flags, &f.Configurator, "configurator", "the settings to write into its files (default: by the software)",
		func(text string) (domain.Configurator, error) { return domain.Configurator(text), nil })
	flags.StringVar(&f.java.Version, "java", "", "Java's version (default: "+domain.DefaultJavaVersion+")")
	flags.StringArrayVar(&f.java.Options, "java-option", nil, "an option for Java; may be repeated")
	flags.StringArrayVar(&f.java.Arguments, "argument", nil, "an argument for the server; may be repeated (default: nogui)")
	return f
}

func (f *blueprintFlags) input() v0.BlueprintInput {
	if encoded, _ := json.Marshal(f.java); string(encoded) != "{}" { // it holds nothing that can fail
		f.Runtime.With = new(domain.Properties(encoded))
	}
	return f.BlueprintInput
}

func newCreateBlueprintCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "create NAME", Short: "Make a blueprint", Args: cobra.ExactArgs(1),
		Example: "  spawner blueprints create paper --software paper --minecraft 1.21.4 --jar https://example.com/paper.jar",
	}
	f := addBlueprintFlags(command.Flags())
	return clientCommand(command, func(r remote, args []string) error {
		f.Name = &args[0]
		return r.showBlueprint(r.CreateBlueprint(r.ctx, f.input()))
	})
}

func newUpdateBlueprintCommand() *cobra.Command {
	command := &cobra.Command{Use: "update BLUEPRINT", Short: "Change a blueprint, which rolls out to the groups that use it"}
	f := addBlueprintFlags(command.Flags())
	optional(command.Flags(), &f.Name, "rename", "a new name", parseText)
	return aboutOne(command, blueprintNames, func(r remote, name string) error {
		blueprint, err := r.blueprint(name)
		if err != nil {
			return err
		}
		return r.showBlueprint(r.ChangeBlueprint(r.ctx, blueprint.ID, f.input()))
	})
}

func (r remote) showBlueprint(blueprint v0.Blueprint, err error) error {
	if err != nil {
		return err
	}
	return r.print(blueprint, func(w io.Writer) { describeBlueprints(w, blueprint) })
}

func (r remote) blueprint(name string) (v0.Blueprint, error) {
	all, err := r.Blueprints(r.ctx)
	found := slices.DeleteFunc(all, func(b v0.Blueprint) bool { return string(b.ID) != name && !strings.EqualFold(*b.Name, name) })
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return v0.Blueprint{}, fmt.Errorf("%d blueprints are named %.80q: give the ID of one", len(found), name)
	default:
		return v0.Blueprint{}, cmp.Or(err, fmt.Errorf("no blueprint has the name or ID %.80q", name))
	}
}

func blueprintNames(r remote) ([]string, error) {
	blueprints, err := r.Blueprints(r.ctx)
	return namesOf(blueprints, err, func(b v0.Blueprint) string { return *b.Name })
}

func describeBlueprints(w io.Writer, blueprints ...v0.Blueprint) {
	text := func(field *string) string { return oneLine(*cmp.Or(field, new(""))) }
	writeTable(w, "NAME\tSOFTWARE\tMINECRAFT\tJAR\tID", blueprints, func(b v0.Blueprint) string {
		return fmt.Sprintf("%s\t%s\t%s\t%s\t%s", text(b.Name), text(b.Software), text(b.GameVersion), text(b.JarURL), b.ID)
	})
}
