package analyze

import (
	"fmt"
	"math"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/record"
)

const (
	// proxyLag is how long after an endpoint's removal kube-proxy, which syncs at most once a second, may still use it.
	proxyLag = 2 * time.Second
	// suddenExit is too soon after a deletion for any proxy to be sure to have stopped sending.
	// The kubelet takes up to a second of it to report the exit.
	suddenExit = 1500 * time.Millisecond
	// exitReportLag is how long after an exit a busy kubelet may report it.
	exitReportLag = 5 * time.Second
	// exitMargin is what a patch leaves a server between its preStop hook and being killed.
	exitMargin = 5
)

// disruption is the deletion that a validation makes under load.
type disruption struct {
	plan    *record.DisruptionPlan
	removal *record.Removal
	skipped *record.RemovalSkipped
}

func (d *disruption) add(event record.Event) {
	switch event := event.(type) {
	case *record.DisruptionPlan:
		d.plan = event
	case *record.Removal:
		d.removal = event
	case *record.RemovalSkipped:
		d.skipped = event
	}
}

// DrainTail is how long after a pod's exit the requests that it cost may still be failing.
func DrainTail(timeout time.Duration) time.Duration { return proxyLag + timeout + time.Second }

// DeletionDue reports whether the time has come for the deletion that was asked for.
func (a *Analysis) DeletionDue() bool {
	d := a.disruption
	return d.plan != nil && d.removal == nil && d.skipped == nil && a.measured().started() && a.now-a.measured().start() >= d.plan.At
}

// disruptionPending reports whether the load has yet to cover the deletion and all that it may cost.
func (a *Analysis) disruptionPending() bool {
	d := a.disruption
	if d.plan == nil || d.skipped != nil {
		return false
	}
	return d.removal == nil || a.drainSpan().to > a.loadLength()
}

// drainSpan runs from the deletion to the last failure that it can cause. While the pod lives, that is ahead.
func (a *Analysis) drainSpan() span {
	start := a.measured().start()
	exited := a.pods.exits[a.disruption.removal.UID].or(a.now)
	return span{a.disruption.removal.Sent - start - load.FailureTick, max(exited, a.endpointRemoved().at) - start + DrainTail(a.route.Timeout)}
}

func (a *Analysis) endpointRemoved() (removed moment) {
	for _, move := range a.pods.moves {
		if removal := a.disruption.removal; move.pod == removal.Pod && !move.joined && move.at >= removal.Sent {
			removed.reach(move.at)
		}
	}
	return removed
}

// drained accepts the times at which a failure is the deleted pod's. Its replacement's first seconds
// are not, except just when it exits, or where no pod had the address.
func (a *Analysis) drained() func(instant) bool {
	if a.disruption.plan == nil || a.disruption.removal == nil {
		return func(instant) bool { return false }
	}
	whole, exiting, cold := a.drainSpan(), a.exitSpan(), a.coldStarts()
	return func(at instant) bool {
		return whole.holds(at.ended) && (at.unreachable || exiting.holds(at.routed) || !cold.hold(at.routed))
	}
}

// exitSpan is when the deleted pod may have been exiting. The report of its exit comes late by an
// unknown time, so a connection that was cut before it is the better sign.
func (a *Analysis) exitSpan() span {
	plan, deleted := a.disruption.plan, a.drainSpan().from
	reported := a.pods.exits[a.disruption.removal.UID].or(a.now) - a.measured().start()
	signalled := deleted + time.Duration(min(plan.SleepSeconds, plan.GraceSeconds))*time.Second
	exiting := span{max(signalled, reported-exitReportLag), reported + proxyLag}
	for _, failure := range a.measured().timeline {
		if failure.Class == load.Reset && failure.At >= deleted {
			exiting.from = min(exiting.from, failure.At)
		}
	}
	return exiting
}

func (a *Analysis) judgeDisruption(result *api.Result, sound bool) {
	d, start := a.disruption, a.measured().start()
	switch {
	case d.plan == nil:
		return
	case d.removal == nil:
		a.judgeSkipped(result)
		return
	}
	drain, began, exit := a.tally(a.drained()), a.drainSpan().from, a.pods.exits[d.removal.UID]
	result.Disruption = a.describeDisruption(drain)
	// A deletion at the start has no traffic before it to compare with, so the rest of the load counts too.
	before := a.tally(func(at instant) bool { return at.ended < began })
	usual := max(before.rate(), a.usualFailureRate())
	pod := api.ObjectRef{Kind: "Pod", Namespace: a.workload().Namespace, Name: d.removal.Pod}.String()

	switch advice, fix := a.drainFix(drain); {
	case !sound:
	case drain.exceeds(usual):
		deleted := d.removal.Sent - start
		a.conclude(result, api.Fail, fmt.Sprintf("Deleting a pod cost %s.", api.Plural(drain.failed, "request")), api.Finding{
			Code: UngracefulDrain, Object: pod, Fix: fix,
			Message: fmt.Sprintf("%s failed (%s) from %s to %s after its deletion, where %.2f%% did otherwise. %s %s", api.Plural(drain.failed, "request"), drain.kinds(),
				spoken(max(0, drain.first-deleted)), spoken(drain.last-deleted), usual*100, describeExit(result.Disruption), advice),
		})
		result.AddUnsaid(a.skewNote())
	case a.cutShort():
	case !exit.reached || exit.at > a.loadEnd():
		a.conclude(result, api.Warn, "The deleted pod had not exited when the load ended.", api.Finding{
			Code: DrainNotShown, Object: pod, Message: "No request failed so far, but what its exit costs was not seen. " + describeExit(result.Disruption),
		})
	case exit.at-d.removal.Sent < suddenExit:
		a.conclude(result, api.Warn, "The deleted pod exited at once, and only chance kept requests from failing.", api.Finding{
			Code: DrainNotShown, Object: pod, Fix: fix,
			Message: describeExit(result.Disruption) + " Too few requests were on their way to it for one to fail; with more, some will. " + advice,
		})
	}
}

