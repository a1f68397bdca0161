package cmd

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/run"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/target"
)

type validateFlags struct {
	command *cobra.Command
	// given holds the flags that need no conversion.
	given            run.Validation
	traffic          trafficFlags
	pods             podFlags
	destination      destinationFlags
	disruption       disruptionFlags
	trafficOnly, yes bool
}

func newValidate(factory *kube.Factory, streams genericiooptions.IOStreams) *cobra.Command {
	command := &cobra.Command{
		Use:   "validate TYPE/NAME",
		Short: "Load a workload from inside its cluster and time its scale-up against an SLA",
		Long: `Load a workload from a short-lived pod in its namespace, and time how long its autoscaler
takes to get enough pods Ready.

Exit codes: 0 Pass or Warn, 1 Fail, 2 Error, 3 Inconclusive, 130 interrupted.`,
		Example: `  # Find a rate that makes the HPA act, then time the scale-up against 2 minutes
  kubectl scale-sentry validate deploy/billing -n shop

  # In CI: a fixed rate and path, a tighter SLA, and the result as JSON
  kubectl scale-sentry validate deploy/billing -n shop --rps 60 --path / --sla 90s -o json

  # Judge the traffic alone, and keep a recording
  kubectl scale-sentry validate deploy/billing -n shop --traffic-only --max-p99 250ms --record run.jsonl`,
	}
	var flags validateFlags
	flags.add(command)
	return judging(command, streams, func(ctx context.Context, args []string) (*api.Result, error) {
		validation, err := flags.resolve()
		if err != nil {
			return nil, err
		}
		cluster, err := factory.Connect()
		if err != nil {
			return nil, err
		}
		if validation.Target, err = target.Parse(factory.NewBuilder(), cluster.Namespace, args); err != nil {
			return nil, err
		}
		return run.Validate(ctx, run.Env{Console: newConsole(streams, flags.yes), Record: flags.traffic.record}, cluster, validation)
	})
}

func (f *validateFlags) add(command *cobra.Command) {
	f.command = command
	f.traffic.add(command)
	f.pods.add(command)
	f.destination.add(command)
	f.disruption.add(command)
	flags := command.Flags()
	flags.DurationVar(&f.given.SLA, "sla", run.DefaultSLA, "How long the scale-up may take, until its pods are Ready")
	flags.BoolVar(&f.trafficOnly, "traffic-only", false, "Judge the traffic alone, with no scale-up to wait for")
	flags.Float64Var(&f.given.MaxRPS, "max-rps", run.DefaultMaxRPS, "Highest `rate` that calibration may choose")
	flags.BoolVar(&f.given.Recalibrate, "recalibrate", false, "Find the rate anew, though an earlier run stored one")
	flags.DurationVar(&f.given.SettleTimeout, "settle-timeout", run.DefaultSettleTimeout, "How long to wait for a workload that is still scaling; 0 starts at once")
	flags.BoolVar(&f.given.KeepGoing, "keep-going", false, "Do not stop when 10% of requests have failed for 10 s")
	flags.BoolVarP(&f.yes, "yes", "y", false, "Do not ask before sending load")
}

func (f *validateFlags) resolve() (validation run.Validation, err error) {
	validation = f.given
	switch {
	case validation.SLA <= 0 || validation.SLA > load.MaxDuration/2:
		return validation, fmt.Errorf("--sla must be above 0 and at most %s, not %s", load.MaxDuration/2, validation.SLA)
	case f.trafficOnly && f.command.Flags().Changed("sla"):
		return validation, errors.New("--sla times a scale-up, which --traffic-only leaves out")
	case !(validation.MaxRPS > 0 && validation.MaxRPS <= load.MaxRPS):
		return validation, fmt.Errorf("--max-rps must be above 0 and at most %d, not %g", load.MaxRPS, validation.MaxRPS)
	case validation.SettleTimeout < 0:
		return validation, fmt.Errorf("--settle-timeout must not be negative, as %s is", validation.SettleTimeout)
	case f.trafficOnly:
		validation.SLA = 0
	}
	validation.Destination = f.destination.resolve()
	if validation.Disruption, err = f.disruption.resolve(); err != nil {
		return validation, err
	}
	if validation.Pods, err = f.pods.resolve(); err != nil {
		return validation, err
	}
	validation.Traffic, err = f.traffic.resolve()
	validation.KeepGoing = f.given.KeepGoing
	return validation, err
}
