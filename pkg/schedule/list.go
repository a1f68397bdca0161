package schedule

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api/scalevalidation"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/store"
)

// List returns the installed schedules of a namespace, or of all for "".
func List(ctx context.Context, cluster *kube.Cluster, namespace string) ([]api.Schedule, error) {
	cronJobs, err := installed(ctx, cluster, namespace)
	if err != nil {
		return nil, err
	}
	schedules := make([]api.Schedule, len(cronJobs))
	var lookups errgroup.Group
	lookups.SetLimit(8)
	for i, cronJob := range cronJobs {
		lookups.Go(func() error {
			schedules[i] = describe(ctx, cluster, &cronJob)
			return ctx.Err()
		})
	}
	return schedules, lookups.Wait()
}

// describe leaves out what the caller may not read.
func describe(ctx context.Context, cluster *kube.Cluster, cronJob *batchv1.CronJob) api.Schedule {
	s := api.Schedule{
		Name: cronJob.Annotations[validationAnnotation], Namespace: cronJob.Namespace, CronJob: cronJob.Name,
		Stored: isStored(cronJob), Target: cronJob.Annotations[targetAnnotation],
		Schedule: cronJob.Spec.Schedule, TimeZone: ptr.Deref(cronJob.Spec.TimeZone, "UTC"), Suspended: ptr.Deref(cronJob.Spec.Suspend, false),
	}
	if s.Stored {
		object, err := store.GetObject(ctx, cluster, s.Namespace, s.Name)
		s.Suspended = s.Suspended || err == nil && object.Suspended()
	}
	if !s.Suspended {
		s.NextRunTime = nextTick(cronJob).UTC()
	}
	if jobs, _ := jobsOf(ctx, cluster, cronJob.Namespace, cronJob.Name); len(jobs) > 0 {
		s.LastRunTime = jobs[0].CreationTimestamp.UTC()
		s.Running = slices.ContainsFunc(jobs, func(job batchv1.Job) bool { return !finished(job) })
		if result, _, _ := latestReport(ctx, cluster, sinceLastFailure(jobs)); result != nil {
			s.LastVerdict = result.Verdict
		}
	}
	return s
}

// nextTick is when the CronJob's controller next has a run due. It is in the past if that one is held back.
func nextTick(cronJob *batchv1.CronJob) time.Time {
	timetable, _ := scalevalidation.Spec{Schedule: cronJob.Spec.Schedule, TimeZone: ptr.Deref(cronJob.Spec.TimeZone, "")}.Timetable()
	if timetable == nil {
		return time.Time{}
	}
	return timetable.Next(ptr.Deref(cronJob.Status.LastScheduleTime, cronJob.CreationTimestamp).Time)
}

func isStored(cronJob *batchv1.CronJob) bool { return cronJob.Annotations[storedAnnotation] != "" }

func installed(ctx context.Context, cluster *kube.Cluster, namespace string) ([]batchv1.CronJob, error) {
	list, err := cluster.Typed.BatchV1().CronJobs(namespace).List(ctx, metav1.ListOptions{LabelSelector: RunnerLabel})
	if err != nil {
		return nil, fmt.Errorf("list the schedules: %w", err)
	}
	return list.Items, nil
}

// find returns our CronJob by its own name or its validation's, or nil.
func find(ctx context.Context, cluster *kube.Cluster, name string) (*batchv1.CronJob, error) {
	cronJobs, err := installed(ctx, cluster, cluster.Namespace)
	i := slices.IndexFunc(cronJobs, func(c batchv1.CronJob) bool { return c.Annotations[validationAnnotation] == name })
	if i < 0 {
		i = slices.IndexFunc(cronJobs, func(c batchv1.CronJob) bool { return c.Name == name })
	}
	if i < 0 {
		return nil, err
	}
	cronJobs[i].TypeMeta = metav1.TypeMeta{APIVersion: "batch/v1", Kind: "CronJob"}
	return &cronJobs[i], nil
}

func notInstalled(cluster *kube.Cluster, name string) error {
	return fmt.Errorf("namespace %s has no schedule %s; see: kubectl scale-sentry schedule list -A", cluster.Namespace, name)
}
