package audit

import (
	"k8s.io/utils/ptr"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/audit/model"
)

func (a *auditor) row(w *workload) api.AuditWorkload {
	row := api.AuditWorkload{Object: w.String(), FastestScaleUp: w.fastest}
	if !w.uncounted {
		row.Replicas = ptr.To(w.count)
	}
	if len(w.scalers) > 0 {
		s := w.scalers[0]
		row.Autoscaler, row.MinReplicas, row.MaxReplicas = s.String(), ptr.To(int(s.Min)), ptr.To(int(s.HPA.Spec.MaxReplicas))
	}
	if !a.Has(PDB) {
		return row
	}
	for _, b := range w.budgets {
		row.Budgets = append(row.Budgets, api.AuditBudget{Name: b.Name, Rule: b.now.rule.String()})
	}
	if len(w.overlapping()) > 0 {
		row.AllowedNow, row.AllowedAtMinimum = ptr.To(0), ptr.To(0)
		return row
	}
	// Where several budgets each have some of its pods, the tightest decides whether a drain can hang.
	for _, b := range w.budgets {
		now, least := a.allowed(b)
		row.AllowedNow, row.AllowedAtMinimum = lesser(row.AllowedNow, now), lesser(row.AllowedAtMinimum, least)
	}
	return row
}

// allowed is what a budget allows now and at the minimum, each nil if it cannot be known.
func (a *auditor) allowed(b *budget) (now, least *int) {
	if len(b.unscalable) > 0 || a.syncFailure(b) != "" {
		if a.snapshot.Live {
			return ptr.To(b.allowedByStatus()), nil
		}
		return nil, nil
	}
	if b.now.known() {
		now, least = ptr.To(b.now.allowed()), ptr.To(b.atMinimum.allowed())
	}
	if a.snapshot.Live {
		now = ptr.To(b.allowedByStatus())
	}
	if a.unlisted(model.KindHPA) {
		least = nil
	}
	return now, least
}

// allowedByStatus is the figure that the Eviction API goes by.
func (b *budget) allowedByStatus() int {
	if !b.Observed {
		return 0
	}
	return int(b.Status.DisruptionsAllowed)
}

func lesser(x, y *int) *int {
	if x == nil || y != nil && *y < *x {
		return y
	}
	return x
}
