// Package remedy lets an error about the machine carry the command that mends it.
package remedy

import (
	"errors"
	"regexp"
	"strings"
)

// Error is a problem that one line for the shell mends.
type Error struct {
	Problem error
	Command string
}

// For attaches a command to a problem.
func For(problem error, command string) error { return &Error{problem, command} }

func (e *Error) Error() string { return e.Problem.Error() + "; to mend it: " + e.Command }
func (e *Error) Unwrap() error { return e.Problem }

// Split parts an error into its problem and its command, which is empty if it has none.
func Split(err error) (problem, command string) {
	if mendable, ok := errors.AsType[*Error](err); ok {
		return strings.Replace(err.Error(), mendable.Error(), mendable.Problem.Error(), 1), mendable.Command
	}
	return err.Error(), ""
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// Quote makes a path or a name one word of a command.
func Quote(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
