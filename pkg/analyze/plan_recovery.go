package analyze

import (
	"slices"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

// A target has recovered at twice its p99 from before the burst, or at recoveryMargin above it if that is more.
const recoveryMargin = 100 * time.Millisecond

func (f *planFold) addRecovery(at time.Duration, news load.Tally, interval load.Interval) error {
	burst := f.purpose.Burst
	if burst == nil || at < f.spanOf(burst.Peak).to {
		return nil
	}
	if f.recovered == 0 {
		baseline := f.phases[burst.Baseline].p99()
		f.recovered = max(2*baseline, baseline+recoveryMargin)
	}
	f.scratch.Reset()
	recent := slice{latency: f.scratch}
	err := recent.add(news, interval.Latency)
	if recent.missed(f.recovered) {
		f.ticks[min(int(at/f.program.ReportEvery()), len(f.ticks)-1)].troubled = true
	}
	return err
}

// describeRecovery takes trouble to be over once none has been seen for longer than a request may take:
// until then, a target that is silent may just be stuck.
func (a *Analysis) describeRecovery(result *api.Result) {
	f := a.generators.plan
	burst := f.purpose.Burst
	if burst == nil || f.recovered == 0 || !a.sawAll() || a.loadLength() < f.program.Length() ||
		slices.ContainsFunc(result.Plan.Phases[burst.Peak+1:], func(phase api.PlanPhase) bool { return phase.GeneratorLimited }) {
		return
	}
	result.Plan.Recovery = &api.Recovery{BaselineP99Ms: milliseconds(f.phases[burst.Baseline].p99()), LimitMs: milliseconds(f.recovered)}
	width, peakEnd := f.program.ReportEvery(), f.spanOf(burst.Peak).to
	calmSince := peakEnd
	for i := peakEnd / width; int(i) < len(f.ticks) && i*width-calmSince <= f.timeout+width; i++ {
		if f.ticks[i].troubled {
			calmSince = (i + 1) * width
		}
	}
	if calmSince < f.program.Length() {
		result.Plan.Recovery.Seconds = secondsPtr(calmSince - peakEnd)
	}
}
