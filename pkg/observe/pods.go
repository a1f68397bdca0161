package observe

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/autoscale"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/condition"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/record"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/target"
)

// Pods follows the workload's own pods.
func (o *Observer) Pods(ctx context.Context) error {
	seen, began := o.changes(), o.Cluster.Clock.Now()
	zero := o.onClock(began)
	return kube.Start(ctx, o.Cluster.Streams.Typed.CoreV1().Pods(o.Workload.Namespace), kube.Watch[*corev1.Pod]{
		Selector: metav1.ListOptions{LabelSelector: o.Workload.Selector}, Connected: o.gaps("the watch on the pods"),
		Changed: func(pod *corev1.Pod, deleted bool) {
			if !o.Workload.Owns(ctx, pod) {
				return
			}
			event := describePod(pod, deleted)
			if since := condition.OfPod(pod, corev1.PodReady).LastTransitionTime; event.Ready {
				// The timestamp is cut to the second, so the pod was Ready by a second later.
				event.ReadySince = min(zero, zero+since.Sub(began)+time.Second)
			}
			seen.add(event.UID, event, deleted)
		},
	})
}

func describePod(pod *corev1.Pod, deleted bool) *record.Pod {
	event := &record.Pod{Name: pod.Name, UID: string(pod.UID), Leaving: deleted || target.Leaving(pod)}
	if event.Leaving {
		event.Exited = deleted || !slices.ContainsFunc(pod.Status.ContainerStatuses, func(status corev1.ContainerStatus) bool { return status.State.Running != nil })
		return event
	}
	event.Scheduled, event.Ready = pod.Spec.NodeName != "", target.Ready(pod)
	event.Started = len(pod.Status.ContainerStatuses) > 0 && !slices.ContainsFunc(pod.Status.ContainerStatuses,
		func(status corev1.ContainerStatus) bool {
			return status.State.Running == nil && status.RestartCount == 0
		})
	event.ContainersReady = condition.OfPod(pod, corev1.ContainersReady).Status == corev1.ConditionTrue
	for _, container := range pod.Spec.Containers {
		if probe := container.ReadinessProbe; probe != nil {
			event.ProbePeriod = max(event.ProbePeriod, time.Duration(probe.PeriodSeconds)*time.Second)
		}
	}
	event.Waiting, event.Detail = target.Waiting(pod)
	if !event.Scheduled {
		for _, resource := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
			amount, _ := autoscale.ResourceMetric{Resource: resource}.Request(&pod.Spec)
			event.Requests = append(event.Requests, record.Amount{Resource: string(resource), Value: amount})
		}
	}
	return event
}

// Endpoints follows which pods a Service sends traffic to.
func (o *Observer) Endpoints(ctx context.Context, service string) error {
	seen := o.changes()
	return kube.Start(ctx, o.Cluster.Streams.Typed.DiscoveryV1().EndpointSlices(o.Workload.Namespace), kube.Watch[*discoveryv1.EndpointSlice]{
		Selector: metav1.ListOptions{LabelSelector: discoveryv1.LabelServiceName + "=" + service},
		Changed: func(slice *discoveryv1.EndpointSlice, deleted bool) {
			event := &record.Endpoints{Slice: slice.Name}
			for _, endpoint := range slice.Endpoints {
				if !deleted && endpoint.TargetRef != nil && ptr.Deref(endpoint.Conditions.Ready, true) {
					event.Ready = append(event.Ready, endpoint.TargetRef.Name)
				}
			}
			slices.Sort(event.Ready)
			seen.add(slice.Name, event, deleted)
		},
	})
}
