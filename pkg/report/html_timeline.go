package report

import (
	"fmt"
	"html/template"
	"maps"
	"math"
	"slices"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/report/chart"
)

const (
	blue, orange, purple, teal, grey, crimson = "1460aa", "c75400", "7a3ea1", "0b7a65", "59626d", "b3261e"

	panelHeight = 96
	// mostStretch is how much longer than the run the time axis may get, to take in a deadline.
	mostStretch = 2
)

// figure is a chart with its caption. One with no SVG is only a caption.
type figure struct {
	Title  string
	Legend []chart.Line
	SVG    template.HTML
}

// pen gives the lines of one chart different dashes as well as colours.
func pen(index int) chart.Pen {
	colours := []string{blue, orange, purple, teal, grey, crimson}
	dashes := [][]float64{nil, {7, 4}, {2, 3}, {10, 3, 2, 3}, {14, 5}, {2, 2, 2, 7}, {4, 8}}
	return chart.Pen{Colour: colours[index%len(colours)], Width: 1.8, Dash: dashes[index%len(dashes)]}
}

func markPen(kind api.MarkKind) chart.Pen {
	return map[api.MarkKind]chart.Pen{
		api.MarkDecision: {Colour: grey, Width: 1, Dash: []float64{2, 3}},
		api.MarkFault:    {Colour: purple, Width: 1.2, Dash: []float64{8, 3, 2, 3}},
		api.MarkPhase:    {Colour: grey, Width: 0.5},
		api.MarkReady:    {Colour: teal, Width: 1},
		api.MarkDeadline: {Colour: crimson, Width: 1.6, Dash: []float64{6, 4}},
	}[kind]
}

func axisNote(timeline *api.Timeline) string {
	note := fmt.Sprintf("Time counts from %s, at %s.", timeline.ZeroIs, timeline.Zero.Format(wallClock))
	if len(timeline.Loads) > 0 {
		if points := timeline.Loads[len(timeline.Loads)-1]; len(points) > 1 {
			note += fmt.Sprintf(" Each point of the traffic covers %.0f s, and counts replies and failures as they came.", points[0].To-points[0].From)
		}
	}
	return note
}

// timeAxis is a chart with no lines yet.
func timeAxis(timeline *api.Timeline) chart.Chart {
	base, end := chart.Chart{Height: panelHeight}, timeline.To
	for _, mark := range timeline.Marks {
		rule := chart.Rule{X: mark.At, Label: Plain(mark.Label), Pen: markPen(mark.Kind)}
		if mark.At-timeline.From > mostStretch*(timeline.To-timeline.From) {
			rule.X, rule.Label, rule.Pen = end, mark.Label+" →", chart.Pen{Colour: grey}
		}
		base.Rules, end = append(base.Rules, rule), max(end, rule.X)
	}
	for _, period := range timeline.Periods {
		base.Shades = append(base.Shades, chart.Shade(period))
	}
	base.X = chart.Seconds(timeline.From, end)
	return base
}

