package domain

import (
	"bytes"
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// releasedCommand is a line of testdata/released_commands.jsonl, which the release's own code wrote. Never edit one.
type releasedCommand struct {
	// Type is the name under which controllers forward it.
	Type string
	// Empty is the fingerprint of its zero value, and Filled that of Command, in which every field is set.
	Empty, Filled Fingerprint
	Command       json.RawMessage
}

// A retry that crosses an upgrade takes effect once only if its fingerprint stays the same. So a renamed command needs
// a line in [releasedNames], a renamed field needs a tag with its old name, and a new field needs omitzero.
func TestReleasedCommandsKeepTheirNamesAndFingerprints(t *testing.T) {
	lines, err := os.ReadFile("testdata/released_commands.jsonl")
	require.NoError(t, err)
	released := map[string]releasedCommand{}
	for line := range bytes.Lines(lines) {
		var command releasedCommand
		require.NoError(t, json.Unmarshal(line, &command))
		released[command.Type] = command
	}
	checks := []func(*testing.T, map[string]releasedCommand){
		pinned[Enqueue], pinned[Leave], pinned[Disconnect], pinned[AbandonTransfer],
		pinned[ServerReady], pinned[Heartbeat], pinned[Acknowledge], pinned[SendToHub],
		pinned[ReportJoin], pinned[ReportQuit], pinned[PlayerEliminated],
		pinned[GameStarting], pinned[GameStarted], pinned[GameFinished], pinned[GameCancelled],
		pinned[Configure], pinned[RetryStartup], pinned[NoteSecret], pinned[StopInstance], pinned[CancelSession],
		pinned[DrainHost], pinned[ActivateHost], pinned[RemoveHost], pinned[SweepHost],
		pinned[ConfigureHost], pinned[UpdateHost],
		pinned[PauseRollout], pinned[ResumeRollout], pinned[UndoRollout], pinned[CancelRollout],
		pinned[Define], pinned[DeleteGroup], pinned[DeleteBlueprint], pinned[DeletePlugin],
		pinned[StartInstance], pinned[ClearStarts], pinned[AdjustInstance], pinned[ForgetInstance],
		pinned[StopMembers], pinned[RestartGroup], pinned[CollectVariants], pinned[NoteWorld],
		pinned[PinDownload], pinned[FailDownload], pinned[RetryDownload], pinned[UpdateDownload],
	}
	for _, check := range checks {
		check(t, released)
	}
	assert.Empty(t, released, "no command has these names any more")
}

// pinned compares a command with its released form, and strikes that off.
func pinned[C Command[R], R any](t *testing.T, released map[string]releasedCommand) {
	var empty, filled C
	name := CommandName[R](empty)
	t.Run(name, func(t *testing.T) {
		want, found := released[name]
		require.True(t, found, "it was released under another name, which belongs in releasedNames")
		delete(released, name)

		decoder := json.NewDecoder(bytes.NewReader(want.Command))
		decoder.DisallowUnknownFields()
		require.NoError(t, decoder.Decode(&filled))

		request, digested := Request{Actor: "key:night-shift", ID: "request-1"}, new(bytes.Buffer)
		got := fingerprint[R](digested, request, empty)
		assert.Equal(t, want.Empty, got, "now of:\n%s", digested)
		got = fingerprint[R](digested, request, filled)
		assert.Equal(t, want.Filled, got, "once of:\n%s\nnow of:\n%s", want.Command, digested)
	})
}
