package docker

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/network"

	"spawner/agent"
	"spawner/agent/prepared"
)

// toolLabel has the ID of the site whose tool a container runs.
const toolLabel = "spawner.tool"

// backgroundShares is an eighth of a container's usual claim to the CPU.
const backgroundShares = 128

// RunTool implements [agent.Runtime]. A tool is confined as its server is, but may use any CPU that is idle.
func (r *Runtime) RunTool(ctx context.Context, tool agent.Tool) (output []byte, err error) {
	user, err := r.handOver(tool.Dir, keepShared)
	if err != nil {
		return nil, err
	}
	host := r.confinement(tool.Variant, tool.Dir)
	host.NanoCPUs, host.NetworkMode = 0, network.NetworkNone
	if tool.Background && r.cpus > 0 {
		host.CPUShares = backgroundShares
	}
	if tool.Online {
		if _, err := r.gateway.open(ctx); err != nil {
			return nil, err
		}
		host.NetworkMode = container.NetworkMode(networkName(r.site.ID))
	}
	// A request that is abandoned may yet make a container, which nobody would remove.
	making, cancel := context.WithTimeout(context.WithoutCancel(ctx), removalTimeout)
	defer cancel()
	name := "spawner-tool-" + strings.ToLower(rand.Text())
	_, err = r.engine.ContainerCreate(making, &container.Config{
		Image: tool.Variant.Image, User: user, Env: tool.Environment, Labels: map[string]string{toolLabel: r.site.ID},
		Entrypoint: tool.Variant.Command, WorkingDir: tool.Variant.DataDirectory, Healthcheck: noHealthcheck,
	}, host, nil, nil, name)
	if err != nil {
		return nil, failed("create a container", err)
	}
	defer func() { err = errors.Join(err, r.removeContainer(context.WithoutCancel(ctx), name)) }()
	if err := r.engine.ContainerStart(making, name, container.StartOptions{}); err != nil {
		return nil, failed("start a container", err)
	}
	exited, broken := r.engine.ContainerWait(ctx, name, container.WaitConditionNotRunning)
	select {
	case err := <-broken:
		return nil, failed("wait for a container", err)
	case exit := <-exited:
		if exit.StatusCode != 0 {
			err = fmt.Errorf("exit status %d", exit.StatusCode)
		}
		return r.tail(ctx, name, 2000, prepared.OutputLimit), err
	}
}

// removeTools removes those of an agent that was killed.
func (r *Runtime) removeTools(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	ours := filters.NewArgs(filters.Arg("label", toolLabel+"="+r.site.ID))
	left, _ := r.engine.ContainerList(ctx, container.ListOptions{All: true, Filters: ours}) // They end by themselves.
	for _, tool := range left {
		_ = r.removeContainer(ctx, tool.ID)
	}
}
