package analyze

import (
	"fmt"
	"math"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

// Unrest is a reason why a load that began now would not measure the workload from rest.
type Unrest struct {
	Code    api.Code
	Message string
}

// Unrest returns nil when the load can begin.
func (a *Analysis) Unrest() *Unrest {
	replicas, counts, hpa := a.scaling.replicas(), a.pods.counts, a.scaling.hpa
	unsteady := func(format string, args ...any) *Unrest {
		return &Unrest{TargetNotSteady, fmt.Sprintf(format, args...)}
	}
	switch {
	case counts[ready] == 0, a.run.SLA > 0 && counts[ready] < replicas:
		return &Unrest{TargetNotReady, fmt.Sprintf("%d of %d pods are Ready%s", counts[ready], replicas, a.whyNotReady())}
	case len(a.pods.endpoints) > 0 && counts[inEndpoints] == 0:
		return &Unrest{TargetNotReady, "none of its pods is in the Service's endpoints"}
	case a.run.SLA == 0 || hpa == nil:
		return nil
	case counts[created] > replicas:
		return unsteady("it has %s for %s, as during a rollout", api.Plural(counts[created], "pod"), api.Plural(replicas, "replica"))
	case replicas < hpa.Min:
		return unsteady("it has %s, below the HPA's minimum of %d", api.Plural(replicas, "replica"), hpa.Min)
	}

	last, read := latest(a.readings())
	canShrink := replicas > hpa.Min && !hpa.NeverScalesDown
	switch {
	case a.earlier != nil && a.now-a.earlier.Ended < firstReadingBound && (!a.readsPods() || last.begin < a.earlier.Ended):
		return unsteady("the load of the last run is still in its metrics")
	case !read && canShrink:
		return unsteady("it has %d replicas, above the minimum of %d, and no metrics yet to show that it needs them", replicas, hpa.Min)
	case read && a.over(last) && replicas < hpa.Max:
		return unsteady("it is about to scale up by itself, with %s", last)
	case read && canShrink && last.Ratio < 1-hpa.Tolerance && neededReplicas(last.Ratio, replicas) < replicas:
		return unsteady("it is coming down from %d replicas to %d", replicas, max(hpa.Min, neededReplicas(last.Ratio, replicas)))
	}
	return nil
}

func (a *Analysis) whyNotReady() (why string) {
	for _, p := range a.pods.byName {
		if reason := fmt.Sprintf(" (%s: %s)", p.Name, p.Waiting); p.Waiting != "" && !p.Leaving && (why == "" || reason < why) {
			why = reason
		}
	}
	return why
}

// Replicas is the count that the workload has now.
func (a *Analysis) Replicas() int32 { return a.scaling.replicas() }

// neededReplicas is the HPA's own formula.
func neededReplicas(ratio float64, replicas int32) int32 {
	return int32(min(math.Ceil(ratio*float64(replicas)), math.MaxInt32))
}

// firstRequest is when any load began, calibration included, or now.
func (a *Analysis) firstRequest() time.Duration {
	first := a.now
	for _, segment := range a.generators.segments {
		first = min(first, segment.start())
	}
	return first
}
