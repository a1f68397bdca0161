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
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/report"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/run"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/target"
)

// listMarked says so on stderr if it finds nothing.
func listMarked(ctx context.Context, streams genericiooptions.IOStreams, cluster *kube.Cluster, everywhere bool) ([]chaos.Marked, error) {
	namespace, where := cluster.Namespace, "namespace "+cluster.Namespace
	if everywhere {
		namespace, where = "", "any namespace"
	}
	marked, err := chaos.ListMarked(ctx, cluster, namespace)
	if err == nil && len(marked) == 0 {
		fmt.Fprintln(streams.ErrOut, report.Plain(fmt.Sprintf("Nothing is injected in %s of context %s.", where, cluster.Context)))
	}
	return marked, err
}

func newChaosStatus(factory *kube.Factory, streams genericiooptions.IOStreams) *cobra.Command {
	command := &cobra.Command{
		Use:   "status",
		Short: "List what is scaled to zero, and when that expires",
		Example: `  # In one namespace
  kubectl scale-sentry chaos status -n shop

  # In all, as JSON
  kubectl scale-sentry chaos status -A -o json`,
		Args: cobra.NoArgs,
	}
	everywhere := command.Flags().BoolP("all-namespaces", "A", false, "Look in every namespace")
	output := addOutput(command, "Format of the list")
	command.RunE = func(command *cobra.Command, _ []string) error {
		cluster, err := factory.Connect()
		if err != nil {
			return err
		}
		marked, err := listMarked(command.Context(), streams, cluster, *everywhere)
		format := output()
		if len(marked) == 0 && (err != nil || format == report.Table) {
			return err
		}
		injections := make([]api.Injection, len(marked))
		for i := range marked {
			injections[i] = marked[i].Injection
		}
		return errors.Join(err, report.WriteInjections(streams.Out, format, injections, cluster.Clock.Now()))
	}
	return command
}

func newChaosRevert(factory *kube.Factory, streams genericiooptions.IOStreams) *cobra.Command {
	command := &cobra.Command{
		Use:   "revert [TYPE/NAME]",
		Short: "Undo a scale to zero, from any machine",
		Long: `Undo a scale to zero, whoever made it: restore the count in the marker, and remove the marker.
A count that someone has set since then stands. It is safe to repeat.`,
		Example: `  # One workload
  kubectl scale-sentry chaos revert deploy/billing -n shop

  # All in a namespace, or all anywhere
  kubectl scale-sentry chaos revert -n shop
  kubectl scale-sentry chaos revert -A`,
	}
	everywhere := command.Flags().BoolP("all-namespaces", "A", false, "Revert in every namespace")
	command.RunE = func(command *cobra.Command, args []string) error {
		if len(args) > 0 && *everywhere {
			return errors.New("name a workload or pass -A, not both")
		}
		cluster, err := factory.Connect()
		if err != nil {
			return err
		}
		marked := make([]chaos.Marked, 1)
		if len(args) == 0 {
			marked, err = listMarked(command.Context(), streams, cluster, *everywhere)
		} else if marked[0].ID, err = target.Parse(factory.NewBuilder(), cluster.Namespace, args); err != nil {
			return err
		}
		// One that fails must not keep the others at zero.
		for _, each := range marked {
			line, revertErr := run.Revert(command.Context(), newConsole(streams, true), cluster, each.ID)
			if err = errors.Join(err, revertErr); revertErr == nil {
				fmt.Fprintln(streams.Out, report.Plain(line))
			}
		}
		return err
	}
	return command
}
