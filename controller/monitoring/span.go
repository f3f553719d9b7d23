// Package monitoring samples a network for charts and alerts. Samples are
// observations: they are in no event, and losing some loses only points.
//
// Each sample is added to one row for each [Span], so a chart reads no more rows
// than it has points, and the table's size depends only on groups and variants.
package monitoring

import (
	"slices"

	"spawner/domain"
)

// Span is the range of a chart, and the step between its points.
type Span struct {
	Name         string
	Length, Step domain.Duration
}

// Spans lists them all, shortest first.
var Spans = []Span{
	{"1h", domain.Hour, domain.Minute},
	{"6h", 6 * domain.Hour, 5 * domain.Minute},
	{"24h", 24 * domain.Hour, 15 * domain.Minute},
	{"7d", 7 * 24 * domain.Hour, domain.Hour},
}

// startupWindow is how far back a point of startup time looks. Every step divides it.
const startupWindow = domain.Hour

// SpanNamed returns the shortest for an empty name.
func SpanNamed(name string) (Span, bool) {
	n := slices.IndexFunc(Spans, func(s Span) bool { return name == "" || s.Name == name })
	return Spans[max(n, 0)], n >= 0
}

// floor returns the start of the step that holds t.
func (s Span) floor(t domain.Time) domain.Time { return t - t%domain.Time(0).Add(s.Step) }

// first returns the start of a chart's first step.
func (s Span) first(now domain.Time) domain.Time { return s.floor(now.Add(-s.Length)) }

// oldest returns the start of the first step that a chart needs.
func (s Span) oldest(now domain.Time) domain.Time { return s.first(now).Add(-startupWindow) }
