package report

import (
	"fmt"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

func (p *page) comparison(comparison *api.Comparison) {
	if comparison == nil {
		return
	}
	p.blank()
	p.field("A", describeSide(comparison.A))
	p.field("B", describeSide(comparison.B))
	for _, difference := range comparison.Differences[min(1, len(comparison.Differences)):] { // The reason names the first.
		p.field("Also", difference)
	}
	rows := [][]string{{"MEASURE", "A", "B", "CHANGE", "LIMIT", ""}, {"verdict", string(comparison.A.Verdict), string(comparison.B.Verdict), "", "", ""}}
	for _, m := range comparison.Measures {
		row := []string{m.Name, amount(m.A, m.Unit), amount(m.B, m.Unit), "", "", ""}
		if m.A != nil && m.B != nil && *m.A > 0 {
			row[3] = fmt.Sprintf("%+.0f%%", 100*(*m.B-*m.A) / *m.A)
		}
		if m.Limit != nil {
			row[4], row[5] = amount(m.Limit, m.Unit), "ok"
		}
		if m.Regressed {
			row[5] = "WORSE"
		}
		rows = append(rows, row)
	}
	p.columns(rows)
}

func describeSide(side api.ComparedRun) string {
	return fmt.Sprintf("%s: %s, %s", side.Source, subject(&api.Result{Run: side.Run}), side.Run.StartedAt.Format(wallClock))
}

func describeMeasure(m api.Measure) string {
	return fmt.Sprintf("A: %s, B: %s, limit: %s", amount(m.A, m.Unit), amount(m.B, m.Unit), amount(m.Limit, m.Unit))
}

func amount(value *float64, unit api.Unit) string {
	switch {
	case value == nil:
		return "-"
	case unit == api.Milliseconds:
		return latency(*value)
	case unit == api.Seconds:
		return fmt.Sprintf("%.1f s", *value)
	case unit == api.Percent:
		return fmt.Sprintf("%.2f%%", *value)
	case unit == api.PerSecond:
		return figureOf(*value) + "/s"
	default:
		return figureOf(*value)
	}
}
