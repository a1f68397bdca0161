package cmd

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/chaos"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/run"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/target"
)

const chaosExitCodes = "\n\nExit codes: 0 Pass or Warn, 1 Fail, 2 Error, 3 Inconclusive, 130 interrupted and undone."

func newChaos(factory *kube.Factory, streams genericiooptions.IOStreams) *cobra.Command {
	command := &cobra.Command{
		Use:   "chaos",
		Short: "Inject faults that always get undone, and time the recovery",
		Example: `  # Take all of a workload's pods away for a minute
  kubectl scale-sentry chaos scale-zero deploy/billing -n shop --ttl 1m

  # Evict one pod
  kubectl scale-sentry chaos pod-kill deploy/billing -n shop

  # See what is injected anywhere, and undo it
  kubectl scale-sentry chaos status -A
  kubectl scale-sentry chaos revert -A`,
		// Without these, a mistyped fault would print the help and exit 0.
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(newScaleZero(factory, streams), newPodKill(factory, streams), newChaosRun(factory, streams),
		newChaosStatus(factory, streams), newChaosRevert(factory, streams))
	return command
}

func newScaleZero(factory *kube.Factory, streams genericiooptions.IOStreams) *cobra.Command {
	command := &cobra.Command{
		Use:   "scale-zero TYPE/NAME",
		Short: "Scale a Deployment or StatefulSet to zero, and see who brings it back and how fast",
		Long: `Scale a Deployment or StatefulSet to zero, and see who brings it back and how fast.

The count is restored at the TTL, and at once on Ctrl-C or any error. A Job that is started first
restores it if this process cannot.` + chaosExitCodes,
		Example: `  # See what would happen, and change nothing
  kubectl scale-sentry chaos scale-zero deploy/billing -n shop --dry-run

  # An outage of 30 s, as 50 requests a second meet it
  kubectl scale-sentry chaos scale-zero deploy/billing -n shop --ttl 30s --rps 50

  # In CI: fail unless the operator restores the count and reports the outage
  kubectl scale-sentry chaos scale-zero deploy/dashboard -n shop --expect-reconcile --yes -o json`,
	}
	flags := chaosFlags{given: run.Chaos{Fault: api.ScaleZero, TTL: run.DefaultTTL, RecoveryTimeout: run.DefaultRecoveryTimeout}}
	flags.add(command)
	flags.addScaleZero()
	var load chaosLoadFlags
	load.add(command)
	return judging(command, streams, func(ctx context.Context, args []string) (*api.Result, error) {
		spec, err := flags.resolve()
		if err != nil {
			return nil, err
		}
		if spec.Traffic, spec.Destination, err = load.resolve(); err != nil {
			return nil, err
		}
		return flags.injectInto(ctx, factory, streams, spec, args)
	})
}

func newPodKill(factory *kube.Factory, streams genericiooptions.IOStreams) *cobra.Command {
	command := &cobra.Command{
		Use:   "pod-kill TYPE/NAME",
		Short: "Remove Ready pods of a workload, and time their replacements",
		Long: `Remove Ready pods of a workload, chosen at random, and time how long it takes until as many are Ready again.
Pods are evicted, so disruption budgets hold.` + chaosExitCodes,
		Example: `  # Evict one pod, if that leaves one
  kubectl scale-sentry chaos pod-kill deploy/billing -n shop

  # Delete two with no grace period, keep three, and allow 30 s
  kubectl scale-sentry chaos pod-kill deploy/billing -n shop --count 2 --min-ready 3 --force --recovery-timeout 30s --yes`,
	}
	flags := chaosFlags{given: run.Chaos{Fault: api.PodKill, RecoveryTimeout: run.DefaultRecoveryTimeout}}
	flags.add(command)
	flags.addRemoval()
	command.Flags().IntVar(&flags.given.Kill.Count, "count", 1, "How many pods to remove")
	command.Flags().IntVar(&flags.given.Kill.Floor, "min-ready", 1, "How many Ready pods must be left")
	return judging(command, streams, func(ctx context.Context, args []string) (*api.Result, error) {
		spec, err := flags.resolve()
		switch {
		case err != nil:
			return nil, err
		case spec.Kill.Count < 1 || spec.Kill.Count > chaos.MaxCount:
			return nil, fmt.Errorf("--count must be from 1 to %d, not %d", chaos.MaxCount, spec.Kill.Count)
		case spec.Kill.Floor < 0:
			return nil, errors.New("--min-ready must not be negative")
		}
		return flags.injectInto(ctx, factory, streams, spec, args)
	})
}

func (f *chaosFlags) injectInto(ctx context.Context, factory *kube.Factory, streams genericiooptions.IOStreams, spec run.Chaos, args []string) (*api.Result, error) {
	cluster, err := factory.Connect()
	if err != nil {
		return nil, err
	}
	if spec.Target, err = target.Parse(factory.NewBuilder(), cluster.Namespace, args); err != nil {
		return nil, err
	}
	ctx, stop := untilClosed(ctx, streams.Out)
	defer stop()
	return run.RunChaos(ctx, f.env(streams), cluster, spec)
}
