package model

import (
	"cmp"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/autoscale"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/manifest"
)

type typedObject interface {
	runtime.Object
	metav1.Object
}

// empty returns an object to decode a built-in kind into, or nil. The kind's older versions
// agree with today's in the fields that the rules read, except those that decode converts.
func empty(ref api.ObjectRef) typedObject {
	if strings.Contains(ref.Group(), ".") {
		return nil
	}
	switch strings.ToLower(ref.Kind) {
	case "deployment":
		return &appsv1.Deployment{}
	case "statefulset":
		return &appsv1.StatefulSet{}
	case "daemonset":
		return &appsv1.DaemonSet{}
	case "replicaset":
		return &appsv1.ReplicaSet{}
	case "replicationcontroller":
		return &corev1.ReplicationController{}
	case "job":
		return &batchv1.Job{}
	case "cronjob":
		return &batchv1.CronJob{}
	case "pod":
		return &corev1.Pod{}
	case "poddisruptionbudget":
		return &policyv1.PodDisruptionBudget{}
	case "horizontalpodautoscaler":
		return &autoscale.HPA{}
	case "service":
		return &corev1.Service{}
	case "resourcequota":
		return &corev1.ResourceQuota{}
	case "limitrange":
		return &corev1.LimitRange{}
	default:
		return nil
	}
}

// decodeBuiltIn returns nil for a kind that no rule knows.
func decodeBuiltIn(document manifest.Document) (typedObject, error) {
	ref := api.ObjectRef{APIVersion: document.APIVersion, Kind: document.Kind}
	object := empty(ref)
	if object == nil && misspelt(ref) {
		return nil, document.Errorf("kind: %s has no kind %q", ref.APIVersion, ref.Kind)
	}
	if object == nil {
		return nil, nil
	}
	object, err := decode(document, object)
	if err != nil {
		return nil, err
	}
	// The items of a typed list do not repeat its version.
	object.GetObjectKind().SetGroupVersionKind(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind))
	return object, inDocument(document, object, check(object, document))
}

func inDocument(document manifest.Document, object typedObject, err error) error {
	if err == nil {
		return nil
	}
	return document.Errorf("%s %s: %w", document.Kind, object.GetName(), err)
}

func decode(document manifest.Document, object typedObject) (typedObject, error) {
	hpa, isHPA := object.(*autoscale.HPA)
	switch {
	case isHPA && document.APIVersion == "autoscaling/v1":
		var old autoscalingv1.HorizontalPodAutoscaler
		err := document.Decode(&old)
		return fromV1(&old), err
	case isHPA && document.APIVersion == "autoscaling/v2beta1":
		var old v2beta1Metrics
		if err := cmp.Or(document.Decode(hpa), document.Decode(&old)); err != nil {
			return nil, err
		}
		old.copyTo(hpa)
		return hpa, nil
	default:
		return object, document.Decode(object)
	}
}
