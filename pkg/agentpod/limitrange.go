package agentpod

import (
	"math"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// fitLimitRanges moves requests and limits into what the namespace allows.
func fitLimitRanges(resources *corev1.ResourceRequirements, ranges []corev1.LimitRange) {
	for name, limit := range resources.Limits {
		request, ratio := resources.Requests[name], math.Inf(1)
		for _, each := range ranges {
			for _, item := range each.Spec.Limits {
				if item.Type == corev1.LimitTypePersistentVolumeClaim {
					continue
				}
				if most, set := item.Max[name]; set {
					request, limit = lesser(request, most), lesser(limit, most)
				}
				if least, set := item.Min[name]; set {
					request, limit = greater(request, least), greater(limit, least)
				}
				if most, set := item.MaxLimitRequestRatio[name]; set {
					ratio = min(ratio, most.AsApproximateFloat64())
				}
			}
		}
		least := resource.NewMilliQuantity(int64(math.Ceil(float64(limit.MilliValue())/ratio)), limit.Format)
		if name != corev1.ResourceCPU {
			least.RoundUp(0)
		}
		resources.Requests[name], resources.Limits[name] = greater(request, *least), limit
	}
}

func lesser(a, b resource.Quantity) resource.Quantity {
	if a.Cmp(b) <= 0 {
		return a
	}
	return b
}

func greater(a, b resource.Quantity) resource.Quantity {
	if a.Cmp(b) >= 0 {
		return a
	}
	return b
}
