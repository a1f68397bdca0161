package compare

import (
	"math"
	"slices"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

// leastBeyond is how many samples must lie beyond a percentile. With fewer, it may be above them all.
const leastBeyond = 5

func (s *sheet) traffic(a, b *api.Traffic) {
	// During a fault or an overload, these figures say how long the run went on there and little else.
	telling := s.a.Chaos == nil && !hasOverloadPhase(s.a.Plan) && (s.a.Plan == nil || s.a.Plan.Knee == nil)
	first := len(s.measures)

	if a.ClosedLoop {
		s.atLeast("rate", a.RPS, b.RPS)
	} else {
		s.show("rate", api.PerSecond, &a.RPS, &b.RPS)
	}
	if a.Sent > 0 && b.Sent > 0 {
		s.failures(a, b)
	}
	if a.LatencyRangeMs != nil && b.LatencyRangeMs != nil && a.LatencyMs != nil && b.LatencyMs != nil {
		s.latency("p50", 0.5, a, b, func(ms api.Percentiles) float64 { return ms.P50 })
		s.latency("p90", 0.9, a, b, func(ms api.Percentiles) float64 { return ms.P90 })
		s.latency("p99", 0.99, a, b, func(ms api.Percentiles) float64 { return ms.P99 })
	}
	for i := first; i < len(s.measures) && !telling; i++ {
		s.measures[i].Limit, s.measures[i].Regressed = nil, false
	}
}

func hasOverloadPhase(plan *api.Plan) bool {
	return plan != nil && slices.ContainsFunc(plan.Phases, func(phase api.PlanPhase) bool { return phase.Overload })
}

// failures is the test of two proportions, with their variance pooled.
func (s *sheet) failures(a, b *api.Traffic) {
	shareA, shareB := float64(a.Failed)/float64(a.Sent), float64(b.Failed)/float64(b.Sent)
	samplesA, samplesB := api.IndependentSamples(a.Sent, s.a.Run.Load.Seconds), api.IndependentSamples(b.Sent, s.b.Run.Load.Seconds)
	pooled := (shareA*samplesA + shareB*samplesB) / (samplesA + samplesB)
	chance := api.StandardErrors * math.Sqrt(pooled*(1-pooled)*(1/samplesA+1/samplesB))
	limit := shareA + max(chance, shareA*s.tolerance, failedSlack)
	s.judge("failed requests", api.Percent, new(100*shareA), new(100*shareB), 100*limit, shareB > limit)
}

// latency holds the least that B's percentile could be, less its generator's lateness, against the most that A's could.
func (s *sheet) latency(name string, share float64, a, b *api.Traffic, pick func(api.Percentiles) float64) {
	inB := pick(*b.LatencyMs)
	if api.IndependentSamples(a.Sent, s.a.Run.Load.Seconds)*(1-share) < leastBeyond {
		s.show(name+" latency", api.Milliseconds, new(pick(*a.LatencyMs)), &inB)
		return
	}
	limit := pick(a.LatencyRangeMs.High)*(1+s.tolerance) + latencySlackMs + inB - pick(b.LatencyRangeMs.Low)
	if b.LatenessMs != nil {
		limit += pick(*b.LatenessMs)
	}
	s.judge(name+" latency", api.Milliseconds, new(pick(*a.LatencyMs)), &inB, limit, inB > limit)
}

// busier reports whether B's generator, which does the same work in every run, was itself kept waiting.
func busier(a, b *api.Traffic) bool {
	const times = 3
	return a.LatenessMs != nil && b.LatenessMs != nil && b.LatenessMs.P99 > times*a.LatenessMs.P99+latencySlackMs
}
