package cmd

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/run"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/schedule"
)

const validationForms = "TYPE/NAME | -f FILE | scalevalidation/NAME"

func newValidate(factory *kube.Factory, streams genericiooptions.IOStreams) *cobra.Command {
	command := &cobra.Command{
		Use:   "validate (" + validationForms + ")",
		Short: "Load a workload from inside its cluster and time its scale-up against an SLA",
		Long: `Load a workload from a short-lived pod in its namespace, and time how long its autoscaler
takes to get enough pods Ready.

It takes a workload, ScaleValidation manifests (no CRD is needed), or a ScaleValidation in the
cluster, whose status it then writes. Flags override a manifest.

Exit codes: 0 Pass or Warn, 1 Fail, 2 Error, 3 Inconclusive, 130 interrupted.`,
		Example: `  # Find a rate that makes the HPA act, then time the scale-up against 2 minutes
  kubectl scale-sentry validate deploy/billing -n shop

  # In CI: a fixed rate and path, a tighter SLA, and the result as JSON
  kubectl scale-sentry validate deploy/billing -n shop --rps 60 --path / --sla 90s -o json

  # Judge the traffic alone, and keep a recording
  kubectl scale-sentry validate deploy/billing -n shop --traffic-only --max-p99 250ms --record run.jsonl

  # Run a named plan from four pods, on whatever protocols the workload speaks
  kubectl scale-sentry validate deploy/billing -n shop --plan CAP-FIND-KNEE-30M --adapt --generators 4

  # Check a folder of manifests with no cluster, then run one
  kubectl scale-sentry validate -f validations/ --dry-run=client
  kubectl scale-sentry validate -f validations/billing.yaml -n shop

  # Leave a long run to the cluster
  kubectl scale-sentry validate deploy/billing -n shop --rps 60 --duration 8h --detach --image registry.example.com/scale-sentry:v1`,
	}
	in := newValidationInput(command, factory, streams)
	in.addDryRun()
	in.addServiceAccount()
	detach := command.Flags().Bool("detach", false, "Run in the cluster, from --image, and return once that has begun")
	return judging(command, streams, func(ctx context.Context, args []string) (*api.Result, error) {
		if *detach {
			return in.leaveToCluster(ctx, args, schedule.Detach)
		}
		if in.serviceAccount != "" {
			return nil, errors.New("--service-account needs --detach")
		}
		return in.each(ctx, args, in.validate)
	})
}

func (in *validationInput) validate(ctx context.Context, env run.Env, cluster *kube.Cluster, m run.Manifest) (*api.Result, error) {
	if in.plain != nil {
		return run.Validate(ctx, env, cluster, *in.plain)
	}
	switch {
	case env.DryRun:
	case m.Spec.Suspend:
		env.Console.Say("Note: %s is suspended, which holds back its schedule. validate runs it once, now.", m.Name)
	case m.Spec.Schedule != "":
		env.Console.Say("Note: %s has the schedule %q. validate runs it once, now; `schedule run` and `schedule install` keep the schedule.", m.Name, m.Spec.Schedule)
	}
	return m.Run(ctx, env, cluster, run.Asked), nil
}

// action is what a command does with one sound validation.
type action func(context.Context, run.Env, *kube.Cluster, run.Manifest) (*api.Result, error)

// each checks all the validations, and only then acts on them in turn.
func (in *validationInput) each(ctx context.Context, args []string, act action) (*api.Result, error) {
	manifests, err := in.read(ctx, args)
	if err != nil {
		return nil, err
	}
	if refused := in.refuseUnsound(ctx, manifests); refused != nil {
		return refused, nil
	}
	var results []*api.Result
	for i, m := range manifests {
		env := in.env("")
		if len(manifests) > 1 && in.dryRun.value != run.DryRunClient {
			env = in.env(fmt.Sprintf("%d-%s", i+1, m.Name))
			env.Console.Say("Validation %d of %d: %s", i+1, len(manifests), m.Name)
		}
		result, err := in.one(ctx, env, m, act)
		if err != nil {
			return nil, err
		}
		if env.DryRun && result.DryRun == nil { // One that was refused is no run either.
			result.Run = nil
		}
		if results = append(results, result); ctx.Err() != nil {
			result.Interrupted = true
			break
		}
	}
	all := api.Combine(results)
	if len(results) < len(manifests) {
		all.Judge(api.Inconclusive, fmt.Sprintf("Interrupted after %d of %d validations.", len(results), len(manifests)))
	}
	return all, nil
}

func (in *validationInput) one(ctx context.Context, env run.Env, m run.Manifest, act action) (*api.Result, error) {
	in.sayNotes(m)
	switch {
	case in.dryRun.value != run.DryRunClient:
		cluster, err := in.connect()
		if err != nil {
			return nil, err
		}
		return act(ctx, env, cluster, m)
	case in.plain != nil:
		return run.Describe(*in.plain)
	default:
		return m.Describe(), nil
	}
}

func (in *validationInput) sayNotes(m run.Manifest) {
	for _, note := range m.Spec.Notes() {
		if in.plain == nil {
			in.console.Say("Note: in %s, %s", m.Name, note)
		}
	}
}

// refuseUnsound returns nil if every validation can be run. A stored one gets its refusal in its status.
func (in *validationInput) refuseUnsound(ctx context.Context, manifests []run.Manifest) *api.Result {
	var refusals []*api.Result
	for _, m := range manifests {
		if refused := m.Check(); refused != nil && in.plain == nil {
			if m.Stored != nil && in.dryRun.value == dryRunNone {
				refused = m.Run(ctx, run.Env{Console: in.console}, in.cluster, run.Asked)
			}
			refusals = append(refusals, refused)
		}
	}
	if len(refusals) == 0 {
		return nil
	}
	for _, other := range refusals[1:] {
		refusals[0].Add(other.Findings...)
		refusals[0].Validation = nil
	}
	return refusals[0]
}
