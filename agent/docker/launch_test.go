package docker

import (
	"testing"

	"github.com/docker/docker/api/types/system"
	"github.com/stretchr/testify/assert"

	"spawner/agent"
)

func TestNoEngineIsAskedForACPULimitThatItRefuses(t *testing.T) {
	var launch agent.Launch
	launch.Variant.Resources.CPU = 3000
	for want, info := range map[int64]system.Info{3e9: {NCPU: 4, CPUCfsQuota: true}, 2e9: {NCPU: 2, CPUCfsQuota: true}, 0: {NCPU: 4}} {
		assert.Equal(t, want, (&Runtime{cpus: limitableCPUs(info)}).hostConfig(launch).NanoCPUs)
	}
}

func TestAnImagesHealthCheckIsTurnedOff(t *testing.T) {
	assert.Equal(t, []string{"NONE"}, (&Runtime{}).config(agent.Launch{}, "").Healthcheck.Test)
}
