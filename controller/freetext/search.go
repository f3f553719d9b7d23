package freetext

import (
	"regexp"
	"slices"
	"strings"
)

// Search finds the lines that hold one of some words, in any case.
type Search struct {
	Words []string
	// Whole is for names, so that Ava is not found in java.
	Whole bool
}

// Pattern is in RE2's syntax, and for a line in lower case.
func (s Search) Pattern() string {
	quoted := s.lowered()
	for n, word := range quoted {
		quoted[n] = regexp.QuoteMeta(word)
	}
	pattern := "(" + strings.Join(quoted, "|") + ")"
	if s.Whole {
		return `(^|\W|(§|&)\w)` + pattern + `(\W|$)` // a colour's code may touch a name
	}
	return pattern
}

// Matcher returns the test for one line.
func (s Search) Matcher() func(line string) bool {
	words, pattern := s.lowered(), regexp.MustCompile(s.Pattern())
	return func(line string) bool {
		line = strings.ToLower(line)
		// Most lines end here, which is far quicker than the pattern.
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(line, word) }) && pattern.MatchString(line)
	}
}

func (s Search) lowered() (words []string) {
	for _, word := range s.Words {
		words = append(words, strings.ToLower(word))
	}
	return words
}
