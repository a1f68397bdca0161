package cmd

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/run"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/schedule"
)

func newSchedule(factory *kube.Factory, streams genericiooptions.IOStreams) *cobra.Command {
	return group(&cobra.Command{
		Use:   "schedule",
		Short: "Repeat validations, in the foreground or by a CronJob",
		Example: `  # Keep a manifest's schedule from this machine
  kubectl scale-sentry schedule run -f nightly.yaml -n shop

  # Have the cluster keep it
  kubectl scale-sentry schedule install -f nightly.yaml -n shop --image registry.example.com/scale-sentry:v1`,
	},
		newScheduleRun(factory, streams), newScheduleInstall(factory, streams), newScheduleList(factory, streams),
		newScheduleChange(factory, streams, "suspend", "Start no more runs; one that is going goes on", schedule.Suspend),
		newScheduleChange(factory, streams, "resume", "Start one run, then go on with the schedule", schedule.Resume),
		newScheduleChange(factory, streams, "remove", "Remove a CronJob or a detached run, with its Role and reports", schedule.Remove),
		newScheduleExecute(factory, streams))
}

func newScheduleInstall(factory *kube.Factory, streams genericiooptions.IOStreams) *cobra.Command {
	command := &cobra.Command{
		Use:   "install (" + validationForms + ")",
		Short: "Make a CronJob that runs a validation, with a Role of just the rights it needs",
		Long: `Make a CronJob that runs a validation from --image, with a Role of just the rights that it needs.
A stored ScaleValidation is read afresh for each run. For a file or flags, install again to change them.`,
		Example: `  # A manifest that has a schedule
  kubectl scale-sentry schedule install -f nightly.yaml -n shop --image registry.example.com/scale-sentry:v1

  # Weekdays at 02:30 in Berlin, with no manifest; show the objects first
  kubectl scale-sentry schedule install deploy/billing -n shop --schedule '30 2 * * 1-5' --time-zone Europe/Berlin \
    --image registry.example.com/scale-sentry:v1 --dry-run=server`,
	}
	in := newValidationInput(command, factory, streams)
	in.addSchedule()
	in.addDryRun()
	in.addServiceAccount()
	in.vet = func(manifests []run.Manifest) error { return vetSchedules(manifests, true) }
	return judging(command, streams, func(ctx context.Context, args []string) (*api.Result, error) {
		return in.leaveToCluster(ctx, args, schedule.Install)
	})
}

// vetSchedules refuses validations that cannot be told apart, and if timed, those that do not say when.
func vetSchedules(manifests []run.Manifest, timed bool) error {
	seen := map[string]run.Manifest{}
	for _, m := range manifests {
		if first, twice := seen[m.Ref().String()]; twice {
			return fmt.Errorf("%s:%d: %s is also at %s:%d; a schedule needs a name of its own", m.File, m.Line, m.Ref(), first.File, first.Line)
		}
		if timetable, _ := m.Spec.Timetable(); timed && timetable == nil && len(m.Problems) == 0 {
			return fmt.Errorf("%s: %w", m.Name, schedule.ErrNoSchedule)
		}
		seen[m.Ref().String()] = m
	}
	return nil
}
