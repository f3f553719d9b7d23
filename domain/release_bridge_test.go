package domain

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// proxyRelease is a revision of the proxy edge, with its bridge or without.
func proxyRelease(revision int, missing bool) Configure {
	c := configuration(withVariants(edge(), choiceOf(variantOf("edge", revision), 1)))
	c.Variants[0].Bridge = Bridge{VelocityBridge, missing}
	return c
}

func TestNoReleaseTakesTheBridgeFromAProxyThatServes(t *testing.T) {
	n := newScene(t)
	do(n, proxyRelease(1, false))
	n.bootAll()
	refused(n, proxyRelease(2, true), Conflict, "proxy edge would refuse every login, since variant edge has no plugins/spawner-velocity.jar")

	disabled := proxyRelease(2, true)
	disabled.Groups[0].Enabled = false
	do(n, disabled)
}

func TestAProxyWhoseBridgeWasNeverInItsLayersCanBeReleased(t *testing.T) {
	n := newScene(t)
	do(n, proxyRelease(1, true))
	n.bootAll()
	assert.Zero(t, n.BridgeBlocker(n.Group("edge")))
	do(n, proxyRelease(2, true))
}

func TestAServerThatWaitsForAMissingBridgeNamesTheJar(t *testing.T) {
	n := newScene(t)
	do(n, proxyRelease(1, true))
	proxy := n.launch(n.named("edge-1"))
	want := Blocker{BridgeMissing, "variant edge has no plugins/spawner-velocity.jar, without which no server reports ready"}
	assert.Equal(t, want, n.InstanceBlocker(proxy, n.now))
	assert.Equal(t, want, n.BridgeBlocker(n.Group("edge")))

	n.pass(edge().Timeouts.Startup)
	assert.Contains(t, n.Group("edge").Startup["edge"].LastFailure.Detail, want.Message)
}
