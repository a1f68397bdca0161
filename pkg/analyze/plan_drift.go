package analyze

import (
	"fmt"
	"math"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

// LatencyDrift is a soak that ended slower than it began.
const LatencyDrift api.Code = "LatencyDrift"

// Drift is worth a finding from this rise of the p99, in both percent and milliseconds.
const driftPercent, driftMs = 25, 5

// soakEnds are two stretches with the same load: the first and last wave, or else the first and last tenth.
func (f *planFold) soakEnds() (early, late span) {
	phase, whole := f.program.Phases[*f.purpose.Soak], f.spanOf(*f.purpose.Soak)
	length := phase.Duration / 10
	if phase.Curve == load.Sinusoidal && phase.Duration >= 2*phase.Period {
		length = phase.Period
	} else if phase.Curve == load.Sinusoidal {
		whole.to = whole.from + min(phase.Period, phase.Duration)
	}
	return span{whole.from, whole.from + length}, span{whole.to - length, whole.to}
}

func (f *planFold) addDrift(at time.Duration, news load.Tally, latency load.Histogram) error {
	if f.purpose.Soak == nil {
		return nil
	}
	switch early, late := f.soakEnds(); {
	case early.holds(at):
		return f.early.add(news, latency)
	case late.holds(at):
		return f.late.add(news, latency)
	}
	return nil
}

func (a *Analysis) describeDrift(result *api.Result) {
	f := a.generators.plan
	if f.early.p99() == 0 || f.late.p99() == 0 || !a.sawAll() || a.limitedIn(*f.purpose.Soak) {
		return
	}
	early, late := f.soakEnds()
	if late.to > a.loadLength() {
		return
	}
	drift := &api.Drift{First: f.early.figures(early.to - early.from), Last: f.late.figures(late.to - late.from)}
	first, last := drift.First.LatencyMs, drift.Last.LatencyMs
	rise := func(from, to float64) float64 { return math.Round((to/max(from, 0.001)-1)*1000) / 10 }
	drift.P50Percent, drift.P99Percent = rise(first.P50, last.P50), rise(first.P99, last.P99)
	if result.Plan.Drift = drift; drift.P99Percent >= driftPercent && last.P99-first.P99 >= driftMs {
		result.Add(api.Finding{Code: LatencyDrift, Severity: api.Warning, Object: a.target(), Message: fmt.Sprintf(
			"At the same load, the p99 rose from %g ms early in the soak to %g ms at its end, and the p50 from %g to %g ms. Look for a leak or a growing queue.",
			first.P99, last.P99, first.P50, last.P50)})
	}
}
