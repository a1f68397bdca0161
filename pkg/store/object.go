package store

import (
	"context"
	"encoding/json"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/retry"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api/scalevalidation"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
)

// Object is a ScaleValidation in the cluster, as it was when it was read.
type Object struct {
	*unstructured.Unstructured
	Status scalevalidation.Status

	cluster *kube.Cluster
	client  dynamic.ResourceInterface
}

// objects reaches ScaleValidations in whichever version the installed CRD serves.
func objects(cluster *kube.Cluster, namespace string) (dynamic.ResourceInterface, error) {
	mapping, err := cluster.Mapper.RESTMapping(schema.GroupKind{Group: scalevalidation.Group, Kind: scalevalidation.Kind})
	if err != nil {
		return nil, err
	}
	return cluster.Dynamic.Resource(mapping.Resource).Namespace(namespace), nil
}

// GetObject reads a ScaleValidation.
func GetObject(ctx context.Context, cluster *kube.Cluster, namespace, name string) (*Object, error) {
	client, err := objects(cluster, namespace)
	if err != nil {
		return nil, err
	}
	object, err := readObject(ctx, cluster, client, name, "")
	if err != nil {
		return nil, fmt.Errorf("in namespace %s of context %s: %w", namespace, cluster.Context, err)
	}
	return object, nil
}

// readObject gives NotFound also for an object that a finalizer keeps, and for one with another UID than the one given.
func readObject(ctx context.Context, cluster *kube.Cluster, client dynamic.ResourceInterface, name string, uid types.UID) (*Object, error) {
	content, err := client.Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	if uid != "" && content.GetUID() != uid || content.GetDeletionTimestamp() != nil {
		return nil, apierrors.NewNotFound(schema.GroupResource{Group: scalevalidation.Group, Resource: scalevalidation.Resource}, name)
	}
	return newObject(cluster, client, content)
}

// ListObjects reads the ScaleValidations of a namespace.
func ListObjects(ctx context.Context, cluster *kube.Cluster, namespace string) (found []*Object, err error) {
	client, err := objects(cluster, namespace)
	if err != nil {
		return nil, err
	}
	list, err := client.List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	for i := range list.Items {
		object, err := newObject(cluster, client, &list.Items[i])
		if err != nil {
			return nil, err
		}
		found = append(found, object)
	}
	return found, nil
}

func newObject(cluster *kube.Cluster, client dynamic.ResourceInterface, content *unstructured.Unstructured) (*Object, error) {
	o := &Object{Unstructured: content, cluster: cluster, client: client}
	if err := recode(content.Object["status"], &o.Status); err != nil {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("the status of %s %s is damaged: %v", scalevalidation.Kind, content.GetName(), err))
	}
	return o, nil
}

func recode[From, Into any](from From, into *Into) error {
	text, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

// Stale reports whether the spec was edited after its result.
func (o *Object) Stale() bool {
	return o.Status.ObservedGeneration != 0 && o.Status.ObservedGeneration != o.GetGeneration()
}

// Suspended is spec.suspend.
func (o *Object) Suspended() bool {
	suspended, _, _ := unstructured.NestedBool(o.Object, "spec", "suspend")
	return suspended
}

func (o *Object) latest(ctx context.Context) (*Object, error) {
	return readObject(ctx, o.cluster, o.client, o.GetName(), o.GetUID())
}

// Gone reports whether the object is known to have been deleted.
func (o *Object) Gone(ctx context.Context) bool {
	_, err := o.latest(ctx)
	return apierrors.IsNotFound(err)
}

// UpdateStatus applies a change to the status as it is now, and keeps trying until ctx ends.
// Whatever the change, an object that is suspended has no next run.
func (o *Object) UpdateStatus(ctx context.Context, change func(*scalevalidation.Status)) error {
	return kube.Persist(ctx, func(ctx context.Context) error {
		return retry.RetryOnConflict(retry.DefaultRetry, func() error {
			now, err := o.latest(ctx)
			if err != nil {
				return err
			}
			if change(&now.Status); now.Suspended() {
				now.Status.NextRunTime = metav1.Time{}
			}
			var status map[string]any
			if err := recode(now.Status, &status); err != nil {
				return err
			}
			now.Object["status"] = status
			_, err = o.client.UpdateStatus(ctx, now.Unstructured, metav1.UpdateOptions{FieldManager: kube.FieldManager})
			return err
		})
	})
}

// Suspend sets spec.suspend.
func (o *Object) Suspend(ctx context.Context, suspend bool) error {
	_, err := o.client.Patch(ctx, o.GetName(), types.MergePatchType, kube.SuspendPatch(suspend), metav1.PatchOptions{FieldManager: kube.FieldManager})
	return err
}

// Tell puts an Event on the object.
func (o *Object) Tell(ctx context.Context, notice Notice) error {
	return Event(ctx, o.cluster, o.Unstructured, notice.Kind, notice.Reason, notice.Message)
}
