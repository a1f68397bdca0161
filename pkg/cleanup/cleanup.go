// Package cleanup finds and removes what the plugin has made in a cluster.
package cleanup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/agentpod"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/chaos"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/condition"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/schedule"
)

// Scope says what goes besides the things that have finished.
type Scope struct {
	// Namespace is empty for all of them.
	Namespace string
	// Running takes loads that are under way; Stored takes history, reports and schedules.
	Running, Stored bool
}

// Survey is what there is of ours.
type Survey struct {
	Leftovers []api.Leftover
	// Unlisted names the resources that the caller may not list.
	Unlisted []string

	cluster *kube.Cluster
	// objects has one entry for each of Leftovers.
	objects []object
}

type object struct {
	unstructured.Unstructured
	resource schema.GroupVersionResource
}

// Find changes nothing.
func Find(ctx context.Context, cluster *kube.Cluster, scope Scope) (*Survey, error) {
	survey := &Survey{cluster: cluster}
	var all []object
	core, batch, rbac := corev1.SchemeGroupVersion.WithResource, batchv1.SchemeGroupVersion.WithResource, rbacv1.SchemeGroupVersion.WithResource
	// Rights come before the pods that use them: a restorer that starts in between is then seen.
	for _, resource := range []schema.GroupVersionResource{
		core("serviceaccounts"), rbac("roles"), rbac("rolebindings"), core("configmaps"), batch("cronjobs"), batch("jobs"), core("pods"),
	} {
		list, err := cluster.Dynamic.Resource(resource).Namespace(scope.Namespace).List(ctx, metav1.ListOptions{LabelSelector: kube.ManagedByLabel + "=" + kube.ManagedBy})
		switch {
		case apierrors.IsForbidden(err) && resource.Resource != "jobs" && resource.Resource != "pods":
			survey.Unlisted = append(survey.Unlisted, resource.Resource)
		case err != nil:
			return nil, fmt.Errorf("list %s: %w", resource.Resource, err)
		default:
			for _, item := range list.Items {
				all = append(all, object{item, resource})
			}
		}
	}

	ours, restoring := map[types.UID]bool{}, map[string]bool{}
	for _, each := range all {
		ours[each.GetUID()] = true
		if run := each.GetLabels()[chaos.RestorerLabel]; run != "" && each.active() {
			restoring[run] = true
		}
	}
	for _, each := range all {
		owned := slices.ContainsFunc(each.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return ours[owner.UID] })
		if leftover, known := each.classify(scope, restoring); known && !owned && each.GetDeletionTimestamp() == nil {
			survey.Leftovers, survey.objects = append(survey.Leftovers, leftover), append(survey.objects, each)
		}
	}
	return survey, nil
}

// classify goes by more than the one label, which a user may have copied along with a manifest.
func (o object) classify(scope Scope, restoring map[string]bool) (leftover api.Leftover, known bool) {
	leftover.Object = api.ObjectRef{APIVersion: o.GetAPIVersion(), Kind: o.GetKind(), Namespace: o.GetNamespace(), Name: o.GetName()}
	keepUnless := func(asked bool, flag string) {
		if !asked && leftover.Kept == "" {
			leftover.Kept = "needs " + flag
		}
	}
	switch labels := o.GetLabels(); {
	case labels[chaos.RestorerLabel] != "":
		if leftover.What = "restorer of run " + labels[chaos.RestorerLabel]; restoring[labels[chaos.RestorerLabel]] {
			leftover.Kept = "its fault may be active; see `chaos status`"
		}
	case labels[schedule.RunnerLabel] != "":
		leftover.What = "a schedule or detached run, with its reports"
		keepUnless(scope.Stored, "--stored")
		keepUnless(scope.Running || !o.active(), "--running")
	case labels[agentpod.RunLabel] != "":
		leftover.What = "generator of run " + labels[agentpod.RunLabel]
		keepUnless(scope.Running || !o.active(), "--running")
	case o.GetKind() == "ConfigMap" && strings.HasPrefix(o.GetName(), "scale-sentry-"):
		leftover.What = "stored results"
		keepUnless(scope.Stored, "--stored")
	default:
		return leftover, false
	}
	return leftover, true
}

// active reports whether a Job, CronJob or pod has work under way.
func (o object) active() bool {
	switch o.GetKind() {
	case "Job":
		var job batchv1.Job
		_ = runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, &job) // One that cannot be read counts as running.
		_, finished := condition.JobFinished(&job)
		return !finished
	case "CronJob":
		jobs, _, _ := unstructured.NestedSlice(o.Object, "status", "active")
		return len(jobs) > 0
	case "Pod":
		phase, _, _ := unstructured.NestedString(o.Object, "status", "phase")
		return phase != string(corev1.PodSucceeded) && phase != string(corev1.PodFailed)
	default:
		return false
	}
}

// Removable is how many of the leftovers Remove takes.
func (s *Survey) Removable() (count int) {
	for _, each := range s.Leftovers {
		if each.Kept == "" {
			count++
		}
	}
	return count
}

// Remove deletes the very objects that were listed, and no namesake that a new run has made since.
func (s *Survey) Remove(ctx context.Context) error {
	var failures []error
	for i, each := range s.objects {
		if s.Leftovers[i].Kept != "" {
			continue
		}
		err := s.cluster.Dynamic.Resource(each.resource).Namespace(each.GetNamespace()).Delete(ctx, each.GetName(), metav1.DeleteOptions{
			PropagationPolicy: new(metav1.DeletePropagationBackground), Preconditions: metav1.NewUIDPreconditions(string(each.GetUID())),
		})
		if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
			failures = append(failures, err)
		}
	}
	return errors.Join(failures...)
}
