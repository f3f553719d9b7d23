package domain

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func keptWorld(id GroupID) GroupSpec {
	spec := unmodified(groupOf(id, Persistent, CapacityOf(1, 1)))
	spec.Routing.MaximumPlayers = 10
	return spec
}

func (n *scene) proxyNames() (names []string) {
	for _, server := range n.Registry().Servers {
		names = append(names, server.Name)
	}
	return names
}

func TestAServersNameOnTheProxyOutlastsIt(t *testing.T) {
	n := newScene(t, lobby(), keptWorld("survival"))
	var launched []string
	for _, order := range n.take(Start) {
		launched = append(launched, order.Name)
	}
	assert.ElementsMatch(t, []string{"lobby-1", "survival"}, launched)
	assert.ElementsMatch(t, launched, n.bootAll().proxyNames())

	old := n.named("survival-1")
	do(n, StopInstance{Instance: old.ID})
	n.remove(old)
	assert.ElementsMatch(t, launched, n.bootAll().proxyNames())
}

func TestNoServerTakesTheNameOfAGroup(t *testing.T) {
	n := newScene(t, with(lobby(), Capacity{3, 3, 0, 3}), keptWorld("lobby-2")).bootAll()
	assert.ElementsMatch(t, []string{"lobby-1", "lobby-2", "lobby-3", "lobby-4"}, n.proxyNames())
}
