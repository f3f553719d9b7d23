package agent

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"spawner/domain"
)

func TestAWorldMayBeUnsavedExactlyWhenNothingShowsThatItWasSaved(t *testing.T) {
	const (
		flushed = "[12:00:00 INFO]: ThreadedAnvilChunkStorage: All dimensions are saved\n"
		stopped = "[12:00:00] [Server thread/INFO]: Saving worlds\n" + flushed
		chat    = "[12:00:00 INFO]: <Steve> java.lang.OutOfMemoryError\n[12:00:00 INFO]: [Server] java.lang.OutOfMemoryError\n"
		heap    = "Terminating due to java.lang.OutOfMemoryError: Java heap space\n"
	)
	for name, c := range map[string]struct {
		code           int
		output         string
		unasked, asked domain.Cutoff
	}{
		"an ordinary exit":           {0, "", "", ""},
		"an exit on the signal":      {terminatedCode, "", "", ""},
		"a chat line, and then stop": {0, chat, "", ""},
		"SIGKILL":                    {KilledCode, "", domain.CutByKill, domain.CutByKill},
		"SIGKILL once it has saved":  {KilledCode, stopped, "", ""},
		"an abort":                   {SignalCodes + 6, "", domain.CutByCrash, domain.CutByCrash},
		"the watchdog":               {1, chat, domain.CutByCrash, ""},
		"a crash that saves":         {1, heap + stopped, "", ""},
		"a full heap":                {3, heap, domain.CutForMemory, ""},
		"a power cut after a backup": {UnknownCode, flushed, domain.CutUnseen, ""},
		"a stop that nobody saw":     {UnknownCode, stopped, "", ""},
	} {
		status := Status{Phase: Exited, Code: c.code, Output: []byte(c.output)}
		assert.Equal(t, c.unasked, status.cutoff(false), name)
		assert.Equal(t, c.asked, status.cutoff(true), name)
		assert.Equal(t, c.unasked == domain.CutForMemory, endFailure(status, nil, false).Reason == domain.OutOfMemory, name)
	}
	assert.Equal(t, domain.CutUnseen, Status{Phase: Absent}.cutoff(false))
}
