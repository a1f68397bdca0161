package run

import (
	"context"
	"strings"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/analyze"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/chaos"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/record"
)

func (c *chaosRun) readSteadyState(ctx context.Context) *record.SteadyState {
	return chaos.ReadSteadyState(ctx, c.cluster, c.Experiment.Namespace, c.Experiment.Checks)
}

// checkSteadyState refuses a fault from which a manifest's checks could show no recovery.
func (c *chaosRun) checkSteadyState(ctx context.Context) error {
	if c.Experiment == nil {
		return nil
	}
	state := c.readSteadyState(ctx)
	switch c.Add(state); {
	case len(state.Unread) > 0:
		return refuse(api.Error, "The steady state cannot be read.", c.finding(CheckFailed, strings.Join(state.Unread, "; "), ""))
	case len(state.Failed) > 0:
		return refuse(api.Inconclusive, "The steady state does not hold, so nothing was injected.",
			c.finding(analyze.SteadyStateNotMet, "Before the fault, "+strings.Join(state.Failed, "; ")+".", ""))
	default:
		return nil
	}
}

// awaitSteadyState gives the checks time to hold again, as a status follows its pods.
func (c *chaosRun) awaitSteadyState(ctx context.Context) {
	if c.Experiment == nil || !ask(c.journal, (*analyze.Analysis).Recovered) {
		return
	}
	for deadline := c.Now() + c.Experiment.ChecksTimeout; ctx.Err() == nil; kube.Pause(ctx, time.Second) {
		if state := c.readSteadyState(ctx); state.Passed == len(c.Experiment.Checks) || c.Now() > deadline {
			c.Add(state)
			return
		}
	}
}
