package cmd

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/chaos"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/manifest"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/run"
)

func newChaosRun(factory *kube.Factory, streams genericiooptions.IOStreams) *cobra.Command {
	command := &cobra.Command{
		Use:   "run -f FILE",
		Short: "Run ChaosExperiment manifests of type DeploymentScaleZero or PodKill",
		Long: `Run ChaosExperiment manifests of type DeploymentScaleZero or PodKill, with their steady-state checks
and within their blast radius. Several run in turn, up to the first that neither passes nor warns.
--ttl and --recovery-timeout override a manifest.` + chaosExitCodes,
		Example: `  # Check a manifest against the cluster, and change nothing
  kubectl scale-sentry chaos run -f dashboard-scale-zero.yaml --dry-run

  # In CI: the experiments of a folder up to tier 3
  kubectl scale-sentry chaos run -f experiments/ --max-tier 3 --yes -o json`,
	}
	var flags chaosFlags
	flags.add(command)
	flags.addScaleZero()
	flags.addRemoval()
	sources := manifest.Sources{Stdin: streams.In}
	command.Flags().StringArrayVarP(&sources.Paths, "filename", "f", nil, "Manifest `file`, folder, or - for standard input; repeat for more")
	maxTier := command.Flags().Uint("max-tier", 0, "Skip the experiments of a higher tier (default: skip none)")
	return judging(command, streams, func(ctx context.Context, args []string) (*api.Result, error) {
		if len(args) > 0 || len(sources.Paths) == 0 {
			return nil, errors.New("name the manifests with -f FILE")
		}
		spec, err := flags.resolve()
		if err != nil {
			return nil, err
		}
		experiments, err := readExperiments(ctx, sources, command.Flag("namespace").Value.String(), int(*maxTier))
		if err != nil {
			return nil, err
		}
		if len(experiments) > 1 && flags.record != "" {
			return nil, fmt.Errorf("--record holds one run, and there are %d experiments", len(experiments))
		}
		cluster, err := factory.Connect()
		if err != nil {
			return nil, err
		}
		ctx, stop := untilClosed(ctx, streams.Out)
		defer stop()
		return run.RunExperiments(ctx, flags.env(streams), cluster, spec, experiments)
	})
}

// readExperiments checks them all before any is run. It passes over objects of other kinds.
func readExperiments(ctx context.Context, sources manifest.Sources, namespace string, maxTier int) (experiments []*chaos.Experiment, err error) {
	documents, err := manifest.Read(ctx, sources)
	if err != nil {
		return nil, err
	}
	lack := "found no " + api.ExperimentKind
	for _, document := range documents {
		// Either will do, so that an experiment with a slip in the other is refused and not passed over.
		if !strings.EqualFold(document.Kind, api.ExperimentKind) && !strings.EqualFold(document.APIVersion, api.ExperimentAPIVersion) {
			continue
		}
		switch experiment, err := chaos.ReadExperiment(document, namespace); {
		case err != nil:
			return nil, err
		case maxTier > 0 && experiment.Tier > maxTier:
			lack = "every experiment is above --max-tier"
		default:
			experiments = append(experiments, experiment)
		}
	}
	if len(experiments) == 0 {
		return nil, fmt.Errorf("%s: %s", strings.Join(sources.Paths, ", "), lack)
	}
	return experiments, nil
}
