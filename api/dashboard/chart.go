package dashboard

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"spawner/api/wire"
	"spawner/controller/monitoring"
	"spawner/domain"
)

const (
	// The plot is stretched to its box, so these only set its precision.
	plotWidth, plotHeight = 1000, 200
	// lineLimit is how many lines one chart can tell apart.
	lineLimit  = 6
	leastSteps = 5
)

type point struct {
	at    domain.Time
	value float64
}

type series struct {
	name   string
	points []point
}

func seriesOf[P any](name string, points []P, read func(P) point) series {
	s := series{name, make([]point, len(points))}
	for n, p := range points {
		s.points[n] = read(p)
	}
	return s
}

// plot is what a chart is to show.
type plot struct {
	title, empty string
	format       func(float64) string
	// least is the lowest top of the scale, and threshold a line across it.
	least, threshold float64
	series           []series
}

// Chart is a plot that has been laid out.
type Chart struct {
	Title, Empty    string
	Top, Middle     string
	From, Half, To  domain.Time
	Lines           []line
	Omitted         int
	Threshold, Mark float64 // a height and a distance from the left, or zero
}

type line struct {
	Name, Latest string
	// Dots marks the points that have no neighbour.
	Path, Area, Dots string
	// Readings has "time=label" for each point, with bars between them.
	Readings string
}

func (p plot) over(history wire.Monitoring) Chart {
	p.series = slices.DeleteFunc(p.series, func(s series) bool { return len(s.points) == 0 })
	from := firstShown(history)
	c := Chart{
		Title: p.title, Empty: p.empty,
		From: from, Half: (from + history.To) / 2, To: history.To, Omitted: max(0, len(p.series)-lineLimit),
	}
	p.series = p.series[:len(p.series)-c.Omitted]
	top := p.least
	for _, s := range p.series {
		top = max(top, slices.MaxFunc(s.points, func(a, b point) int { return cmp.Compare(a.value, b.value) }).value)
	}
	top = roundUp(top)
	c.Top, c.Middle = p.format(top), p.format(top/2)
	y := func(value float64) float64 { return math.Round(10*plotHeight*(1-value/top)) / 10 }
	if p.threshold > 0 {
		c.Threshold = y(p.threshold)
	}
	for _, s := range p.series {
		var path, area, dots strings.Builder
		for _, run := range unbrokenRuns(s.points, history.Step) {
			corners := make([]string, len(run))
			for n, at := range run {
				corners[n] = fmt.Sprintf("%g %g", c.x(at.at), y(at.value))
			}
			if len(run) == 1 {
				fmt.Fprintf(&dots, "M%sh.01", corners[0])
				continue
			}
			fmt.Fprintf(&path, "M%s", strings.Join(corners, "L"))
			fmt.Fprintf(&area, "M%g %dL%sV%[2]dz", c.x(run[0].at), plotHeight, strings.Join(corners, "L"))
		}
		readings := make([]string, len(s.points))
		for n, at := range s.points {
			readings[n] = fmt.Sprintf("%d=%s", at.at, p.format(at.value))
		}
		l := line{
			Name: s.name, Latest: p.format(s.points[len(s.points)-1].value),
			Path: path.String(), Dots: dots.String(), Readings: strings.Join(readings, "|"),
		}
		if len(c.Lines) == 0 && p.threshold == 0 {
			l.Area = area.String()
		}
		c.Lines = append(c.Lines, l)
	}
	return c
}

// firstShown returns where a chart begins: at the first sample, so that a new network's few points fill the chart.
func firstShown(h wire.Monitoring) domain.Time {
	first := h.To.Add(-leastSteps * h.Step)
	if len(h.Load) > 0 {
		first = min(first, h.Load[0].At)
	}
	return max(first, h.From)
}

func (c Chart) x(at domain.Time) float64 {
	return math.Round(10*plotWidth*float64(max(at-c.From, 0))/float64(max(c.To-c.From, 1))) / 10
}

