package run

import (
	"context"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/agent"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/agentpod"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/analyze"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/record"
)

// loadSpec is the load through a fault, as a validation of traffic alone. It is stopped once the pods are back.
func (c Chaos) loadSpec() Validation {
	spec := Validation{Target: c.Target, Traffic: *c.Traffic, Destination: c.Destination, Options: Options{Pods: c.Pods}}
	spec.KeepGoing, spec.Shape.Duration = true, agentpod.StartLimit+c.TTL+restoreLimit+c.RecoveryTimeout+blindLimit
	return spec
}

func (c Chaos) checkLoad() error {
	if c.Traffic == nil {
		return nil
	}
	return c.loadSpec().check()
}

func (c *chaosRun) planLoad(ctx context.Context) error {
	if c.Traffic == nil || c.subject.Replicas == 0 {
		return nil
	}
	c.load = &validation{Validation: c.loadSpec(), journal: c.journal, cluster: c.cluster, workload: c.subject}
	return c.load.preflight(ctx)
}

// startLoad returns once requests are being answered.
func (c *chaosRun) startLoad(ctx, watching context.Context) error {
	v := c.load
	if v == nil {
		return nil
	}
	c.console.Say("Starting the load.")
	if err := v.fleet.Start(ctx, watching, v.Spec, c.journal, func(reason string) { c.console.Say("Waiting for the generator: %s", reason) }); err != nil {
		return v.explainFleet(err)
	}
	shape := v.shape()
	command := agent.Command{Number: v.fleet.Next(), Shape: &shape, KeepGoing: true, Trial: true}
	c.Add(&record.Load{Command: command.Number, Shape: shape, Source: api.RateGiven})
	_, err := v.trial(ctx, command)
	return err
}

func (c *chaosRun) stopLoad(ctx context.Context) {
	if trial := ask(c.journal, (*analyze.Analysis).Trial); trial != nil && trial.Class == "" {
		c.load.stopLoad(ctx)
	}
}
