package model

import (
	"encoding/json"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/condition"
)

// Workload is anything that makes pods.
type Workload struct {
	Object
	// Replicas is nil where the object gives no count.
	Replicas *int32
	// PinnedBy names what sets Replicas again each time the object is applied.
	PinnedBy string
	Selector *metav1.LabelSelector
	// Template is nil for a custom kind that has none.
	Template *corev1.PodTemplateSpec
	Strategy Strategy
	// FirstOrdinal is the number of a StatefulSet's first pod.
	FirstOrdinal int32
	// Finished is a Job that will make no more pods.
	Finished bool
}

// Strategy is how a rollout replaces pods. An amount is nil where the kind's default holds.
type Strategy struct {
	Recreate                 bool
	MaxUnavailable, MaxSurge *intstr.IntOrString
}

// newWorkload returns nil for a kind that is no built-in workload.
func newWorkload(object runtime.Object, place Place) *Workload {
	scaled := func(apiVersion, kind string, meta *metav1.ObjectMeta, replicas *int32, selector *metav1.LabelSelector, template *corev1.PodTemplateSpec) *Workload {
		return &Workload{Object: newObject(apiVersion, kind, meta, place), Replicas: ptr.To(ptr.Deref(replicas, 1)),
			PinnedBy: pinnedBy(meta, replicas), Selector: selector, Template: template}
	}
	switch o := object.(type) {
	case *appsv1.Deployment:
		w := scaled("apps/v1", KindDeployment, &o.ObjectMeta, o.Spec.Replicas, o.Spec.Selector, &o.Spec.Template)
		rolling := ptr.Deref(o.Spec.Strategy.RollingUpdate, appsv1.RollingUpdateDeployment{})
		w.Strategy = Strategy{o.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType, rolling.MaxUnavailable, rolling.MaxSurge}
		return w
	case *appsv1.StatefulSet:
		w := scaled("apps/v1", KindStatefulSet, &o.ObjectMeta, o.Spec.Replicas, o.Spec.Selector, &o.Spec.Template)
		w.FirstOrdinal = ptr.Deref(o.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start
		if rolling := o.Spec.UpdateStrategy.RollingUpdate; rolling != nil && ptr.Deref(rolling.Partition, 0) == 0 {
			w.Strategy.MaxUnavailable = rolling.MaxUnavailable
		}
		return w
	case *appsv1.ReplicaSet:
		return scaled("apps/v1", KindReplicaSet, &o.ObjectMeta, o.Spec.Replicas, o.Spec.Selector, &o.Spec.Template)
	case *corev1.ReplicationController:
		return scaled("v1", KindReplicationController, &o.ObjectMeta, o.Spec.Replicas, &metav1.LabelSelector{MatchLabels: o.Spec.Selector}, o.Spec.Template)
	case *appsv1.DaemonSet:
		w := &Workload{Object: newObject("apps/v1", KindDaemonSet, &o.ObjectMeta, place), Selector: o.Spec.Selector, Template: &o.Spec.Template}
		if rolling := o.Spec.UpdateStrategy.RollingUpdate; rolling != nil && o.Spec.UpdateStrategy.Type != appsv1.OnDeleteDaemonSetStrategyType {
			w.Strategy.MaxUnavailable = rolling.MaxUnavailable
		}
		return w
	case *batchv1.Job:
		w := newBatch(KindJob, &o.ObjectMeta, &o.Spec, place)
		_, w.Finished = condition.JobFinished(o)
		return w
	case *batchv1.CronJob:
		return newBatch(KindCronJob, &o.ObjectMeta, &o.Spec.JobTemplate.Spec, place)
	default:
		return nil
	}
}

func newBatch(kind string, meta *metav1.ObjectMeta, job *batchv1.JobSpec, place Place) *Workload {
	parallelism := ptr.Deref(job.Parallelism, 1)
	return &Workload{Object: newObject("batch/v1", kind, meta, place), Selector: job.Selector, Template: &job.Template,
		Replicas: ptr.To(min(parallelism, ptr.Deref(job.Completions, parallelism)))}
}

// customWorkload is the shape that custom workloads, such as an Argo Rollout, borrow from a Deployment.
type customWorkload struct {
	Replicas *int32                  `json:"replicas"`
	Selector *metav1.LabelSelector   `json:"selector"`
	Template *corev1.PodTemplateSpec `json:"template"`
}

// AddCustom takes in an object of a kind that has no Go type here.
func (s *Snapshot) AddCustom(apiVersion, kind string, meta *metav1.ObjectMeta, spec json.RawMessage, place Place) {
	w := &Workload{Object: newObject(apiVersion, kind, meta, place)}
	var shape customWorkload
	if json.Unmarshal(spec, &shape) != nil {
		shape = customWorkload{} // The same field names, with other meanings.
	}
	w.Replicas, w.PinnedBy, w.Selector = shape.Replicas, pinnedBy(meta, shape.Replicas), shape.Selector
	if shape.Selector == nil || shape.Template == nil || len(shape.Template.Spec.Containers) == 0 {
		s.Others = append(s.Others, w)
		return
	}
	w.Template = shape.Template
	if kind != KindDaemonSet && w.Replicas == nil {
		w.Replicas = ptr.To[int32](1)
	}
	s.Workloads = append(s.Workloads, w)
}

// pinnedBy looks past spec.replicas in an object that a cluster has stored, where it is always set.
func pinnedBy(meta *metav1.ObjectMeta, replicas *int32) string {
	if meta.UID == "" {
		if replicas == nil {
			return ""
		}
		return "its manifest"
	}
	sets := func(text []byte) bool {
		var fields struct {
			Applied struct{ Replicas *int32 } `json:"spec"`
			Owned   struct {
				Replicas *struct{} `json:"f:replicas"`
			} `json:"f:spec"`
		}
		return json.Unmarshal(text, &fields) == nil && (fields.Applied.Replicas != nil || fields.Owned.Replicas != nil)
	}
	if sets([]byte(meta.Annotations[corev1.LastAppliedConfigAnnotation])) {
		return "the manifest last given to kubectl apply"
	}
	for _, entry := range meta.ManagedFields {
		if entry.Operation != metav1.ManagedFieldsOperationApply || entry.Subresource != "" || entry.FieldsV1 == nil {
			continue
		}
		if text, err := entry.FieldsV1.MarshalJSON(); err == nil && sets(text) {
			return "the manifest that " + entry.Manager + " applies"
		}
	}
	return ""
}
