package target

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/autoscale"
)

// Autoscalers lists the HPAs that scale the workload. KEDA scales through an HPA too.
func (w *Workload) Autoscalers(ctx context.Context) ([]*autoscale.HPA, error) {
	list, err := w.cluster.Typed.AutoscalingV2().HorizontalPodAutoscalers(w.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("list the autoscalers in %s: %w", w.Namespace, err)
	}
	var found []*autoscale.HPA
	for i := range list.Items {
		if autoscale.Targets(&list.Items[i], w.ObjectRef) {
			found = append(found, &list.Items[i])
		}
	}
	return found, nil
}
