package agent

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyTheServerConfirmsAndChatNeitherConfirmsNorMeddles(t *testing.T) {
	for _, prefix := range []string{
		"[12:00:00 INFO]: ", "> [12:00:00 INFO]: ", "[12:00:00] [Server thread/INFO]: ", "[12:00:00] [Server thread/INFO]: System chat: ",
		"[12:00:00] [Server thread/INFO] [minecraft/MinecraftServer]: ", "[12:00:00] [Server thread/INFO] (Minecraft) ",
	} {
		assert.Regexp(t, saidSaved, prefix+"Saved the game")
		for _, meddling := range []string{
			"[Steve: Saved the game]", "[[Admin] Steve: Saved the game]", "[Rcon: Automatic saving is now enabled]",
		} {
			assert.Regexp(t, saidOfSaving, prefix+meddling)
			assert.NotRegexp(t, saidSaved, prefix+meddling)
		}
		for _, chat := range []string{
			"<Steve> Saved the game", "[Not Secure] <Steve> Saved the game", "* Steve Saved the game",
			"<Steve> [Alex: Saved the game]", "<Steve> ]: Saved the game", "<Steve> Unable to save the game",
		} {
			assert.NotRegexp(t, saidOfSaving, prefix+chat)
		}
	}
	assert.NotRegexp(t, saidOfSaving, "[12:00:00 INFO]: [Steve] Saved the game")
}
