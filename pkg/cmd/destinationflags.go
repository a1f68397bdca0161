package cmd

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/run"
)

// destinationFlags say how a workload's URL is found.
type destinationFlags struct {
	given               run.Destination
	scheme, networkPath *choice
}

func (f *destinationFlags) add(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.given.Path, "path", "", "Path and query to request (default /)")
	flags.StringVar(&f.given.Port.Port, "port", "", "Port of the Service, by number or name (default: the one that serves requests)")
	flags.StringVar(&f.given.Port.Service, "service", "", "Service to load, where several select the workload's pods")
	flags.BoolVar(&f.given.FromProbe, "from-probe", false, "Request what the pods' readiness probe does")
	flags.StringVar(&f.given.Host, "host", "", "Host to request, in place of the one that is found")
	f.scheme = newChoice("auto", "http", "https")
	f.scheme.add(command, "scheme", "", "Whether to use TLS; auto follows the port and the --target flags")
	f.networkPath = newChoice(string(api.ClusterIP), string(api.Ingress), string(api.Gateway))
	f.networkPath.add(command, "network-path", "", "The way to the Service")
}

func (f *destinationFlags) resolve() run.Destination {
	destination := f.given
	if f.scheme.value != "auto" {
		destination.Scheme = f.scheme.value
	}
	destination.NetworkPath = api.NetworkPath(f.networkPath.value)
	return destination
}

var errKillNeeded = errors.New("--kill-after and --kill-min-replicas need --kill-pod")

// disruptionFlags delete a pod during a validation.
type disruptionFlags struct {
	command *cobra.Command
	kill    bool
	given   run.Disruption
}

func (f *disruptionFlags) add(command *cobra.Command) {
	f.command = command
	flags := command.Flags()
	flags.BoolVar(&f.kill, "kill-pod", false, "Delete one healthy pod under load, and fail if that costs requests")
	flags.DurationVar(&f.given.After, "kill-after", 0, "How long after the peak load begins to delete it")
	flags.Int32Var(&f.given.MinReplicas, "kill-min-replicas", run.DefaultMinReplicasForChaos, "Skip the deletion with fewer healthy pods than this")
}

// resolve returns nil if no deletion is wanted.
func (f *disruptionFlags) resolve() (*run.Disruption, error) {
	switch flags := f.command.Flags(); {
	case f.given.After < 0:
		return nil, fmt.Errorf("--kill-after must not be negative, as %s is", f.given.After)
	case f.given.MinReplicas < run.DefaultMinReplicasForChaos:
		return nil, fmt.Errorf("--kill-min-replicas must be at least %d, so that a pod is left to serve", run.DefaultMinReplicasForChaos)
	case f.kill:
		return &f.given, nil
	case flags.Changed("kill-after") || flags.Changed("kill-min-replicas"):
		return nil, errKillNeeded
	default:
		return nil, nil
	}
}
