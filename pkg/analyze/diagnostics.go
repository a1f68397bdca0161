package analyze

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/record"
)

// The spans around a change of the endpoints in which failures are laid at its door.
const (
	coldStartTime           = 2 * time.Second
	leaveBefore, leaveAfter = 2 * time.Second, 10 * time.Second
)

// diagnose adds the findings that never change the verdict.
func (a *Analysis) diagnose(result *api.Result, sound bool) {
	if sound && len(a.pods.moves) > 0 && len(a.measured().timeline) > 0 {
		a.diagnoseEndpointChanges(result)
	}
	a.diagnoseThrottling(result)
	a.diagnoseReadiness(result)
}

func (a *Analysis) around(joined bool, before, after time.Duration) (found spans) {
	for _, move := range a.pods.moves {
		ours := a.disruption.removal != nil && move.pod == a.disruption.removal.Pod && !joined
		if at := move.at - a.measured().start(); move.joined == joined && !ours {
			found = append(found, span{at - before, at + after})
		}
	}
	return found
}

func (a *Analysis) coldStarts() spans { return a.around(true, 0, coldStartTime) }
func (a *Analysis) departures() spans { return a.around(false, leaveBefore, leaveAfter) }

// usualFailureRate is that of the times when no pod was coming or going.
func (a *Analysis) usualFailureRate() float64 {
	drained, arrivals, departures := a.drained(), a.coldStarts(), a.departures()
	return a.tally(func(at instant) bool { return !drained(at) && !arrivals.hold(at.routed) && !departures.hold(at.ended) }).rate()
}

func (a *Analysis) diagnoseEndpointChanges(result *api.Result) {
	drained, arrivals, departures, usual := a.drained(), a.coldStarts(), a.departures(), a.usualFailureRate()
	// An overloaded workload fails most just before its new pods come, and that is not their doing.
	overloaded := a.around(true, coldStartTime, 0)
	justBefore := a.tally(func(at instant) bool { return overloaded.hold(at.routed) && !arrivals.hold(at.routed) && !drained(at) })

	if cold := a.tally(func(at instant) bool { return arrivals.hold(at.routed) && !drained(at) }); cold.exceeds(max(usual, justBefore.rate())) {
		result.Add(api.Finding{
			Code: ColdStartLeakage, Severity: criticalFrom(50, cold.failed), Object: a.target(),
			Message: fmt.Sprintf("%s failed (%s) within %s of a pod entering the endpoints, where %.2f%% did otherwise. Its readiness probe passes before it can serve: probe a path that works only then.",
				api.Plural(cold.failed, "request"), cold.kinds(), coldStartTime, usual*100),
		})
		result.AddUnsaid(a.skewNote())
	}
	if left := a.tally(func(at instant) bool { return departures.hold(at.ended) && !drained(at) && !arrivals.hold(at.routed) }); left.exceeds(usual) {
		result.Add(api.Finding{
			Code: UngracefulDrain, Severity: criticalFrom(25, left.failed), Object: a.target(),
			Message: fmt.Sprintf("%s failed (%s) as pods that we did not delete left the endpoints, where %.2f%% did otherwise. A deletion of our own would size the fix.",
				api.Plural(left.failed, "request"), left.kinds(), usual*100),
			Fix: "--kill-pod",
		})
		result.AddUnsaid(a.skewNote())
	}
}

func criticalFrom(threshold, count int64) api.Severity {
	if count >= threshold {
		return api.Critical
	}
	return api.Warning
}

func (a *Analysis) skewNote() api.Finding {
	return api.Finding{
		Code: MetricsLikelySkewed, Severity: api.Info, Object: a.target(),
		Message: "Endpoint changes are timed as they reached this machine. The nodes' proxies act on them up to a second or two apart from that.",
	}
}

// throttling holds the first and the last count of each container.
type throttling map[string]*[2]record.Throttling

func (t throttling) add(event *record.Throttling) {
	key := event.Pod + "/" + event.Container
	if t[key] == nil {
		t[key] = &[2]record.Throttling{*event}
	}
	t[key][1] = *event
}

func (a *Analysis) diagnoseThrottling(result *api.Result) {
	var worst record.Throttling
	share := func(t record.Throttling) float64 { return float64(t.Throttled) / float64(max(t.Periods, 1)) }
	for _, key := range slices.Sorted(maps.Keys(a.throttling)) {
		first, during := a.throttling[key][0], a.throttling[key][1]
		during.Periods, during.Throttled = during.Periods-first.Periods, during.Throttled-first.Throttled
		if during.Periods > 0 && share(during) > share(worst) { // A restart resets the counts.
			worst = during
		}
	}
	if worst.Throttled == 0 {
		return
	}
	severity := api.Info
	if share(worst) >= 0.05 {
		severity = criticalFrom(25, int64(share(worst)*100))
	}
	result.Add(api.Finding{
		Code: CPUThrottling, Severity: severity, Object: a.target(),
		Message: fmt.Sprintf("Container %s of pod %s was throttled in %d of %d CPU periods (%.0f%%) at its limit of %s. That adds latency, and hides demand from the HPA.",
			worst.Container, worst.Pod, worst.Throttled, worst.Periods, share(worst)*100, millicores(worst.Limit)),
		Fix: a.workload().Kubectl("set resources", "-c", worst.Container, "--limits=cpu="+millicores(2*worst.Limit)),
	})
}

// diagnoseReadiness looks at the newest pod that turned Ready.
func (a *Analysis) diagnoseReadiness(result *api.Result) {
	for _, p := range slices.Backward(a.pods.newPods) {
		if !p.reached[ready].reached || !p.containersReady.reached || p.probePeriod == 0 {
			continue
		}
		lag := p.reached[ready].at - p.containersReady.at
		if periods := int64(math.Floor(float64(lag) / float64(p.probePeriod))); periods >= 2 {
			result.Add(api.Finding{
				Code: ReadinessSamplingSparse, Severity: criticalFrom(5, periods), Object: a.target(), Fix: a.podCommand("describe", p),
				Message: fmt.Sprintf("Pod %s was Ready %s after its containers were, which is %d periods of its readiness probe. A readiness gate or a busy kubelet holds it back.",
					p.Name, spoken(lag), periods),
			})
		}
		return
	}
}
