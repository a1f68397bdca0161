package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/report"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/run"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/schedule"
)

func newScheduleList(factory *kube.Factory, streams genericiooptions.IOStreams) *cobra.Command {
	command := &cobra.Command{
		Use:     "list",
		Short:   "List the installed schedules, with their last verdict and next run",
		Example: "  # In every namespace\n  kubectl scale-sentry schedule list -A",
		Args:    cobra.NoArgs,
	}
	everywhere := command.Flags().BoolP("all-namespaces", "A", false, "Look in every namespace")
	format := addOutput(command, "Format of the list")
	command.RunE = func(command *cobra.Command, _ []string) error {
		cluster, err := factory.Connect()
		if err != nil {
			return err
		}
		namespace := cluster.Namespace
		if *everywhere {
			namespace = ""
		}
		schedules, err := schedule.List(command.Context(), cluster, namespace)
		if err != nil {
			return err
		}
		return report.WriteSchedules(streams.Out, format(), schedules)
	}
	return command
}

// scheduleChange acts on one schedule, and says what state that left it in.
type scheduleChange func(ctx context.Context, cluster *kube.Cluster, name string) (state string, err error)

func newScheduleChange(factory *kube.Factory, streams genericiooptions.IOStreams, verb, short string, change scheduleChange) *cobra.Command {
	command := &cobra.Command{
		Use:   verb + " (NAME | -f FILE)",
		Short: short,
		Example: fmt.Sprintf(`  # By the name that schedule list shows, or by the file that was installed
  kubectl scale-sentry schedule %[1]s billing-nightly -n shop
  kubectl scale-sentry schedule %[1]s -f nightly.yaml -n shop`, verb),
		ValidArgsFunction: completeSchedules(factory),
	}
	in := &validationInput{validateFlags: validateFlags{command: command}, factory: factory, dryRun: newChoice(dryRunNone)}
	in.sources.Stdin = streams.In
	addSources(command, &in.sources, "of the validations")
	command.RunE = func(command *cobra.Command, args []string) error {
		cluster, err := in.connect()
		if err != nil {
			return err
		}
		var named []run.Manifest
		switch _, name, typed := splitTypeName(args); {
		case in.fromFiles() && len(args) == 0:
			if named, err = in.readFiles(command.Context()); err != nil {
				return err
			}
		case in.fromFiles() || !typed && len(args) != 1:
			return errors.New("name one schedule, as schedule list shows it, or pass -f FILE")
		case typed:
			args = []string{name}
		}
		apply := func(namespace, name string) error {
			there := *cluster
			there.Namespace = namespace
			state, err := change(command.Context(), &there, name)
			if err == nil {
				fmt.Fprintln(streams.Out, report.Plain(name+" "+state+"."))
			}
			return err
		}
		if named == nil {
			return apply(cluster.Namespace, args[0])
		}
		for _, m := range named {
			err = errors.Join(err, apply(cmp.Or(in.namespaceFlag(), m.Namespace), m.Name))
		}
		return err
	}
	return command
}
