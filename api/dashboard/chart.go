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
	// sampleLag is how long into a step its first sample may take.
	sampleLag = 20 * domain.Second
)

type point struct {
	at    domain.Time
	value float64
}

type series struct {
	name   string
	points []point
	// alerting keeps it in a chart that has too many.
	alerting bool
}

func (s series) latest() float64 { return s.points[len(s.points)-1].value }

func seriesOf[P any](name string, points []P, read func(P) point) series {
	s := series{name: name, points: make([]point, len(points))}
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
	// label says what a point is, before its time. By default it is the mean of the step that begins then.
	label string
}

// keepWorst drops the series that a chart has no room for, and counts them. Above a threshold lower is worse, and else higher.
func (p *plot) keepWorst() (dropped int) {
	p.series = slices.DeleteFunc(p.series, func(s series) bool { return len(s.points) == 0 })
	if dropped = len(p.series) - lineLimit; dropped <= 0 {
		return 0
	}
	merit := func(s series) float64 {
		switch {
		case s.alerting:
			return math.Inf(-1)
		case p.threshold > 0:
			return s.latest()
		default:
			return -s.latest()
		}
	}
	slices.SortStableFunc(p.series, func(a, b series) int { return cmp.Compare(merit(a), merit(b)) })
	p.series = slices.SortedFunc(slices.Values(p.series[:lineLimit]), func(a, b series) int { return cmp.Compare(a.name, b.name) })
	return dropped
}

// pointFor returns the time of the point that covers a moment, or zero if nothing was sampled then.
func (p plot) pointFor(moment domain.Time, step domain.Duration) (at domain.Time) {
	for _, s := range p.series {
		for _, candidate := range s.points {
			if candidate.at <= moment && moment < candidate.at.Add(step+sampleLag) {
				at = max(at, candidate.at)
			}
		}
	}
	return at
}

// Chart is a plot that has been laid out.
type Chart struct {
	Title, Empty   string
	Top, Middle    string
	From, Half, To domain.Time
	// At is the time of the lines' values, which Label introduces.
	At              domain.Time
	Label           string
	Lines           []line
	Omitted         int
	Threshold, Mark float64 // a height and a distance from the left, or zero
}

type line struct {
	Name, Value string
	// Dots marks the points that have no neighbour.
	Path, Area, Dots string
	// Readings has "time=label" for each point, with bars between them.
	Readings string
}

// over lays the plot out, with the values that it had at a moment.
func (p plot) over(history wire.Monitoring, moment domain.Time) Chart {
	omitted, from := p.keepWorst(), firstShown(history)
	c := Chart{
		Title: p.title, Empty: p.empty,
		From: from, Half: (from + history.To) / 2, To: history.To, Omitted: omitted,
		At: p.pointFor(moment, history.Step), Label: cmp.Or(p.label, brief(history.Step)+" mean from"),
	}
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
		l, readings := line{Name: s.name, Value: "–", Path: path.String(), Dots: dots.String()}, make([]string, len(s.points))
		for n, at := range s.points {
			if readings[n] = fmt.Sprintf("%d=%s", at.at, p.format(at.value)); at.at == c.At {
				l.Value = p.format(at.value)
			}
		}
		l.Readings = strings.Join(readings, "|")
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

func playersPlot(h wire.Monitoring) plot {
	return plot{title: "Players", empty: unsampled, format: decimal, least: 2, series: []series{
		seriesOf("Online", h.Load, func(p wire.LoadPoint) point { return point{p.At, p.Players} }),
		seriesOf("Queued", h.Load, func(p wire.LoadPoint) point { return point{p.At, p.Queued} }),
	}}
}

// forecastPlot draws only growth, which is all that a hub expects.
func forecastPlot(h wire.Monitoring) plot {
	return plot{title: "Forecast, in players a minute", format: decimal, least: 2, series: []series{
		seriesOf("Came", h.Forecast, func(p wire.ForecastPoint) point { return point{p.At, max(p.Came, 0)} }),
		seriesOf("Expected", h.Forecast, func(p wire.ForecastPoint) point { return point{p.At, max(p.Expected, 0)} }),
	}}
}

func chartsOf(h wire.Monitoring, alerts []wire.Alert) (charts []Chart) {
	pool := plot{title: "Pool size", empty: unsampled, format: decimal, least: 2, series: []series{
		seriesOf("Servers", h.Load, func(p wire.LoadPoint) point { return point{p.At, p.Active} }),
		seriesOf("Warm", h.Load, func(p wire.LoadPoint) point { return point{p.At, p.Warm} }),
	}}
	wait := plot{title: "Queue wait", empty: "Nobody was matched in this range.", format: milliseconds, least: 10, series: []series{
		seriesOf("Until matched", h.QueueWait, func(p wire.WaitPoint) point { return point{p.At, p.Average} }),
	}}
	startup := plot{
		title: "Startup time", empty: "No server became ready in this range.", format: milliseconds, least: 10, label: "1h mean until",
	}
	tps := plot{
		title: "TPS", empty: "No server has reported its TPS in this range.",
		format: decimal, least: 20, threshold: monitoring.LeastTPS,
	}
	for _, v := range h.Variants {
		name := cmp.Or(string(v.ID), "All servers")
		starts := seriesOf(name, v.Startup, func(p wire.StartupPoint) point { return point{p.At, p.Total} })
		ticks := seriesOf(name, v.TPS, func(p wire.TPSPoint) point { return point{p.At, p.OneMinute} })
		for _, alert := range alerts {
			starts.alerting = starts.alerting || alert.Variant == v.ID && alert.Kind == wire.SlowBoot
			ticks.alerting = ticks.alerting || alert.Variant == v.ID && alert.Kind == wire.LowTPS
		}
		startup.series, tps.series = append(startup.series, starts), append(tps.series, ticks)
		if len(h.Variants) == 1 {
			boot := seriesOf("Boot alone", v.Startup, func(p wire.StartupPoint) point { return point{p.At, p.Boot} })
			startup.series = append(startup.series, boot)
		}
	}
	plots := []plot{playersPlot(h), wait, pool, startup, tps}
	if len(h.Forecast) > 0 {
		pool.series = append(pool.series, seriesOf("Wanted", h.Forecast, func(p wire.ForecastPoint) point { return point{p.At, p.Wanted} }))
		plots = []plot{playersPlot(h), forecastPlot(h), pool, wait, startup, tps}
	}
	for _, p := range plots {
		charts = append(charts, p.over(h, h.To))
	}
	return charts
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
func (c Charts) Charts() []Chart { return chartsOf(c.History, c.Alerts) }

// Ranges links to each range.
func (c Charts) Ranges() []Choice { return rangesAt(c.Place, c.History.Range) }

// Warnings lists the alerts.
func (c Charts) Warnings() []Warning { return alertWarnings(c.Alerts) }
