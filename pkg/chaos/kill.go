// Package chaos puts faults into a cluster and takes them out again.
package chaos

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/record"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/target"
)

// PodLister gives the pods that a kill is about. A target.Workload is one.
type PodLister interface {
	Pods(context.Context) ([]corev1.Pod, error)
}

// Kill removes Ready pods, chosen at random.
type Kill struct {
	Count int
	// Floor is how many Ready pods must be left after each removal.
	Floor  int
	Method api.RemovalMethod
	// Eligible, if set, narrows the choice. Other Ready pods still count toward the floor.
	Eligible func(*corev1.Pod) bool
}

// Right is what the removals need, beside listing pods.
func (k Kill) Right() kube.Right {
	if k.Method == api.Evict {
		return kube.Right{Resource: "pods/eviction", Verbs: []string{"create"}}
	}
	return kube.Right{Resource: "pods", Verbs: []string{"delete"}}
}

// Do records a Removal for each pod that it removes, and one RemovalSkipped if it stops short of Count.
// A removal that got no answer is an error and is not repeated: it may have been made, and the floor may have moved.
func (k Kill) Do(ctx context.Context, cluster *kube.Cluster, from PodLister, sink record.Sink) (removed int, err error) {
	// Only pods that were Ready at the start are chosen, so that a quick replacement is not the next to go.
	var untried map[types.UID]bool
	for removed < k.Count {
		pods, err := from.Pods(ctx)
		if err != nil {
			return removed, err
		}
		ready := slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return !target.Ready(&pod) })
		if untried == nil {
			untried = k.eligible(ready)
		}
		if len(ready) <= k.Floor {
			sink.Add(&record.RemovalSkipped{Reason: fmt.Sprintf("Ready pods number %d, and %d must stay", len(ready), k.Floor)})
			break
		}
		choice := slices.DeleteFunc(ready, func(pod corev1.Pod) bool { return !untried[pod.UID] })
		if len(choice) == 0 {
			sink.Add(&record.RemovalSkipped{Reason: "no Ready pod is left to choose"})
			break
		}
		pod := &choice[rand.IntN(len(choice))]
		delete(untried, pod.UID)

		sent := sink.Now()
		err = k.remove(ctx, cluster, pod)
		if cause, budget := apierrors.StatusCause(err, policyv1.DisruptionBudgetCause); budget {
			sink.Add(&record.RemovalSkipped{ByBudget: true, Reason: cause.Message})
			break
		}
		switch {
		case apierrors.IsNotFound(err), apierrors.IsConflict(err): // It went by itself, or a namesake has taken its place.
		case err != nil:
			return removed, fmt.Errorf("remove pod %s: %w", pod.Name, err)
		default:
			sink.Add(&record.Removal{Pod: pod.Name, UID: string(pod.UID), Method: k.Method, Sent: sent})
			removed++
		}
	}
	return removed, nil
}

func (k Kill) eligible(pods []corev1.Pod) map[types.UID]bool {
	uids := map[types.UID]bool{}
	for i := range pods {
		uids[pods[i].UID] = k.Eligible == nil || k.Eligible(&pods[i])
	}
	return uids
}

// remove asks once. The typed client would repeat an eviction that a budget refuses, for up to 100 s.
func (k Kill) remove(ctx context.Context, cluster *kube.Cluster, pod *corev1.Pod) error {
	options := &metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(pod.UID))}
	if k.Method == api.ForceDelete {
		options.GracePeriodSeconds = new(int64)
	}
	core := cluster.Typed.CoreV1().RESTClient()
	request := core.Delete().Body(options)
	if k.Method == api.Evict {
		request = core.Post().SubResource("eviction").Body(&policyv1.Eviction{
			ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}, DeleteOptions: options,
		})
	}
	return request.Namespace(pod.Namespace).Resource("pods").Name(pod.Name).MaxRetries(0).Do(ctx).Error()
}
