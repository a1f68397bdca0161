package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/report/chart"
)

// kneeFigure has a point for each stage of a plan that says something of the target.
func kneeFigure(plan *api.Plan) (*figure, error) {
	if plan == nil {
		return nil, nil
	}
	stages := slices.DeleteFunc(slices.Clone(plan.Phases), func(p api.PlanPhase) bool { return !p.Stage || p.GeneratorLimited || p.LatencyMs == nil })
	slices.SortStableFunc(stages, func(x, y api.PlanPhase) int { return cmp.Compare(x.OfferedRPS, y.OfferedRPS) })
	if len(stages) < 2 {
		return nil, nil
	}
	var p99, p50 []chart.Point
	for _, stage := range stages {
		p99, p50 = append(p99, chart.Point{X: stage.OfferedRPS, Y: stage.LatencyMs.P99}), append(p50, chart.Point{X: stage.OfferedRPS, Y: stage.LatencyMs.P50})
	}
	top := stages[len(stages)-1].OfferedRPS
	curve := chart.Chart{Height: 2 * panelHeight, Labelled: true, X: chart.Linear(top, 0.1, "/s"), Lines: []chart.Line{
		{Name: "p99", Pen: pen(0), Stretches: [][]chart.Point{p99}}, {Name: "p50", Pen: pen(2), Stretches: [][]chart.Point{p50}},
	}}
	curve.Lines[0].Dots, curve.Lines[1].Dots = true, true
	if slo := plan.SLOP99Ms; slo > 0 {
		curve.Lines = append(curve.Lines, chart.Line{Name: "p99 objective", Pen: pen(1), Stretches: [][]chart.Point{{{Y: slo}, {X: top, Y: slo}}}})
	}
	if knee := plan.Knee; knee != nil {
		curve.Rules = []chart.Rule{{X: knee.RPS, Label: fmt.Sprintf("knee: %.0f/s, %d agents", knee.RPS, knee.Agents), Pen: markPen(api.MarkDeadline)}}
	}
	curve.Y = chart.Milliseconds(extent(curve.Lines))
	svg, err := curve.SVG()
	return &figure{Title: "Latency at each offered rate", Legend: curve.Lines, SVG: svg}, err
}
