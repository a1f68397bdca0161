package target

import (
	"context"
	"fmt"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/condition"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
)

// maxOwnerDepth is above any real chain, such as custom resource, Deployment, ReplicaSet, pod.
const maxOwnerDepth = 5

// owners tells the workload's pods from others that its selector happens to match.
type owners struct {
	cluster  *kube.Cluster
	workload metav1.Object
	lock     sync.Mutex
	// leads holds, for each controller met so far, whether it is or belongs to the workload.
	leads map[types.UID]bool
	// bySelector is for a custom kind that does not own its pods.
	bySelector bool
}

func newOwners(cluster *kube.Cluster, workload metav1.Object) *owners {
	return &owners{cluster: cluster, workload: workload, leads: map[types.UID]bool{workload.GetUID(): true}}
}

// Pods lists the workload's own pods that are neither leaving nor ended.
func (w *Workload) Pods(ctx context.Context) ([]corev1.Pod, error) {
	list, err := w.cluster.Typed.CoreV1().Pods(w.Namespace).List(ctx, metav1.ListOptions{LabelSelector: w.Selector})
	if err != nil {
		return nil, fmt.Errorf("list the pods of %s: %w", w, err)
	}
	pods := slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool { return Leaving(&pod) })
	owned := slices.DeleteFunc(slices.Clone(pods), func(pod corev1.Pod) bool { return !w.Owns(ctx, &pod) })
	if len(owned) == 0 && !w.BuiltIn() {
		w.owners.lock.Lock()
		defer w.owners.lock.Unlock()
		w.owners.bySelector = true
		return pods, nil
	}
	return owned, nil
}

// Owns reports whether a pod that the selector matches is the workload's.
func (w *Workload) Owns(ctx context.Context, pod *corev1.Pod) bool {
	w.owners.lock.Lock()
	defer w.owners.lock.Unlock()
	return w.owners.bySelector || w.owners.lead(ctx, metav1.GetControllerOf(pod), maxOwnerDepth)
}

// Controls reports whether an object is the workload or one that it makes pods through.
func (w *Workload) Controls(ctx context.Context, object metav1.OwnerReference) bool {
	w.owners.lock.Lock()
	defer w.owners.lock.Unlock()
	return w.owners.lead(ctx, &object, maxOwnerDepth)
}

func (o *owners) lead(ctx context.Context, controller *metav1.OwnerReference, depth int) bool {
	if controller == nil || depth == 0 {
		return false
	}
	leads, known := o.leads[controller.UID]
	if !known {
		owner, err := o.get(ctx, controller)
		if err != nil {
			// An owner that we may not read gets the benefit of the selector, which is all that the HPA goes by.
			leads = !apierrors.IsNotFound(err)
		} else {
			leads = o.lead(ctx, metav1.GetControllerOf(owner), depth-1)
		}
		o.leads[controller.UID] = leads
	}
	return leads
}

func (o *owners) get(ctx context.Context, ref *metav1.OwnerReference) (owner metav1.Object, err error) {
	kind := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind)
	mapping, err := o.cluster.Mapper.RESTMapping(kind.GroupKind())
	if err != nil {
		return nil, err
	}
	err = kube.Persist(ctx, func(ctx context.Context) error {
		owner, err = o.cluster.Dynamic.Resource(mapping.Resource).Namespace(o.workload.GetNamespace()).Get(ctx, ref.Name, metav1.GetOptions{})
		return err
	})
	return owner, err
}

// Leaving reports whether a pod is terminating or has ended.
func Leaving(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// Ready reports whether a pod is Ready and staying.
func Ready(pod *corev1.Pod) bool {
	return !Leaving(pod) && condition.OfPod(pod, corev1.PodReady).Status == corev1.ConditionTrue
}

// Waiting returns the scheduler's or the kubelet's reason for a pod not running, if there is one.
func Waiting(pod *corev1.Pod) (reason, message string) {
	if scheduled := condition.OfPod(pod, corev1.PodScheduled); scheduled.Status == corev1.ConditionFalse {
		return scheduled.Reason, scheduled.Message
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if waiting := status.State.Waiting; waiting != nil && (reason == "" || reason == "PodInitializing" || reason == "ContainerCreating") {
			reason, message = waiting.Reason, waiting.Message
		}
	}
	return reason, message
}

// Sample is what one of the workload's pods looks like: the newest that runs, which has what admission
// added to it, or else the template. It is nil if there is neither.
func (w *Workload) Sample(pods []corev1.Pod) *corev1.PodTemplateSpec {
	if len(pods) == 0 {
		return Template(w.Object)
	}
	newest := slices.MaxFunc(pods, func(a, b corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	return &corev1.PodTemplateSpec{ObjectMeta: newest.ObjectMeta, Spec: newest.Spec}
}
