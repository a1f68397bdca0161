package run

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/store"
)

// forewarnLimit is well within the time for which an armed restorer waits.
const forewarnLimit = 3 * time.Second

// tell puts an Event on each workload, in the background: nothing may delay the undoing.
func (c *chaosRun) tell(ctx context.Context, reason, message string) {
	c.events.Go(func() { c.putEvents(context.WithoutCancel(ctx), tidyLimit, reason, message) })
}

// forewarn puts an Event there before the fault, so that a plugin that dies with the fault has left its name.
func (c *chaosRun) forewarn(ctx context.Context, format string, args ...any) {
	c.putEvents(ctx, forewarnLimit, "ChaosStarting", fmt.Sprintf(format, args...))
}

func (c *chaosRun) putEvents(ctx context.Context, limit time.Duration, reason, message string) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for _, workload := range c.workloads {
		// Saving the result says so if Events are forbidden.
		_ = store.Event(ctx, c.cluster, workload.Object, corev1.EventTypeNormal, reason, "Run "+c.id+": "+message)
	}
}
