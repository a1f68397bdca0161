package fleet

import (
	"context"
	"errors"
	"fmt"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/agentpod"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/condition"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
)

// claimLimit is how long a finished Job may take to make way.
const claimLimit = 30 * time.Second

// BusyError refuses a second run on a workload.
type BusyError struct {
	Job *batchv1.Job
}

func (e *BusyError) Error() string {
	return fmt.Sprintf("run %s, started by %s at %s, is loading this workload through Job %s",
		e.Job.Labels[agentpod.RunLabel], e.Job.Annotations[holderAnnotation], e.Job.CreationTimestamp.UTC().Format(time.RFC3339), e.Job.Name)
}

// Fix ends the other run.
func (e *BusyError) Fix() string {
	return api.ObjectRef{Kind: "Job", Namespace: e.Job.Namespace, Name: e.Job.Name}.Kubectl("delete") + "   # only if that run is dead"
}

// Vacant returns a BusyError if a run has the workload. Where a run was killed and its Job has
// finished since, it returns when that was.
func Vacant(ctx context.Context, cluster *kube.Cluster, workload api.ObjectRef) (finished time.Time, err error) {
	job, err := cluster.Typed.BatchV1().Jobs(workload.Namespace).Get(ctx, JobName(workload), metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return time.Time{}, nil
	case err != nil:
		return time.Time{}, fmt.Errorf("look for another run: %w", err)
	}
	return finishedAt(job)
}

func finishedAt(job *batchv1.Job) (time.Time, error) {
	if job.Labels[kube.ManagedByLabel] != kube.ManagedBy {
		return time.Time{}, fmt.Errorf("the generator's Job needs the name %s, which a Job that is not ours has", job.Name)
	}
	if at, finished := condition.JobFinished(job); finished {
		return at, nil
	}
	return time.Time{}, &BusyError{job}
}

// claim creates the Job, in place of a finished one. It can be repeated after a reply was lost.
func (f *Fleet) claim(ctx context.Context) (*batchv1.Job, error) {
	ctx, cancel := context.WithTimeout(ctx, claimLimit)
	defer cancel()
	for {
		// An interrupted request could create the Job after Remove has looked for it.
		created, err := f.jobs().Create(context.WithoutCancel(ctx), f.job, metav1.CreateOptions{FieldManager: kube.FieldManager})
		if !apierrors.IsAlreadyExists(err) {
			return created, err
		}
		other, err := f.jobs().Get(ctx, f.job.Name, metav1.GetOptions{})
		if err == nil {
			if f.isOurs(other) {
				return other, nil
			}
			if _, err = finishedAt(other); err == nil {
				err = f.delete(ctx, other)
			}
		}
		if err != nil && !apierrors.IsNotFound(err) {
			return nil, err
		}
		if !kube.Pause(ctx, 50*time.Millisecond) {
			return nil, fmt.Errorf("the finished Job %s of an earlier run does not go; look at its finalizers: %w", f.job.Name, ctx.Err())
		}
	}
}

func (f *Fleet) isOurs(job *batchv1.Job) bool { return job.Labels[agentpod.RunLabel] == f.runID }

// delete takes a conflict for success: the Job of that UID is gone either way.
func (f *Fleet) delete(ctx context.Context, job *batchv1.Job) error {
	err := f.jobs().Delete(ctx, job.Name, metav1.DeleteOptions{
		PropagationPolicy: new(metav1.DeletePropagationBackground), Preconditions: metav1.NewUIDPreconditions(string(job.UID)),
	})
	if apierrors.IsConflict(err) {
		return nil
	}
	return err
}

// Remove deletes the Job if this run made it, and waits for its pods to go. Call it whatever Start returned.
func (f *Fleet) Remove(ctx context.Context) error {
	if !f.claimed {
		return nil
	}
	err := kube.Persist(ctx, func(ctx context.Context) error {
		job, err := f.jobs().Get(ctx, f.job.Name, metav1.GetOptions{})
		if err == nil && f.isOurs(job) {
			err = f.delete(ctx, job)
		}
		return err
	})
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("could not delete Job %s, which stops at its deadline and removes itself %s later: %w", f.job.Name, TTL, err)
	}
	// A restorer has the run's label too, and may have to stay.
	selector := labels.Set{agentpod.RunLabel: f.runID, batchv1.JobNameLabel: f.job.Name}.String()
	for {
		pods, err := f.cluster.Typed.CoreV1().Pods(f.job.Namespace).List(ctx, metav1.ListOptions{LabelSelector: selector})
		if err == nil && len(pods.Items) == 0 {
			return nil
		}
		if !kube.Pause(ctx, 100*time.Millisecond) {
			return errors.New("the generator's Job is deleted, and its pod is still terminating")
		}
	}
}
