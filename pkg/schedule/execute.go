package schedule

import (
	"context"
	"encoding/json"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api/scalevalidation"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/run"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/store"
)

// reportLimit outlasts a restart of the API server, within the pod's grace period.
const reportLimit = time.Minute

// Execution is the one run that a pod of ours makes.
type Execution struct {
	Cluster *kube.Cluster
	Console run.Console
	Read    Source
	Job     string
	JobUID  types.UID
	// CronJob is empty for a detached run.
	CronJob string

	recording *store.Recording
}

// Execute waits its turn, runs and leaves the report. It returns nil if there was nothing to run.
func (e Execution) Execute(ctx context.Context) (*api.Result, error) {
	job := metav1.OwnerReference{APIVersion: "batch/v1", Kind: "Job", Name: e.Job, UID: e.JobUID}
	result := e.run(ctx, job)
	if result == nil {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), reportLimit)
	defer cancel()
	return result, store.Report{Cluster: e.Cluster, Namespace: e.Cluster.Namespace, Job: job}.Save(ctx, result, e.recording)
}

func (e *Execution) run(ctx context.Context, job metav1.OwnerReference) *api.Result {
	for waited := false; ; waited = true {
		e.recording = &store.Recording{}
		manifests, err := e.Read(ctx)
		if err != nil {
			result := api.NewResult()
			result.Judge(api.Error, err.Error())
			return result
		}
		m, cause := manifests[0], run.Asked
		m.Options.Owner = &job
		if e.CronJob != "" {
			if cause = run.RunScheduled; !e.followSpec(ctx, m) {
				return nil
			}
		}
		if len(m.Problems) > 0 || !m.Busy(ctx, e.Cluster) {
			if result := m.Run(ctx, run.Env{Console: e.Console, Recording: e.recording}, e.Cluster, cause); !result.Has(run.RunInProgress) {
				return result
			}
		}
		if !waited {
			e.Console.Say("Another run has the workload, so this one waits.")
		}
		if !kube.Pause(ctx, 2*poll) {
			return m.Refused(ctx.Err())
		}
	}
}

// followSpec carries an edit of a stored schedule over to the CronJob, and reports whether a run may start.
func (e *Execution) followSpec(ctx context.Context, m run.Manifest) bool {
	if m.Stored == nil || len(m.Problems) > 0 {
		return true
	}
	timetable, _ := m.Spec.Timetable()
	if timetable == nil || m.Spec.Suspend {
		e.Console.Say("%s is suspended or has no schedule, so nothing starts.", m.Ref())
		publishNext(ctx, e.Console, m, time.Time{})
		return false
	}
	if err := e.retime(ctx, timetable); err != nil {
		e.Console.Say("Note: CronJob %s may not have the schedule %s: %v", e.CronJob, timetable, err)
	}
	return true
}

func (e *Execution) retime(ctx context.Context, timetable *scalevalidation.Timetable) error {
	patch, err := json.Marshal(map[string]map[string]string{"spec": {"schedule": timetable.Cron, "timeZone": timetable.Zone.String()}})
	if err == nil {
		_, err = e.Cluster.Typed.BatchV1().CronJobs(e.Cluster.Namespace).Patch(ctx, e.CronJob, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: kube.FieldManager})
	}
	return err
}

func reportOf(cluster *kube.Cluster, job *batchv1.Job) store.Report {
	return store.Report{Cluster: cluster, Namespace: job.Namespace, Job: metav1.OwnerReference{Name: job.Name, UID: job.UID}}
}
