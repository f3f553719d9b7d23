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

// prepareLaunch readies this very program to be the servers. forget undoes that.
func prepareLaunch(ctx context.Context, runtime agent.RuntimeKind) (how launch, forget func() error, err error) {
	self, err := os.Executable()
	if err != nil {
		return how, nil, err
	}
	how = launch{image: "spawner-demo:" + strings.ToLower(rand.Text()), command: []string{self, ServerCommand}}
	if runtime != agent.Docker {
		return how, func() error { return nil }, nil
	}
	if !runsAlone(self) {
		return how, nil, errors.New("the demo's containers hold nothing but this program, so it must be a static Linux one: build or run it with CGO_ENABLED=0, or leave out --runtime")
	}
	engine, err := client.NewClientWithOpts(client.FromEnv, client.WithAPIVersionNegotiation())
	if err != nil {
		return how, nil, err
	}
	inside, err := bareimage.Import(ctx, engine, how.image, self)
	if err != nil {
		return how, nil, errors.Join(fmt.Errorf("%w; without --runtime, the demo needs no Docker", err), engine.Close())
	}
	how.command = []string{inside, ServerCommand, "--bind", "0.0.0.0"}
	return how, func() error {
		_, err := engine.ImageRemove(context.WithoutCancel(ctx), how.image, image.RemoveOptions{})
		return errors.Join(err, engine.Close())
	}, nil
}

func runsAlone(program string) bool {
	file, err := elf.Open(program)
	if err != nil {
		return false
	}
	defer file.Close()
	return !slices.ContainsFunc(file.Progs, func(part *elf.Prog) bool { return part.Type == elf.PT_INTERP })
}
