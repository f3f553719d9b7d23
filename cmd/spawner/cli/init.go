package cli

import (
	"embed"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"spawner/cmd/spawner/netdir"
)

const eulaAddress = "https://aka.ms/MinecraftEULA"

type initResult struct {
	Directory    string   `json:"directory"`
	Files        []string `json:"files"`
	EULAAccepted bool     `json:"eulaAccepted"`
	Steps        []string `json:"remainingSteps"`
}

func newInitCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "init [DIR]",
		Short: "Write a starter network: Velocity, a Paper lobby and two minigames",
		Args:  cobra.MaximumNArgs(1),
	}
	var example netdir.Example
	command.Flags().BoolVar(&example.AcceptEULA, "accept-eula", false, "accept Minecraft's EULA, "+eulaAddress)
	out := addOutput(command)
	command.RunE = func(_ *cobra.Command, args []string) error {
		dir, err := filepath.Abs(directoryArgument(args))
		if err != nil {
			return err
		}
		files, err := example.Write(dir)
		if err != nil {
			return err
		}
		plugins, err := netdir.AddPlugins(dir, releasedPlugins())
		if err != nil {
			return err
		}
		result := initResult{
			Directory: dir, Files: append(files, plugins...), EULAAccepted: example.AcceptEULA,
			Steps: remainingSteps(dir, example.AcceptEULA, len(plugins) > 0),
		}
		return out.print(result, result.describe)
	}
	return command
}

// releasedPlugins is where a release's archive has its jars.
func releasedPlugins() fs.FS {
	program, err := os.Executable()
	if err == nil {
		program, err = filepath.EvalSymlinks(program)
	}
	if err != nil {
		return embed.FS{}
	}
	return os.DirFS(filepath.Join(filepath.Dir(program), "plugins"))
}

func remainingSteps(dir string, eulaAccepted, hasPlugins bool) (steps []string) {
	if !eulaAccepted {
		steps = append(steps, fmt.Sprintf("Read %s. No server starts until you accept it by setting\nEULA: \"TRUE\" in %s.",
			eulaAddress, netdir.EULAFile))
	}
	build := []string{
		"Build the plugins, without which no server becomes ready. In Spawner's source, with Maven and JDK 21:",
		"mvn -f bridge install",
	}
	for _, plugin := range netdir.ExamplePlugins {
		into := shellWord(filepath.Join(dir, plugin.Directory))
		build = append(build, fmt.Sprintf("mkdir -p %s && cp %s %[1]s", into, plugin.Jar))
	}
	if !hasPlugins {
		steps = append(steps, strings.Join(build, "\n  "))
	}
	return append(steps,
		"Put your own worlds and plugins beside each variant.yml. The group bedwars has no game until you add one.",
		"In the network's directory, run `spawner validate`, then `spawner up`, which needs Docker.",
		"Join this machine with Minecraft 1.21.4 and type /play duel. Only the proxy's port, 25565, is public.",
	)
}

var plainWord = regexp.MustCompile(`^[\w./-]+$`)

func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

func (r initResult) describe(w io.Writer) {
	fmt.Fprintf(w, "Wrote a proxy, a hub and two minigames to %s:\n", r.Directory)
	for _, file := range r.Files {
		fmt.Fprintln(w, " ", file)
	}
	fmt.Fprintln(w, "\nWhat remains:")
	for i, step := range r.Steps {
		fmt.Fprintf(w, "  %d. %s\n", i+1, strings.ReplaceAll(step, "\n", "\n     "))
	}
}
