package observe

import (
	"bytes"
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/record"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/target"
)

// Replicas follows the workload itself, where a scaling decision shows first.
func (o *Observer) Replicas(ctx context.Context) error {
	seen := o.changes()
	replicas, generation := o.Workload.Replicas, o.Workload.Object.GetGeneration()
	return kube.Start(ctx, o.Workload.Client(o.Cluster.Streams), kube.Watch[*unstructured.Unstructured]{
		Selector: kube.Named(o.Workload.Name), Connected: o.gaps("the watch on the workload"),
		Changed: func(object *unstructured.Unstructured, deleted bool) {
			deleted = deleted || object.GetUID() != o.Workload.Object.GetUID() || object.GetDeletionTimestamp() != nil
			if !deleted && object.GetGeneration() != generation {
				replicas, generation = o.count(ctx, object, replicas), object.GetGeneration()
			}
			seen.add("", &record.Workload{
				Replicas: replicas, Writer: CountWriter(object), Template: kube.Digest(target.Template(object)), Deleted: deleted,
			}, false)
		},
	})
}

// count asks the scale subresource of a custom kind, which may keep its count in any field.
func (o *Observer) count(ctx context.Context, object *unstructured.Unstructured, last int32) int32 {
	if count, found, _ := unstructured.NestedInt64(object.Object, "spec", "replicas"); found && o.Workload.BuiltIn() {
		return int32(count)
	}
	_ = kube.Persist(ctx, func(ctx context.Context) error { // A refusal means that it is gone, which the watch tells.
		scale, err := o.Workload.Scale(ctx)
		if err == nil {
			last = scale.Spec.Replicas
		}
		return err
	})
	return last
}

// CountWriter is the field manager that set the replica count last, or "".
func CountWriter(object metav1.Object) (writer string) {
	for _, entry := range object.GetManagedFields() {
		if entry.Subresource == "scale" || entry.Subresource == "" && entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:replicas":`)) {
			writer = entry.Manager
		}
	}
	return writer
}
