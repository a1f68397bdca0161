package audit

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/audit/model"
)

func (a *auditor) judgeRollout(w *workload) {
	report := func(patch, format string, args ...any) {
		a.report(w.subject(), api.Finding{Code: RolloutDropsAllPods, Severity: api.Warning, Message: fmt.Sprintf(format, args...), Fix: a.patch(&w.Object, patch)})
	}
	const surgeFirst = `{"spec":{"strategy":{"type":"RollingUpdate","rollingUpdate":{"maxUnavailable":0,"maxSurge":"25%"}}}}`
	const oneAtATime = `{"spec":{"updateStrategy":{"rollingUpdate":{"maxUnavailable":1}}}}`
	// The fewer the pods, the sooner a fixed number is all of them.
	replicas, when := max(w.count, 1), "A"
	if w.minimum < replicas {
		replicas, when = max(w.minimum, 1), "At the autoscaler's minimum, a"
	}
	scaled := func(amount intstr.IntOrString, roundUp bool) int {
		value, _ := intstr.GetScaledValueFromIntOrPercent(&amount, replicas, roundUp) // The API server refuses a bad one.
		return value
	}
	const dropsAll = "%s rollout may stop %d of %s before a new one is Ready: maxUnavailable is %s%s."
	strategy := w.Strategy
	switch {
	case strategy.Recreate:
		report(surgeFirst, "Its strategy is Recreate, so a rollout stops %d of %s before it starts a new one.", max(w.count, 1), api.Plural(max(w.count, 1), "pod"))
	case w.Kind == model.KindDeployment:
		quarter := intstr.FromString("25%")
		unavailable, surge := ptr.Deref(strategy.MaxUnavailable, quarter), ptr.Deref(strategy.MaxSurge, quarter)
		if scaled(unavailable, false) >= replicas {
			report(surgeFirst, dropsAll, when, replicas, api.Plural(replicas, "pod"), unavailable.String(), "")
		} else if replicas == 1 && scaled(surge, true) == 0 {
			report(surgeFirst, dropsAll, when, 1, "1 pod", unavailable.String(), ", which becomes 1 when maxSurge is 0")
		}
	case strategy.MaxUnavailable == nil:
	case w.uncounted:
		if strategy.MaxUnavailable.String() == "100%" {
			report(oneAtATime, "A rollout may stop the pod on every node at once: maxUnavailable is 100%%.")
		}
	// A lone pod that keeps its name or its node cannot be replaced any other way.
	case replicas >= 2 && scaled(*strategy.MaxUnavailable, w.Kind == model.KindDaemonSet) >= replicas:
		report(oneAtATime, dropsAll, when, replicas, api.Plural(replicas, "pod"), strategy.MaxUnavailable.String(), "")
	}
}
