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

func newScheduleRun(factory *kube.Factory, streams genericiooptions.IOStreams) *cobra.Command {
	command := &cobra.Command{
		Use:   "run (" + validationForms + ")",
		Short: "Keep a validation's schedule in the foreground",
		Long: `Run a validation now, and again on its schedule and whenever it is edited, until interrupted.
Runs never overlap. A stored ScaleValidation whose result is up to date waits for its next time.`,
		Example: `  # A file, or a stored object whose status is kept up to date
  kubectl scale-sentry schedule run -f nightly.yaml -n shop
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
