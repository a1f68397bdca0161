package observe

import (
	"context"
	"encoding/json"
	"time"

	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/record"
)

// usagePoll is how late a reading may be seen. The metrics API cannot be watched.
const usagePoll = time.Second

// ListUsage reads the CPU and memory use of the pods that the workload's selector matches.
func (o *Observer) ListUsage(ctx context.Context) (*metricsv1beta1.PodMetricsList, error) {
	body, err := o.Cluster.Typed.Discovery().RESTClient().Get().
		AbsPath("/apis", metricsv1beta1.SchemeGroupVersion.String(), "namespaces", o.Workload.Namespace, "pods").
		Param("labelSelector", o.Workload.Selector).SetHeader("Accept", "application/json").Timeout(10 * time.Second).DoRaw(ctx)
	if err != nil {
		return nil, err
	}
	list := &metricsv1beta1.PodMetricsList{}
	return list, json.Unmarshal(body, list)
}

// Usage follows the pods' CPU and memory. Start it after Pods and Autoscaler, which give its events meaning.
func (o *Observer) Usage(ctx context.Context) error {
	var seen map[string]time.Time
	poll := func() error {
		list, err := o.ListUsage(ctx)
		if err != nil {
			return err
		}
		event, current := &record.Usage{}, make(map[string]time.Time, len(list.Items))
		for _, pod := range list.Items {
			if current[pod.Name] = pod.Timestamp.Time; !pod.Timestamp.Time.Equal(seen[pod.Name]) {
				event.Pods = append(event.Pods, o.describeUsage(pod))
			}
		}
		if seen == nil || len(event.Pods) > 0 {
			o.Sink.Add(event)
		}
		seen = current
		return nil
	}
	if err := poll(); err != nil {
		return err
	}
	go func() {
		for kube.Pause(ctx, usagePoll) {
			_ = poll() // A reading that is missed stays on offer until the next one.
		}
	}()
	return nil
}

func (o *Observer) describeUsage(pod metricsv1beta1.PodMetrics) record.PodUsage {
	end := min(o.Sink.Now(), o.onClock(pod.Timestamp.Time))
	usage := record.PodUsage{Pod: pod.Name, Begin: end - pod.Window.Duration, End: end}
	for _, container := range pod.Containers {
		usage.Containers = append(usage.Containers, record.ContainerUsage{
			Name: container.Name, CPU: container.Usage.Cpu().AsApproximateFloat64(), Memory: container.Usage.Memory().AsApproximateFloat64(),
		})
	}
	return usage
}
