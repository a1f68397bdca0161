package cmd

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/chaos"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/run"
)

// chaosFlags are those of the commands that inject a fault.
type chaosFlags struct {
	command *cobra.Command
	// given holds the defaults, and the flags that need no conversion.
	given                               run.Chaos
	pods                                podFlags
	record                              string
	yes, dryRun, disableEviction, force bool
}

func (f *chaosFlags) add(command *cobra.Command) {
	f.command = command
	flags := command.Flags()
	flags.DurationVar(&f.given.RecoveryTimeout, "recovery-timeout", f.given.RecoveryTimeout, "How long the pods may take to be Ready again")
	flags.BoolVarP(&f.yes, "yes", "y", false, "Do not ask first; needed where there is no terminal")
	flags.BoolVar(&f.dryRun, "dry-run", false, "Make the checks, show what would be done, and change nothing")
	flags.StringVar(&f.record, "record", "", "Write the run to this `file`, for the report command")
	flags.BoolVar(&f.given.Allow.Unhealthy, "allow-unhealthy", false, "Go ahead though not all pods are Ready, or a rollout is under way")
	flags.BoolVar(&f.given.Allow.SystemNamespace, "allow-system-namespace", false, "Go ahead in a kube-*, gke-* or openshift-* namespace")
	flags.BoolVar(&f.given.Allow.APIBackend, "allow-api-backend", false, "Go ahead though the workload serves an admission webhook or an aggregated API")
}

func (f *chaosFlags) addScaleZero() {
	flags := f.command.Flags()
	flags.DurationVar(&f.given.TTL, "ttl", f.given.TTL, "How long the workload stays at zero if nothing restores it")
	flags.BoolVar(&f.given.ExpectReconcile, "expect-reconcile", false, "Fail unless a controller restores the count, and an owner's status shows the outage")
	flags.BoolVar(&f.given.Allow.VolumeLoss, "allow-volume-loss", false, "Go ahead though scaling the StatefulSet down deletes its volumes")
	flags.StringVar(&f.given.RestorerAccount, "restorer-service-account", "", "Service `account` that may get and patch the workload, for a caller who may not create Roles")
	flags.BoolVar(&f.given.NoRestorer, "no-restorer", false, "Start no restorer, and accept that the workload stays at zero if this process dies")
	f.pods.add(f.command)
}

func (f *chaosFlags) addRemoval() {
	f.command.Flags().BoolVar(&f.disableEviction, "disable-eviction", false, "Delete pods instead of evicting them, whatever their disruption budget says")
	f.command.Flags().BoolVar(&f.force, "force", false, "Delete pods with no grace period, whatever their disruption budget says")
}

func (f *chaosFlags) resolve() (spec run.Chaos, err error) {
	spec = f.given
	for _, name := range []string{"ttl", "recovery-timeout"} {
		if duration, _ := f.command.Flags().GetDuration(name); f.command.Flags().Changed(name) && (duration < time.Second || duration > chaos.MaxDuration) {
			return spec, fmt.Errorf("--%s must be from 1s to %s, not %s", name, chaos.MaxDuration, duration)
		}
	}
	if spec.NoRestorer && spec.RestorerAccount != "" {
		return spec, errors.New("--no-restorer leaves --restorer-service-account with nothing to do; pass one of them")
	}
	switch spec.Kill.Method = api.Evict; {
	case f.force:
		spec.Kill.Method = api.ForceDelete
	case f.disableEviction:
		spec.Kill.Method = api.Delete
	}
	spec.Pods, err = f.pods.resolve()
	return spec, err
}

func (f *chaosFlags) env(streams genericiooptions.IOStreams) run.Env {
	return run.Env{Console: insistentConsole{newConsole(streams, f.yes)}, Record: f.record, DryRun: f.dryRun}
}

// insistentConsole takes nobody to ask for a no.
type insistentConsole struct{ *console }

func (c insistentConsole) Confirm(ctx context.Context, question string) error {
	if !c.yes && !c.interactive() {
		return errors.New("there is no terminal to ask on, so nothing was done; pass --yes")
	}
	return c.console.Confirm(ctx, question)
}

// chaosLoadFlags are the flags of a load that make sense for one that lasts as long as a fault.
type chaosLoadFlags struct {
	// all is a command that is never run, and holds every flag of a load.
	all         cobra.Command
	load        loadFlags
	destination destinationFlags
}

func (f *chaosLoadFlags) add(command *cobra.Command) {
	f.load.add(&f.all)
	f.destination.add(&f.all)
	var shaping cobra.Command
	new(shapeFlags).add(&shaping)
	f.all.Flags().VisitAll(func(flag *pflag.Flag) {
		if flag.Name == "rps" {
			flag.Usage = "Send this `rate` of requests a second throughout, and report the outage as they met it"
		} else if shaping.Flags().Lookup(flag.Name) != nil {
			return
		}
		command.Flags().AddFlag(flag)
	})
}

// resolve returns no traffic without --rps.
func (f *chaosLoadFlags) resolve() (traffic *run.Traffic, destination run.Destination, err error) {
	if !f.all.Flags().Changed("rps") {
		f.all.Flags().VisitAll(func(flag *pflag.Flag) {
			if flag.Changed {
				err = fmt.Errorf("--%s is about the load, and needs --rps", flag.Name)
			}
		})
		return nil, destination, err
	}
	traffic = &run.Traffic{}
	traffic.Spec, traffic.Shape, err = f.load.resolve()
	return traffic, f.destination.resolve(), err
}
