package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"spawner/domain"
)

func TestOneOfAThingIsSingular(t *testing.T) {
	g := domain.GroupSpec{Capacity: domain.Capacity{MinimumInstances: 1, MaximumInstances: 1}}
	assert.Equal(t, "1 server, 0 warm", describeCapacity(g))
	g.Scaling = domain.Scaling{Mode: domain.ScaleBySlots, AvailableSlots: 1}
	assert.Contains(t, describeCapacity(g), "1 server, keeping 1 place free")
	assert.Equal(t, "at most 1 player per server", describeRouting(domain.Routing{MaximumPlayers: 1}))
	assert.Equal(t, "target 1 player per server, at most 2", describeRouting(domain.Routing{TargetPlayers: 1, MaximumPlayers: 2}))
}
