package analyze

import (
	"fmt"
	"strings"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

// The findings of a chaos run.
const (
	RestoreFailed        api.Code = "RestoreFailed"
	RestorerLost         api.Code = "RestorerLost"
	ChaosEndedEarly      api.Code = "ChaosEndedEarly"
	ChaosHadNoEffect     api.Code = "ChaosHadNoEffect"
	PodsStillRunning     api.Code = "PodsStillRunning"
	RecoveryTimedOut     api.Code = "RecoveryTimedOut"
	OwnerDidNotReconcile api.Code = "OwnerDidNotReconcile"
	OwnerDidNotReport    api.Code = "OwnerDidNotReport"
	PodKillSkipped       api.Code = "PodKillSkipped"
	SteadyStateNotMet    api.Code = "SteadyStateNotMet"
)

func (a *Analysis) judgeChaos(result *api.Result) {
	f := &a.fault
	if f.plan == nil {
		return
	}
	result.Chaos = &api.Chaos{
		Fault: f.plan.Fault, Experiment: f.plan.Experiment, DryRun: f.plan.DryRun, OriginalReplicas: f.original, Managers: f.plan.Managers,
		TTLSeconds: seconds(f.plan.TTL), RecoveryTimeoutSeconds: seconds(f.plan.RecoveryTimeout),
	}
	if f.undone != nil && f.undone.Error != "" {
		// An interruption's exit code promises that everything was undone.
		result.Interrupted, result.Verdict = false, ""
		a.conclude(result, api.Error, "The plugin could not restore the workload, which may still be at zero.", api.Finding{Code: RestoreFailed, Message: f.undone.Error, Fix: f.undone.Fix})
	}
	a.judgeKillSkipped(result)
	if !f.accepted {
		if result.Verdict == "" {
			result.Judge(api.Inconclusive, "No fault was injected.")
		}
		return
	}

	r := a.recovery()
	a.describeFault(result.Chaos)
	a.judgeClients(result, r)
	if result.Verdict == api.Error || a.end == nil || a.end.Interrupted || !a.judgeCourse(result, r) {
		return
	}
	a.judgeRecovery(result, r)
	if f.plan.Fault == api.ScaleZero {
		a.judgeManagers(result, r)
		a.noteLingering(result, r)
	}
	a.judgeSteadyState(result)
}

func (a *Analysis) describeFault(chaos *api.Chaos) {
	f := &a.fault
	since := func(m moment) *float64 {
		if _, blind := a.gaps.during(m.at, m.at); !m.reached || blind {
			return nil
		}
		return secondsPtr(m.at - f.injected.at)
	}
	chaos.LowestReady, chaos.PodsGoneSeconds = new(f.lowest), since(f.podsGone)
	exited, _ := a.exits(a.now)
	chaos.PodsExitedSeconds = since(exited)
	for _, removal := range f.removals {
		chaos.Method, chaos.Removed = removal.Method, append(chaos.Removed, removal.Pod)
	}
	if f.plan.Fault != api.ScaleZero {
		return
	}
	chaos.OwnerReported, chaos.OwnerReportedSeconds = f.report, since(f.reported)
	chaos.RestoredSeconds, chaos.RestoredReplicas = since(f.back), f.backAs.Replicas
	if chaos.RestoredBy = f.restorer(); chaos.RestoredBy == api.ByController || chaos.RestoredBy == api.ByUser {
		chaos.Writer = f.backAs.Writer
	}
}

// judgeCourse reports whether the fault took its course, and was seen to, so that there is a recovery to judge.
func (a *Analysis) judgeCourse(result *api.Result, r recovery) bool {
	f := &a.fault
	spoilt := func(code api.Code, reason, message string) bool {
		a.conclude(result, api.Inconclusive, reason, api.Finding{Code: code, Message: message})
		return false
	}
	gap, blind := a.gaps.during(r.from, r.ready.or(a.now))
	switch {
	case f.deleted || f.undone != nil && f.undone.Gone:
		return spoilt(TargetChanged, "The workload was deleted in mid-run.", "It was deleted, or made anew, after the fault. What has its name now was left alone.")
	case blind:
		return spoilt(ObservationGap, "The recovery was not seen as it happened.",
			fmt.Sprintf("Nothing came from %s for %s, so the recovery cannot be timed. At the end, %d of %d pods were seen to be Ready.",
				gap.source, spoken(gap.closed.or(a.now)-gap.since+gap.slept), a.pods.counts[ready], a.wantedReady()))
	case f.plan.Fault == api.ScaleZero:
		code, reason, message := a.scaleZeroSpoilt(r)
		return code == "" || spoilt(code, reason, message)
	case f.zeroed.reached:
		return spoilt(OtherWriter, "Someone scaled the workload to zero in mid-run.", "Its pods had no reason to come back.")
	default:
		return true
	}
}

func (a *Analysis) judgeRecovery(result *api.Result, r recovery) {
	f, wanted := &a.fault, a.wantedReady()
	after := "the count was restored"
	if f.plan.Fault == api.PodKill {
		after = "the first removal"
	}
	took := r.ready.at - r.from
	if r.ready.reached {
		result.Chaos.RecoverySeconds = secondsPtr(took)
	}
	if r.ready.reached && took <= f.plan.RecoveryTimeout {
		result.Judge(api.Pass, fmt.Sprintf("%d of %d pods were Ready %s after %s.", wanted, wanted, spoken(took), after))
		return
	}
	message := fmt.Sprintf("%d of %d pods were Ready %s after %s%s.", a.pods.counts[ready], wanted, spoken(r.ready.or(a.now)-r.from), after, a.whyNotReady())
	a.conclude(result, api.Fail, fmt.Sprintf("The workload did not recover within %s.", f.plan.RecoveryTimeout),
		api.Finding{Code: RecoveryTimedOut, Message: message, Fix: "kubectl get pods,events -n " + a.workload().Namespace})
}

func (a *Analysis) judgeKillSkipped(result *api.Result) {
	f := &a.fault
	if f.skipped == nil {
		return
	}
	finding := api.Finding{Code: PodKillSkipped, Message: "A removal was not made: " + strings.TrimSuffix(f.skipped.Reason, ".") + "."}
	if f.skipped.ByBudget {
		finding.Fix = "--disable-eviction   # to delete pods whatever their budget says"
	}
	if f.accepted {
		a.conclude(result, api.Warn, fmt.Sprintf("Only %d of the pods that were asked for could be removed.", len(f.removals)), finding)
	} else {
		a.conclude(result, api.Inconclusive, "No pod could be removed.", finding)
	}
}

func (a *Analysis) judgeSteadyState(result *api.Result) {
	state := a.fault.steadyAfter
	if state == nil {
		return
	}
	result.Chaos.ChecksPassed = state.Passed
	if len(state.Failed) > 0 {
		a.conclude(result, api.Fail, "The steady state did not return.", api.Finding{Code: SteadyStateNotMet, Message: "After the recovery, " + strings.Join(state.Failed, "; ") + "."})
	}
	if len(state.Unread) > 0 {
		a.conclude(result, api.Inconclusive, "The steady state could not be read again.", api.Finding{Code: ObservationGap, Message: strings.Join(state.Unread, "; ")})
	}
}
