package inventory

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/audit/model"
)

// listPods reads only the target's pods, unless one of its budgets counts others too.
func (l *lister) listPods(ctx context.Context) error {
	pods, replicaSets := podSource(), replicaSetSource()
	if target, own := l.targetSelector(); own != nil {
		settings := len(l.snapshot.Workloads)
		if err := l.list(ctx, own.String(), pods, replicaSets); err != nil {
			return err
		}
		if shared, err := l.sharesBudget(ctx, target, own); err != nil || !shared {
			return err
		}
		l.snapshot.Pods, l.snapshot.Workloads = nil, l.snapshot.Workloads[:settings]
	}
	return l.list(ctx, "", pods, replicaSets)
}

// targetSelector returns nil unless the audit is of one workload that has a selector.
func (l *lister) targetSelector() (*model.Workload, labels.Selector) {
	for _, w := range l.snapshot.Workloads {
		if target := l.options.Target; target != nil && w.Kind == target.Kind && w.Name == target.Name && w.Group() == target.Group() {
			if selector, err := metav1.LabelSelectorAsSelector(w.Selector); err == nil && w.Selector != nil && w.Template != nil {
				return w, selector
			}
		}
	}
	return nil, nil
}

// sharesBudget reports whether a budget over the target also selects a pod that the target's selector misses.
func (l *lister) sharesBudget(ctx context.Context, target *model.Workload, own labels.Selector) (bool, error) {
	for _, budget := range l.snapshot.Budgets {
		selects := func(pod *model.Pod) bool { return budget.Selector.Matches(labels.Set(pod.Labels)) }
		if budget.Selector.String() == own.String() || !budget.Selector.Matches(labels.Set(target.Template.Labels)) && !slices.ContainsFunc(l.snapshot.Pods, selects) {
			continue
		}
		selected, err := l.fetch(ctx, budget.Selector.String(), podSource())
		if err != nil {
			return false, err
		}
		for _, object := range selected {
			if pod, ok := object.(metav1.Object); ok && !own.Matches(labels.Set(pod.GetLabels())) {
				return true, nil
			}
		}
	}
	return false, nil
}
