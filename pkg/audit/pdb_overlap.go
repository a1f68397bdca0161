package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/audit/model"
)

// overlap is one set of budgets that select the same pods.
type overlap struct {
	budgets   []*budget
	workloads []*workload
}

// overlapping lists the workload's classes that several budgets select and that can have pods.
func (w *workload) overlapping() (classes []*podClass) {
	most := max(w.count, w.ceiling)
	if w.uncounted || w.Kind == model.KindCronJob {
		most = max(most, 1)
	}
	w.classSizes(most, func(class *podClass, pods int) {
		if pods > 0 && len(class.budgets) > 1 {
			classes = append(classes, class)
		}
	})
	return classes
}

func (a *auditor) judgeOverlaps(ns *namespace) {
	var overlaps []*overlap
	byNames := map[string]*overlap{}
	for _, w := range ns.workloads {
		for _, class := range w.overlapping() {
			var names strings.Builder
			for _, b := range class.budgets {
				b.overlapped = true
				names.WriteString(b.Name + "/")
			}
			if byNames[names.String()] == nil {
				byNames[names.String()] = &overlap{budgets: slices.Clone(class.budgets)}
				overlaps = append(overlaps, byNames[names.String()])
			}
			o := byNames[names.String()]
			o.workloads = append(o.workloads, w)
		}
	}
	for _, o := range overlaps {
		if o.workloads = distinct(o.workloads); anyInScope(o.workloads) {
			a.reportOverlap(o)
		}
	}
}

func (a *auditor) reportOverlap(o *overlap) {
	finding := api.Finding{Code: PDBOverlap, Severity: api.Critical,
		Message: fmt.Sprintf("%d budgets, %s, select the pods of %s. Kubernetes refuses to evict a pod that has more than 1, whatever they allow.",
			len(o.budgets), listOf(o.budgets, func(b *budget) string { return b.Name }), listOf(o.workloads, (*workload).title))}
	// Keep the widest, so that no pod loses its budget; of equals, one that works.
	faults := func(b *budget) int {
		if b.now.blocks() || b.atMinimum.blocks() || b.now.allowsFullOutage() {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(o.budgets, func(x, y *budget) int {
		return cmp.Or(cmp.Compare(len(x.workloads), len(y.workloads)), cmp.Compare(x.now.pods, y.now.pods), cmp.Compare(faults(y), faults(x)))
	})
	about := subject{workloads: o.workloads}
	kept := o.budgets[len(o.budgets)-1]
	var fixes []string
	for _, b := range o.budgets {
		about.objects = append(about.objects, &b.Object)
		switch {
		case b == kept:
		case kept.covers(b):
			fixes = append(fixes, a.remove(&b.Object))
		default:
			fixes = append(fixes, a.edit(&b.Object, "narrow the selector to the pods that "+kept.Name+" leaves"))
		}
	}
	finding.Fix = strings.Join(fixes, "\n")
	a.report(about, finding)
}

func (b *budget) covers(other *budget) bool {
	for _, w := range other.workloads {
		for _, class := range w.classes {
			if slices.Contains(class.budgets, other) && !slices.Contains(class.budgets, b) {
				return false
			}
		}
	}
	return true
}
