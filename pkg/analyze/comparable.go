package analyze

import (
	"fmt"
	"math"
	"strings"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

// describeForComparison adds what `compare` needs to tell a difference from chance and from another load.
func (a *Analysis) describeForComparison(result *api.Result) {
	if result.Run.Load != nil {
		result.Run.Load.Course = describeCourse(a.load.Shape, a.load.UntilSettled)
	}
	traffic := result.Traffic
	if traffic == nil || traffic.LatencyMs == nil || !a.measured().started() {
		return
	}
	samples := api.IndependentSamples(traffic.Sent, result.Run.Load.Seconds)
	// The rank of a percentile among the samples is binomial.
	bound := func(errors float64) api.Percentiles {
		at := func(share float64) float64 {
			rank := share + errors*math.Sqrt(share*(1-share)/samples)
			return float64(a.measured().latency.ValueAtPercentile(100*min(max(rank, 0), 1))) / 1000
		}
		return api.Percentiles{P50: at(0.5), P90: at(0.9), P99: at(0.99), Max: at(1)}
	}
	traffic.LatencyRangeMs = &api.LatencyRange{Low: bound(-api.StandardErrors), High: bound(api.StandardErrors)}
}

func describeCourse(shape load.Shape, untilSettled bool) string {
	var parts []string
	switch shape.Pattern {
	case load.Ramp:
		parts = append(parts, fmt.Sprintf("to %g/s", shape.EndRPS))
	case load.Step:
		parts = append(parts, fmt.Sprintf("up %g/s every %s", shape.StepRPS, shape.StepDuration))
	}
	for _, spike := range shape.Spikes {
		parts = append(parts, fmt.Sprintf("%g/s at %s for %s", spike.RPS, spike.At, spike.Duration))
	}
	if untilSettled {
		return strings.Join(append(parts, "until settled"), ", ")
	}
	return strings.Join(append(parts, "for "+(shape.Duration-shape.Hold).String()), ", ")
}
