package agent_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain"
	"spawner/domain/signs"
)

func (h *host) launchGame(shown signs.Game) domain.InstanceID {
	order := h.startOrder()
	order.Variant.Ready, order.Variant.Game = domain.ReadyByPing, shown
	h.launch(order)
	h.awaitStage(order.Instance, domain.GameStageWaiting)
	return order.Instance
}

func (h *host) awaitStage(id domain.InstanceID, stage domain.GameStage) {
	h.awaitAccount(id, 0, func(account domain.InstanceReport) bool { return account.Game == stage })
}

func gameShowsItsSigns(t *testing.T, h *host) {
	id := h.launchGame(signs.Game{Started: signs.Sign{MOTD: "in game"}, Ended: signs.Sign{Output: "heard the end"}})
	require.NoError(t, h.typeLine(id, "the end"))
	h.awaitLine(id, "heard the end")
	require.NoError(t, os.WriteFile(h.path(id, "motd"), []byte("§cIn game"), 0o644))
	h.awaitStage(id, domain.GameStageStarted)

	require.NoError(t, os.Remove(h.path(id, "motd")))
	assert.Equal(t, domain.GameStageStarted, h.restart().Runtimes[0].Game, "a used server stays used, and an end before the start is none")
	require.NoError(t, h.typeLine(id, "the end"))
	h.awaitStage(id, domain.GameStageEnded)
}

func lastLineIsASign(t *testing.T, h *host) {
	id := h.launchGame(signs.Game{Started: signs.Sign{Output: "Arena * has started"}})
	h.tell(id, "finish")
	exited := h.await(id, domain.RuntimeExited)
	assert.Equal(t, domain.GameStageStarted, exited.Game)
	assert.True(t, exited.Clean)
}
