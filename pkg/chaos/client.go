package chaos

import (
	"context"
	"encoding/json"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/restore"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/target"
)

// Deployment names one.
func Deployment(namespace, name string) target.ID {
	return appsID("Deployment", "deployments", namespace, name)
}

// StatefulSet names one.
func StatefulSet(namespace, name string) target.ID {
	return appsID("StatefulSet", "statefulsets", namespace, name)
}

func appsID(kind, resource, namespace, name string) target.ID {
	return target.ID{
		ObjectRef: api.ObjectRef{APIVersion: appsv1.SchemeGroupVersion.String(), Kind: kind, Namespace: namespace, Name: name},
		Resource:  appsv1.SchemeGroupVersion.WithResource(resource),
	}
}

// CheckScalable refuses the kinds that are never scaled to zero.
func CheckScalable(id target.ID) error {
	if id != Deployment(id.Namespace, id.Name) && id != StatefulSet(id.Namespace, id.Name) {
		return fmt.Errorf("%s is neither a Deployment nor a StatefulSet, the kinds that chaos scales to zero", id.TypeName())
	}
	return nil
}

// Client lets the rule of package restore reach a workload with the caller's credential.
type Client struct {
	Cluster  *kube.Cluster
	Workload target.ID
}

// Get reads the workload.
func (c Client) Get(ctx context.Context) (*restore.Object, error) {
	found, err := c.Workload.Client(c.Cluster.Clients).Get(ctx, c.Workload.Name, metav1.GetOptions{})
	if err != nil {
		return nil, translate(err)
	}
	text, err := found.MarshalJSON()
	if err != nil {
		return nil, err
	}
	object := &restore.Object{ReadAt: c.Cluster.Clock.Now()}
	return object, json.Unmarshal(text, object)
}

// Patch sends a merge patch.
func (c Client) Patch(ctx context.Context, patch []byte, dryRun bool) error {
	options := metav1.PatchOptions{FieldManager: restore.FieldManager}
	if dryRun {
		options.DryRun = []string{metav1.DryRunAll}
	}
	_, err := c.Workload.Client(c.Cluster.Clients).Patch(ctx, c.Workload.Name, types.MergePatchType, patch, options)
	return translate(err)
}

func translate(err error) error {
	switch {
	case apierrors.IsNotFound(err):
		return restore.ErrGone
	case apierrors.IsConflict(err):
		return restore.ErrConflict
	default:
		return err
	}
}
