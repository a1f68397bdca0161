package schedule

import (
	"context"
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/condition"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/store"
)

// FetchJob returns what a Job of ours left.
func FetchJob(ctx context.Context, cluster *kube.Cluster, name string) (*api.Result, store.Report, error) {
	job, err := cluster.Typed.BatchV1().Jobs(cluster.Namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, store.Report{}, fmt.Errorf("in namespace %s: %w", cluster.Namespace, err)
	}
	result, report, err := latestReport(ctx, cluster, []batchv1.Job{*job})
	ref := api.ObjectRef{Kind: "Job", Namespace: job.Namespace, Name: name}
	switch {
	case result != nil || err != nil:
	case job.Labels[RunnerLabel] == "":
		err = fmt.Errorf("%s was not made by validate --detach or schedule install", ref)
	case finished(*job):
		err = fmt.Errorf("%s ended with no report: it had nothing to run, or its pod was killed; see: %s", ref, ref.Kubectl("logs"))
	default:
		err = fmt.Errorf("%s is still running; follow it with: %s", ref, ref.Kubectl("logs", "-f"))
	}
	return result, report, err
}

// FetchLatest returns what the latest run of a schedule left. It passes over runs that are still going.
func FetchLatest(ctx context.Context, cluster *kube.Cluster, name string) (*api.Result, store.Report, error) {
	cronJob, err := find(ctx, cluster, name)
	if err != nil {
		return nil, store.Report{}, err
	}
	if cronJob == nil {
		return nil, store.Report{}, notInstalled(cluster, name)
	}
	jobs, err := jobsOf(ctx, cluster, cronJob.Namespace, cronJob.Name)
	if err != nil {
		return nil, store.Report{}, err
	}
	jobs = sinceLastFailure(jobs)
	result, report, err := latestReport(ctx, cluster, jobs)
	switch {
	case result != nil || err != nil:
	case len(jobs) > 0:
		return FetchJob(ctx, cluster, jobs[len(jobs)-1].Name)
	default:
		err = fmt.Errorf("CronJob %s has not run yet", cronJob.Name)
	}
	return result, report, err
}

// sinceLastFailure keeps an older report from standing in for a run that died with none.
func sinceLastFailure(jobs []batchv1.Job) []batchv1.Job {
	if i := slices.IndexFunc(jobs, func(job batchv1.Job) bool { return finished(job) && job.Status.Succeeded == 0 }); i >= 0 {
		return jobs[:i+1]
	}
	return jobs
}

func latestReport(ctx context.Context, cluster *kube.Cluster, jobs []batchv1.Job) (result *api.Result, report store.Report, err error) {
	for _, job := range jobs {
		report = reportOf(cluster, &job)
		if result, err = report.Result(ctx); result != nil || err != nil {
			break
		}
	}
	return result, report, err
}

// jobsOf returns the Jobs of a runner, newest first.
func jobsOf(ctx context.Context, cluster *kube.Cluster, namespace, runner string) ([]batchv1.Job, error) {
	list, err := cluster.Typed.BatchV1().Jobs(namespace).List(ctx, selecting(runner))
	if err != nil {
		return nil, fmt.Errorf("list the Jobs of %s: %w", runner, err)
	}
	slices.SortFunc(list.Items, func(a, b batchv1.Job) int { return b.CreationTimestamp.Compare(a.CreationTimestamp.Time) })
	return list.Items, nil
}

func selecting(runner string) metav1.ListOptions {
	return metav1.ListOptions{LabelSelector: RunnerLabel + "=" + runner}
}

func finished(job batchv1.Job) bool {
	_, finished := condition.JobFinished(&job)
	return finished
}