// unbrokenRuns splits points where a step has none, so that no line is drawn through what nobody saw.
func unbrokenRuns(points []point, step domain.Duration) (runs [][]point) {
	first := 0
	for n := range points {
		if n == len(points)-1 || points[n+1].at > points[n].at.Add(step) {
			runs, first = append(runs, points[first:n+1]), n+1
		}
	}
	return runs
}

// roundUp returns a round top for a scale, whose half is round too.
func roundUp(value float64) float64 {
	unit := math.Pow(10, math.Floor(math.Log10(value)))
	for _, factor := range []float64{1, 2, 3, 4, 5, 6, 8} {
		if value <= factor*unit {
			return factor * unit
		}
	}
	return 10 * unit
}

func milliseconds(value float64) string {
	return brief(domain.Duration(value * float64(domain.Millisecond)))
}

const unsampled = "Nothing has been sampled in this range yet."

func playersChart(h wire.Monitoring) Chart {
	return plot{title: "Players", empty: unsampled, format: decimal, least: 2, series: []series{
		seriesOf("Online", h.Load, func(p wire.LoadPoint) point { return point{p.At, p.Players} }),
		seriesOf("Queued", h.Load, func(p wire.LoadPoint) point { return point{p.At, p.Queued} }),
	}}.over(h)
}

func chartsOf(h wire.Monitoring) []Chart {
	pool := plot{title: "Pool size", empty: unsampled, format: decimal, least: 2, series: []series{
		seriesOf("Servers", h.Load, func(p wire.LoadPoint) point { return point{p.At, p.Active} }),
		seriesOf("Warm", h.Load, func(p wire.LoadPoint) point { return point{p.At, p.Warm} }),
	}}
	wait := plot{title: "Queue wait", empty: "Nobody was matched in this range.", format: milliseconds, least: 10, series: []series{
		seriesOf("Until matched", h.QueueWait, func(p wire.WaitPoint) point { return point{p.At, p.Average} }),
	}}
	startup := plot{title: "Startup time", empty: "No server became ready in this range.", format: milliseconds, least: 10}
	tps := plot{
		title: "TPS", empty: "No server has reported its TPS in this range.",
		format: decimal, least: 20, threshold: monitoring.LeastTPS,
	}
	for _, v := range h.Variants {
		name := cmp.Or(string(v.ID), "All servers")
		startup.series = append(startup.series, seriesOf(name, v.Startup, func(p wire.StartupPoint) point { return point{p.At, p.Total} }))
		if len(h.Variants) == 1 {
			boot := seriesOf("Boot alone", v.Startup, func(p wire.StartupPoint) point { return point{p.At, p.Boot} })
			startup.series = append(startup.series, boot)
		}
		tps.series = append(tps.series, seriesOf(name, v.TPS, func(p wire.TPSPoint) point { return point{p.At, p.OneMinute} }))
	}
	return []Chart{playersChart(h), wait.over(h), pool.over(h), startup.over(h), tps.over(h)}
}

// Choice is one of a row of links that differ in one parameter.
type Choice struct {
	Label   string
	Place   Place
	Current bool
}

func rangesAt(place Place, current string) (choices []Choice) {
	for _, span := range monitoring.Spans {
		choices = append(choices, Choice{span.Name, place.With("range", span.Name), span.Name == current})
	}
	return choices
}

// Charts shows the sampled history of a group, or of the whole network.
type Charts struct {
	Place
	Group   domain.GroupID
	Groups  []wire.Group
	History wire.Monitoring
	Alerts  []wire.Alert
}

func (Charts) heading() heading {
	return heading{template: "charts", title: "Charts", section: "charts"}
}

// Charts lays out every chart of the page.
func (c Charts) Charts() []Chart { return chartsOf(c.History) }

// Ranges links to each range.
func (c Charts) Ranges() []Choice { return rangesAt(c.Place, c.History.Range) }

// Warnings lists the alerts.
func (c Charts) Warnings() []Warning { return alertWarnings(c.Alerts) }
