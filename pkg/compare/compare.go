// Package compare tells a regression between two runs from chance, and from a change in the test itself.
package compare

import (
	"fmt"
	"slices"
	"strings"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/analyze"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

// Side is a result that has a Run, and where it was read from.
type Side struct {
	Source string
	*api.Result
}

// Runs judges b against the baseline a. Tolerance is the share by which a figure may get worse,
// on top of what chance explains.
func Runs(a, b Side, tolerance float64) *api.Result {
	comparison := &api.Comparison{
		A:           api.ComparedRun{Source: a.Source, Verdict: a.Verdict, Run: a.Run},
		B:           api.ComparedRun{Source: b.Source, Verdict: b.Verdict, Run: b.Run},
		Differences: slices.Concat(differences(a.Result, b.Result), unsound("A", a.Result), unsound("B", b.Result)),
		Measures:    measures(a.Result, b.Result, tolerance),
	}
	result := api.NewResult()
	result.Comparison = comparison
	if len(comparison.Differences) > 0 {
		for i := range comparison.Measures {
			comparison.Measures[i].Limit, comparison.Measures[i].Regressed = nil, false
		}
		result.Judge(api.Inconclusive, "The runs cannot be compared. "+comparison.Differences[0])
		return result
	}

	var worse []string
	judged, onlyTiming := false, true
	for _, measure := range comparison.Measures {
		if judged = judged || measure.Limit != nil; measure.Regressed {
			worse, onlyTiming = append(worse, measure.Name), onlyTiming && measure.Unit == api.Milliseconds
		}
	}
	switch regressed := fmt.Sprintf("B is worse than A in: %s.", strings.Join(worse, ", ")); {
	case b.Verdict == api.Fail && a.Verdict != api.Fail && !failedByDegree(b.Result):
		result.Judge(api.Fail, "B fails where A did not. "+b.Reason)
	case len(worse) > 0 && onlyTiming && busier(a.Traffic, b.Traffic):
		result.Judge(api.Inconclusive, fmt.Sprintf("%s But its generator ran late too (a p99 of %g ms against %g ms), so a busier machine may be the cause. Run B again.",
			regressed, b.Traffic.LatenessMs.P99, a.Traffic.LatenessMs.P99))
	case len(worse) > 0:
		result.Judge(api.Fail, regressed)
	case !judged:
		result.Judge(api.Inconclusive, "The runs have no figure in common to compare.")
	case b.Verdict == api.Fail:
		result.Judge(api.Warn, "B is no worse than A beyond the limits, but it failed its own run. "+b.Reason)
	default:
		result.Judge(api.Pass, "B is no worse than A beyond the limits.")
	}
	return result
}

// failedByDegree reports whether a run failed only because a figure passed a line, which an unchanged
// workload near that line will do by chance. The measures judge those figures, if it has them and
// they are not those of an outage or an overload that was meant.
func failedByDegree(result *api.Result) bool {
	measured := result.Traffic != nil && result.Chaos == nil && !hasOverloadPhase(result.Plan)
	return measured && !result.Has(analyze.UngracefulDrain) && slices.ContainsFunc([]api.Code{analyze.HPAScaleLatency, analyze.LatencyExceeded, analyze.TrafficFailed}, result.Has)
}

func unsound(name string, result *api.Result) []string {
	if result.Incomplete || result.Interrupted || result.Verdict == api.Inconclusive || result.Verdict == api.Error {
		return []string{fmt.Sprintf("%s is no sound measurement (%s): %s", name, result.Verdict, result.Reason)}
	}
	return nil
}
