package audit

import (
	"fmt"
	"time"

	"k8s.io/utils/ptr"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/autoscale"
)

// judgeBounds looks at what the autoscaler's own settings let it do.
func (j *scaling) judgeBounds(s *scaler) {
	disabled := func(message, fix string) {
		j.add(&s.Object, api.Finding{Code: HPAScalingDisabled, Severity: api.Warning, Message: message, Fix: fix})
	}
	least, most := s.settings().Bounds()
	switch {
	case s.PausedBy != "":
		disabled("The annotation "+s.PausedBy+" has paused it.", j.patch(&s.Object, `{"metadata":{"annotations":{`+toJSON(s.PausedBy)+`:null}}}`))
	case s.ignores(j.w):
		finding := api.Finding{Code: HPAScalingDisabled, Severity: api.Info, Fix: j.patch(&j.w.Object, fmt.Sprintf(`{"spec":{"replicas":%d}}`, s.Min)),
			Message: fmt.Sprintf("%s is parked at 0 replicas, and an HPA does not wake a workload.", j.w.title())}
		j.add(&s.Object, finding)
	case s.Min == s.HPA.Spec.MaxReplicas:
		j.add(&s.Object, api.Finding{Code: HPAMinEqualsMax, Severity: api.Warning, Fix: j.raiseMaximum(s),
			Message: fmt.Sprintf("%s and %s are both %d, so it has no room to scale.", least, most, s.Min)})
	case autoscale.ScaleUpDisabled(s.HPA):
		disabled("Its scaleUp.selectPolicy is Disabled, so it never adds a pod.", j.patchScaleUp(s, `{"selectPolicy":"Max"}`))
	case j.SLA > 0:
		j.judgePace(s)
	}
}

func (j *scaling) raiseMaximum(s *scaler) string {
	return j.patch(&s.Object, s.settings().MaxPatch(2*s.HPA.Spec.MaxReplicas))
}

func (j *scaling) patchScaleUp(s *scaler, rules string) string {
	return j.patch(&s.Object, s.settings().ScaleUpPatch(rules))
}

func (j *scaling) judgePace(s *scaler) {
	from, to := j.w.minimum, int(s.HPA.Spec.MaxReplicas)
	fastest := &api.FastestScaleUp{ReplicasWithinSLA: from}
	last := autoscale.Raise{Replicas: from}
	for _, last = range autoscale.FastestScaleUp(s.HPA, from, to) {
		if last.After <= j.SLA {
			fastest.ReplicasWithinSLA = last.Replicas
		}
	}
	takes := "more than a day"
	if last.Replicas >= to {
		fastest.Seconds, takes = ptr.To(last.After.Seconds()), "at least "+last.After.String()
	}
	if j.w.fastest = fastest; fastest.ReplicasWithinSLA >= to {
		return
	}
	// The fix leaves half of the SLA for metrics to arrive and pods to start.
	syncs := int(j.SLA/2/autoscale.SyncPeriod) + 1
	j.add(&s.Object, api.Finding{Code: api.HPAPolicyLimited, Severity: api.Warning,
		Message: fmt.Sprintf("Its scale-up policies need %s to go from %d to %d replicas, before any pod has started. Within the SLA of %s they reach %d.",
			takes, from, to, j.SLA, fastest.ReplicasWithinSLA),
		Fix: j.patchScaleUp(s, fmt.Sprintf(`{"stabilizationWindowSeconds":0,"selectPolicy":"Max","policies":[{"type":"Pods","value":%d,"periodSeconds":%d}]}`,
			(to-from+syncs-1)/syncs, autoscale.SyncPeriod/time.Second))})
}
