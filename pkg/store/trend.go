package store

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
)

// HistoryOf returns a workload's results: those in its ConfigMap, and those of the ScaleValidations that target it.
func HistoryOf(ctx context.Context, cluster *kube.Cluster, workload api.ObjectRef) (*api.History, error) {
	history := api.NewHistory(workload)
	summaries, err := History(ctx, cluster, workload)
	if err != nil {
		return nil, err
	}
	for _, summary := range summaries {
		history.Results = append(history.Results, api.PastResultOf(summary))
	}
	stored, err := ListObjects(ctx, cluster, workload.Namespace)
	switch {
	case apierrors.IsForbidden(err):
		history.Notes = append(history.Notes, "Results of stored ScaleValidations are left out: that needs the right to list them.")
	case err != nil && !meta.IsNoMatchError(err) && !apierrors.IsNotFound(err):
		return nil, fmt.Errorf("list the ScaleValidations: %w", err)
	}
	for _, object := range stored {
		if ref, _, _ := unstructured.NestedStringMap(object.Object, "spec", "targetRef"); ref["kind"] == workload.Kind && ref["name"] == workload.Name {
			object.AddTo(history)
		}
	}
	slices.SortStableFunc(history.Results, func(a, b api.PastResult) int { return b.FinishedAt.Compare(a.FinishedAt) })
	return history, nil
}

// AddTo appends the object's results.
func (o *Object) AddTo(history *api.History) {
	for _, run := range o.Status.History {
		result := api.PastResultOf(run.Summarize())
		switch result.Validation = o.GetName(); {
		case result.FailedPercent != nil:
		case run.FailureRateBasisPoints != nil:
			result.FailedPercent = new(float64(*run.FailureRateBasisPoints) / 100)
		case run.FailureRate != nil:
			result.FailedPercent = new(*run.FailureRate * 100)
		}
		history.Results = append(history.Results, result)
	}
	if o.Stale() {
		history.Notes = append(history.Notes, fmt.Sprintf("ScaleValidation %s was edited after its last run, so that result is stale.", o.GetName()))
	}
}
