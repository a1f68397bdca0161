package audit

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/audit/model"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/autoscale"
)

// caughtBySelectors maps each autoscaled workload to the others whose pods its selector also matches.
func (ns *namespace) caughtBySelectors() map[*workload][]*workload {
	index := newSelectorIndex(ns.workloads, func(w *workload) labels.Selector {
		if len(w.scalers) > 0 && w.scalable() {
			if selector, err := metav1.LabelSelectorAsSelector(w.Selector); err == nil && !selector.Empty() {
				return selector
			}
		}
		return labels.Nothing()
	})
	caught := map[*workload][]*workload{}
	for _, other := range ns.workloads {
		if !other.canHavePods() && other.Kind != model.KindCronJob {
			continue
		}
		for _, w := range matchingAny(index, other.labelSets()) {
			if w != other {
				caught[w] = append(caught[w], other)
			}
		}
	}
	return caught
}

// judgeRivals looks for a second autoscaler, on the workload or on pods that its selector catches.
func (j *scaling) judgeRivals(caught []*workload) {
	w := j.w
	if len(w.scalers) > 1 {
		var hpas []*autoscale.HPA
		for _, s := range w.scalers {
			hpas = append(hpas, s.HPA)
		}
		finding := autoscale.Ambiguous(w.ObjectRef, hpas)
		// A ScaledObject would only make its HPA again, and can do all that an HPA does.
		spare := max(slices.IndexFunc(w.scalers, func(s *scaler) bool { return s.Kind == model.KindHPA }), 0)
		finding.Fix = j.remove(&w.scalers[spare].Object)
		j.add(&w.Object, finding)
	}
	if len(caught) == 0 {
		return
	}
	finding := api.Finding{Code: HPASelectorOverlap, Severity: api.Warning,
		Message: fmt.Sprintf("Its selector %s also matches the pods of %s", metav1.FormatLabelSelector(w.Selector), listOf(caught, (*workload).title)),
		Fix:     j.edit(&caught[0].Object, "give the pods labels that "+w.title()+" does not select; changing a selector means creating the workload again")}
	if slices.ContainsFunc(caught, func(other *workload) bool { return len(other.scalers) > 0 }) {
		finding.Severity = api.Critical
		finding.Message += ". Kubernetes stops an HPA whose pods another HPA also selects."
	} else {
		finding.Message += fmt.Sprintf(", so %s averages over them too.", w.scalers[0].title())
	}
	j.add(&w.Object, finding)
}

func (j *scaling) judgePinned() {
	w, s := j.w, j.w.scalers[0]
	if w.PinnedBy == "" || s.ignores(w) || s.Min == s.HPA.Spec.MaxReplicas {
		return
	}
	finding := api.Finding{Code: ReplicasPinned, Severity: api.Warning, Fix: j.fragment(&w.Object, `{"spec":{"replicas":null}}`),
		Message: fmt.Sprintf("spec.replicas is set by %s as well as by %s (%d to %d), so each apply undoes its scaling.", w.PinnedBy, s.title(), s.Min, s.HPA.Spec.MaxReplicas)}
	if j.snapshot.Live {
		finding.Fix = "# remove spec.replicas from the manifest; if kubectl applies it, remove it here first, or the count drops to 1\n" + w.Kubectl("apply edit-last-applied")
	}
	j.add(&w.Object, finding)
}
