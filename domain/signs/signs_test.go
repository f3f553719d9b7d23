package signs_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"spawner/domain/signs"
)

func TestAMOTDShowsWholeWordsInAnyCaseAndColour(t *testing.T) {
	starting := signs.Sign{MOTD: "Starting"}.Matcher()
	for motd, shown := range map[string]bool{
		"Starting": true, "§aSTART§ling§r [2/8]": true, "Castle\nstarting soon": true, "Restarting": false, "Waiting": false, "": false,
	} {
		assert.Equal(t, shown, starting.InMOTD(motd), motd)
	}
	assert.False(t, starting.InOutput("Starting"))
	assert.False(t, signs.Sign{}.Matcher().InMOTD(""))
}

func TestALineOfOutputMatchesBehindEachKindOfPrefix(t *testing.T) {
	for _, pasted := range []string{"[BedWars] Arena * has started!", "[09:15:02 INFO]: [BedWars] Arena * has started!"} {
		started := signs.Sign{Output: pasted}.Matcher()
		for _, prefix := range []string{"", "[12:00:00 INFO]: ", "> [12:00:00 INFO]: ", "[12:00:00] [Server thread/INFO]: "} {
			assert.True(t, started.InOutput(prefix+"[BedWars] Arena §adésert-2 has started! "), prefix)
		}
		assert.False(t, started.InOutput("[BedWars] Arena desert has started! Not"))
	}
}

// Whatever sign is accepted, a player chooses their name and what they say from its words.
func TestNoChatForgesAnAcceptedSign(t *testing.T) {
	formats := []string{
		"<NAME> TEXT", "[Not Secure] <NAME> TEXT", "* NAME TEXT", "NAME: TEXT", "NAME » TEXT", "NAME > TEXT", "[BedWars] NAME: TEXT",
		"NAME issued server command: /TEXT", "NAME lost connection: TEXT", "<NAME> [12:00:00 INFO]: TEXT",
	}
	for _, text := range []string{"Game started", "Arena * started", "[BedWars] * has started", "* has won", "* * has won", "Game * * * *"} {
		assert.NoError(t, signs.CheckOutput(text))
		sign, words := signs.Sign{Output: text}.Matcher(), strings.Fields(strings.ReplaceAll(text, "*", "x"))
		for _, format := range formats {
			for _, name := range words {
				for from := range words {
					line := strings.NewReplacer("NAME", name, "TEXT", strings.Join(words[from:], " ")).Replace(format)
					assert.False(t, sign.InOutput("[12:00:00 INFO]: "+line), "%q forges %q", line, text)
				}
			}
		}
	}
}

func TestASignThatChatCouldForgeIsRefused(t *testing.T) {
	for _, text := range []string{"<Server> go", "Game: started", "[BedWars] Winner: *", "* » go", "* issued server command: /go"} {
		assert.ErrorContains(t, signs.CheckOutput(text), "a player could forge it", text)
	}
	assert.ErrorContains(t, signs.CheckOutput("* *"), "needs a word")
	assert.ErrorContains(t, signs.CheckMOTD(strings.Repeat("a", 257)), "the limit is 256")
}
