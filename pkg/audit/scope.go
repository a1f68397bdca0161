package audit

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/audit/model"
)

func (a *auditor) isTarget(object *model.Object) bool {
	return a.Target != nil && a.Target.Namespace == object.Namespace && keyOf(*a.Target) == keyOf(object.ObjectRef)
}

func (a *auditor) markScope(ns *namespace) {
	for _, w := range ns.workloads {
		if w.inScope = a.wants(w); w.inScope {
			a.judged++
		}
	}
}

func (a *auditor) wants(w *workload) bool {
	if a.Node != "" && len(w.drainedFrom(a.Node)) == 0 {
		return false
	}
	if a.Selector != nil && !a.Selector.Matches(labels.Merge(w.templateLabels(), w.Labels)) {
		return false
	}
	return a.Target == nil || a.isTarget(&w.Object) ||
		slices.ContainsFunc(w.parts, a.isTarget) ||
		slices.ContainsFunc(w.budgets, func(b *budget) bool { return a.isTarget(&b.Object) }) ||
		slices.ContainsFunc(w.scalers, func(s *scaler) bool { return a.isTarget(&s.Object) })
}

// wantsLoose is for a budget or an autoscaler that has no workload to bring it into scope.
func (a *auditor) wantsLoose(object *model.Object) bool {
	wanted := a.Node == "" && (a.Target == nil || a.isTarget(object)) && (a.Selector == nil || a.Selector.Matches(labels.Set(object.Labels)))
	if wanted {
		a.judged++
	}
	return wanted
}

// subject is what a finding is about.
type subject struct {
	// objects are at fault. The finding names the first, and any of them can waive it.
	objects []*model.Object
	// workloads suffer from it, and can waive it only together.
	workloads []*workload
}

func (w *workload) subject() subject { return subject{objects: []*model.Object{&w.Object}} }

func (a *auditor) report(about subject, finding api.Finding) {
	named := about.objects[0]
	finding.Object, finding.File, finding.Line = named.String(), named.File, named.Line
	waived := slices.ContainsFunc(about.objects, func(o *model.Object) bool { return o.Waives(finding.Code) }) ||
		len(about.workloads) > 0 && !slices.ContainsFunc(about.workloads, func(w *workload) bool { return !w.Waives(finding.Code) })
	if waived && finding.Code != api.NotChecked {
		a.result.Audit.WaivedFindings = append(a.result.Audit.WaivedFindings, finding)
		return
	}
	a.result.Add(finding)
}

func anyInScope(workloads []*workload) bool {
	return slices.ContainsFunc(workloads, func(w *workload) bool { return w.inScope })
}
