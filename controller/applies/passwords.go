package applies

import (
	"regexp"
	"strings"
)

// Plugins' files often hold passwords, and plans end up in the logs of CI jobs.
var (
	// keyFile matches the names of files that hold nothing but a key.
	keyFile = regexp.MustCompile(`(?i)\.(secret|key|pem)$`)
	// passwordSetting also matches a list of values that follows its key on lines of their own.
	passwordSetting = regexp.MustCompile(`(?i)(?:` + passwordKeys + `)s?["']?[ \t]*[:=][ \t]*(\S.*|(?:\r?\n[-+ ][ \t]*- .*)+)`)
	passwordInURL   = regexp.MustCompile(`://[^\s:/@]*:([^\s@]+)@`)
	harmless        = regexp.MustCompile(`(?i)^["']?(\$\{[\w.-]+\}|true|false|)["']?,?\s*$`)
)

const (
	passwordKeys = `\bpass|_pass|passw(?:or)?d|secret|token|(?:api|access|private|licen[sc]e|secret)[-_]?key|webhook(?:[-_]?url)?`
	hidden       = "[hidden]"
)

// hidePasswords keeps each line of a diff, so that it still shows where a password changed.
func hidePasswords(diff string) string {
	for _, pattern := range []*regexp.Regexp{passwordSetting, passwordInURL} {
		diff = pattern.ReplaceAllStringFunc(diff, func(match string) string {
			at := pattern.FindStringSubmatchIndex(match)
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
