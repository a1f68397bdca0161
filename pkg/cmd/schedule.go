package cmd

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/report"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/run"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/schedule"
)

func newSchedule(factory *kube.Factory, streams genericiooptions.IOStreams) *cobra.Command {
	return group(&cobra.Command{
		Use:   "schedule",
		Short: "Repeat validations, in the foreground or by a CronJob",
		Example: `  # Keep a manifest's schedule from this machine
  kubectl scale-sentry schedule run -f billing.yaml -n shop

  # Have the cluster keep it
  kubectl scale-sentry schedule install -f billing.yaml -n shop --image registry.example.com/scale-sentry:v1`,
	},
		newScheduleRun(factory, streams), newScheduleInstall(factory, streams), newScheduleList(factory, streams),
		newScheduleChange(factory, streams, "suspend", "Start no more runs; one that is going goes on", schedule.Suspend),
		newScheduleChange(factory, streams, "resume", "Start one run, then go on with the schedule", schedule.Resume),
		newScheduleChange(factory, streams, "remove", "Remove a CronJob or a detached run, with its Role and reports", schedule.Remove),
		newScheduleExecute(factory, streams))
}

// group makes a command of subcommands, for which a word that is none of them is an error.
func group(command *cobra.Command, subcommands ...*cobra.Command) *cobra.Command {
	command.Args = cobra.NoArgs
	command.RunE = func(command *cobra.Command, _ []string) error { return command.Help() }
	command.AddCommand(subcommands...)
	return command
}

func addOutput(command *cobra.Command, usage string) func() report.Format {
	output := newChoice(string(report.Table), string(report.JSON), string(report.YAML))
	output.add(command, "output", "o", usage)
	return func() report.Format { return report.Format(output.value) }
}

func newScheduleInstall(factory *kube.Factory, streams genericiooptions.IOStreams) *cobra.Command {
	command := &cobra.Command{
		Use:   "install (" + validationForms + ")",
		Short: "Make a CronJob that runs a validation, with a Role of just the rights it needs",
		Long: `Make a CronJob that runs a validation from --image, with a Role of just the rights that it needs.
A stored ScaleValidation is read afresh for each run. For a file or flags, install again to change them.`,
		Example: `  # A manifest that has a schedule
  kubectl scale-sentry schedule install -f billing.yaml -n shop --image registry.example.com/scale-sentry:v1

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

func newScheduleRun(factory *kube.Factory, streams genericiooptions.IOStreams) *cobra.Command {
	command := &cobra.Command{
		Use:   "run (" + validationForms + ")",
		Short: "Keep a validation's schedule in the foreground",
		Long: `Run a validation now, and again on its schedule and whenever it is edited, until interrupted.
Runs never overlap. A stored ScaleValidation whose result is up to date waits for its next time.`,
		Example: `  # A file, or a stored object whose status is kept up to date
  kubectl scale-sentry schedule run -f billing.yaml -n shop
  kubectl scale-sentry schedule run scalevalidation/billing -n shop

  # Six runs, two hours apart; the exit code is that of the worst
  kubectl scale-sentry schedule run deploy/billing -n shop --schedule '@every 2h' --runs 6 -o json`,
	}
	in := newValidationInput(command, factory, streams)
	in.addSchedule()
	in.alwaysManifest = true
	in.vet = func(manifests []run.Manifest) error {
		editable := manifests[0].Stored != nil || manifests[0].File != "" && in.rereadable()
		return vetSchedules(manifests, !editable)
	}
	format := addOutput(command, "Format of each result")
	runs := command.Flags().Uint("runs", 0, "Stop after this many runs (default: go on until interrupted)")
	var counted metricsFlags
	counted.addPush(command)
	counted.addServe(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		if err := counted.open(); err != nil {
			return err
		}
		defer counted.close()
		var worst api.Result
		var ended uint
		var writeErr error
		err := in.keep(command.Context(), args, func(result *api.Result) bool {
			if ended++; format() != report.JSON && ended > 1 {
				fmt.Fprintln(streams.Out, "---")
			}
			worst.Judge(result.Verdict, result.Reason)
			if err := counted.count(command.Context(), result); err != nil {
				in.console.Say("Note: this run is not counted: %v", err)
			}
			writeErr = report.Write(streams.Out, format(), result)
			return writeErr == nil && (ended != *runs || command.Context().Err() != nil)
		})
		if err = errors.Join(err, writeErr); err != nil {
			return err
		}
		return exitCode(worst.ExitCode())
	}
	return command
}

func (in *validationInput) keep(ctx context.Context, args []string, ended func(*api.Result) bool) error {
	manifests, err := in.read(ctx, args)
	if err != nil {
		return err
	}
	// A stored object is refused in its status, and then waited for until it has been corrected.
	if manifests[0].Stored == nil {
		if refused := in.refuseUnsound(ctx, manifests); refused != nil {
			ended(refused)
			return fmt.Errorf("%s: %s", refused.Findings[0].Code, refused.Reason)
		}
	}
	cluster, err := in.connect()
	if err != nil {
		return err
	}
	in.console.Say("Context    %s", cluster.Context)
	for _, m := range manifests {
		in.console.Say("Workload   %s", m.Workload())
		in.sayNotes(m)
	}
	if err := in.console.Confirm(ctx, "Send load on this schedule, and after each edit, without asking again?"); err != nil {
		return err
	}
	in.console.yes = true
	keeper := schedule.Keeper{
		Cluster: cluster, Console: in.console, Ended: ended,
		Read: func(ctx context.Context) ([]run.Manifest, error) { return in.read(ctx, args) },
		Env: func(m run.Manifest) run.Env {
			return in.env(m.Name + "-" + time.Now().UTC().Format("20060102T150405Z"))
		},
	}
	return keeper.Keep(ctx)
}
