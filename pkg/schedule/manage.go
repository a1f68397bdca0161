package schedule

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api/scalevalidation"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/store"
)

// named is what a name stands for: a CronJob of ours, a stored ScaleValidation, or both.
type named struct {
	cronJob *batchv1.CronJob
	object  *store.Object
}

func lookUp(ctx context.Context, cluster *kube.Cluster, name string) (n named, err error) {
	// Whoever keeps a stored object's time in the foreground needs no right to CronJobs.
	n.cronJob, err = find(ctx, cluster, name)
	switch {
	case n.cronJob != nil && isStored(n.cronJob):
		n.object, err = store.GetObject(ctx, cluster, cluster.Namespace, n.cronJob.Annotations[validationAnnotation])
	case n.cronJob == nil && (err == nil || apierrors.IsForbidden(err)):
		unlisted := err
		if n.object, err = store.GetObject(ctx, cluster, cluster.Namespace, name); apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
			err = cmp.Or(unlisted, notInstalled(cluster, name))
		}
	}
	return n, err
}

func (n named) setSuspend(ctx context.Context, cluster *kube.Cluster, suspend bool) error {
	if n.object != nil {
		if err := n.object.Suspend(ctx, suspend); err != nil {
			return err
		}
	}
	if n.cronJob == nil {
		return nil
	}
	return setSuspend(ctx, clientFor(cluster, n.cronJob), n.cronJob.Name, suspend)
}

// clearNext is for when nobody keeps the object's time any more. Not being allowed to changes nothing else.
func (n named) clearNext(ctx context.Context) {
	if n.object != nil {
		ctx, cancel := context.WithTimeout(ctx, writeLimit)
		defer cancel()
		_ = n.object.UpdateStatus(ctx, func(status *scalevalidation.Status) { status.NextRunTime = metav1.Time{} })
	}
}

// Suspend keeps runs from starting. One that is going goes on.
func Suspend(ctx context.Context, cluster *kube.Cluster, name string) (string, error) {
	n, err := lookUp(ctx, cluster, name)
	if err != nil {
		return "", err
	}
	if err := n.setSuspend(ctx, cluster, true); err != nil {
		return "", err
	}
	n.clearNext(ctx)
	return "is suspended", nil
}

// Resume starts one run, after which the schedule goes on.
func Resume(ctx context.Context, cluster *kube.Cluster, name string) (string, error) {
	n, err := lookUp(ctx, cluster, name)
	if err != nil {
		return "", err
	}
	held := n.cronJob != nil && ptr.Deref(n.cronJob.Spec.Suspend, false)
	if !held && (n.object == nil || !n.object.Suspended()) {
		return "is not suspended", nil
	}
	if err := n.setSuspend(ctx, cluster, false); err != nil || n.cronJob == nil {
		return "is resumed", err
	}
	// The controller makes up for a time that it had to let pass, and for no more than one.
	if nextTick(n.cronJob).After(cluster.Clock.Now()) {
		template, owner := n.cronJob.Spec.JobTemplate, ownerOf(n.cronJob)
		owner.Controller = new(true)
		job := &batchv1.Job{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
		job.GenerateName, job.OwnerReferences = n.cronJob.Name+"-", []metav1.OwnerReference{owner}
		if _, err := cluster.Typed.BatchV1().Jobs(cluster.Namespace).Create(ctx, job, metav1.CreateOptions{FieldManager: kube.FieldManager}); err != nil {
			return "", fmt.Errorf("%s is resumed, but no run starts before its next time: %w", name, err)
		}
	}
	return "is resumed, and one run starts now", nil
}

// Remove deletes a CronJob or a detached Job of ours with all that it owns, after ending a run that is going.
func Remove(ctx context.Context, cluster *kube.Cluster, name string) (string, error) {
	cronJob, err := find(ctx, cluster, name)
	if cronJob == nil {
		return "is removed", removeDetached(ctx, cluster, name, cmp.Or(err, notInstalled(cluster, name)))
	}
	client := clientFor(cluster, cronJob)
	if err := setSuspend(ctx, client, cronJob.Name, true); err != nil {
		return "", err
	}
	endRuns(ctx, cluster, cronJob.Name)
	if err := client.Delete(ctx, cronJob.Name, inBackground()); err != nil {
		return "", err
	}
	if isStored(cronJob) {
		object, _ := store.GetObject(ctx, cluster, cluster.Namespace, cronJob.Annotations[validationAnnotation]) // It may be gone.
		named{object: object}.clearNext(ctx)
	}
	return "is removed", nil
}

func removeDetached(ctx context.Context, cluster *kube.Cluster, name string, otherwise error) error {
	jobs := cluster.Typed.BatchV1().Jobs(cluster.Namespace)
	if job, err := jobs.Get(ctx, name, metav1.GetOptions{}); err != nil || job.Labels[RunnerLabel] != name {
		return otherwise
	}
	endRuns(ctx, cluster, name)
	return jobs.Delete(ctx, name, inBackground())
}

// endRuns lets a run clean up and write its status while it still has its Role. If that fails,
// its generators go with its Job all the same.
func endRuns(ctx context.Context, cluster *kube.Cluster, runner string) {
	ctx, cancel := context.WithTimeout(ctx, cleanUpTime)
	defer cancel()
	pods := cluster.Typed.CoreV1().Pods(cluster.Namespace)
	for {
		list, err := pods.List(ctx, selecting(runner))
		if err != nil {
			return
		}
		going := slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool {
			return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
		})
		for _, pod := range going {
			if pod.DeletionTimestamp == nil && apierrors.IsForbidden(pods.Delete(ctx, pod.Name, metav1.DeleteOptions{})) {
				return
			}
		}
		if len(going) == 0 || !kube.Pause(ctx, 200*time.Millisecond) {
			return
		}
	}
}
