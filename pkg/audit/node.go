package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/utils/ptr"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/audit/model"
)

// drainedFrom lists the workload's pods that `kubectl drain --ignore-daemonsets` would evict from the node.
func (w *workload) drainedFrom(node string) []*model.Pod {
	return slices.DeleteFunc(slices.Clone(w.pods), func(pod *model.Pod) bool {
		return pod.Spec.NodeName != node || pod.Mirror || w.Kind == model.KindDaemonSet
	})
}

// drain is a node's pods on their way through the Eviction API.
type drain struct {
	api.NodeDrain
	// queues holds, for each budget, the pods that each take one of its evictions.
	queues   map[*budget][]*model.Pod
	budgets  []*budget
	blockers []*budget
}

func (a *auditor) judgeNode(namespaces []*namespace) {
	if a.unlisted(model.KindPod, model.KindBudget) {
		return
	}
	d := &drain{NodeDrain: api.NodeDrain{Name: a.Node}, queues: map[*budget][]*model.Pod{}}
	for _, ns := range namespaces {
		for _, w := range ns.workloads {
			for _, pod := range w.drainedFrom(a.Node) {
				d.evict(pod, w.podBudgets[pod])
			}
		}
	}
	var elsewhere *room // Nodes that cannot be seen are taken to have room.
	if !a.unlisted(model.KindNode) {
		elsewhere = newRoom(a.snapshot, a.Node)
	}
	for _, b := range d.budgets {
		d.ration(b, elsewhere)
	}
	holds := []api.Hold{api.Hangs, api.Waits, api.NeedsFlag}
	slices.SortStableFunc(d.Held, func(x, y api.HeldPod) int {
		return cmp.Compare(slices.Index(holds, x.Hold), slices.Index(holds, y.Hold))
	})
	d.Hangs = len(d.blockers) > 0
	a.result.Audit.Node = &d.NodeDrain
	if !d.Hangs {
		return
	}
	d.blockers = distinct(d.blockers)
	var commands []string
	for _, b := range d.blockers {
		commands = append(commands, b.Kubectl("describe"))
	}
	a.result.Add(api.Finding{Code: NodeDrainBlocked, Severity: api.Critical, Object: model.KindNode + "/" + a.Node, Fix: strings.Join(commands, "\n"),
		Message: fmt.Sprintf("Draining its %s would hang on %s: %s.", api.Plural(d.Pods, "pod"), api.Plural(len(d.blockers), "budget"),
			listOf(d.blockers, func(b *budget) string { return b.Namespace + "/" + b.Name }))})
}

func (d *drain) hold(pod *model.Pod, hold api.Hold, reason string) {
	d.Held = append(d.Held, api.HeldPod{Object: pod.String(), Hold: hold, Reason: reason})
}

func (d *drain) evict(pod *model.Pod, budgets []*budget) {
	d.Pods++
	if !pod.Active() {
		return
	}
	if pod.Owner == nil {
		d.hold(pod, api.NeedsFlag, "--force: it has no owner to replace it")
	}
	if slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.EmptyDir != nil }) {
		d.hold(pod, api.NeedsFlag, "--delete-emptydir-data: it has an emptyDir volume")
	}
	switch {
	case pod.Phase == corev1.PodPending, len(budgets) == 0:
	case len(budgets) > 1:
		d.blockers = append(d.blockers, budgets...)
		d.hold(pod, api.Hangs, "budgets "+listOf(budgets, func(b *budget) string { return b.Name })+" overlap")
	case pod.Ready || !budgets[0].freesUnhealthy():
		if d.queues[budgets[0]] == nil {
			d.budgets = append(d.budgets, budgets[0])
		}
		d.queues[budgets[0]] = append(d.queues[budgets[0]], pod)
	}
}

// freesUnhealthy reports whether a pod that is not Ready may go without taking an eviction.
func (b *budget) freesUnhealthy() bool {
	return ptr.Deref(b.Spec.UnhealthyPodEvictionPolicy, "") == policyv1.AlwaysAllow ||
		b.Status.DesiredHealthy > 0 && b.Status.CurrentHealthy >= b.Status.DesiredHealthy
}

// ration judges a budget's queue. An eviction is given back only when the pod's replacement is Ready.
func (d *drain) ration(b *budget, elsewhere *room) {
	queue, allowed := d.queues[b], b.allowedByStatus()
	if len(queue) <= allowed {
		return
	}
	ownerless := len(slices.DeleteFunc(slices.Clone(queue), func(pod *model.Pod) bool { return pod.Owner != nil }))
	hold, reason := api.Hangs, fmt.Sprintf("budget %s allows %d of the %d here", b.Name, allowed, len(queue))
	switch shortage := elsewhere.shortage(queue, len(queue)-allowed); {
	case allowed == 0:
		reason = fmt.Sprintf("budget %s allows 0 (%s, %d healthy)", b.Name, b.now.rule, b.ready)
	case ownerless >= allowed:
		reason += ", and a pod with no owner is not replaced"
	case shortage != "":
		reason += ", and " + shortage
	default:
		hold, reason = api.Waits, reason+" at a time"
	}
	if hold == api.Hangs {
		d.blockers = append(d.blockers, b)
	}
	for _, pod := range queue {
		d.hold(pod, hold, reason)
	}
}