// timeFigures are the charts that share the time axis.
func timeFigures(timeline *api.Timeline) (figures []figure, err error) {
	base := timeAxis(timeline)
	base.Labelled = true
	add := func(title string, axis func(lowest, highest float64) chart.Axis, lines ...chart.Line) {
		lowest, highest := extent(lines)
		if lowest > highest || err != nil {
			return
		}
		panel := figure{Title: title, Legend: lines}
		base.Lines, base.Y = lines, axis(lowest, highest)
		panel.SVG, err = base.SVG()
		figures, base.Labelled = append(figures, panel), false
	}
	linear := func(leastStep float64, unit string) func(_, _ float64) chart.Axis {
		return func(_, highest float64) chart.Axis { return chart.Linear(highest*1.02, leastStep, unit) }
	}

	add("Requests a second", linear(0.1, ""),
		trafficLine(timeline, "succeeded", 0, succeededRate), trafficLine(timeline, "offered", 1, func(p api.TrafficPoint) float64 { return p.Offered }))
	add("Latency", chart.Milliseconds,
		trafficLine(timeline, "p99", 0, p99Ms),
		trafficLine(timeline, "p90", 1, latencyMs(func(ms *api.Percentiles) float64 { return ms.P90 })),
		trafficLine(timeline, "p50", 2, latencyMs(func(ms *api.Percentiles) float64 { return ms.P50 })))
	errors := errorLines(timeline)
	if add("Errors a second", linear(0.001, ""), errors...); len(errors) == 0 && len(timeline.Loads) > 0 {
		figures = append(figures, figure{Title: "Errors: none"})
	}
	if len(timeline.Metric) > 0 {
		add("The HPA's metric, as a multiple of its target", linear(0.1, "×"), levelLine(timeline, timeline.MetricName, 0, timeline.Metric),
			levelLine(timeline, "target, "+timeline.MetricTarget, 1, []api.Sample{{At: timeline.From, Value: 1}}))
	}
	add("Pods", linear(1, ""), levelLine(timeline, "Ready", 0, timeline.Ready), levelLine(timeline, "desired", 1, timeline.Desired))
	return figures, err
}

func succeededRate(point api.TrafficPoint) float64 { return point.Succeeded }

func p99Ms(point api.TrafficPoint) float64 {
	return latencyMs(func(ms *api.Percentiles) float64 { return ms.P99 })(point)
}

// latencyMs gives NaN for a point that has no latency.
func latencyMs(pick func(*api.Percentiles) float64) func(api.TrafficPoint) float64 {
	return func(point api.TrafficPoint) float64 {
		if point.LatencyMs == nil {
			return math.NaN()
		}
		return pick(point.LatencyMs)
	}
}

// trafficLine breaks off between loads, and where the value is NaN.
func trafficLine(timeline *api.Timeline, name string, index int, value func(api.TrafficPoint) float64) chart.Line {
	line := chart.Line{Name: name, Pen: pen(index)}
	for _, points := range timeline.Loads {
		var stretch []chart.Point
		for i, point := range points {
			y := value(point)
			if math.IsNaN(y) {
				continue
			}
			if stretch == nil {
				stretch = []chart.Point{{X: point.From, Y: y}}
			}
			stretch = append(stretch, chart.Point{X: (point.From + point.To) / 2, Y: y})
			if i == len(points)-1 || math.IsNaN(value(points[i+1])) {
				line.Stretches, stretch = append(line.Stretches, append(stretch, chart.Point{X: point.To, Y: y})), nil
			}
		}
	}
	return line
}

func errorLines(timeline *api.Timeline) (lines []chart.Line) {
	classes := map[string]float64{}
	for _, point := range slices.Concat(timeline.Loads...) {
		maps.Copy(classes, point.Errors)
	}
	for i, class := range slices.Sorted(maps.Keys(classes)) {
		lines = append(lines, trafficLine(timeline, class, i, func(p api.TrafficPoint) float64 { return p.Errors[class] }))
	}
	return lines
}

func levelLine(timeline *api.Timeline, name string, index int, samples []api.Sample) chart.Line {
	return chart.Line{Name: name, Pen: pen(index), Stretches: [][]chart.Point{levelSteps(timeline, samples)}}
}

// levelSteps gives where each sample begins and where it ends.
func levelSteps(timeline *api.Timeline, samples []api.Sample) (steps []chart.Point) {
	for i, sample := range samples {
		until := timeline.To
		if i+1 < len(samples) {
			until = samples[i+1].At
		}
		steps = append(steps, chart.Point{X: sample.At, Y: sample.Value}, chart.Point{X: until, Y: sample.Value})
	}
	return steps
}

// extent gives a lowest above the highest where there are no points.
func extent(lines []chart.Line) (lowest, highest float64) {
	lowest, highest = math.Inf(1), math.Inf(-1)
	for _, line := range lines {
		for _, point := range slices.Concat(line.Stretches...) {
			lowest, highest = min(lowest, point.Y), max(highest, point.Y)
		}
	}
	return lowest, highest
}
