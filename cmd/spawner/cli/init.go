package cli

import (
	"fmt"
	"io"
	"os"
	"path"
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
		Short: "Write a starter network: Velocity, a Paper lobby, a duel and a survival world",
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
		jars, err := pluginsDirectory()
		if err != nil {
			return err
		}
		files, err := example.Write(dir)
		if err != nil {
			return err
		}
		plugins, missing, err := netdir.AddPlugins(dir, jars)
		if err != nil {
			return err
		}
		result := initResult{Directory: dir, Files: append(files, plugins...), EULAAccepted: example.AcceptEULA}
		result.Steps = result.remainingSteps(jars, missing)
		return out.print(result, result.describe)
	}
	return command
}

// pluginsDirectory is where a release's archive and ./build put the jars.
func pluginsDirectory() (string, error) {
	program, err := os.Executable()
	if err == nil {
		program, err = filepath.EvalSymlinks(program)
	}
	return filepath.Join(filepath.Dir(program), "plugins"), err
}

func (r initResult) remainingSteps(jars string, missing []string) (steps []string) {
	if !r.EULAAccepted {
		steps = append(steps, fmt.Sprintf("Read %s. No server starts until you accept it by setting\nEULA: \"TRUE\" in %s.",
			eulaAddress, netdir.EULAFile))
	}
	if len(missing) > 0 {
		lines := []string{"Add the plugins, which are not in " + jars + ". Without them no server becomes ready.\n" +
			"In Spawner's source, run:", "./build"}
		for _, name := range missing {
			into := shellWord(filepath.Join(r.Directory, path.Dir(name)))
			lines = append(lines, fmt.Sprintf("mkdir -p %s && cp bin/plugins/%s %[1]s", into, path.Base(name)))
		}
		steps = append(steps, strings.Join(lines, "\n  ")+"\nFrom then on, `bin/spawner init` copies them itself.")
	}
	return append(steps,
		"In the network's directory, run `spawner up`, which needs Docker.",
		"Join this machine with Minecraft 26.3 and type /play duel or /play survival. Only the proxy's port, 25565, is public.",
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
	fmt.Fprintf(w, "Wrote a proxy, a lobby, a duel and a survival world to %s:\n", r.Directory)
	for _, file := range r.Files {
		fmt.Fprintln(w, " ", file)
	}
	fmt.Fprintln(w, "\nWhat remains:")
	for i, step := range r.Steps {
		fmt.Fprintf(w, "  %d. %s\n", i+1, strings.ReplaceAll(step, "\n", "\n     "))
	}
}
