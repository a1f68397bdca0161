// Package scenario generates workloads and disruption budgets, for tests with and without a cluster.
package scenario

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
)

// Workload is a Deployment, StatefulSet, ReplicaSet, DaemonSet, Job or Pod.
type Workload struct {
	Kind, Name string
	Replicas   int
	// HPAMinimum is 0 where there is no HPA.
	HPAMinimum int
	Labels     map[string]string
}

// Scalable reports whether the kind has a scale subresource.
func (w Workload) Scalable() bool { return w.Kind != "DaemonSet" && w.Kind != "Job" && w.Kind != "Pod" }

// Minimum is the count at the HPA's minimum.
func (w Workload) Minimum() int { return cmp.Or(w.HPAMinimum, w.Replicas) }

// PodLabels are those of the workload's pod with that number.
func (w Workload) PodLabels(ordinal int) map[string]string {
	labels := maps.Clone(w.Labels)
	switch w.Kind {
	case "StatefulSet":
		labels[appsv1.StatefulSetPodNameLabel], labels[appsv1.PodIndexLabel] = fmt.Sprintf("%s-%d", w.Name, ordinal), strconv.Itoa(ordinal)
	case "Job":
		labels["job-name"] = w.Name
	}
	return labels
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// Kinds returns one to four kinds, mostly scalable ones.
func Kinds(random *rand.Rand) []string {
	kinds := make([]string, 1+random.IntN(4))
	for i := range kinds {
		kinds[i] = pick(random, "Deployment", "StatefulSet", "Deployment", "StatefulSet", pick(random, "ReplicaSet", "DaemonSet", "Job", "Pod"))
	}
	return kinds
}

// Workloads returns one of each kind, whose labels partly coincide.
func Workloads(random *rand.Rand, kinds []string, leastReplicas, mostReplicas int) (workloads []Workload) {
	for i, kind := range kinds {
		w := Workload{Kind: kind, Name: fmt.Sprintf("w%d", i), Replicas: 1}
		w.Labels = map[string]string{"app": w.Name, "team": pick(random, "red", "blue")}
		if random.IntN(2) == 0 {
			w.Labels["edge"] = "true"
		}
		if w.Scalable() {
			w.Replicas = leastReplicas + random.IntN(mostReplicas-leastReplicas+1)
			if w.Replicas > 0 && random.IntN(2) == 0 {
				w.HPAMinimum = 1 + random.IntN(w.Replicas)
			}
		}
		workloads = append(workloads, w)
	}
	return workloads
}

// Budgets returns up to three budgets of every form.
func Budgets(random *rand.Rand, workloads []Workload) (budgets []policyv1.PodDisruptionBudget) {
	for i := range pick(random, 0, 1, 1, 1, 1, 1, 1, 2, 2, 3) {
		budget := policyv1.PodDisruptionBudget{
			TypeMeta:   metav1.TypeMeta{APIVersion: "policy/v1", Kind: "PodDisruptionBudget"},
			ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("b%d", i)},
		}
		w := pick(random, workloads...)
		amount := pick(random, intstr.FromInt(random.IntN(w.Replicas+2)), intstr.FromString(fmt.Sprintf("%d%%", min(random.IntN(106), 100))))
		switch form := random.IntN(15); {
		case form < 8:
			budget.Spec.MinAvailable = ptr.To(amount)
		case form < 14:
			budget.Spec.MaxUnavailable = ptr.To(amount)
		}
		budget.Spec.Selector = selector(random, w, pick(random, workloads...))
		budgets = append(budgets, budget)
	}
	return budgets
}

func selector(random *rand.Rand, w, other Workload) *metav1.LabelSelector {
	expression := func(key string, operator metav1.LabelSelectorOperator, values ...string) *metav1.LabelSelector {
		return &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: key, Operator: operator, Values: values}}}
	}
	own := metav1.SetAsLabelSelector(map[string]string{"app": w.Name})
	return pick(random, own, own, own, nil, &metav1.LabelSelector{},
		metav1.SetAsLabelSelector(w.Labels),
		metav1.SetAsLabelSelector(map[string]string{"team": w.Labels["team"]}),
		expression("app", metav1.LabelSelectorOpIn, w.Name, other.Name),
		expression("app", metav1.LabelSelectorOpNotIn, w.Name),
		expression("edge", pick(random, metav1.LabelSelectorOpExists, metav1.LabelSelectorOpDoesNotExist)),
		expression(appsv1.StatefulSetPodNameLabel, metav1.LabelSelectorOpIn, w.Name+"-0", w.Name+"-2"),
		expression(appsv1.PodIndexLabel, pick(random, metav1.LabelSelectorOpIn, metav1.LabelSelectorOpNotIn), "1"))
}

// Manifests returns the workloads, their HPAs and the budgets as YAML documents.
func Manifests(workloads []Workload, budgets []policyv1.PodDisruptionBudget) string {
	const containers = "terminationGracePeriodSeconds: 1, containers: [{name: main, image: 'testbed.local/pause:1'}]"
	var out strings.Builder
	for _, w := range workloads {
		labels, _ := json.Marshal(w.Labels)
		selector := fmt.Sprintf("selector: {matchLabels: {app: %s}}, ", w.Name)
		apiVersion, fields, pod := "apps/v1", fmt.Sprintf("replicas: %d, %s", w.Replicas, selector), containers
		switch w.Kind {
		case "Pod":
			fmt.Fprintf(&out, "---\n{apiVersion: v1, kind: Pod, metadata: {name: %s, labels: %s}, spec: {%s}}\n", w.Name, labels, containers)
			continue
		case "DaemonSet":
			fields = selector
		case "Job":
			apiVersion, fields, pod = "batch/v1", "", containers+", restartPolicy: Never"
		}
		fmt.Fprintf(&out, "---\n{apiVersion: %s, kind: %s, metadata: {name: %s}, spec: {%stemplate: {metadata: {labels: %s}, spec: {%s}}}}\n",
			apiVersion, w.Kind, w.Name, fields, labels, pod)
		if w.HPAMinimum > 0 {
			// The pods have no requests, so on a cluster it leaves their count alone.
			fmt.Fprintf(&out, "---\n{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: %s}, "+
				"spec: {scaleTargetRef: {apiVersion: apps/v1, kind: %s, name: %[1]s}, minReplicas: %[3]d, maxReplicas: %d}}\n", w.Name, w.Kind, w.HPAMinimum, w.Replicas)
		}
	}
	for _, budget := range budgets {
		document, _ := json.Marshal(budget)
		fmt.Fprintf(&out, "---\n%s\n", document)
	}
	return out.String()
}
