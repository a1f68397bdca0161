package observe

import (
	"context"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/autoscale"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/record"
)

// Autoscaler follows an HPA. The pod gives the requests that its utilization targets refer to.
func (o *Observer) Autoscaler(ctx context.Context, name string, pod *corev1.PodSpec) error {
	seen := o.changes()
	return kube.Start(ctx, o.Cluster.Streams.Typed.AutoscalingV2().HorizontalPodAutoscalers(o.Workload.Namespace), kube.Watch[*autoscale.HPA]{
		Selector: kube.Named(name), Connected: o.gaps("the watch on the HPA"),
		Changed: func(hpa *autoscale.HPA, deleted bool) {
			event := describeAutoscaler(hpa, pod)
			event.Deleted = deleted
			seen.add("", event, false)
		},
	})
}

func describeAutoscaler(hpa *autoscale.HPA, pod *corev1.PodSpec) *record.Autoscaler {
	event := &record.Autoscaler{
		Object: autoscale.Ref(hpa), Settings: autoscale.SettingsOf(hpa).ObjectRef, Spec: kube.Digest(hpa.Spec),
		Min: autoscale.MinReplicas(hpa), Max: hpa.Spec.MaxReplicas, Tolerance: autoscale.Tolerance(hpa),
		NeverScalesDown: ptr.Deref(autoscale.ScaleDownRules(hpa).SelectPolicy, "") == autoscalingv2.DisabledPolicySelect,
		Desired:         hpa.Status.DesiredReplicas,
	}
	for _, metric := range autoscale.ResourceMetrics(hpa) {
		target := record.ResourceTarget{
			Resource: string(metric.Resource), Container: metric.Container, Utilization: metric.Utilization, PerPod: metric.PerPodTarget(pod),
		}
		if limit, limited := metric.Limit(pod); limited {
			target.Limit = limit
		}
		if target.PerPod > 0 {
			event.Targets = append(event.Targets, target)
		}
	}
	event.OtherMetrics = len(event.Targets) < len(hpa.Spec.Metrics)
	if hpa.Status.LastScaleTime != nil {
		event.LastScale = hpa.Status.LastScaleTime.UTC()
	}
	for _, reading := range autoscale.Readings(hpa) {
		event.Readings = append(event.Readings, record.Reading(reading))
	}
	for _, condition := range hpa.Status.Conditions {
		event.Conditions = append(event.Conditions, record.Condition{
			Type: string(condition.Type), True: condition.Status == corev1.ConditionTrue, Reason: condition.Reason, Message: condition.Message,
		})
	}
	return event
}
