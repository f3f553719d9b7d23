package agent

import (
	"regexp"
	"strings"

	"spawner/domain"
	"spawner/internal/plaintext"
)

// Exit codes. A signal's is 128 more than its number, as shells and Docker have it.
const (
	// UnknownCode is that of a server whose end nobody saw.
	UnknownCode = -1
	SignalCodes = 128
	KilledCode  = SignalCodes + 9

	hungUpCode      = SignalCodes + 1
	interruptedCode = SignalCodes + 2
	terminatedCode  = SignalCodes + 15
)

var (
	// saidHeapExhausted matches what a JVM prints when its own limit, not the container's, is reached.
	saidHeapExhausted = serverSays(
		`(Caused by: |Exception in thread ".*" |Exception: |(Terminating|Aborting) due to |# )?java\.lang\.OutOfMemoryError.*`)
	// Minecraft says the first only as it stops, and the second once all is on the disk.
	saidStopping = serverSays(`Saving worlds`)
	saidAllSaved = serverSays(`ThreadedAnvilChunkStorage: All dimensions are saved`)
)

// lastWords reads the end of an exited server's output.
func (s Status) lastWords() (saved, heapExhausted bool) {
	stopping := false
	for line := range strings.Lines(string(s.Output)) {
		says := func(words *regexp.Regexp) bool { return words.MatchString(strings.TrimSpace(plaintext.Clean(line))) }
		switch {
		case says(saidStopping):
			stopping, saved = true, false
		case stopping && says(saidAllSaved):
			saved, heapExhausted = true, false
		case says(saidHeapExhausted):
			heapExhausted = true
		}
	}
	return saved, heapExhausted
}

func (s Status) ranOutOfMemory() bool {
	_, heapExhausted := s.lastWords()
	return s.OutOfMemory || heapExhausted
}

// cutoff says why a server that no longer runs may not have saved. One that was asked to stop
// has saved unless something killed it, and so has one that exits on a signal to end.
func (s Status) cutoff(asked bool) domain.Cutoff {
	saved, heapExhausted := s.lastWords()
	switch {
	case s.Phase != Exited:
		return domain.CutUnseen
	case s.OutOfMemory, heapExhausted && !asked:
		return domain.CutForMemory
	case saved, s.Code == 0, s.Code == hungUpCode, s.Code == interruptedCode, s.Code == terminatedCode:
		return ""
	case s.Code == KilledCode:
		return domain.CutByKill
	case asked && s.Code < SignalCodes:
		return ""
	case s.Code == UnknownCode:
		return domain.CutUnseen
	default:
		return domain.CutByCrash
	}
}
