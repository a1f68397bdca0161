package autoscale

import (
	"fmt"
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

// ResourceMetric is a metric of type Resource or ContainerResource. Amounts are cores or bytes.
type ResourceMetric struct {
	Resource corev1.ResourceName
	// Container is empty when the whole pod counts.
	Container string
	// Utilization is the target in percent of the request; zero when AverageValue is the target.
	Utilization  int32
	AverageValue float64
}

// ResourceMetrics lists the HPA's metrics that come from the pods' own CPU or memory.
func ResourceMetrics(hpa *HPA) []ResourceMetric {
	if len(hpa.Spec.Metrics) == 0 {
		// What the API server fills in.
		return []ResourceMetric{{Resource: corev1.ResourceCPU, Utilization: 80}}
	}
	var metrics []ResourceMetric
	for _, spec := range hpa.Spec.Metrics {
		switch {
		case spec.Resource != nil:
			metrics = append(metrics, resourceMetric(spec.Resource.Name, "", spec.Resource.Target))
		case spec.ContainerResource != nil:
			source := spec.ContainerResource
			metrics = append(metrics, resourceMetric(source.Name, source.Container, source.Target))
		}
	}
	return metrics
}

func resourceMetric(name corev1.ResourceName, container string, target autoscalingv2.MetricTarget) ResourceMetric {
	metric := ResourceMetric{Resource: name, Container: container}
	if target.AverageValue != nil {
		metric.AverageValue = target.AverageValue.AsApproximateFloat64()
	} else {
		metric.Utilization = ptr.Deref(target.AverageUtilization, 0)
	}
	return metric
}

// Containers lists the containers whose use the metric sums: native sidecars count, init containers do not.
func (m ResourceMetric) Containers(pod *corev1.PodSpec) []corev1.Container {
	containers := slices.Clone(pod.Containers)
	for _, container := range pod.InitContainers {
		if ptr.Deref(container.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways {
			containers = append(containers, container)
		}
	}
	return slices.DeleteFunc(containers, func(c corev1.Container) bool { return m.Container != "" && c.Name != m.Container })
}

// Request is what utilization is measured against, and the containers that lack their part of it.
func (m ResourceMetric) Request(pod *corev1.PodSpec) (amount float64, missing []string) {
	if m.Container == "" && pod.Resources != nil {
		if request, ok := m.request(*pod.Resources); ok {
			return request, nil
		}
	}
	for _, container := range m.Containers(pod) {
		request, ok := m.request(container.Resources)
		if !ok {
			missing = append(missing, container.Name)
		}
		amount += request
	}
	return amount, missing
}

// request falls back on the limit, as the API server does when it makes a pod from a template.
func (m ResourceMetric) request(resources corev1.ResourceRequirements) (float64, bool) {
	quantity, ok := resources.Requests[m.Resource]
	if !ok {
		quantity, ok = resources.Limits[m.Resource]
	}
	return quantity.AsApproximateFloat64(), ok
}

// Limit is the most that the metric's containers may use together. It is false if one has no limit.
func (m ResourceMetric) Limit(pod *corev1.PodSpec) (float64, bool) {
	var sum float64
	limited := true
	for _, container := range m.Containers(pod) {
		limit, ok := container.Resources.Limits[m.Resource]
		limited = limited && ok
		sum += limit.AsApproximateFloat64()
	}
	if pod.Resources != nil {
		if limit, ok := pod.Resources.Limits[m.Resource]; ok && (!limited || limit.AsApproximateFloat64() < sum) {
			return limit.AsApproximateFloat64(), true
		}
	}
	return sum, limited
}

// PerPodTarget is the use per pod that the HPA aims for.
func (m ResourceMetric) PerPodTarget(pod *corev1.PodSpec) float64 {
	if m.Utilization == 0 {
		return m.AverageValue
	}
	request, _ := m.Request(pod)
	return request * float64(m.Utilization) / 100
}

// StartingRequest is a modest request for a fix to suggest.
func (m ResourceMetric) StartingRequest() string {
	if m.Resource == corev1.ResourceMemory {
		return "128Mi"
	}
	return "100m"
}

// MissingRequests finds the utilization targets that the HPA cannot compute for this pod.
// Pass a running pod's spec where there is one: it has the injected sidecars and LimitRange defaults.
func MissingRequests(hpa *HPA, workload api.ObjectRef, pod *corev1.PodSpec) []api.Finding {
	var findings []api.Finding
	for _, metric := range ResourceMetrics(hpa) {
		_, missing := metric.Request(pod)
		if metric.Utilization == 0 || len(missing) == 0 {
			continue
		}
		var fixes []string
		for _, container := range missing {
			fixes = append(fixes, workload.Kubectl("set resources", "-c", container, fmt.Sprintf("--requests=%s=%s", metric.Resource, metric.StartingRequest())))
		}
		findings = append(findings, api.Finding{
			Code: api.MissingResourceRequests, Severity: api.Critical, Object: workload.String(),
			Message: fmt.Sprintf("HPA %s aims for %d%% of the %s request, but container %s has none, so it cannot compute that metric.",
				hpa.Name, metric.Utilization, metric.Resource, strings.Join(missing, ", ")),
			Fix: strings.Join(fixes, "\n"),
		})
	}
	return findings
}
