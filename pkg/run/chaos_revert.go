package run

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/chaos"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/restore"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/store"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/target"
)

// Revert undoes any run's scale to zero of a workload, and says in a line what that came to.
func Revert(ctx context.Context, console Console, cluster *kube.Cluster, id target.ID) (string, error) {
	if err := chaos.CheckScalable(id); err != nil {
		return "", err
	}
	object, err := id.Client(cluster.Clients).Get(ctx, id.Name, metav1.GetOptions{})
	if err != nil {
		return "", fmt.Errorf("in namespace %s of context %s: %w", id.Namespace, cluster.Context, err)
	}
	ctx, cancel := context.WithTimeout(ctx, restoreLimit)
	defer cancel()
	client := chaos.Client{Cluster: cluster, Workload: id}
	outcome, err := client.Undo(ctx, restore.Claim{}, func(err error) { console.Say("Trying for up to %s: %v", restoreLimit, err) })
	switch {
	case errors.Is(err, restore.ErrNoCount), errors.Is(err, restore.ErrMarkerLost):
		return "", fmt.Errorf("%s: %w; set the count with: %s", id, err, id.Kubectl("scale", "--replicas=COUNT"))
	case err != nil:
		return "", fmt.Errorf("revert %s: %w", id, err)
	}
	client.SweepCopies(ctx)

	switch outcome.Action {
	case restore.Restored:
		if outcome.Replicas == 0 {
			return fmt.Sprintf("%s: marker removed; it held the count 0, so the workload stays at zero", id), nil
		}
		// The count is what matters, and a caller may well lack the right to Events.
		_ = store.Event(ctx, cluster, object, corev1.EventTypeNormal, "ChaosRestored", fmt.Sprintf("chaos revert restored %s.", api.Plural(outcome.Replicas, "replica")))
		return fmt.Sprintf("%s: restored to %s", id, api.Plural(outcome.Replicas, "replica")), nil
	case restore.Kept:
		return fmt.Sprintf("%s: marker removed; the count of %d that was set since then stands", id, outcome.Replicas), nil
	default:
		return fmt.Sprintf("%s: nothing to revert", id), nil
	}
}
