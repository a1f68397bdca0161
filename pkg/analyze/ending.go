package analyze

import (
	"slices"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/autoscale"
)

const (
	// firstReadingBound is how long after a step in load the HPA has acted on a reading wholly inside it.
	firstReadingBound = time.Minute
	// quietTime with no raise settles a scale-up that pod metrics cannot.
	quietTime = time.Minute
	// overtime is how long a scale-up that missed its SLA is still waited for, to say by how much.
	overtime = 15 * time.Second
	// hpaTurn is one period of the HPA, and time for its decision to be seen.
	hpaTurn = autoscale.SyncPeriod + 2*time.Second
	// leastTraffic is how long the new pods serve, and requests count, before a load may end.
	leastTraffic = 10 * time.Second
)

// FlatLoadBound is the longest that a flat load can need in order to settle within the SLA or fail it.
func FlatLoadBound(sla time.Duration) time.Duration {
	return max(sla, firstReadingBound) + quietTime + overtime
}

// LoadEnded reports whether every generator has ended its share of the measured load, or is gone.
func (a *Analysis) LoadEnded() bool {
	return len(a.generators.all) > 0 && !slices.ContainsFunc(a.generators.all, func(source *generator) bool {
		part := a.measured().shareOf(source)
		return source.gone == "" && (part == nil || part.ended == "")
	})
}

// Broken returns why the run cannot go on with its generators, or "".
func (a *Analysis) Broken() string {
	if lost := a.lostGenerator(); lost != nil {
		return "generator " + lost.name + " " + lost.fate()
	}
	return ""
}

// Enough reports whether more load would change nothing in the verdict.
func (a *Analysis) Enough() bool {
	switch {
	case !a.measured().started():
		return false
	case a.spoiled():
		return true
	case a.disruptionPending():
		return false
	case !a.load.UntilSettled && a.load.Shape.Hold > 0: // It was lengthened only for the deletion.
		return a.loadLength() >= a.load.Shape.Warmup+a.load.Shape.Duration-a.load.Shape.Hold
	case !a.load.UntilSettled || a.blind() || a.loadLength() < a.load.Shape.Warmup+leastTraffic:
		return false
	}
	t := a.timing()
	switch elapsed := t.length(); {
	case t.until.reached:
		return elapsed > a.run.SLA || a.settled(t.until.at)
	case t.step == nil:
		return elapsed > max(a.run.SLA+overtime, firstReadingBound)
	default:
		return elapsed > a.run.SLA+overtime && a.now-t.step.decided > overtime
	}
}

// spoiled reports whether the run can no longer show what it set out to.
func (a *Analysis) spoiled() bool {
	return a.loadBrokeOff() || a.meddlingAfter(confirmWithin) != nil
}

// settled reports whether the HPA is done, and the new pods have been seen at work.
func (a *Analysis) settled(readyAt time.Duration) bool {
	quiet := a.now - readyAt
	atMax := a.pods.counts[ready] >= a.scaling.hpa.Max
	switch {
	case quiet >= quietTime+hpaTurn, quiet >= quietTime && (atMax || !a.metrics.readable):
		return true
	case quiet < leastTraffic || a.metrics.readable && !a.newPodsSeen():
		return false
	case atMax:
		return true
	case !a.readsPods():
		return quiet >= quietTime
	}
	// The first reading with every pod in it is the first on which the HPA can judge the new count.
	readings := seenBetween(a.metrics.fromPods, readyAt, a.now)
	first := slices.IndexFunc(readings, func(r reading) bool { return r.complete })
	return first >= 0 && a.now-readings[first].seen >= hpaTurn && !a.over(readings[len(readings)-1])
}

// Unfolding reports whether what the load set off is still under way after its end.
func (a *Analysis) Unfolding() bool {
	if a.run.SLA == 0 || !a.measured().started() || a.spoiled() {
		return false
	}
	if change, unclaimed := a.scaling.unclaimed(); unclaimed && a.now-change.at < confirmWithin || a.blind() {
		return true
	}
	t := a.timing()
	if t.step == nil {
		// Metrics lag, so the HPA may yet act on the last seconds of a load of fixed length.
		return !a.load.UntilSettled && a.now-a.loadEnd() < 2*hpaTurn
	}
	return !t.step.reached[ready].reached && t.length() <= a.run.SLA
}
