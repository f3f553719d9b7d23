package domain

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// checkText keeps out of the log what PostgreSQL, a header or a terminal could not take as plain text.
func checkText(field, text string, minLength, maxLength int) error {
	switch length := utf8.RuneCountInString(text); {
	case length < minLength || length > maxLength:
		return refuse(Invalid, "%s must have %d to %d characters, not %d", field, minLength, maxLength, length)
	case !utf8.ValidString(text):
		return refuse(Invalid, "%s is not valid UTF-8", field)
	case strings.ContainsFunc(text, unicode.IsControl):
		return refuse(Invalid, "%s must not contain control characters such as NUL or a line break", field)
	}
	return nil
}

// cleanText shortens text and drops control characters. It is for reports, which must not be refused over their text.
func cleanText(text string, byteLimit int) string {
	text = strings.ToValidUTF8(text[:min(len(text), byteLimit)], "")
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}

// depthLimit leaves decoders, which bound nesting, room for the event around a caller's JSON.
const depthLimit = 100

// nesting returns how deeply valid JSON is nested.
func nesting(text []byte) (deepest int) {
	depth, quoted := 0, false
	for n := 0; n < len(text); n++ {
		switch c := text[n]; {
		case c == '\\':
			n++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '[' || c == '{':
			depth++
			deepest = max(deepest, depth)
		case c == ']' || c == '}':
			depth--
		}
	}
	return deepest
}

// Count writes a number with its noun, as in "1 server" and "2 servers".
func Count(number int, noun string) string {
	if number != 1 {
		noun += "s"
	}
	return strconv.Itoa(number) + " " + noun
}
