package schedule

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/retry"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
)

// clientFor reaches a built-in object that knows its kind.
func clientFor(cluster *kube.Cluster, object kube.Object) dynamic.ResourceInterface {
	resource, _ := meta.UnsafeGuessKindToResource(object.GetObjectKind().GroupVersionKind())
	return cluster.Dynamic.Resource(resource).Namespace(object.GetNamespace())
}

// present returns the object of the same name, or nil. One that is not ours is an error.
func present(ctx context.Context, cluster *kube.Cluster, object kube.Object) (*unstructured.Unstructured, error) {
	found, err := clientFor(cluster, object).Get(ctx, object.GetName(), metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, err
	case found.GetLabels()[RunnerLabel] != object.GetName():
		return nil, fmt.Errorf("a %s that is not ours has the name %s; give the validation another name", found.GetKind(), found.GetName())
	}
	return found, nil
}

// put creates an object or replaces ours, and gives it its UID.
func put(ctx context.Context, cluster *kube.Cluster, object kube.Object, dryRun []string) error {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return err
	}
	client := clientFor(cluster, object)
	// The garbage collector may still be removing what an earlier install left.
	raced := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsNotFound(err) }
	err = retry.OnError(retry.DefaultRetry, raced, func() error {
		old, err := present(ctx, cluster, object)
		if err != nil {
			return err
		}
		content := (&unstructured.Unstructured{Object: fields}).DeepCopy()
		if old == nil {
			content, err = client.Create(ctx, content, metav1.CreateOptions{FieldManager: kube.FieldManager, DryRun: dryRun})
		} else {
			content.SetResourceVersion(old.GetResourceVersion())
			content, err = client.Update(ctx, content, metav1.UpdateOptions{FieldManager: kube.FieldManager, DryRun: dryRun})
		}
		if err == nil && dryRun == nil {
			object.SetUID(content.GetUID())
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("make %s %s: %w", object.GetObjectKind().GroupVersionKind().Kind, object.GetName(), err)
	}
	return nil
}

func setSuspend(ctx context.Context, client dynamic.ResourceInterface, name string, suspend bool) error {
	_, err := client.Patch(ctx, name, types.MergePatchType, kube.SuspendPatch(suspend), metav1.PatchOptions{FieldManager: kube.FieldManager})
	return err
}

// inBackground deletes what an object owns after the object.
func inBackground() metav1.DeleteOptions {
	return metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}
}
