package cli

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"spawner/domain"
	"spawner/internal/plaintext"
)

// writeTable aligns rows whose cells have tabs between them.
func writeTable[T any](w io.Writer, heading string, items []T, row func(T) string) {
	lines := []string{heading}
	for _, item := range items {
		lines = append(lines, row(item))
	}
	writeAligned(w, lines)
}

func writeAligned(w io.Writer, lines []string) {
	var aligned strings.Builder
	table := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, strings.Join(lines, "\n"))
	_ = table.Flush() // it writes to memory
	for line := range strings.Lines(aligned.String()) {
		fmt.Fprintln(w, strings.TrimRight(line, " \n"))
	}
}

// propertyList lists the properties of one thing.
type propertyList []string

// add leaves out a property that has no value.
func (s *propertyList) add(name, format string, args ...any) {
	if value := oneLine(fmt.Sprintf(format, args...)); value != "" {
		*s = append(*s, name+"\t"+value)
	}
}

func (s *propertyList) addTime(name string, t domain.Time) {
	if t != 0 {
		s.add(name, "%s, %s ago", localTime(t).Format(time.DateTime), ago(t))
	}
}

func (s *propertyList) addDeadline(name string, t domain.Time) {
	if t != 0 {
		s.add(name, "%s, in %s", localTime(t).Format(time.DateTime), now().Until(t))
	}
}

// oneLine keeps text that quotes a server or a player within its cell, and from steering the terminal.
func oneLine(text string) string { return plaintext.OneLine(text) }
