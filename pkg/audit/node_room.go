package audit

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/audit/model"
)

// room is what the other nodes offer the pods of a node that is drained. It never offers less than
// the scheduler would, so a drain is said to hang only where it must.
type room struct {
	nodes     []*corev1.Node
	residents map[string][]*model.Pod
	free      map[claim]amounts
}

// claim is a pod's view of a node, from which it can push the pods of a lower priority.
type claim struct {
	node     string
	priority int32
}

// amounts are in thousandths.
type amounts map[corev1.ResourceName]int64

func newRoom(snapshot *model.Snapshot, drained string) *room {
	r := &room{residents: map[string][]*model.Pod{}, free: map[claim]amounts{}}
	r.nodes = slices.DeleteFunc(slices.Clone(snapshot.Nodes), func(node *corev1.Node) bool { return node.Name == drained })
	for _, pod := range snapshot.Pods {
		if pod.Active() {
			r.residents[pod.Spec.NodeName] = append(r.residents[pod.Spec.NodeName], pod)
		}
	}
	return r
}

// shortage says why fewer than needed of the pods' replacements can run, or returns "".
func (r *room) shortage(pods []*model.Pod, needed int) string {
	if r == nil {
		return ""
	}
	siblings := map[api.ObjectRef][]*model.Pod{}
	for _, pod := range pods {
		if pod.Owner != nil {
			siblings[*pod.Owner] = append(siblings[*pod.Owner], pod)
		}
	}
	placed, objections := 0, map[string]bool{}
	for _, alike := range siblings {
		wanted := len(alike)
		for _, node := range r.nodes {
			fit, objection := r.offer(node, alike[0].Spec, wanted)
			if placed, wanted = placed+fit, wanted-fit; wanted == 0 {
				break
			}
			objections[objection] = true
		}
	}
	why := ""
	if len(objections) > 0 {
		why = " (" + listOf(slices.Sorted(maps.Keys(objections)), func(text string) string { return text }) + ")"
	}
	switch {
	case placed >= needed:
		return ""
	case placed == 0:
		return "no other node can run a replacement" + why
	default:
		return fmt.Sprintf("the other nodes can run %d of the %d replacements that it takes%s", placed, needed, why)
	}
}

// offer returns how many such pods the node takes, up to wanted, and what stops it there.
func (r *room) offer(node *corev1.Node, spec *corev1.PodSpec, wanted int) (fit int, objection string) {
	if !takesPods(node) {
		return 0, "cordoned or not Ready"
	}
	repels := func(taint *corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule }
	if taint, found := scheduling.FindMatchingUntoleratedTaint(klog.Logger{}, node.Spec.Taints, spec.Tolerations, repels, true); found {
		return 0, "taint " + taint.Key
	}
	if matches, _ := nodeaffinity.NewRequiredNodeAffinity(spec.NodeSelector, spec.Affinity).Match(node); !matches { // To the scheduler too, an error is no match.
		return 0, "node selector or affinity"
	}
	fit = wanted
	free, needs := r.freeFor(node, spec), needsOf(spec)
	for _, resource := range slices.Sorted(maps.Keys(needs)) {
		if needs[resource] > 0 && free[resource]/needs[resource] < int64(fit) {
			fit, objection = int(max(0, free[resource]/needs[resource])), "no room for "+string(resource)
		}
	}
	return fit, objection
}

func takesPods(node *corev1.Node) bool {
	return !node.Spec.Unschedulable && slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}

func (r *room) freeFor(node *corev1.Node, spec *corev1.PodSpec) amounts {
	key := claim{node.Name, ptr.Deref(spec.Priority, 0)}
	if r.free[key] == nil {
		r.free[key] = amountsOf(node.Status.Allocatable)
		for _, pod := range r.residents[node.Name] {
			if ptr.Deref(pod.Spec.Priority, 0) >= key.priority {
				for resource, amount := range needsOf(pod.Spec) {
					r.free[key][resource] -= amount
				}
			}
		}
	}
	return r.free[key]
}

func needsOf(spec *corev1.PodSpec) amounts {
	needs := amountsOf(resourcehelper.PodRequests(&corev1.Pod{Spec: *spec}, resourcehelper.PodResourcesOptions{}))
	needs[corev1.ResourcePods] = 1000
	return needs
}

func amountsOf(list corev1.ResourceList) amounts {
	all := amounts{}
	for resource, quantity := range list {
		all[resource] = quantity.MilliValue()
	}
	return all
}
