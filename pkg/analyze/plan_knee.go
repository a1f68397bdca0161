package analyze

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

const (
	// throughputWindow is how long a rate of replies must last to count as what the target can do.
	throughputWindow = 5 * time.Second
	// keptUp is the share of a stage's rate from which the target was not saturated.
	keptUp = 0.97
	// plateau is how much throughput may still grow beyond a knee that lies below the first stage.
	plateau = 1.15
)

// describeKnee looks above the last stage that met the SLO. One that missed it earlier was a passing trouble.
func (a *Analysis) describeKnee(result *api.Result) {
	f, found := a.generators.plan, result.Plan
	if f.purpose.Stages == nil {
		return
	}
	stages := slices.DeleteFunc(slices.Clone(f.purpose.Stages), func(i int) bool { return f.spanOf(i).to > a.loadLength() })
	turn := len(stages)
	for turn > 0 && f.phases[stages[turn-1]].missed(f.program.SLO) {
		turn--
	}
	switch {
	case !a.sawAll():
		found.NoKnee = "a generator, or part of its log, was lost"
	case a.meddling() != nil || a.scaling.changed != "":
		found.NoKnee = "the workload was changed or taken away in mid-run"
	case turn == len(stages) && len(stages) < len(f.purpose.Stages):
		found.NoKnee = "the load ended before its last stage did"
	case turn == len(stages):
		found.NoKnee = fmt.Sprintf("none was reached: the last stage, at %.0f requests/s, met the SLO", f.rateOf(stages[turn-1]))
	case a.limitedIn(stages[turn]):
		phase, s := f.program.Phases[stages[turn]], &f.phases[stages[turn]]
		found.NoKnee = fmt.Sprintf("the generator reached its own limit in stage %s, before the target was seen to", phase.Name)
		if result.Has(GeneratorLimited) {
			break
		}
		a.conclude(result, api.Inconclusive, "The generator reached its limit before the target did.", api.Finding{
			Code: GeneratorLimited, Fix: a.planFix(),
			Message: fmt.Sprintf("Of the %d requests of stage %s, %d were late and %d unsent, and %d were slow or failed at the target.", s.Scheduled(), phase.Name, s.Late, s.Unsent, s.Missed),
		})
	default:
		if found.Knee = f.knee(stages[:turn+1]); found.Knee == nil {
			found.NoKnee = fmt.Sprintf("even the first stage, at %.0f requests/s, was not served well, and not for want of throughput", f.rateOf(stages[0]))
		}
	}
}

// knee takes the stages up to the one that missed the SLO. A short stage can meet the SLO before its
// backlog shows, so one whose rate was never reached does not count as kept up with.
func (f *planFold) knee(stages []int) *api.Knee {
	above := len(stages) - 1
	best := f.throughput(stages[above], f.spanOf(stages[above]).to)
	for above > 0 && best < keptUp*f.rateOf(stages[above-1]) {
		above--
	}
	if above == 0 {
		return f.kneeBelow(stages[0], best)
	}
	return f.kneeBetween(stages[above-1], stages[above], best)
}

func (f *planFold) rateOf(stage int) float64 { return f.program.RPS(f.program.Phases[stage].To) }

// throughput is the highest rate of successes that lasted, for the requests due up to a time. Its window is no
// longer than the timeout, since a queue that grows without bound lets replies through for at least that long.
func (f *planFold) throughput(stage int, until time.Duration) (best float64) {
	width := f.program.ReportEvery()
	window := int(max(1, min(throughputWindow, f.timeout, f.program.Phases[stage].Duration)/width))
	sum := 0.0
	for i, each := range f.ticks[:min(int((until+f.program.SLO)/width), len(f.ticks))] {
		if sum += each.succeeded; i >= window {
			sum -= f.ticks[i-window].succeeded
		}
		best = max(best, sum)
	}
	return best / (float64(window) * width.Seconds())
}

// kneeBetween is the rate at which a saturated target answered. For one that kept up but was slow, it is
// where the p99 crosses the SLO, given that the inverse of a queue's delay falls in a line with the rate.
func (f *planFold) kneeBetween(below, above int, throughput float64) *api.Knee {
	low, high, slo := f.rateOf(below), f.rateOf(above), f.program.SLO
	rate := min(max(throughput, low), high)
	slow := &f.phases[above]
	// Saturation shows as failures, or as a backlog that delays most requests.
	if !slow.missed(0) && slow.p99() > slo && slow.percentile(50) <= slo/2 {
		inverse := func(d time.Duration) float64 { return 1 / max(d, time.Microsecond).Seconds() }
		from := inverse(f.phases[below].p99())
		rate = min(rate, low+(high-low)*(from-inverse(slo))/(from-inverse(slow.p99())))
	}
	lower, upper := f.program.Phases[below], f.program.Phases[above]
	agents := lower.To.Total() + (upper.To.Total()-lower.To.Total())*(rate-low)/max(high-low, math.SmallestNonzeroFloat64)
	return &api.Knee{Agents: int(math.Round(agents)), RPS: math.Round(rate*10) / 10, Below: lower.Name, Above: upper.Name}
}

// kneeBelow needs a throughput that more load did not raise: a target that fails a fixed share of requests has no knee.
func (f *planFold) kneeBelow(first int, rate float64) *api.Knee {
	phase := f.program.Phases[first]
	if rate < 1 || rate >= keptUp*f.rateOf(first) || f.throughput(first, f.program.Length()) > plateau*rate {
		return nil
	}
	return &api.Knee{Agents: int(math.Round(phase.To.Total() * rate / f.rateOf(first))), RPS: math.Round(rate*10) / 10, Above: phase.Name}
}
