package applies

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Plugins' files often hold passwords, and plans end up in the logs of CI jobs.
var (
	// keyFile matches the names of files that hold nothing but a key.
	keyFile = regexp.MustCompile(`(?i)\.(secret|key|pem)$`)
	// passwordSetting also matches a list of values that follows its key on lines of their own.
	passwordSetting = regexp.MustCompile(`(?i)(?:` + passwordKeys + `)s?["']?[ \t]*[:=][ \t]*(\S.*|(?:\r?\n[-+ ][ \t]*- .*)+)`)
	passwordInURL   = regexp.MustCompile(`://[^\s:/@]*:([^\s@]+)@`)
	// A webhook's token and a random key give themselves away, whatever the setting is called.
	webhookPath = regexp.MustCompile(`(?:/api/webhooks|hooks\.slack\.com/services)/([\w/-]+)`)
	longValue   = regexp.MustCompile(`(?m)[:=][ \t]*["']?([A-Za-z0-9+/_.-]{20,}=*)["']?,?\r?$`)
	harmless    = regexp.MustCompile(`(?i)^["']?(\$\{[\w.-]+\}|true|false|)["']?,?\s*$`)
)

const (
	passwordKeys = `(?:\b|_)(?:pass|pwd?|auth|authorization|dsn|salt)|pass(?:w(?:or)?d|phrase)|secret|token|credential|` +
		`webhook(?:[-_]?url)?|(?:api|access|auth|encryption|private|licen[sc]e|secret|signing)[-_]?key`
	hidden = "[hidden]"
)

// hidePasswords keeps each line of a diff, so that it still shows where a password changed.
func hidePasswords(diff string) string {
	for _, pattern := range []*regexp.Regexp{passwordSetting, passwordInURL, webhookPath, longValue} {
		diff = pattern.ReplaceAllStringFunc(diff, func(match string) string {
			at := pattern.FindStringSubmatchIndex(match)
			if pattern == longValue && !looksRandom(match[at[2]:at[3]]) {
				return match
			}
			return match[:at[2]] + hideValue(match[at[2]:at[3]]) + match[at[3]:]
		})
	}
	return diff
}

func hideValue(value string) string {
	lines := strings.Split(value, "\n")
	for n, line := range lines {
		start := 0
		if n > 0 { // an item of a list, behind the diff's own mark
			start = 1 + strings.Index(line[1:], "- ") + len("- ")
		}
		if !harmless.MatchString(line[start:]) {
			lines[n] = line[:start] + hidden
		}
	}
	return strings.Join(lines, "\n")
}

// looksRandom tells a generated key from words, class names and checksums by how often digits and both cases take turns.
func looksRandom(value string) bool {
	kinds := []*unicode.RangeTable{unicode.Upper, unicode.Lower, unicode.Digit}
	turns, last, seen := 0, -1, map[int]bool{}
	for _, r := range value {
		if kind := slices.IndexFunc(kinds, func(kind *unicode.RangeTable) bool { return unicode.Is(kind, r) }); kind >= 0 && kind != last {
			turns, last, seen[kind] = turns+1, kind, true
		}
	}
	return len(seen) == 3 && 5*turns >= 2*len(value)
}
