package dashboard

import (
	"cmp"
	"html/template"
	"regexp"
	"slices"
	"strings"

	"spawner/domain"
	"spawner/internal/plaintext"
)

// failureNouns words the codes that incidents and blockers quote, as in "it failed with …".
var failureNouns = map[domain.FailureReason]string{
	domain.CreateFailed:    "a failed launch",
	domain.HostFault:       "a fault of its host",
	domain.ServerExited:    "an unexpected exit",
	domain.OutOfMemory:     "a lack of memory",
	domain.RuntimeMissing:  "a vanished process",
	domain.StartupTimeout:  "a start that took too long",
	domain.HealthTimeout:   "a freeze",
	domain.HostLost:        "the loss of its host",
	domain.CreateCancelled: "a cancelled launch",
	domain.WorldAbsent:     "a missing world",
	domain.WorldForeign:    "a world of another event log",
	domain.StopFailed:      "a failed stop",
}

// prosePattern finds in escaped text, in this order: commands, quotations, players, times, generated IDs, states and codes.
var prosePattern = regexp.MustCompile("`[^`]+`" + `|&#34;.*?&#34;` +
	`|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b` +
	`|\b\d{4}-\d\d-\d\dT[\d:.]+Z` +
	`|(?:\b(?i:match|ticket|incident|server) |\d \()[A-Za-z0-9]{16}\b` +
	`|\b(?:is|was|and|with) [A-Z][A-Z_]{3,}\b`)

// prose marks up a sentence of the audit's or of an incident's: it links what that names, and puts its codes and times in words.
func prose(text string) template.HTML {
	return template.HTML(prosePattern.ReplaceAllStringFunc(template.HTMLEscapeString(plaintext.Clean(text)), markUp))
}

func markUp(found string) string {
	if command, quoted := strings.CutPrefix(found, "`"); quoted {
		return "<code>" + strings.TrimSuffix(command, "`") + "</code>"
	}
	if player, err := domain.ParsePlayerID(found); err == nil {
		return string(playerLink(player))
	}
	start := strings.LastIndexAny(found, " (") + 1
	lead, last := found[:start], found[start:]
	var at domain.Time
	switch {
	case found[0] == '&': // somebody's own words
		return found
	case lead == "" && at.UnmarshalText([]byte(found)) == nil:
		return string(instant(at, "clock"))
	case lead == "":
		return found
	case slices.Contains([]string{"is ", "was ", "and ", "with "}, lead):
		return lead + cmp.Or(failureNouns[domain.FailureReason(last)], stateWords(last))
	default:
		return lead + `<a class="id" href="why?q=` + last + `" title="` + last + `">` + short(last) + `</a>`
	}
}

// stateWords leaves alone what is no state, such as the name of an event that a plugin has to report.
func stateWords(code string) string {
	if _, isState := badgeClasses[words(code)]; isState {
		return words(code)
	}
	return code
}
