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
	row.AllowedNow = w.fewestEvictions(w.count, a.allowedNow)
	if !a.unlisted(model.KindHPA) {
		row.AllowedAtMinimum = w.fewestEvictions(w.minimum, func(b *budget) *int { return a.allowedOnPaper(b, b.atMinimum) })
	}
	return row
}

// fewestEvictions is what the tightest budget over the workload's pods allows at that count, or nil if none is known.
func (w *workload) fewestEvictions(replicas int, allowed func(*budget) *int) (fewest *int) {
	if w.uncounted {
		replicas = 1
	}
	w.classSizes(replicas, func(class *podClass, pods int) {
		switch {
		case pods == 0, len(class.budgets) == 0:
		case len(class.budgets) > 1:
			fewest = ptr.To(0)
		default:
			if own := allowed(class.budgets[0]); fewest == nil || own != nil && *own < *fewest {
				fewest = own
			}
		}
	})
	return fewest
}

func (a *auditor) allowedNow(b *budget) *int {
	if a.snapshot.Live {
		return ptr.To(b.allowedByStatus())
	}
	return a.allowedOnPaper(b, b.now)
}

func (a *auditor) allowedOnPaper(b *budget, t tally) *int {
	if a.incalculable(b) || !t.known() {
		return nil
	}
	return ptr.To(t.allowed())
}

// allowedByStatus is the figure that the Eviction API goes by.
func (b *budget) allowedByStatus() int {
	if !b.Observed {
		return 0
	}
	return int(b.Status.DisruptionsAllowed)
}
