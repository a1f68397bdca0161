package run

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/analyze"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/audit"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/chaos"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/record"
)

const (
	// leastDeletionDelay lets the generator open its connections, so that the pod has some to lose.
	leastDeletionDelay = 2 * time.Second
	// longestExit is how long load goes on for a deleted pod with an even longer grace period.
	longestExit = 5 * time.Minute
)

// deletionAt counts from the end of the warm-up.
func (d *Disruption) deletionAt(shape load.Shape) time.Duration {
	return max(shape.PeakAt()+d.After, leastDeletionDelay)
}

// covering lengthens a shape so that it can outlast the deleted pod. A Ramp or Step holds its last rate.
func (v *validation) covering(shape load.Shape) load.Shape {
	if v.Disruption == nil {
		return shape
	}
	grace := time.Duration(corev1.DefaultTerminationGracePeriodSeconds) * time.Second
	if v.sample != nil && v.sample.Spec.TerminationGracePeriodSeconds != nil {
		grace = min(time.Duration(*v.sample.Spec.TerminationGracePeriodSeconds)*time.Second, longestExit)
	}
	const killTime = 5 * time.Second
	shape.Hold = max(0, v.Disruption.deletionAt(shape)+grace+killTime+analyze.DrainTail(v.Spec.Timeout)-shape.Duration)
	shape.Duration += shape.Hold
	return shape
}

func (v *validation) planDisruption(shape load.Shape) {
	if v.Disruption == nil {
		return
	}
	shutdown := audit.ShutdownOf(&v.sample.Spec, v.service)
	v.Add(&record.DisruptionPlan{
		At: shape.Warmup + v.Disruption.deletionAt(shape), Container: shutdown.Container,
		GraceSeconds: shutdown.GraceSeconds, SleepSeconds: shutdown.SleepSeconds, OtherHook: shutdown.OtherHook,
	})
}

// deletePod is tried once: a second try could take a second pod.
func (v *validation) deletePod(ctx context.Context) {
	kill := chaos.Kill{Count: 1, Floor: int(v.Disruption.MinReplicas) - 1, Method: api.Delete}
	switch removed, err := kill.Do(ctx, v.cluster, v.workload, v.journal); {
	case err != nil:
		v.Add(&record.RemovalSkipped{Reason: err.Error()})
		v.console.Say("The deletion failed: %v.", err)
	case removed == 0:
		v.console.Say("Too few pods are healthy, so none is deleted.")
	default:
		v.console.Say("Deleted a pod.")
	}
}
