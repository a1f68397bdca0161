// Package autoscale reads a HorizontalPodAutoscaler the way its controller does.
package autoscale

import (
	"fmt"
	"strings"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/utils/ptr"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

// HPA is the version of the autoscaler that every supported cluster serves.
type HPA = autoscalingv2.HorizontalPodAutoscaler

// The controller's defaults. A cluster may change them by flags that no API shows.
const (
	DefaultTolerance       = 0.1
	SyncPeriod             = 15 * time.Second
	DefaultScaleDownWindow = 5 * time.Minute
)

// Ref names the HPA.
func Ref(hpa *HPA) api.ObjectRef {
	return api.ObjectRef{APIVersion: "autoscaling/v2", Kind: "HorizontalPodAutoscaler", Namespace: hpa.Namespace, Name: hpa.Name}
}

// Target names the workload that the HPA scales.
func Target(hpa *HPA) api.ObjectRef {
	ref := hpa.Spec.ScaleTargetRef
	return api.ObjectRef{APIVersion: ref.APIVersion, Kind: ref.Kind, Namespace: hpa.Namespace, Name: ref.Name}
}

// Targets reports whether the HPA scales the workload. The controller resolves the reference
// by group and kind, so its version does not matter.
func Targets(hpa *HPA, workload api.ObjectRef) bool {
	target := Target(hpa)
	return target.Namespace == workload.Namespace && target.Name == workload.Name &&
		target.Kind == workload.Kind && target.Group() == workload.Group()
}

// MinReplicas is the lowest count that the HPA sets.
func MinReplicas(hpa *HPA) int32 { return ptr.Deref(hpa.Spec.MinReplicas, 1) }

// ScaleUpRules is the HPA's own scale-up behaviour, empty where it has none.
func ScaleUpRules(hpa *HPA) autoscalingv2.HPAScalingRules {
	return ptr.Deref(behavior(hpa).ScaleUp, autoscalingv2.HPAScalingRules{})
}

// ScaleDownRules is the HPA's own scale-down behaviour, empty where it has none.
func ScaleDownRules(hpa *HPA) autoscalingv2.HPAScalingRules {
	return ptr.Deref(behavior(hpa).ScaleDown, autoscalingv2.HPAScalingRules{})
}

func behavior(hpa *HPA) autoscalingv2.HorizontalPodAutoscalerBehavior {
	return ptr.Deref(hpa.Spec.Behavior, autoscalingv2.HorizontalPodAutoscalerBehavior{})
}

// Tolerance is the share by which a metric must pass its target before the HPA scales up.
func Tolerance(hpa *HPA) float64 {
	if tolerance := ScaleUpRules(hpa).Tolerance; tolerance != nil {
		return tolerance.AsApproximateFloat64()
	}
	return DefaultTolerance
}

// Ambiguous is the finding for a workload that several HPAs scale.
func Ambiguous(workload api.ObjectRef, hpas []*HPA) api.Finding {
	names := make([]string, len(hpas))
	for i, hpa := range hpas {
		names[i] = hpa.Name
	}
	return api.Finding{
		Code: api.HPAAmbiguous, Severity: api.Critical, Object: workload.String(),
		Message: fmt.Sprintf("%d HPAs control its pods (%s), and Kubernetes lets none of them scale. Keep one, with all the metrics.",
			len(hpas), strings.Join(names, ", ")),
		Fix: Ref(hpas[len(hpas)-1]).Kubectl("delete"),
	}
}
