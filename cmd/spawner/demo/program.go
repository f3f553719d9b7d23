package demo

import (
	"context"
	"crypto/rand"
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/client"

	"spawner/agent"
	"spawner/internal/bareimage"
)

// prepareProgram arranges for this binary to run as the game servers. cleanUp undoes that.
func prepareProgram(ctx context.Context, runtime agent.RuntimeKind) (program serverProgram, cleanUp func() error, err error) {
	self, err := os.Executable()
	if err != nil {
		return program, nil, err
	}
	program = serverProgram{image: "spawner-demo:" + strings.ToLower(rand.Text()), command: []string{self, ServerCommand}}
	if runtime != agent.Docker {
		return program, func() error { return nil }, nil
	}
	if !isStatic(self) {
		return program, nil, errors.New("the demo's containers hold nothing but this program, so it must be a static Linux one: " +
			"build or run it with CGO_ENABLED=0, or leave out --runtime")
	}
	engine, err := client.NewClientWithOpts(client.FromEnv, client.WithAPIVersionNegotiation())
	if err != nil {
		return program, nil, err
	}
	inside, err := bareimage.Import(ctx, engine, program.image, self)
	if err != nil {
		return program, nil, errors.Join(fmt.Errorf("%w; without --runtime, the demo needs no Docker", err), engine.Close())
	}
	program.command = []string{inside, ServerCommand, "--bind", "0.0.0.0"}
	return program, func() error {
		_, err := engine.ImageRemove(context.WithoutCancel(ctx), program.image, image.RemoveOptions{})
		return errors.Join(err, engine.Close())
	}, nil
}

func isStatic(program string) bool {
	file, err := elf.Open(program)
	if err != nil {
		return false
	}
	defer file.Close()
	return !slices.ContainsFunc(file.Progs, func(part *elf.Prog) bool { return part.Type == elf.PT_INTERP })
}
