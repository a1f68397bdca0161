package run

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/store"
)

// Tracker follows a validation that is an object in the cluster, and keeps its history.
type Tracker interface {
	// Pending says that the run has passed its checks and may go ahead.
	Pending(ctx context.Context)
	// Running says that the generators are up.
	Running(ctx context.Context, notice store.Notice)
}

func (v *validation) tellPending(ctx context.Context) {
	if v.tracker != nil {
		v.tracker.Pending(ctx)
	}
}

func (v *validation) tellRunning(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, tidyLimit)
	defer cancel()
	notice := store.Notice{Kind: corev1.EventTypeNormal, Reason: "LoadgenJobCreated", Message: fmt.Sprintf("Run %s: Job %s sends %s", v.id, v.fleet.Job().Name, v.describeLoad())}
	_ = v.store.Tell(ctx, notice) // If Events cannot be written, the verdict's says so.
	if v.tracker != nil {
		v.tracker.Running(ctx, notice)
	}
}

func (v *validation) tellDisruption(ctx context.Context, result *api.Result) {
	if result.Disruption != nil {
		_ = v.store.Tell(ctx, disruptionNotice(result)) // As in tellRunning.
	}
}

func disruptionNotice(result *api.Result) store.Notice {
	disruption := result.Disruption
	if disruption.Pod == "" {
		return store.Notice{Kind: corev1.EventTypeWarning, Reason: "ChaosSkipped", Message: fmt.Sprintf("Run %s deleted no pod: %s", result.Run.ID, disruption.Skipped)}
	}
	return store.Notice{Kind: corev1.EventTypeNormal, Reason: "ChaosInjected", Message: fmt.Sprintf("Run %s deleted pod %s, %.0f s into the load", result.Run.ID, disruption.Pod, disruption.AtSeconds)}
}
