package audit

import (
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/audit/model"
)

// quota is a ResourceQuota and what is in use of it.
type quota struct {
	*corev1.ResourceQuota
	used corev1.ResourceList
}

// newQuotas takes the use from a live quota's status. In files it is what the workloads take at their counts.
func newQuotas(ns *namespace, live bool) (quotas []quota) {
	for _, source := range ns.quotas {
		if live {
			quotas = append(quotas, quota{source, source.Status.Used})
		} else {
			quotas = append(quotas, quota{source, corev1.ResourceList{}})
		}
	}
	if live || len(quotas) == 0 {
		return quotas
	}
	for _, w := range ns.workloads {
		pod := admit(w, ns.limitRanges)
		for _, q := range quotas {
			if pod == nil || w.transient() || !q.covers(pod) {
				continue
			}
			for name, each := range q.charges(pod) {
				q.used[name] = plusTimes(q.used[name], each, w.count)
			}
		}
	}
	return quotas
}

func plusTimes(base, each resource.Quantity, count int) resource.Quantity {
	sum := each.DeepCopy()
	sum.Mul(int64(count))
	sum.Add(base)
	return sum
}

// charges is what one pod takes of each resource that the quota limits.
func (q quota) charges(pod *corev1.PodSpec) corev1.ResourceList {
	resources, charges := podResources(pod), corev1.ResourceList{}
	for name := range q.Spec.Hard {
		plain, isLimit := strings.CutPrefix(string(name), "limits.")
		switch {
		case name == corev1.ResourcePods, name == "count/pods":
			charges[name] = *resource.NewQuantity(1, resource.DecimalSI)
		case isLimit:
			charges[name] = resources.Limits[corev1.ResourceName(plain)]
		default:
			charges[name] = resources.Requests[corev1.ResourceName(strings.TrimPrefix(plain, "requests."))]
		}
	}
	return charges
}

func (q quota) covers(pod *corev1.PodSpec) bool {
	var scopes []corev1.ScopedResourceSelectorRequirement
	for _, scope := range q.Spec.Scopes {
		scopes = append(scopes, corev1.ScopedResourceSelectorRequirement{ScopeName: scope, Operator: corev1.ScopeSelectorOpExists})
	}
	if q.Spec.ScopeSelector != nil {
		scopes = append(scopes, q.Spec.ScopeSelector.MatchExpressions...)
	}
	return !slices.ContainsFunc(scopes, func(scope corev1.ScopedResourceSelectorRequirement) bool { return !inScope(scope, pod) })
}

func inScope(scope corev1.ScopedResourceSelectorRequirement, pod *corev1.PodSpec) bool {
	switch scope.ScopeName {
	case corev1.ResourceQuotaScopeTerminating, corev1.ResourceQuotaScopeNotTerminating:
		return (pod.ActiveDeadlineSeconds != nil) == (scope.ScopeName == corev1.ResourceQuotaScopeTerminating)
	case corev1.ResourceQuotaScopeBestEffort, corev1.ResourceQuotaScopeNotBestEffort:
		requests := podResources(pod).Requests
		return (requests.Cpu().IsZero() && requests.Memory().IsZero()) == (scope.ScopeName == corev1.ResourceQuotaScopeBestEffort)
	case corev1.ResourceQuotaScopePriorityClass:
		switch scope.Operator {
		case corev1.ScopeSelectorOpIn, corev1.ScopeSelectorOpNotIn:
			return slices.Contains(scope.Values, pod.PriorityClassName) == (scope.Operator == corev1.ScopeSelectorOpIn)
		default:
			return (pod.PriorityClassName != "") == (scope.Operator == corev1.ScopeSelectorOpExists)
		}
	default:
		return false
	}
}

// unstated names the first CPU or memory amount that the quota limits and a container leaves out.
func (q quota) unstated(pod *corev1.PodSpec) (container string, name corev1.ResourceName) {
	if pod.Resources != nil {
		return "", ""
	}
	for _, c := range slices.Concat(pod.InitContainers, pod.Containers) {
		for _, kind := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
			_, requested := c.Resources.Requests[kind]
			_, limited := c.Resources.Limits[kind]
			for _, name := range []corev1.ResourceName{kind, "requests." + kind, "limits." + kind} {
				if _, hard := q.Spec.Hard[name]; hard && (!requested || name == "limits."+kind && !limited) {
					return c.Name, name
				}
			}
		}
	}
	return "", ""
}

func (j *scaling) judgeQuotas(pod *corev1.PodSpec, quotas []quota) {
	if pod == nil || j.unlisted(model.KindPod, model.KindLimitRange) || !j.w.canHavePods() {
		return
	}
	for _, q := range quotas {
		if !q.covers(pod) {
			continue
		}
		if container, name := q.unstated(pod); container != "" {
			j.add(&j.w.Object, api.Finding{Code: api.QuotaExceeded, Severity: api.Critical, Fix: j.edit(&j.w.Object, fmt.Sprintf("set %s for container %q", name, container)),
				Message: fmt.Sprintf("ResourceQuota %s limits %s, which container %s does not set, so it refuses every new pod.", q.Name, name, container)})
			continue
		}
		j.judgeHeadroom(pod, q)
	}
}

func (j *scaling) judgeHeadroom(pod *corev1.PodSpec, q quota) {
	have, most := j.w.count, int(j.w.scalers[0].HPA.Spec.MaxReplicas)
	if j.snapshot.Live {
		have = len(j.w.activePods())
	}
	if have >= most {
		return
	}
	reach, needed, charges := most, corev1.ResourceList{}, q.charges(pod)
	var arithmetic string
	for _, name := range slices.Sorted(maps.Keys(charges)) {
		each, used, hard := charges[name], q.used[name], q.Spec.Hard[name]
		total := plusTimes(used, each, most-have)
		if each.Sign() <= 0 || total.Cmp(hard) <= 0 {
			continue
		}
		needed[name] = total
		fits := have + sort.Search(most-have, func(more int) bool { sum := plusTimes(used, each, more+1); return sum.Cmp(hard) > 0 })
		if fits < reach {
			reach = fits
			arithmetic = fmt.Sprintf("%s of %s %s is in use and each pod takes %s, so %d more fit", &used, &hard, name, &each, fits-have)
		}
	}
	if reach == most {
		return
	}
	finding := api.Finding{Code: api.QuotaExceeded, Severity: api.Warning,
		Message: fmt.Sprintf("ResourceQuota %s stops it at %d of its maximum of %d replicas: %s.", q.Name, reach, most, arithmetic),
		Fix: j.patch(&model.Object{ObjectRef: api.ObjectRef{APIVersion: "v1", Kind: model.KindQuota, Namespace: q.Namespace, Name: q.Name}},
			`{"spec":{"hard":`+toJSON(needed)+`}}`)}
	if reach == have {
		finding.Severity = api.Critical
	}
	j.add(&j.w.Object, finding)
}
