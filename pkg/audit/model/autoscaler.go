package model

import (
	"cmp"
	"strconv"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/autoscale"
)

// Autoscaler is an HPA, or a KEDA ScaledObject seen as the HPA that it makes.
type Autoscaler struct {
	Object
	HPA *autoscale.HPA
	// Min is 0 for one that can wake a workload that has no pods.
	Min int32
	// OwnHPA is the name of the HPA that a ScaledObject makes or takes over.
	OwnHPA string
	// PausedBy is the annotation that stops a ScaledObject.
	PausedBy string
	// NotReady is KEDA's account of why a ScaledObject does not work.
	NotReady string
}

func newAutoscaler(hpa *autoscale.HPA, place Place) *Autoscaler {
	return &Autoscaler{Object: newObject("autoscaling/v2", KindHPA, &hpa.ObjectMeta, place), HPA: hpa, Min: autoscale.MinReplicas(hpa)}
}

func fromV1(old *autoscalingv1.HorizontalPodAutoscaler) *autoscale.HPA {
	hpa := &autoscale.HPA{ObjectMeta: old.ObjectMeta}
	hpa.Spec.ScaleTargetRef = autoscalingv2.CrossVersionObjectReference(old.Spec.ScaleTargetRef)
	hpa.Spec.MinReplicas, hpa.Spec.MaxReplicas = old.Spec.MinReplicas, old.Spec.MaxReplicas
	if target := old.Spec.TargetCPUUtilizationPercentage; target != nil {
		hpa.Spec.Metrics = []autoscalingv2.MetricSpec{resourceMetric(corev1.ResourceCPU, "", target, nil)}
	}
	return hpa
}

// v2beta1Metrics is where autoscaling/v2beta1 differs from v2 in what the rules read.
type v2beta1Metrics struct {
	Spec struct {
		Metrics []struct {
			Resource, ContainerResource *struct {
				Name                     corev1.ResourceName
				Container                string
				TargetAverageUtilization *int32
				TargetAverageValue       *resource.Quantity
			}
		}
	}
}

func (old *v2beta1Metrics) copyTo(hpa *autoscale.HPA) {
	for i, metric := range old.Spec.Metrics {
		if source := cmp.Or(metric.Resource, metric.ContainerResource); source != nil {
			hpa.Spec.Metrics[i] = resourceMetric(source.Name, source.Container, source.TargetAverageUtilization, source.TargetAverageValue)
		}
	}
}

func resourceMetric(name corev1.ResourceName, container string, utilization *int32, value *resource.Quantity) autoscalingv2.MetricSpec {
	target := autoscalingv2.MetricTarget{AverageUtilization: utilization, AverageValue: value}
	if container != "" {
		return autoscalingv2.MetricSpec{ContainerResource: &autoscalingv2.ContainerResourceMetricSource{Name: name, Container: container, Target: target}}
	}
	return autoscalingv2.MetricSpec{Resource: &autoscalingv2.ResourceMetricSource{Name: name, Target: target}}
}

// ScaledObject is the part of KEDA's kind that the rules read.
type ScaledObject struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		ScaleTargetRef  autoscalingv2.CrossVersionObjectReference `json:"scaleTargetRef"`
		MinReplicaCount int32                                     `json:"minReplicaCount"`
		MaxReplicaCount *int32                                    `json:"maxReplicaCount"`
		Advanced        struct {
			HPA struct {
				Name     string                                         `json:"name"`
				Behavior *autoscalingv2.HorizontalPodAutoscalerBehavior `json:"behavior"`
			} `json:"horizontalPodAutoscalerConfig"`
		} `json:"advanced"`
		Triggers []trigger `json:"triggers"`
	} `json:"spec"`
	Status struct {
		Conditions []struct{ Type, Status, Message string } `json:"conditions"`
	} `json:"status"`
}

type trigger struct {
	Type       corev1.ResourceName `json:"type"`
	MetricType string              `json:"metricType"`
	Metadata   struct {
		Type          string `json:"type"`
		ContainerName string `json:"containerName"`
		// Value means something else to each scaler.
		Value any `json:"value"`
	} `json:"metadata"`
}

func (t trigger) metric() autoscalingv2.MetricSpec {
	value, _ := t.Metadata.Value.(string)
	if t.Type == corev1.ResourceCPU || t.Type == corev1.ResourceMemory {
		if cmp.Or(t.MetricType, t.Metadata.Type) == string(autoscalingv2.UtilizationMetricType) {
			if percent, err := strconv.ParseInt(value, 10, 32); err == nil {
				return resourceMetric(t.Type, t.Metadata.ContainerName, ptr.To(int32(percent)), nil)
			}
		} else if amount, err := resource.ParseQuantity(value); err == nil {
			return resourceMetric(t.Type, t.Metadata.ContainerName, nil, &amount)
		}
	}
	return autoscalingv2.MetricSpec{Type: autoscalingv2.ExternalMetricSourceType}
}

// AddScaledObject takes in a KEDA object, with KEDA's defaults.
func (s *Snapshot) AddScaledObject(o *ScaledObject, place Place) {
	hpa := &autoscale.HPA{ObjectMeta: o.ObjectMeta, Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
		ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{
			APIVersion: cmp.Or(o.Spec.ScaleTargetRef.APIVersion, "apps/v1"),
			Kind:       cmp.Or(o.Spec.ScaleTargetRef.Kind, KindDeployment),
			Name:       o.Spec.ScaleTargetRef.Name,
		},
		MinReplicas: ptr.To(max(o.Spec.MinReplicaCount, 1)),
		MaxReplicas: ptr.Deref(o.Spec.MaxReplicaCount, 100),
		Behavior:    o.Spec.Advanced.HPA.Behavior,
	}}
	for _, trigger := range o.Spec.Triggers {
		hpa.Spec.Metrics = append(hpa.Spec.Metrics, trigger.metric())
	}
	scaler := &Autoscaler{Object: newObject("keda.sh/v1alpha1", KindScaledObject, &o.ObjectMeta, place), HPA: hpa,
		Min: o.Spec.MinReplicaCount, OwnHPA: cmp.Or(o.Spec.Advanced.HPA.Name, "keda-hpa-"+o.Name)}
	const paused, pausedAt = "autoscaling.keda.sh/paused", "autoscaling.keda.sh/paused-replicas"
	if _, ok := o.Annotations[pausedAt]; ok {
		scaler.PausedBy = pausedAt
	} else if on, _ := strconv.ParseBool(o.Annotations[paused]); on {
		scaler.PausedBy = paused
	}
	for _, condition := range o.Status.Conditions {
		if condition.Type == "Ready" && condition.Status == "False" {
			scaler.NotReady = condition.Message
		}
	}
	s.Autoscalers = append(s.Autoscalers, scaler)
}
