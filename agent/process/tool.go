//go:build unix

package process

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"spawner/agent"
	"spawner/agent/prepared"
)

// RunTool implements [agent.Runtime].
func (*Runtime) RunTool(ctx context.Context, tool agent.Tool) ([]byte, error) {
	program, err := agent.FindProgram(tool.Variant, tool.Environment)
	if err != nil {
		return nil, err
	}
	words := slices.Concat([]string{program}, tool.Variant.Command[1:])
	if nice, err := exec.LookPath("nice"); err == nil && tool.Background {
		words = slices.Insert(words, 0, nice)
	}
	output, err := os.CreateTemp(filepath.Dir(tool.Dir), "output-")
	if err != nil {
		return nil, err
	}
	defer os.Remove(output.Name())
	defer output.Close()
	command := exec.CommandContext(ctx, words[0], words[1:]...)
	command.Dir, command.Env, command.Stdout, command.Stderr = tool.Dir, tool.Environment, output, output
	err = command.Run()
	return tail(output.Name(), prepared.OutputLimit), err
}
