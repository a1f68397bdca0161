package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"unicode"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apiequality "k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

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

// FromDocuments reads manifests. Objects that name no namespace are in the one given.
func FromDocuments(documents []manifest.Document, namespace string) (*Snapshot, error) {
	reader := &reader{snapshot: &Snapshot{}, namespace: namespace, seen: map[api.ObjectRef]manifest.Document{}}
	for _, document := range documents {
		if err := reader.read(document); err != nil {
			return nil, err
		}
	}
	return reader.snapshot, nil
}

// AddDocument takes in one object that has its namespace.
func (s *Snapshot) AddDocument(document manifest.Document) error {
	return (&reader{snapshot: s, seen: map[api.ObjectRef]manifest.Document{}}).read(document)
}

type reader struct {
	snapshot  *Snapshot
	namespace string
	seen      map[api.ObjectRef]manifest.Document
}

func (r *reader) read(document manifest.Document) error {
	place, kind := Place{document.File, document.Line}, api.ObjectRef{APIVersion: document.APIVersion, Kind: document.Kind}
	if object := empty(kind); object != nil {
		object, err := decode(document, object)
		if err != nil {
			return err
		}
		if first, err := r.admit(document, object); !first {
			return err
		}
		if err = r.snapshot.Add(object, place); err == nil {
			err = check(object, document)
		}
		if err != nil {
			return document.Errorf("%s %s: %w", document.Kind, object.GetName(), err)
		}
		return nil
	}
	if kind.Kind == KindScaledObject && kind.Group() == "keda.sh" {
		var object ScaledObject
		if err := document.Decode(&object); err != nil {
			return err
		}
		first, err := r.admit(document, &object)
		if first {
			r.snapshot.AddScaledObject(&object, place)
		}
		return err
	}
	var object struct {
		Metadata metav1.ObjectMeta `json:"metadata"`
		Spec     json.RawMessage   `json:"spec"`
	}
	// What is wrong with an object of another kind is not for an audit to say.
	if document.Decode(&object) == nil && object.Spec != nil {
		if first, _ := r.admit(document, &object.Metadata); first {
			r.snapshot.AddCustom(document.APIVersion, document.Kind, &object.Metadata, object.Spec, place)
		}
	}
	return nil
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

// admit gives the object its namespace, and reports whether it is new. A second, different
// definition is refused: the order in which they will be applied is anyone's guess.
func (r *reader) admit(document manifest.Document, object metav1.Object) (first bool, err error) {
	object.SetNamespace(cmp.Or(object.GetNamespace(), r.namespace))
	if object.GetName() == "" && object.GetGenerateName() != "" {
		object.SetName(fmt.Sprintf("%s%d", object.GetGenerateName(), len(r.seen)))
	}
	ref := api.ObjectRef{APIVersion: document.APIVersion, Kind: strings.ToLower(document.Kind), Namespace: object.GetNamespace(), Name: object.GetName()}
	if ref.Name == "" || strings.ContainsFunc(ref.String(), unicode.IsControl) {
		return false, document.Errorf("%s metadata.name: %q in namespace %q is no name", document.Kind, ref.Name, ref.Namespace)
	}
	ref.APIVersion = ref.Group()
	earlier, repeated := r.seen[ref]
	if !repeated {
		r.seen[ref] = document
		return true, nil
	}
	var a, b map[string]any
	if earlier.Decode(&a) == nil && document.Decode(&b) == nil && apiequality.Semantic.DeepEqual(a, b) {
		return false, nil
	}
	return false, document.Errorf("%s %s is also defined, differently, at %s:%d; audit one environment at a time, or build an overlay with -k",
		document.Kind, ref.Name, earlier.File, earlier.Line)
}
