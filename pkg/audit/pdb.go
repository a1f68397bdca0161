package audit

import (
	"fmt"
	"slices"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/audit/model"
)

// The codes of `audit pdb`.
const (
	MissingPDB             api.Code = "MissingPDB"
	PDBBlocksEviction      api.Code = "PDBBlocksEviction"
	PDBBlocksAtMinReplicas api.Code = "PDBBlocksAtMinReplicas"
	PDBAllowsFullOutage    api.Code = "PDBAllowsFullOutage"
	PDBOverlap             api.Code = "PDBOverlap"
	PDBSelectsNothing      api.Code = "PDBSelectsNothing"
	PDBUnscalableOwner     api.Code = "PDBUnscalableOwner"
	PDBExhausted           api.Code = "PDBExhausted"
	NodeDrainBlocked       api.Code = "NodeDrainBlocked"
)

func (a *auditor) judgeBudgets(ns *namespace) {
	for _, b := range ns.budgets {
		b.now, b.atMinimum = b.weigh(b.workloads, a.snapshot.Live, atPresent), b.weigh(b.workloads, a.snapshot.Live, atMinimum)
		if b.now.needsScale() {
			b.unscalable = slices.DeleteFunc(slices.Clone(b.workloads), (*workload).scalable)
		}
	}
	a.judgeOverlaps(ns)
	for _, b := range ns.budgets {
		if anyInScope(b.workloads) {
			a.judgeBudget(b)
		}
	}
	a.judgeUnmatched(ns)
}

// podsUnseen reports whether a budget may select pods that the snapshot knows nothing of.
func (a *auditor) podsUnseen() bool {
	return a.unlisted(model.KindPod, model.KindDeployment, model.KindStatefulSet, model.KindDaemonSet, model.KindReplicaSet,
		model.KindReplicationController, model.KindJob, model.KindCronJob)
}

func (b *budget) subject() subject { return subject{[]*model.Object{&b.Object}, b.workloads} }

// syncFailure is the controller's reason for not being able to compute the budget.
func (a *auditor) syncFailure(b *budget) string {
	condition := meta.FindStatusCondition(b.Status.Conditions, policyv1.DisruptionAllowedCondition)
	if !a.snapshot.Live || condition == nil || condition.Reason != policyv1.SyncFailedReason || !b.now.needsScale() {
		return ""
	}
	return condition.Message
}

func (a *auditor) incalculable(b *budget) bool {
	return len(b.unscalable) > 0 || a.syncFailure(b) != ""
}

func (a *auditor) judgeBudget(b *budget) {
	if a.incalculable(b) {
		a.report(b.subject(), api.Finding{Code: PDBUnscalableOwner, Severity: api.Critical, Message: a.explainUnscalable(b), Fix: a.fixUnscalable(b)})
		return
	}
	if a.podsUnseen() && int(b.Status.ExpectedPods) > b.now.scale {
		return // The controller counts pods that are hidden from us, and NotChecked says so.
	}
	report := func(code api.Code, severity api.Severity, format string, replicas func(*workload) int, t tally) {
		a.report(b.subject(), api.Finding{Code: code, Severity: severity, Fix: a.fixRule(b), Message: fmt.Sprintf(format, b.describePods(replicas), t)})
	}
	switch {
	case b.now.blocks():
		report(PDBBlocksEviction, api.Critical, "A drain hangs on %s even when every pod is healthy: %s.", atPresent, b.now)
		return
	case b.atMinimum.blocks():
		report(PDBBlocksAtMinReplicas, api.Warning, "At the autoscaler's minimum a drain hangs on %s: %s.", atMinimum, b.atMinimum)
	case b.now.allowsFullOutage():
		report(PDBAllowsFullOutage, api.Warning, "Drains may evict every pod of %s at once: %s.", atPresent, b.now)
	}
	if a.snapshot.Live {
		a.judgeStatus(b)
	}
}

func (b *budget) describePods(replicas func(*workload) int) string {
	return listOf(b.workloads, func(w *workload) string {
		switch selected := w.podsUnder(b, replicas(w)); {
		case w.uncounted:
			return w.title()
		case selected < replicas(w):
			return fmt.Sprintf("%s (%d of its %d pods)", w.title(), selected, replicas(w))
		default:
			return fmt.Sprintf("%s (%s)", w.title(), api.Plural(selected, "pod"))
		}
	})
}

func (a *auditor) explainUnscalable(b *budget) string {
	if len(b.unscalable) == 0 {
		return fmt.Sprintf("%s needs the scale of every pod's owner, and the disruption controller cannot get it (%s), so it allows no eviction.", b.now.rule, a.syncFailure(b))
	}
	effect := "Kubernetes leaves pods with no owner out of the expected count, so the budget allows either no eviction or too many"
	if slices.ContainsFunc(b.unscalable, func(w *workload) bool { return w.Kind != model.KindPod }) {
		effect = "While such a pod exists, Kubernetes cannot compute the budget and allows no eviction"
	}
	return fmt.Sprintf("%s needs the scale of every pod's owner, and there is none for %s. %s.", b.now.rule, listOf(b.unscalable, (*workload).title), effect)
}

// judgeStatus is for a budget that is sound on paper.
func (a *auditor) judgeStatus(b *budget) {
	healthy, mustStay := int(b.Status.CurrentHealthy), int(b.Status.DesiredHealthy)
	switch {
	case !b.Observed:
		a.report(b.subject(), api.Finding{Code: api.NotChecked, Severity: api.Warning, Fix: b.Kubectl("describe"),
			Message: "The disruption controller has not processed this budget since it last changed. Until it does, evictions are refused."})
		return
	case b.overlapped && !a.unlisted(model.KindPod):
		// The controller keeps only one of a pod's budgets up to date.
		healthy, mustStay = b.ready, b.now.mustStay()
	}
	// At a count other than the one that the status is for, only unhealthy pods carry over.
	if b.now.pods == 0 || healthy > mustStay || a.replicas != nil && healthy >= int(b.Status.ExpectedPods) {
		return
	}
	finding := api.Finding{Code: PDBExhausted, Severity: api.Warning, Fix: a.podsCommand(b),
		Message: fmt.Sprintf("It is sound, but spent: %d of the pods of %s are healthy and %s keeps %d, so 0 evictions are allowed until more are Ready. ",
			healthy, b.describePods(atPresent), b.now.rule, mustStay)}
	if ptr.Deref(b.Spec.UnhealthyPodEvictionPolicy, "") == policyv1.AlwaysAllow {
		finding.Message += "Its unhealthyPodEvictionPolicy of AlwaysAllow lets the unhealthy ones go."
	} else {
		finding.Message += "With unhealthyPodEvictionPolicy: AlwaysAllow, a drain could always evict the unhealthy ones."
		finding.Fix += "\n" + a.patch(&b.Object, `{"spec":{"unhealthyPodEvictionPolicy":"AlwaysAllow"}}`)
	}
	a.report(b.subject(), finding)
}

func (a *auditor) podsCommand(b *budget) string {
	if b.Selector.Empty() {
		return command("kubectl", "get", "pods", "-n", b.Namespace)
	}
	return command("kubectl", "get", "pods", "-n", b.Namespace, "-l", b.Selector.String())
}
