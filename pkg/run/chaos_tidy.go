package run

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/store"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/target"
)

// tidy removes what the run made and stores the result. Neither can change it any more.
func (c *chaosRun) tidy(ctx context.Context, result *api.Result) {
	ctx, cancel := context.WithTimeout(ctx, 2*tidyLimit)
	defer cancel()
	var failures []error
	// A restorer stays for as long as it may be needed.
	if c.restorer != nil && !c.stranded {
		failures = append(failures, c.restorer.Remove(ctx))
	}
	for _, workload := range c.workloads {
		if c.injected && !c.stranded {
			failures = append(failures, c.save(ctx, workload, result)...)
		}
	}
	if c.load != nil && c.load.fleet != nil {
		failures = append(failures, c.load.fleet.Remove(ctx))
	}
	if c.restorer != nil && !c.stranded {
		c.restorer.AwaitRemoved(ctx)
	}
	if c.Fault == api.ScaleZero && c.touched && !c.stranded {
		c.client().SweepCopies(ctx)
	}
	c.events.Wait()
	for _, err := range failures {
		if err != nil {
			c.console.Say("Note: %v", err)
		}
	}
}

func (c *chaosRun) save(ctx context.Context, workload *target.Workload, result *api.Result) []error {
	// Read again, since another run may have left something to carry.
	latest, err := target.Get(ctx, c.cluster, workload.ID)
	switch {
	case apierrors.IsNotFound(err), err == nil && latest.Object.GetUID() != workload.Object.GetUID():
		return nil
	case err != nil:
		latest = workload
	}
	stored := store.Store{Cluster: c.cluster, Workload: latest}
	summary := result.Summarize(c.cluster.Clock.Now())
	if summary.Carried = stored.Carried(); c.load != nil {
		summary.LoadEndedAt = summary.FinishedAt
	}
	return stored.Save(ctx, summary, result.Reason)
}