func (a *Analysis) describeDisruption(drain tally) *api.Disruption {
	removal := a.disruption.removal
	since := func(m moment) *float64 {
		if !m.reached {
			return nil
		}
		return secondsPtr(m.at - removal.Sent)
	}
	return &api.Disruption{
		Pod: removal.Pod, AtSeconds: seconds(removal.Sent - a.measured().start()), Failed: drain.failed,
		EndpointRemovedSeconds: since(a.endpointRemoved()), ExitedSeconds: since(a.pods.exits[removal.UID]),
	}
}

func (a *Analysis) judgeSkipped(result *api.Result) {
	why := "the load ended first"
	if a.disruption.skipped != nil {
		why = a.disruption.skipped.Reason
	}
	result.Disruption = &api.Disruption{Skipped: why, AtSeconds: seconds(a.disruption.plan.At)}
	finding := api.Finding{Code: DisruptionSkipped, Message: fmt.Sprintf("No pod was deleted %s into the load: %s.", spoken(a.disruption.plan.At), why)}
	if top := a.scaling.highest(); top != nil && top.reached[ready].reached {
		finding.Fix = fmt.Sprintf("--kill-after %s   # when there are more pods", (top.reached[ready].at - a.measured().start() + 2*hpaTurn).Round(10*time.Second))
	}
	a.conclude(result, api.Warn, "The deletion that was asked for was skipped, so draining was not tested.", finding)
}

func describeExit(d *api.Disruption) string {
	left, exited := "was not seen to leave the endpoints", "had not exited by the end"
	if d.EndpointRemovedSeconds != nil {
		left = fmt.Sprintf("left the endpoints after %.1f s", *d.EndpointRemovedSeconds)
	}
	if d.ExitedSeconds != nil {
		exited = fmt.Sprintf("exited after %.1f s", *d.ExitedSeconds)
	}
	return fmt.Sprintf("It %s and %s.", left, exited)
}

// drainFix sizes a preStop sleep: until nothing routes to the pod, its last connections have been
// renewed elsewhere, and the last request on them has its answer.
func (a *Analysis) drainFix(drain tally) (advice, fix string) {
	plan, deleted := a.disruption.plan, a.disruption.removal.Sent
	routed := a.endpointRemoved().or(deleted) - deleted + proxyLag
	for _, failure := range drain.failures {
		// A reset hits a connection that was made earlier; the others show that new ones still went there.
		if failure.Class == load.Refused || failure.Class == load.Unreachable || failure.Class == load.Timeout {
			routed = max(routed, a.routedAt(failure)+load.FailureTick+a.measured().start()-deleted)
		}
	}
	slowest := time.Duration(a.measured().latency.ValueAtPercentile(99)) * time.Microsecond
	sleep := int64(math.Ceil((routed + a.route.LongestConnection + slowest).Seconds()))
	grace := max(plan.GraceSeconds, sleep+exitMargin)

	const mustDrain = "The server itself must drain: on SIGTERM, go on serving for a few seconds, then close each connection between requests, and exit."
	switch pause := min(plan.SleepSeconds, plan.GraceSeconds); {
	case a.route.KeepsConnections:
		return "No preStop hook moves connections that are kept. " + mustDrain, ""
	case pause >= sleep:
		return fmt.Sprintf("Its preStop hook already waits %d s, which is long enough. %s", pause, mustDrain), ""
	case plan.OtherHook:
		return fmt.Sprintf("Make its preStop hook wait %d s before it does anything else, with a terminationGracePeriodSeconds of at least %d.", sleep, grace), ""
	}
	advice = fmt.Sprintf("A preStop sleep of %d s covers %s until nothing routes to it, %s until connections are renewed, and the last reply. Clients that keep connections longer need the server to close them.",
		sleep, spoken(routed), spoken(a.route.LongestConnection))
	patch := fmt.Sprintf(`{"spec":{"template":{"spec":{"terminationGracePeriodSeconds":%d,"containers":[{"name":%q,"lifecycle":{"preStop":{"exec":null,"sleep":{"seconds":%d}}}}]}}}}`,
		grace, plan.Container, sleep)
	if workload := a.workload(); workload.Kind == "Deployment" || workload.Kind == "StatefulSet" {
		return advice, workload.Kubectl("patch", "-p", patch)
	}
	return advice, "# merge into the workload, and replace its pods\n" + patch
}
