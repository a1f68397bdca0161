package audit

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/audit/model"
)

// podSelector falls back on the template's labels, as the older API versions did.
func (w *workload) podSelector() *metav1.LabelSelector {
	if w.Selector == nil || len(w.Selector.MatchLabels)+len(w.Selector.MatchExpressions) == 0 {
		return &metav1.LabelSelector{MatchLabels: w.Template.Labels}
	}
	return w.Selector
}

// specFor lets one of the workload's pods go at any replica count.
func specFor(w *workload) string {
	return `{"maxUnavailable":1,"selector":` + toJSON(w.podSelector()) + `}`
}

func (a *auditor) newBudget(w *workload, name string) string {
	document := toYAML(fmt.Sprintf(`{"apiVersion":"policy/v1","kind":"PodDisruptionBudget","metadata":{"name":%s,"namespace":%s},"spec":%s}`,
		toJSON(name), toJSON(w.Namespace), specFor(w)))
	if !a.snapshot.Live {
		return "---\n" + document
	}
	return "kubectl create -f - <<'EOF'\n" + document + "\nEOF"
}

// repoint replaces the whole spec, since a merge would keep the old selector's labels.
func (a *auditor) repoint(b *budget, w *workload) string {
	if !a.snapshot.Live {
		return fmt.Sprintf("# replace the spec of %s %s\n%s", b.Kind, b.Name, toYAML(`{"spec":`+specFor(w)+`}`))
	}
	return b.Kubectl("patch", "--type=json", "-p", `[{"op":"replace","path":"/spec","value":`+specFor(w)+`}]`)
}

// workableRule is the JSON of a rule that allows an eviction both now and at the minimum.
func workableRule(now, atMinimum tally, haveScale bool) string {
	oneAtATime := rule{maxUnavailable: ptr.To(intstr.FromInt32(1))}
	now.rule, atMinimum.rule = oneAtATime, oneAtATime
	if haveScale && !now.blocks() && !atMinimum.blocks() {
		return `"minAvailable":null,"maxUnavailable":1`
	}
	// Some owner has no scale, or only some of an owner's pods are selected: count pods instead.
	fewest := atMinimum.pods
	if now.pods > 0 && (fewest == 0 || now.pods < fewest) {
		fewest = now.pods
	}
	if now.uncounted {
		fewest++
	}
	return fmt.Sprintf(`"minAvailable":%d,"maxUnavailable":null`, max(fewest-1, 0))
}

func allScalable(workloads []*workload) bool {
	return !slices.ContainsFunc(workloads, func(w *workload) bool { return !w.scalable() })
}

func (a *auditor) fixRule(b *budget) string {
	return a.patch(&b.Object, `{"spec":{`+workableRule(b.now, b.atMinimum, allScalable(b.workloads))+`}}`)
}

func (a *auditor) fixUnscalable(b *budget) string {
	if !slices.ContainsFunc(b.workloads, func(w *workload) bool { return w.Kind != model.KindDaemonSet }) {
		return a.remove(&b.Object) // A drain leaves a DaemonSet's pods alone.
	}
	lasting := slices.DeleteFunc(slices.Clone(b.workloads), (*workload).transient)
	if len(lasting) == 0 || len(b.unscalable) == 0 || !allScalable(lasting) {
		return a.patch(&b.Object, `{"spec":{`+workableRule(b.now, b.atMinimum, false)+`}}`)
	}
	expressions := append(slices.Clone(b.Spec.Selector.MatchExpressions),
		metav1.LabelSelectorRequirement{Key: legacyJobNameLabel, Operator: metav1.LabelSelectorOpDoesNotExist})
	spec := `"selector":{"matchExpressions":` + toJSON(expressions) + `}`
	now, least := b.weigh(lasting, a.snapshot.Live, atPresent), b.weigh(lasting, a.snapshot.Live, atMinimum)
	if now.blocks() || least.blocks() {
		spec += "," + workableRule(now, least, true)
	}
	return a.patch(&b.Object, `{"spec":{`+spec+`}}`)
}
