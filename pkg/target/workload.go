// Package target finds a workload and what belongs to it: its pods, its autoscaler and its Service.
package target

import (
	"context"
	"errors"
	"fmt"
	"strings"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/cli-runtime/pkg/resource"
	"k8s.io/client-go/dynamic"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
)

// ErrUnsupported marks an object that is not a workload with a scale subresource.
var ErrUnsupported = errors.New("not a workload that can be scaled")

// ID is a workload as the user named it, before it has been read.
type ID struct {
	api.ObjectRef
	Resource schema.GroupVersionResource
}

// Parse reads TYPE/NAME or TYPE NAME in any spelling that kubectl accepts.
func Parse(builder *resource.Builder, namespace string, args []string) (ID, error) {
	if len(args) == 0 || len(args) == 1 && !strings.Contains(args[0], "/") {
		return ID{}, errors.New("name the workload as TYPE/NAME, such as deploy/billing")
	}
	infos, err := builder.Unstructured().NamespaceParam(namespace).DefaultNamespace().
		ResourceTypeOrNameArgs(false, args...).RequireObject(false).Do().Infos()
	if err != nil {
		return ID{}, err
	}
	if len(infos) != 1 {
		return ID{}, fmt.Errorf("name one workload as TYPE/NAME, such as deploy/billing; these arguments name %d", len(infos))
	}
	kind := infos[0].Mapping.GroupVersionKind
	return ID{
		ObjectRef: api.ObjectRef{APIVersion: kind.GroupVersion().String(), Kind: kind.Kind, Namespace: infos[0].Namespace, Name: infos[0].Name},
		Resource:  infos[0].Mapping.Resource,
	}, nil
}

// Client reaches the workload's resource.
func (n ID) Client(clients kube.Clients) dynamic.ResourceInterface {
	return clients.Dynamic.Resource(n.Resource).Namespace(n.Namespace)
}

// Workload is a workload as it was when it was read.
type Workload struct {
	ID
	Object *unstructured.Unstructured
	// Selector is the label selector of its scale subresource.
	Selector string
	Replicas int32

	cluster *kube.Cluster
	owners  *owners
}

// Get reads the workload and its scale.
func Get(ctx context.Context, cluster *kube.Cluster, name ID) (*Workload, error) {
	object, err := name.Client(cluster.Clients).Get(ctx, name.Name, metav1.GetOptions{})
	if err != nil {
		return nil, fmt.Errorf("in namespace %s of context %s: %w", name.Namespace, cluster.Context, err)
	}
	w := &Workload{ID: name, Object: object, cluster: cluster, owners: newOwners(cluster, object)}
	scale, err := w.Scale(ctx)
	switch {
	case apierrors.IsNotFound(err), apierrors.IsMethodNotSupported(err):
		return nil, fmt.Errorf("%s is %w: it has no scale subresource", name, ErrUnsupported)
	case err != nil:
		return nil, fmt.Errorf("read the scale of %s: %w", name, err)
	case scale.Status.Selector == "":
		return nil, fmt.Errorf("%s is %w: its scale subresource gives no pod selector", name, ErrUnsupported)
	}
	w.Selector, w.Replicas = scale.Status.Selector, scale.Spec.Replicas
	return w, nil
}

// Scale reads the scale subresource.
func (w *Workload) Scale(ctx context.Context) (*autoscalingv1.Scale, error) {
	object, err := w.Client(w.cluster.Clients).Get(ctx, w.Name, metav1.GetOptions{}, "scale")
	if err != nil {
		return nil, err
	}
	scale := &autoscalingv1.Scale{}
	return scale, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, scale)
}

// BuiltIn reports whether the kind is one of Kubernetes' own, whose fields we know.
func (n ID) BuiltIn() bool { return n.Group() == "apps" || n.Group() == "" }

// Template returns the pod template, or nil where a custom kind keeps it somewhere else.
func Template(object *unstructured.Unstructured) *corev1.PodTemplateSpec {
	fields, found, _ := unstructured.NestedMap(object.Object, "spec", "template")
	template := &corev1.PodTemplateSpec{}
	if !found || runtime.DefaultUnstructuredConverter.FromUnstructured(fields, template) != nil || len(template.Spec.Containers) == 0 {
		return nil
	}
	return template
}
