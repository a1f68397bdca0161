package audit

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/audit/model"
)

// budget is a PodDisruptionBudget and what it selects.
type budget struct {
	*model.Budget
	workloads []*workload
	// matched says that it selects something, if only a finished pod or the template of a rollout to come.
	matched bool
	// ready counts its pods that the disruption controller calls healthy.
	ready int
	// overlapped says that another budget selects one of its pods.
	overlapped bool
	// now and atMinimum are its arithmetic with every pod healthy.
	now, atMinimum tally
	// unscalable are its workloads that Kubernetes cannot do that arithmetic for.
	unscalable []*workload
}

// podClass is those pods of a workload that the same budgets select. Most workloads have one class.
type podClass struct {
	budgets []*budget
	// size is 0 in the last class, which has all the pods that the others leave.
	size int
	// from is the replica count beyond which the class exists: a StatefulSet makes its pods in order.
	from int
}

// classSizes calls visit with each class and its pods when the workload has that many replicas.
func (w *workload) classSizes(replicas int, visit func(class *podClass, pods int)) {
	left := replicas
	for _, class := range w.classes {
		if replicas > class.from {
			pods := min(cmp.Or(class.size, left), left)
			left -= pods
			visit(class, pods)
		}
	}
}

// podsUnder counts the pods that the budget selects when the workload has that many replicas.
func (w *workload) podsUnder(b *budget, replicas int) (selected int) {
	w.classSizes(replicas, func(class *podClass, pods int) {
		if slices.Contains(class.budgets, b) {
			selected += pods
		}
	})
	return selected
}

// matcher sorts the pods of one namespace by the budgets that select them.
type matcher struct {
	index *selectorIndex[*budget]
	// named holds the ordinals that selectors single out: by StatefulSet, and under "" for all of them.
	named map[string][]int
}

func (ns *namespace) matchBudgets() {
	m := &matcher{index: newSelectorIndex(ns.budgets, func(b *budget) labels.Selector { return b.Selector }), named: map[string][]int{}}
	for _, b := range ns.budgets {
		m.noteOrdinals(b.Selector)
	}
	for _, w := range ns.workloads {
		w.podBudgets = make(map[*model.Pod][]*budget, len(w.pods))
		for _, pod := range w.pods {
			w.podBudgets[pod] = m.match(pod.Labels)
			for _, b := range w.podBudgets[pod] {
				if pod.Ready && !pod.Terminating {
					b.ready++
				}
			}
		}
		w.classes = m.classify(w)
		for _, class := range w.classes {
			w.budgets = append(w.budgets, class.budgets...)
		}
		w.budgets = distinct(w.budgets)
		for _, b := range w.budgets {
			b.workloads = append(b.workloads, w)
		}
	}
}

func (m *matcher) match(set labels.Set) []*budget {
	budgets := m.index.matching(set)
	for _, b := range budgets {
		b.matched = true
	}
	return budgets
}

func (m *matcher) noteOrdinals(selector labels.Selector) {
	requirements, _ := selector.Requirements()
	for _, requirement := range requirements {
		if requirement.Key() != appsv1.StatefulSetPodNameLabel && requirement.Key() != appsv1.PodIndexLabel {
			continue
		}
		for _, value := range requirement.ValuesUnsorted() {
			if owner, ordinal, ok := splitOrdinal(value); ok {
				m.named[owner] = append(m.named[owner], ordinal)
			}
		}
	}
}

// splitOrdinal takes "db-2" or "2" apart.
func splitOrdinal(name string) (owner string, ordinal int, ok bool) {
	dash := strings.LastIndex(name, "-")
	ordinal, err := strconv.Atoi(name[dash+1:])
	return name[:max(dash, 0)], ordinal, err == nil
}

// classify trusts real pods over the template: webhooks and operators label pods too.
func (m *matcher) classify(w *workload) []*podClass {
	pods := w.activePods()
	if w.transient() {
		pods = w.pods // A Job's finished pods break a budget as much as its running ones.
	}
	var classes []*podClass
	for _, pod := range pods {
		i := slices.IndexFunc(classes, func(c *podClass) bool { return slices.Equal(c.budgets, w.podBudgets[pod]) })
		if i < 0 {
			i, classes = len(classes), append(classes, &podClass{budgets: w.podBudgets[pod]})
		}
		classes[i].size++
	}
	if w.Template != nil && !w.Finished {
		next := &podClass{budgets: m.match(w.templateLabels())}
		if w.Kind == model.KindStatefulSet && len(m.named[w.Name])+len(m.named[""]) > 0 {
			return m.classifyByOrdinal(w, next)
		}
		if len(classes) == 0 {
			return []*podClass{next}
		}
	}
	slices.SortStableFunc(classes, func(x, y *podClass) int { return cmp.Compare(x.size, y.size) })
	if len(classes) > 0 {
		classes[len(classes)-1].size = 0
	}
	return classes
}

// classifyByOrdinal gives a class to each pod that exists or that a selector names.
func (m *matcher) classifyByOrdinal(w *workload, rest *podClass) (classes []*podClass) {
	ordinals := slices.Concat(m.named[w.Name], m.named[""])
	running := map[int]*model.Pod{}
	for _, pod := range w.activePods() {
		if _, ordinal, ok := splitOrdinal(pod.Name); ok {
			ordinals, running[ordinal] = append(ordinals, ordinal), pod
		}
	}
	slices.Sort(ordinals)
	most := max(w.count, w.ceiling)
	for _, ordinal := range slices.Compact(ordinals) {
		class := &podClass{size: 1, from: ordinal - int(w.FirstOrdinal)}
		switch {
		case class.from < 0, class.from >= most && most > 0:
			continue
		case running[ordinal] != nil:
			class.budgets = w.podBudgets[running[ordinal]]
		default:
			set := w.templateLabels()
			set[appsv1.PodIndexLabel] = strconv.Itoa(ordinal)
			set[appsv1.StatefulSetPodNameLabel] = w.Name + "-" + strconv.Itoa(ordinal)
			class.budgets = m.match(set)
		}
		classes = append(classes, class)
	}
	if most == 0 || len(classes) < most {
		classes = append(classes, rest)
	}
	return classes
}
