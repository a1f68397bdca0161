package cmd

import (
	"context"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api/scalevalidation"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/report"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/store"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/target"
)

func newHistory(factory *kube.Factory, streams genericiooptions.IOStreams) *cobra.Command {
	command := &cobra.Command{
		Use:   "history (TYPE/NAME | scalevalidation/NAME)",
		Short: "Show the results that the cluster holds, and their trend",
		Example: `  # A workload's last results, with those of the ScaleValidations that target it
  kubectl scale-sentry history deploy/billing -n shop

  # One ScaleValidation's, as JSON
  kubectl scale-sentry history scalevalidation/billing -n shop -o json`,
	}
	format := addOutput(command, "Format of the history")
	command.RunE = func(command *cobra.Command, args []string) error {
		history, err := readHistory(command.Context(), factory, args)
		if err != nil {
			return err
		}
		return report.WriteHistory(streams.Out, format(), history)
	}
	return command
}

func readHistory(ctx context.Context, factory *kube.Factory, args []string) (*api.History, error) {
	cluster, err := factory.Connect()
	if err != nil {
		return nil, err
	}
	if kind, name, named := splitTypeName(args); named && isValidationType(kind) {
		object, err := getStored(ctx, cluster, name)
		if err != nil {
			return nil, err
		}
		history := api.NewHistory(api.ObjectRef{APIVersion: object.GetAPIVersion(), Kind: scalevalidation.Kind, Namespace: cluster.Namespace, Name: name})
		object.AddTo(history)
		return history, nil
	}
	id, err := target.Parse(factory.NewBuilder(), cluster.Namespace, args)
	if err != nil {
		return nil, err
	}
	history, err := store.HistoryOf(ctx, cluster, id.ObjectRef)
	if err == nil && len(history.Results) == 0 { // A misspelt name must not read as a workload that was never run.
		if _, err := id.Client(cluster.Clients).Get(ctx, id.Name, metav1.GetOptions{}); apierrors.IsNotFound(err) {
			return nil, err
		}
	}
	return history, err
}
