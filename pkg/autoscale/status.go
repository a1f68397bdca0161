package autoscale

import (
	"fmt"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Reading is one metric as the HPA last reported it.
type Reading struct {
	Name string
	// Current and Target are for people: "212%", "50%".
	Current, Target string
	// Ratio is current over target: the factor by which the HPA wants to change the count.
	Ratio float64
}

// Readings pairs the HPA's metrics with their values. One that the HPA could not get is left out.
func Readings(hpa *HPA) []Reading {
	var readings []Reading
	// The controller writes one status per metric, in order, and an empty one where it failed.
	for i, status := range hpa.Status.CurrentMetrics {
		if i >= len(hpa.Spec.Metrics) || status.Type != hpa.Spec.Metrics[i].Type {
			continue
		}
		name, target := Describe(hpa.Spec.Metrics[i])
		if reading, ok := compare(name, currentValue(status), target); ok {
			readings = append(readings, reading)
		}
	}
	return readings
}

// Describe returns a metric's name and target, whatever its type.
func Describe(spec autoscalingv2.MetricSpec) (string, autoscalingv2.MetricTarget) {
	switch {
	case spec.Resource != nil:
		return string(spec.Resource.Name), spec.Resource.Target
	case spec.ContainerResource != nil:
		return string(spec.ContainerResource.Name), spec.ContainerResource.Target
	case spec.Pods != nil:
		return spec.Pods.Metric.Name, spec.Pods.Target
	case spec.Object != nil:
		return spec.Object.Metric.Name, spec.Object.Target
	case spec.External != nil:
		return spec.External.Metric.Name, spec.External.Target
	default:
		return string(spec.Type), autoscalingv2.MetricTarget{}
	}
}

func currentValue(status autoscalingv2.MetricStatus) autoscalingv2.MetricValueStatus {
	switch {
	case status.Resource != nil:
		return status.Resource.Current
	case status.ContainerResource != nil:
		return status.ContainerResource.Current
	case status.Pods != nil:
		return status.Pods.Current
	case status.Object != nil:
		return status.Object.Current
	case status.External != nil:
		return status.External.Current
	default:
		return autoscalingv2.MetricValueStatus{}
	}
}

func compare(name string, current autoscalingv2.MetricValueStatus, target autoscalingv2.MetricTarget) (Reading, bool) {
	quantities := func(current, target *resource.Quantity) (Reading, bool) {
		if current == nil || target.IsZero() {
			return Reading{}, false
		}
		return Reading{name, current.String(), target.String(), current.AsApproximateFloat64() / target.AsApproximateFloat64()}, true
	}
	switch {
	case target.AverageValue != nil && target.Type != autoscalingv2.ValueMetricType:
		return quantities(current.AverageValue, target.AverageValue)
	case target.Value != nil:
		return quantities(current.Value, target.Value)
	case target.AverageUtilization != nil && *target.AverageUtilization > 0 && current.AverageUtilization != nil:
		now, aim := *current.AverageUtilization, *target.AverageUtilization
		return Reading{name, fmt.Sprintf("%d%%", now), fmt.Sprintf("%d%%", aim), float64(now) / float64(aim)}, true
	default:
		return Reading{}, false
	}
}

// Condition returns the HPA's condition of that type if it has that status.
func Condition(hpa *HPA, kind autoscalingv2.HorizontalPodAutoscalerConditionType, status corev1.ConditionStatus) (autoscalingv2.HorizontalPodAutoscalerCondition, bool) {
	for _, condition := range hpa.Status.Conditions {
		if condition.Type == kind && condition.Status == status {
			return condition, true
		}
	}
	return autoscalingv2.HorizontalPodAutoscalerCondition{}, false
}
