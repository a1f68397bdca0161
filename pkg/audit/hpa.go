package audit

import (
	"fmt"
	"strings"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/audit/model"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/autoscale"
)

// The codes that only `audit hpa` has. It shares the others with `validate`.
const (
	HPATargetMissing     api.Code = "HPATargetMissing"
	HPAMinEqualsMax      api.Code = "HPAMinEqualsMax"
	HPAScalingDisabled   api.Code = "HPAScalingDisabled"
	HPACannotScale       api.Code = "HPACannotScale"
	HPASelectorOverlap   api.Code = "HPASelectorOverlap"
	HPATargetUnreachable api.Code = "HPATargetUnreachable"
	ReplicasPinned       api.Code = "ReplicasPinned"
	LimitRangeViolated   api.Code = "LimitRangeViolated"
)

// scaling is the judging of one autoscaled workload.
type scaling struct {
	*auditor
	w *workload
	// found holds the codes reported so far, so that a condition that only echoes one is left out.
	found []api.Code
}

// add reports a finding that names the object. The workload or its autoscalers can waive it.
func (j *scaling) add(named *model.Object, finding api.Finding) {
	about := subject{objects: []*model.Object{named, &j.w.Object}}
	for _, s := range j.w.scalers {
		about.objects = append(about.objects, &s.Object)
	}
	j.found = append(j.found, finding.Code)
	j.report(about, finding)
}

func (s *scaler) title() string {
	if s.Kind == model.KindHPA {
		return "HPA " + s.Name
	}
	return s.Kind + " " + s.Name
}

func (s *scaler) settings() autoscale.Settings { return autoscale.Settings{ObjectRef: s.ObjectRef} }

func (a *auditor) judgeAutoscalers(ns *namespace) {
	for _, s := range ns.scalers {
		if s.target == nil && a.wantsLoose(&s.Object) {
			a.judgeMissingTarget(ns, s)
		}
	}
	caught, quotas := ns.caughtBySelectors(), newQuotas(ns, a.snapshot.Live)
	for _, w := range ns.workloads {
		j := &scaling{auditor: a, w: w}
		switch {
		case !w.inScope:
		case len(w.scalers) == 0:
			j.judgeUnscaled()
		case !w.scalable():
			j.add(&w.scalers[0].Object, api.Finding{Code: HPACannotScale, Severity: api.Critical, Fix: a.remove(&w.scalers[0].Object),
				Message: fmt.Sprintf("Its target, %s, has no replica count to set.", w.title())})
		default:
			j.judgeRivals(caught[w])
			j.judgePinned()
			pod := admit(w, ns.limitRanges)
			j.judgeLimitRanges(pod, ns.limitRanges)
			j.judgeQuotas(pod, quotas)
			for _, s := range w.scalers {
				j.judgeBounds(s)
				j.judgeMetrics(s, pod)
				j.judgeConditions(s)
			}
		}
	}
}

// judgeUnscaled speaks only when asked about this one workload: most have no need to scale.
func (j *scaling) judgeUnscaled() {
	if !j.isTarget(&j.w.Object) || !j.w.scalable() || j.unlisted(model.KindHPA, model.KindScaledObject) {
		return
	}
	finding := api.Finding{Code: api.NoAutoscaler, Severity: api.Info, Message: fmt.Sprintf("No HPA or ScaledObject targets it, so it stays at %s.", api.Plural(j.w.count, "replica")),
		Fix: j.w.Kubectl("autoscale", fmt.Sprintf("--min=%d", max(j.w.count, 1)), fmt.Sprintf("--max=%d", 3*max(j.w.count, 1)))}
	if len(j.Checks) == 1 {
		finding.Severity = api.Warning
	}
	j.add(&j.w.Object, finding)
}

func (a *auditor) judgeMissingTarget(ns *namespace, s *scaler) {
	target := autoscale.Target(s.HPA)
	for kind := range a.snapshot.Unlisted {
		if strings.EqualFold(kind, target.Kind) {
			return
		}
	}
	finding := api.Finding{Code: HPATargetMissing, Severity: api.Critical, Fix: a.edit(&s.Object, "point spec.scaleTargetRef at a workload that exists"),
		Message: fmt.Sprintf("Its target, %s %s of apiVersion %q, is not in namespace %s.", target.Kind, target.Name, target.APIVersion, s.Namespace)}
	namesake := ns.byKey[key{"apps", "deployment", target.Name}]
	if namesake == nil {
		namesake = ns.byKey[key{"apps", "statefulset", target.Name}]
	}
	switch {
	case namesake != nil:
		finding.Message += fmt.Sprintf(" There is a %s of that name in apps/v1.", namesake.Kind)
		finding.Fix = a.patch(&s.Object, fmt.Sprintf(`{"spec":{"scaleTargetRef":{"apiVersion":"apps/v1","kind":%q}}}`, namesake.Kind))
	case !a.snapshot.Live:
		finding.Severity = api.Warning
		finding.Message += " It may be in a file that was not given."
	}
	a.report(subject{objects: []*model.Object{&s.Object}}, finding)
}
