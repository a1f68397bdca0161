package audit

import (
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/audit/model"
)

// judgeUnmatched finds budgets that select nothing and workloads that nothing selects.
// Where two of them share a name, one fix mends both.
func (a *auditor) judgeUnmatched(ns *namespace) {
	if a.unlisted(model.KindBudget) {
		return
	}
	taken, strays := map[string]bool{}, map[string]*budget{}
	for _, b := range ns.budgets {
		if taken[b.Name] = true; a.isStray(b) {
			strays[strings.TrimSuffix(b.Name, "-pdb")] = b
		}
	}
	meantFor := map[*budget]*workload{}
	for _, w := range ns.workloads {
		if w.Kind != model.KindDeployment && w.Kind != model.KindStatefulSet || !w.serves() || len(w.budgets) > 0 {
			continue
		}
		stray := strays[w.Name]
		if delete(strays, w.Name); stray != nil {
			meantFor[stray] = w
		}
		if !w.inScope {
			continue
		}
		finding := api.Finding{Code: MissingPDB, Severity: api.Warning,
			Message: fmt.Sprintf("No budget in namespace %s selects its pods, so drains may evict %d of %[2]d at once.", w.Namespace, max(w.count, 1))}
		if stray != nil {
			finding.Fix = a.repoint(stray, w)
		} else {
			finding.Fix = a.newBudget(w, claimName(taken, w))
		}
		a.report(w.subject(), finding)
	}
	for _, b := range ns.budgets {
		if len(b.workloads) == 0 && a.wantsLoose(&b.Object) && a.isStray(b) {
			a.report(b.subject(), a.selectsNothing(b, meantFor[b]))
		}
	}
}

func (a *auditor) isStray(b *budget) bool {
	controllerSeesPods := a.snapshot.Live && b.Status.ExpectedPods+b.Status.CurrentHealthy > 0
	return !b.matched && !a.podsUnseen() && !controllerSeesPods
}

func claimName(taken map[string]bool, w *workload) string {
	name := w.Name
	for taken[name] {
		name += "-" + strings.ToLower(w.Kind)
	}
	taken[name] = true
	return name
}

func (a *auditor) selectsNothing(b *budget, meant *workload) api.Finding {
	finding := api.Finding{Code: PDBSelectsNothing, Severity: api.Warning, Fix: a.remove(&b.Object)}
	switch {
	case b.Spec.Selector == nil:
		finding.Message = "It has no selector, so it selects 0 pods."
	case b.APIVersion == "policy/v1beta1" && b.Selector.String() == "":
		finding.Message = "In policy/v1beta1, an empty selector selects 0 pods."
	default:
		finding.Message = fmt.Sprintf("Its selector %s matches 0 pods and 0 pod templates in namespace %s.", metav1.FormatLabelSelector(b.Spec.Selector), b.Namespace)
	}
	if meant != nil {
		finding.Message += fmt.Sprintf(" The pods of %s are selected by %s.", meant.title(), metav1.FormatLabelSelector(meant.podSelector()))
		finding.Fix = a.repoint(b, meant)
	}
	return finding
}
