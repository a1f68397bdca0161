package run

import (
	"cmp"
	"context"
	"fmt"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/chaos"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/target"
)

// withExperiment lays a manifest over what the flags say.
func (c Chaos) withExperiment(e *chaos.Experiment) Chaos {
	c.Experiment, c.Fault = e, e.Fault
	c.TTL, c.RecoveryTimeout = cmp.Or(c.TTL, e.TTL), cmp.Or(c.RecoveryTimeout, e.RecoveryTimeout)
	c.Kill.Count, c.Kill.Floor = e.Count, 0
	if c.Target = chaos.Deployment(e.Namespace, e.Deployment); e.Fault == api.PodKill {
		c.Target = target.ID{ObjectRef: api.ObjectRef{Kind: api.ExperimentKind, Namespace: e.Namespace, Name: e.Name}}
	}
	return c
}

// RunExperiments runs manifests in turn, and stops at one after which the cluster may not be fit for the next.
// A zero TTL or recovery timeout in flags leaves that to each manifest.
func RunExperiments(ctx context.Context, env Env, cluster *kube.Cluster, flags Chaos, experiments []*chaos.Experiment) (*api.Result, error) {
	if len(experiments) == 1 {
		return RunChaos(ctx, env, cluster, flags.withExperiment(experiments[0]))
	}
	all := api.NewResult()
	for i, experiment := range experiments {
		env.Console.Say("Experiment %d of %d: %s", i+1, len(experiments), experiment.Name)
		result, err := RunChaos(ctx, env, cluster, flags.withExperiment(experiment))
		if err != nil {
			// The experiments before it have run, so their results must still be told.
			result = api.NewResult()
			result.Judge(api.Error, err.Error())
		}
		all.Results, all.Interrupted = append(all.Results, result), result.Interrupted
		all.Add(result.Findings...)
		all.Judge(result.Verdict, experiment.Name+": "+result.Reason)
		if ctx.Err() != nil || result.Verdict.Worse(api.Warn) && !env.DryRun && !experiment.DryRun {
			break
		}
	}
	if all.Verdict == api.Pass && !env.DryRun {
		all.Reason = "Every experiment passed."
	}
	all.Reason = fmt.Sprintf("Went through %d of %d experiments. %s", len(all.Results), len(experiments), all.Reason)
	return all, nil
}
