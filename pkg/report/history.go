package report

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/autoscale"
)

const minuteLayout = "2006-01-02 15:04"

// WriteHistory prints stored results and their trend.
func WriteHistory(w io.Writer, format Format, history *api.History) error {
	if format != Table {
		return WriteDocument(w, format, history)
	}
	p := newPage(w)
	if len(history.Results) == 0 {
		p.wrapped("", fmt.Sprintf("%s has no stored results.", history.Of))
	} else {
		p.wrapped("", fmt.Sprintf("%s: %s", history.Of, trend(history.Results)))
		rows := [][]string{{"FINISHED (UTC)", "VERDICT", "SCALE-UP", "OF SLA", "PODS", "RATE", "FAILED", "P99", "FINDING"}}
		for _, result := range history.Results {
			rows = append(rows, historyRow(result))
		}
		p.columns(rows)
	}
	for _, note := range history.Notes {
		p.blank()
		p.wrapped("", note)
	}
	return p.flush()
}

func historyRow(r api.PastResult) []string {
	var took, share, pods, rate, failed, p99, finding string
	if r.ScaleUpSeconds != nil && r.SLASeconds > 0 {
		const barWidth = 5
		used := *r.ScaleUpSeconds / r.SLASeconds
		filled := min(barWidth, max(0, int(math.Ceil(used*barWidth))))
		took, share = fmt.Sprintf("%.1f s", *r.ScaleUpSeconds), fmt.Sprintf("%s%s %.0f%%", strings.Repeat("#", filled), strings.Repeat(".", barWidth-filled), 100*used)
	}
	if r.ToReplicas > 0 {
		pods = fmt.Sprintf("%d-%d", r.FromReplicas, r.ToReplicas)
	}
	if r.RPS > 0 {
		rate = fmt.Sprintf("%g/s", r.RPS)
	}
	if r.FailedPercent != nil {
		failed = fmt.Sprintf("%.2f%%", *r.FailedPercent)
	}
	if r.P99Ms > 0 {
		p99 = latency(r.P99Ms)
	}
	if len(r.Findings) > 0 && r.Verdict != api.Pass {
		finding = string(r.Findings[0])
	}
	return dashes(r.FinishedAt.UTC().Format(minuteLayout), string(r.Verdict), took, share, pods, rate, failed, p99, finding)
}

func dashes(cells ...string) []string {
	for i := range cells {
		cells[i] = cmp.Or(cells[i], "-")
	}
	return cells
}

// trend holds the latest scale-up against those of the same load before it. A difference within
// one period of the HPA is chance.
func trend(results []api.PastResult) string {
	passed := 0
	var latest *api.PastResult
	var earlier []float64
	for i, result := range results {
		if result.Verdict == api.Pass || result.Verdict == api.Warn {
			passed++
		}
		switch {
		case result.ScaleUpSeconds == nil:
		case latest == nil:
			latest = &results[i]
		case result.RPS == latest.RPS && result.Validation == latest.Validation:
			earlier = append(earlier, *result.ScaleUpSeconds)
		}
	}
	text := fmt.Sprintf("%d of the last %d passed.", passed, len(results))
	if len(earlier) == 0 {
		return text
	}
	slices.Sort(earlier)
	median := (earlier[(len(earlier)-1)/2] + earlier[len(earlier)/2]) / 2
	direction := "steady"
	switch change := *latest.ScaleUpSeconds - median; {
	case change > autoscale.SyncPeriod.Seconds():
		direction = "slower"
	case change < -autoscale.SyncPeriod.Seconds():
		direction = "faster"
	}
	return fmt.Sprintf("%s Scale-up is %s: the latest took %.1f s, against a median of %.1f s in %d earlier at the same rate.",
		text, direction, *latest.ScaleUpSeconds, median, len(earlier))
}
