package audit

import (
	"fmt"
	"slices"
	"strconv"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

// rule is what a budget demands. Both fields may be nil.
type rule struct{ minAvailable, maxUnavailable *intstr.IntOrString }

func ruleOf(spec policyv1.PodDisruptionBudgetSpec) rule {
	return rule{spec.MinAvailable, spec.MaxUnavailable}
}

// needsScale reports whether the rule is measured against the scale of the pods' owners.
func (r rule) needsScale() bool {
	return r.maxUnavailable != nil || r.minAvailable != nil && r.minAvailable.Type == intstr.String
}

func (r rule) String() string {
	switch {
	case r.maxUnavailable != nil:
		return "maxUnavailable " + r.maxUnavailable.String()
	case r.minAvailable != nil:
		return "minAvailable " + r.minAvailable.String()
	default:
		return "neither field"
	}
}

// tally is the disruption controller's arithmetic for a budget whose pods are all healthy.
type tally struct {
	rule
	// pods are those selected, and scale is the sum of their owners' replicas.
	pods, scale int
	// uncounted says that a DaemonSet adds an unknown number of pods.
	uncounted bool
}

func atPresent(w *workload) int { return w.count }
func atMinimum(w *workload) int { return w.minimum }

// weigh counts the budget's pods among the workloads, each at the given count.
func (b *budget) weigh(workloads []*workload, live bool, replicas func(*workload) int) tally {
	t := tally{rule: ruleOf(b.Spec)}
	// A Job in a file runs only now and then, so the others cannot count on its pods.
	skipJobs := !live && slices.ContainsFunc(workloads, func(w *workload) bool { return !w.transient() && w.canHavePods() })
	for _, w := range workloads {
		t.uncounted = t.uncounted || w.uncounted
		if pods := w.podsUnder(b, replicas(w)); pods > 0 && (!skipJobs || !w.transient()) {
			t.pods += pods
			t.scale += replicas(w)
		}
	}
	return t
}

// scaled rounds a percentage up, as the controller does for both fields.
func (t tally) scaled(amount *intstr.IntOrString) int {
	value, _ := intstr.GetScaledValueFromIntOrPercent(amount, t.scale, true) // The model has checked it.
	return value
}

// mustStay is the controller's desiredHealthy.
func (t tally) mustStay() int {
	switch {
	case t.maxUnavailable != nil:
		return max(t.scale-t.scaled(t.maxUnavailable), 0)
	case t.minAvailable != nil:
		return t.scaled(t.minAvailable)
	default:
		return 0
	}
}

func (t tally) allowed() int {
	if t.rule == (rule{}) {
		return 0
	}
	return max(t.pods-t.mustStay(), 0)
}

// known reports whether allowed is the whole truth.
func (t tally) known() bool { return !t.uncounted || t.rule == (rule{}) }

func (t tally) blocks() bool { return t.known() && (t.pods > 0 || t.uncounted) && t.allowed() == 0 }

func (t tally) allowsFullOutage() bool { return t.pods >= 2 && t.rule != (rule{}) && t.mustStay() == 0 }

// String shows the arithmetic.
func (t tally) String() string {
	var demand string
	switch {
	case t.maxUnavailable != nil:
		demand = fmt.Sprintf("%s%s, so %d - %d = %d must stay", t.rule, t.share(t.maxUnavailable), t.scale, t.scale-t.mustStay(), t.mustStay())
	case t.minAvailable != nil:
		demand = fmt.Sprintf("%s%s, so %d must stay", t.rule, t.share(t.minAvailable), t.mustStay())
	default:
		return "it sets neither minAvailable nor maxUnavailable, so Kubernetes expects 0 pods and allows 0 evictions"
	}
	if t.pods < t.mustStay() {
		return fmt.Sprintf("%s; with only %d healthy, 0 evictions are allowed", demand, t.pods)
	}
	return fmt.Sprintf("%s; %d healthy - %d = %s allowed", demand, t.pods, t.mustStay(), api.Plural(t.allowed(), "eviction"))
}

func (t tally) share(amount *intstr.IntOrString) string {
	if amount.Type == intstr.Int {
		return ""
	}
	percent, _ := intstr.GetScaledValueFromIntOrPercent(amount, 100, true)
	hundredths := percent * t.scale
	text := fmt.Sprintf(" of %d = %s", t.scale, strconv.FormatFloat(float64(hundredths)/100, 'f', -1, 64))
	if hundredths%100 != 0 {
		text += fmt.Sprintf(", rounded up to %d", t.scaled(amount))
	}
	return text
}
