// Package cmd turns command lines into options, runs them and prints what they return.
package cmd

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/report"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/version"
)

// Execute runs one command line and returns its exit code. Cancelling ctx interrupts it.
func Execute(ctx context.Context, streams genericiooptions.IOStreams, args []string) int {
	root := newRoot(streams)
	root.SetArgs(args)
	command, err := root.ExecuteContextC(ctx)
	var judged exitCode
	switch {
	case err == nil:
		return api.ExitOK
	case errors.As(err, &judged):
		return int(judged)
	}
	interrupted := ctx.Err() != nil
	if interrupted {
		err = errors.New("interrupted")
	}
	fmt.Fprintln(streams.ErrOut, "error:", report.Plain(err.Error()))
	printRefusal(streams, command, args, err, interrupted)
	if interrupted {
		return api.ExitInterrupted
	}
	return api.ExitError
}

func newRoot(streams genericiooptions.IOStreams) *cobra.Command {
	root := &cobra.Command{
		Use:         "scale-sentry",
		Short:       "Find out whether a workload scales in time and survives losing pods",
		Annotations: map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl scale-sentry"},
		Example: `  # Time a scale-up against an SLA
  kubectl scale-sentry validate deploy/billing -n shop

  # Find what would hang a drain or stop a scale-up
  kubectl scale-sentry audit -n shop

  # See a command's own examples and flags
  kubectl scale-sentry validate --help`,
		Version:       version.String(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetIn(streams.In)
	root.SetOut(streams.Out)
	root.SetErr(streams.ErrOut)
	root.SetFlagErrorFunc(flagError)
	root.SetUsageFunc(printUsage)
	root.SetVersionTemplate("{{.Version}}\n")
	root.Flags().Bool("version", false, "Print the plugin's version") // cobra's would take -v, which is kubectl's log level.
	factory := kube.NewFactory()
	factory.AddFlags(root.PersistentFlags())
	group(root,
		newValidate(factory, streams),
		newLoad(streams),
		newPlans(streams),
		newReport(factory, streams),
		newCompare(streams),
		newHistory(factory, streams),
		newSchedule(factory, streams),
		newManifests(streams),
		newAudit(factory, streams),
		newChaos(factory, streams),
		newCleanup(factory, streams),
		newCompletion(),
		newVersion(streams),
	)
	addCompletions(root, factory)
	return root
}

func newVersion(streams genericiooptions.IOStreams) *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the plugin's version",
		Example: "  # Print the version\n  kubectl scale-sentry version",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := fmt.Fprintln(streams.Out, version.String())
			return err
		},
	}
}
