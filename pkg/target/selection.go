package target

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
)

// Selection stands for the pods that a label selector matches, whoever owns them.
// It has no Object, so it serves only to list and watch those pods.
func Selection(cluster *kube.Cluster, name api.ObjectRef, selector string) *Workload {
	owners := newOwners(cluster, &metav1.ObjectMeta{Namespace: name.Namespace})
	owners.bySelector = true
	return &Workload{ID: ID{ObjectRef: name}, Selector: selector, cluster: cluster, owners: owners}
}

// IDOf names the object that an owner reference points to.
func IDOf(cluster *kube.Cluster, namespace string, ref metav1.OwnerReference) (ID, error) {
	kind := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind)
	mapping, err := cluster.Mapper.RESTMapping(kind.GroupKind())
	if err != nil {
		return ID{}, err
	}
	if mapping.Scope.Name() == meta.RESTScopeNameRoot {
		namespace = ""
	}
	return ID{api.ObjectRef{APIVersion: mapping.GroupVersionKind.GroupVersion().String(), Kind: ref.Kind, Namespace: namespace, Name: ref.Name}, mapping.Resource}, nil
}

// MakerOf returns the controller of a pod, or of its ReplicaSet if that has one. It is nil for a bare pod.
func (w *Workload) MakerOf(ctx context.Context, pod *corev1.Pod) *metav1.OwnerReference {
	controller := metav1.GetControllerOf(pod)
	if controller != nil && controller.Kind == "ReplicaSet" {
		if set, err := w.owners.get(ctx, controller); err == nil {
			return cmp.Or(metav1.GetControllerOf(set), controller)
		}
	}
	return controller
}
