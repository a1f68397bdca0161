package cmd

import (
	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api/scalevalidation"
)

const crdExample = `  # Keep validations and their results in the cluster
  kubectl scale-sentry manifests crd | kubectl apply -f -`

func newManifests(streams genericiooptions.IOStreams) *cobra.Command {
	return group(&cobra.Command{Use: "manifests", Short: "Print objects that a cluster may be given", Example: crdExample}, newManifestsCRD(streams), newManifestsRBAC(streams))
}

func newManifestsCRD(streams genericiooptions.IOStreams) *cobra.Command {
	return &cobra.Command{
		Use:     "crd",
		Short:   "Print the ScaleValidation CRD, which only stored validations need",
		Example: crdExample,
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			definition, err := scalevalidation.CRD()
			if err == nil {
				_, err = streams.Out.Write(definition)
			}
			return err
		},
	}
}
