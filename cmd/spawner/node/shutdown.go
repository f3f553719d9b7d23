package node

import (
	"context"
	"os/exec"
	"strings"
	"time"

	"spawner/agent"
)

// stopWithMachine stops the servers, which otherwise outlive their agent, if that ends because the machine shuts down.
// Left to systemd or to Docker, a large world might be killed in the middle of its save.
func (a *agentNode) stopWithMachine() {
	ctx := context.WithoutCancel(a.ctx)
	if !machineShutsDown(ctx) {
		return
	}
	a.logger.Info("stopping the servers, since the machine is shutting down")
	runtime, err := openRuntime(ctx, a.config.Runtime)
	if err == nil {
		_, err = agent.StopAll(ctx, a.dir.Agent(), runtime, a.logger)
	}
	if err != nil {
		a.logger.Error("cannot stop the servers", "error", err)
	}
}

func machineShutsDown(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	state, _ := exec.CommandContext(ctx, "systemctl", "is-system-running").Output() // It fails for any state but "running".
	return strings.TrimSpace(string(state)) == "stopping"
}
