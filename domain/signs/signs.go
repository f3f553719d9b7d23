// Package signs reads the stage of a game from what an unmodified server shows: its MOTD, and its output.
package signs

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// textLimit bounds a sign's text, in bytes.
const textLimit = 256

// Game says how a game shows its start and its end.
type Game struct {
	Started Sign `json:"started,omitzero"`
	Ended   Sign `json:"ended,omitzero"`
}

// Sign is shown by either of its texts. In them, * stands for a name or a number.
type Sign struct {
	// MOTD is words anywhere in the server's MOTD, in any case.
	MOTD string `json:"motd,omitempty"`
	// Output is a whole line, apart from the time and level before it.
	Output string `json:"output,omitempty"`
}

var (
	colourCode = regexp.MustCompile(`(?i)§[0-9a-fk-orx]`)
	// logPrefix is Paper's "[12:00:00 INFO]: ", or vanilla's "[12:00:00] [Server thread/INFO]: ".
	logPrefix = regexp.MustCompile(`^[> ]*\[[\d:.]+(?: [A-Z]+)?\](?: \[[^\]]*\])*: `)
	// likeChat is how servers and chat plugins begin a line whose rest a player chose: any tags, a name, and a separator.
	likeChat = regexp.MustCompile(`^(?:\[[^\]]*\] ?)*(?:<|[\w.*]+ ?[:»›>|]|[\w.*]+ issued server command)`)
)

// wildcard spans no space and no separator, so that it cannot swallow the "Name:" that marks a line as chat.
const wildcard = `[\pL\pN_.,-]+`

// CheckMOTD says what is wrong with a text for [Sign.MOTD], in words that follow its key.
func CheckMOTD(text string) error {
	switch {
	case len(text) > textLimit:
		return fmt.Errorf("has %d bytes, and the limit is %d", len(text), textLimit)
	case strings.Trim(plain(text), "* ") == "":
		return errors.New("needs a word to look for")
	}
	return nil
}

// CheckOutput is [CheckMOTD] for [Sign.Output].
func CheckOutput(text string) error {
	if likeChat.MatchString(message(text)) {
		return errors.New("begins like a line of chat, so a player could forge it; choose another line, or use motd")
	}
	return CheckMOTD(message(text))
}

// Matcher looks for one sign.
type Matcher struct{ motd, output *regexp.Regexp }

// Matcher compiles the sign.
func (s Sign) Matcher() Matcher {
	const boundary = `[^\pL\pN]` // "Starting" is not in "Restarting"
	return Matcher{
		motd:   compile(`(?i)(?:^|`+boundary+`)`, plain(s.MOTD), `(?:$|`+boundary+`)`),
		output: compile(`^`, message(s.Output), `$`),
	}
}

func compile(before, text, after string) *regexp.Regexp {
	if text == "" {
		return nil
	}
	return regexp.MustCompile(before + strings.ReplaceAll(regexp.QuoteMeta(text), `\*`, wildcard) + after)
}

// InMOTD reports whether the MOTD shows the sign.
func (m Matcher) InMOTD(motd string) bool { return m.motd != nil && m.motd.MatchString(plain(motd)) }

// InOutput reports whether the line, which has no terminal codes, is the sign.
func (m Matcher) InOutput(line string) bool {
	return m.output != nil && m.output.MatchString(message(line))
}

// String describes the sign, as in `its MOTD shows "Playing"`.
func (s Sign) String() string {
	motd, output := fmt.Sprintf("its MOTD shows %q", s.MOTD), fmt.Sprintf("it prints %q", s.Output)
	switch {
	case s.Output == "":
		return motd
	case s.MOTD == "":
		return output
	}
	return motd + " or " + output
}

func plain(text string) string {
	return strings.Join(strings.Fields(colourCode.ReplaceAllString(strings.ToValidUTF8(text, ""), "")), " ")
}

func message(line string) string { return plain(logPrefix.ReplaceAllString(line, "")) }
