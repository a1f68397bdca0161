package chaos

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/pager"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/restore"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/target"
)

// Marked is a workload that bears a marker or an arm.
type Marked struct {
	ID target.ID
	api.Injection
}

// ListMarked finds what is injected in a namespace, or in all if that is "".
// Beside an error, it returns what it found of the kinds that it could list.
func ListMarked(ctx context.Context, cluster *kube.Cluster, namespace string) (marked []Marked, err error) {
	for _, kind := range []func(namespace, name string) target.ID{Deployment, StatefulSet} {
		all := kind(namespace, "")
		pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return all.Client(cluster.Clients).List(ctx, options)
		})
		if listErr := pages.EachListItem(ctx, metav1.ListOptions{}, func(item runtime.Object) error {
			object := item.(*unstructured.Unstructured)
			id := kind(object.GetNamespace(), object.GetName())
			if injection, found := injectionOn(cluster, id, object); found {
				marked = append(marked, Marked{id, injection})
			}
			return nil
		}); listErr != nil {
			err = cmp.Or(err, fmt.Errorf("list %s: %w", all.Resource.Resource, listErr))
		}
	}
	slices.SortStableFunc(marked, func(a, b Marked) int { return cmp.Compare(a.ID.Namespace, b.ID.Namespace) })
	return marked, err
}

func injectionOn(cluster *kube.Cluster, id target.ID, object *unstructured.Unstructured) (api.Injection, bool) {
	replicas, _, _ := unstructured.NestedInt64(object.Object, "spec", "replicas")
	injection := api.Injection{Workload: id.ObjectRef, Replicas: int32(replicas), State: api.Armed, Run: object.GetAnnotations()[restore.ArmedAnnotation]}
	marker := restore.MarkerIn(object.GetAnnotations())
	if marker == nil {
		return injection, injection.Run != ""
	}
	injection.Run, injection.Expires = marker.Run, marker.Expires
	if count, err := marker.Replicas(); err == nil {
		injection.OriginalReplicas = &count
	}
	switch {
	case replicas > 0:
		injection.State = api.Stale
	case marker.Expired(cluster.Clock.Now()):
		injection.State = api.Overdue
	default:
		injection.State = api.Injected
	}
	return injection, true
}
