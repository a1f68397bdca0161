package run

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api/scalevalidation"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/store"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/target"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/version"
)

// ErrDeclined is what a Console's Confirm returns when the user says no.
var ErrDeclined = errors.New("not confirmed, so nothing was done")

// deletionPoll is how often a run looks whether its ScaleValidation is still there.
const deletionPoll = 2 * time.Second

// Cause is why a run starts. Those of a schedule, but for its first, are also the reasons of Events.
type Cause string

// The causes.
const (
	Asked        Cause = ""
	FirstRun     Cause = "FirstRun"
	RunScheduled Cause = "RunScheduled"
	SpecChanged  Cause = "SpecChanged"
)

// Run validates the manifest once. A stored one gets the run's phases and its result in its status.
func (m Manifest) Run(ctx context.Context, env Env, cluster *kube.Cluster, cause Cause) *api.Result {
	var result *api.Result
	if m.Stored == nil || env.DryRun {
		m.tellWorkload(ctx, cluster, cause)
		result = m.validate(ctx, env, cluster)
	} else {
		result = m.runStored(ctx, env, cluster, cause)
	}
	result.Interrupted = result.Interrupted || ctx.Err() != nil
	if result.Run == nil { // It must count in the metrics, or the last Pass would stand for a schedule that no longer runs.
		result.Run = &api.Run{
			ID: newRunID(), Command: "validate", Version: version.String(), StartedAt: time.Now().UTC().Round(time.Millisecond),
			Context: cluster.Context, Target: new(m.Workload()),
		}
	}
	return result
}

func (m Manifest) causeNotice(cause Cause) (store.Notice, bool) {
	message, worthTelling := map[Cause]string{
		RunScheduled: "A run of " + m.Name + " is due", SpecChanged: "The spec of " + m.Name + " changed after its last run, so a new run begins",
	}[cause]
	return store.Notice{Kind: corev1.EventTypeNormal, Reason: string(cause), Message: message}, worthTelling && len(m.Problems) == 0
}

// tellWorkload leaves whatever is wrong to the run, which says it better.
func (m Manifest) tellWorkload(ctx context.Context, cluster *kube.Cluster, cause Cause) {
	notice, worthTelling := m.causeNotice(cause)
	if !worthTelling {
		return
	}
	if v, err := m.Resolve(cluster); err == nil {
		if workload, err := target.Get(ctx, cluster, v.Target); err == nil {
			_ = store.Store{Cluster: cluster, Workload: workload}.Tell(ctx, notice)
		}
	}
}

// tracker writes a run into its ScaleValidation. A write that fails is noted, and the run goes on.
type tracker struct {
	Manifest
	console Console
	cause   Cause
	began   metav1.Time
}

func (m Manifest) runStored(ctx context.Context, env Env, cluster *kube.Cluster, cause Cause) *api.Result {
	t := &tracker{Manifest: m, console: env.Console, cause: cause, began: metav1.NewTime(cluster.Clock.Now())}
	if cause != Asked && m.Stored.Stale() {
		t.cause = SpecChanged
	}
	if notice, worthTelling := m.causeNotice(t.cause); worthTelling {
		t.tell(ctx, notice)
	}
	running, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		for kube.Pause(running, deletionPoll) {
			if m.Stored.Gone(running) {
				env.Console.Say("%s was deleted, so its run ends.", m.Ref())
				t.tell(running, store.Notice{Kind: corev1.EventTypeNormal, Reason: "FinalizerDraining", Message: "Deleted in mid-run: the load is stopped and its Job removed"})
				stop()
			}
		}
	}()
	env.Tracker = t
	result := m.validate(running, env, cluster)
	deleted := running.Err() != nil && ctx.Err() == nil
	// The status belongs to the run that has the workload, and to no run that the user called off.
	if !deleted && !result.Has(RunInProgress) && result.Reason != ErrDeclined.Error() {
		result.Interrupted = result.Interrupted || ctx.Err() != nil
		t.finish(context.WithoutCancel(ctx), result, cluster.Clock.Now())
	}
	return result
}

func (t *tracker) Pending(ctx context.Context) {
	t.update(ctx, func(status *scalevalidation.Status) {
		begin(status, t.began, t.Generation)
		if t.cause != Asked {
			status.NextRunTime = metav1.Time{}
		}
	})
}

func (t *tracker) Running(ctx context.Context, notice store.Notice) {
	t.update(ctx, func(status *scalevalidation.Status) { status.Phase = scalevalidation.Running })
	t.tell(ctx, notice)
}

func (t *tracker) finish(ctx context.Context, result *api.Result, now time.Time) {
	ended := ending{Result: result, at: now, generation: t.Generation, alpha: t.Stored.GroupVersionKind().Version == scalevalidation.Alpha}
	// The Events go first, so that whoever has waited for the status finds them.
	for _, notice := range ended.notices() {
		t.tell(ctx, notice)
	}
	timetable, _ := t.Spec.Timetable()
	t.update(ctx, func(status *scalevalidation.Status) {
		ended.writeTo(status)
		ended.again = true
		if len(t.Problems) > 0 {
			status.NextRunTime = metav1.Time{}
			return
		}
		if status.LastRunTime = t.began; t.cause != Asked && timetable != nil {
			status.NextRunTime = metav1.NewTime(timetable.Next(t.began.Time))
		}
	})
}

func (t *tracker) update(ctx context.Context, change func(*scalevalidation.Status)) {
	ctx, cancel := context.WithTimeout(ctx, tidyLimit)
	defer cancel()
	if err := t.Stored.UpdateStatus(ctx, change); err != nil {
		t.console.Say("Note: the status of %s is not up to date: %v", t.Ref(), err)
	}
}

func (t *tracker) tell(ctx context.Context, notice store.Notice) {
	ctx, cancel := context.WithTimeout(ctx, tidyLimit)
	defer cancel()
	if err := t.Stored.Tell(ctx, notice); err != nil {
		t.console.Say("Note: %s lacks the Event %s: %v", t.Ref(), notice.Reason, err)
	}
}
