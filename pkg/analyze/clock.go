package analyze

import (
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

// timing is the span that is held against the SLA.
type timing struct {
	// step is nil before the first decision.
	step *step
	from time.Duration
	// until is not reached while pods are missing, or the HPA is held back from asking for them.
	until moment
	// horizon is how long it has been waited for in that case.
	horizon time.Duration
}

func (t timing) length() time.Duration { return t.until.or(t.horizon) - t.from }

// rising reports whether the load keeps asking for more, so that each step is timed by itself.
func (a *Analysis) rising() bool { return a.load.Shape.PeakRPS() > a.load.Shape.RPS }

// firstDecision is when the count first rose, or now.
func (a *Analysis) firstDecision() time.Duration {
	if len(a.scaling.steps) == 0 {
		return a.now
	}
	return a.scaling.steps[0].decided
}

// clockStart is when the load that is meant to cause scaling started.
func (a *Analysis) clockStart() time.Duration {
	first, shape := a.measured().start(), a.load.Shape
	start := first
	switch {
	case !a.rising():
	case shape.Pattern == load.Spike:
		start += shape.Warmup + shape.Spikes[0].At
	default:
		for _, r := range seenBetween(a.readings(), first, a.firstDecision()) {
			// Readings after the load's end fall again, and say nothing of when it began to tell.
			if !a.over(r) && r.end <= a.loadEnd()+time.Second {
				start = max(first, r.begin)
			}
		}
	}
	if len(a.scaling.steps) > 0 && a.firstDecision() < start {
		return first
	}
	return start
}

// metricOver is when a reading first showed the metric over its target, after the clock's start.
func (a *Analysis) metricOver(start time.Duration) (over moment) {
	decision := a.firstDecision()
	for _, readings := range [][]reading{a.metrics.fromPods, a.metrics.fromHPA} {
		for _, r := range seenBetween(readings, start, decision) {
			if a.over(r) && r.seen < over.or(decision+1) {
				over = moment{r.seen, true}
			}
		}
	}
	if len(a.scaling.steps) > 0 {
		over.reach(decision) // The HPA saw it between two of our readings.
	}
	return over
}

// stepOrigin is where a step's own time counts from.
func (a *Analysis) stepOrigin(s *step, start time.Duration) time.Duration {
	if s == a.scaling.steps[0] {
		return start
	}
	return s.decided
}

func (a *Analysis) timing() timing {
	start := a.clockStart()
	// A decision is owed only while the load lasts; pods that were asked for are owed after it too.
	slowest := timing{from: start, step: a.scaling.highest(), horizon: max(start, a.loadEnd())}
	switch {
	case slowest.step == nil:
	case a.rising():
		slowest = timing{}
		for _, s := range a.scaling.steps {
			each := timing{s, a.stepOrigin(s, start), s.reached[ready], a.now}
			if slowest.step == nil || a.outranks(each, slowest) {
				slowest = each
			}
		}
	case !slowest.step.reached[ready].reached:
		slowest.horizon = a.now
	default:
		if _, held := a.scaling.holding(); !held {
			slowest.until = slowest.step.reached[ready]
		}
	}
	return slowest
}

// outranks puts a step that is still open before one that passed, since it may yet fail.
func (a *Analysis) outranks(x, y timing) bool {
	longer := x.length() > y.length()
	if x.until.reached == y.until.reached || max(x.length(), y.length()) > a.run.SLA {
		return longer
	}
	return !x.until.reached
}
