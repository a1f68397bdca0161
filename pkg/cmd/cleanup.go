package cmd

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/cleanup"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/report"
)

type cleanupFlags struct {
	scope                   cleanup.Scope
	everywhere, dryRun, yes bool
}

func newCleanup(factory *kube.Factory, streams genericiooptions.IOStreams) *cobra.Command {
	var f cleanupFlags
	command := &cobra.Command{
		Use:   "cleanup",
		Short: "List and remove what the plugin has left in a cluster",
		Long: `List what the plugin has made, and remove what has finished. Runs clean up after themselves,
so this is for one that was killed, and for leaving a cluster as you found it.

The restorer of a fault that may still be active is never removed.`,
		Example: `  # See what there is, in every namespace
  kubectl scale-sentry cleanup -A --dry-run

  # Stop the load of a run that was killed
  kubectl scale-sentry cleanup -n shop --running --yes

  # Also remove history, reports and schedules
  kubectl scale-sentry cleanup -n shop --running --stored --yes`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return f.run(command.Context(), factory, streams) },
	}
	flags := command.Flags()
	flags.BoolVarP(&f.everywhere, "all-namespaces", "A", false, "Look in every namespace")
	flags.BoolVar(&f.scope.Running, "running", false, "Also stop loads that are under way, whoever started them")
	flags.BoolVar(&f.scope.Stored, "stored", false, "Also remove history, reports and schedules")
	flags.BoolVar(&f.dryRun, "dry-run", false, "List only")
	flags.BoolVarP(&f.yes, "yes", "y", false, "Do not ask before removing")
	return command
}

func (f *cleanupFlags) run(ctx context.Context, factory *kube.Factory, streams genericiooptions.IOStreams) error {
	cluster, err := factory.Connect()
	if err != nil {
		return err
	}
	where := "context " + cluster.Context
	if !f.everywhere {
		f.scope.Namespace, where = cluster.Namespace, "namespace "+cluster.Namespace+" of "+where
	}
	survey, err := cleanup.Find(ctx, cluster, f.scope)
	if err != nil {
		return err
	}
	console := newConsole(streams, f.yes)
	if len(survey.Unlisted) > 0 {
		console.Say("Not checked, as you may not list them: %s.", strings.Join(survey.Unlisted, ", "))
	}
	if len(survey.Leftovers) == 0 {
		console.Say("Found nothing of ours in %s.", where)
		return nil
	}
	if err := report.WriteLeftovers(streams.Out, survey.Leftovers); err != nil || f.dryRun || survey.Removable() == 0 {
		return err
	}
	if (f.scope.Running || f.scope.Stored) && !f.yes && !console.interactive() {
		return errors.New("with no terminal to ask at, --running and --stored need --yes")
	}
	if err := console.Confirm(ctx, fmt.Sprintf("Remove %d of these from %s?", survey.Removable(), report.Plain(where))); err != nil {
		return err
	}
	if err := survey.Remove(ctx); err != nil {
		return err
	}
	console.Say("Removed %d.", survey.Removable())
	return nil
}
