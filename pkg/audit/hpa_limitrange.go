package audit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/audit/model"
)

// admit is the workload's next pod as admission will leave it, or nil if nothing tells.
func admit(w *workload, ranges []*corev1.LimitRange) *corev1.PodSpec {
	pods := w.activePods()
	if w.Template == nil {
		if len(pods) == 0 {
			return nil
		}
		return pods[0].Spec
	}
	spec := w.Template.Spec.DeepCopy()
	if len(pods) > 0 {
		// What a running pod has beyond the template was injected, and will be again.
		spec.Containers = withInjected(spec.Containers, pods, func(s *corev1.PodSpec) []corev1.Container { return s.Containers })
		spec.InitContainers = withInjected(spec.InitContainers, pods, func(s *corev1.PodSpec) []corev1.Container { return s.InitContainers })
	}
	for _, containers := range [][]corev1.Container{spec.Containers, spec.InitContainers} {
		for i := range containers {
			resources := &containers[i].Resources
			fill(&resources.Requests, resources.Limits)
			for _, limits := range ranges {
				for _, item := range limits.Spec.Limits {
					if item.Type == corev1.LimitTypeContainer {
						// The API server fills a LimitRange's own blanks in this order.
						fill(&resources.Limits, item.Default, item.Max)
						fill(&resources.Requests, item.DefaultRequest, item.Default, item.Max, item.Min)
					}
				}
			}
		}
	}
	return spec
}

// withInjected adds the containers that every pod has and the template lacks.
func withInjected(own []corev1.Container, pods []*model.Pod, of func(*corev1.PodSpec) []corev1.Container) []corev1.Container {
	for _, container := range of(pods[0].Spec) {
		named := func(c corev1.Container) bool { return c.Name == container.Name }
		if !slices.ContainsFunc(own, named) && !slices.ContainsFunc(pods, func(p *model.Pod) bool { return !slices.ContainsFunc(of(p.Spec), named) }) {
			own = append(own, *container.DeepCopy())
		}
	}
	return own
}

func fill(list *corev1.ResourceList, defaults ...corev1.ResourceList) {
	filled := corev1.ResourceList{}
	for _, source := range slices.Backward(defaults) {
		maps.Copy(filled, source)
	}
	maps.Copy(filled, *list)
	*list = filled
}

func podResources(spec *corev1.PodSpec) corev1.ResourceRequirements {
	pod := &corev1.Pod{Spec: *spec}
	return corev1.ResourceRequirements{
		Requests: resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{}),
		Limits:   resourcehelper.PodLimits(pod, resourcehelper.PodResourcesOptions{}),
	}
}

func (j *scaling) judgeLimitRanges(pod *corev1.PodSpec, ranges []*corev1.LimitRange) {
	if pod == nil {
		return
	}
	for _, limits := range ranges {
		var breaches []string
		for _, item := range limits.Spec.Limits {
			switch item.Type {
			case corev1.LimitTypePod:
				breaches = append(breaches, breachesOf(item, "the pod", podResources(pod))...)
			case corev1.LimitTypeContainer:
				for _, c := range slices.Concat(pod.InitContainers, pod.Containers) {
					breaches = append(breaches, breachesOf(item, "container "+c.Name, c.Resources)...)
				}
			}
		}
		if len(breaches) > 0 {
			j.add(&j.w.Object, api.Finding{Code: LimitRangeViolated, Severity: api.Critical,
				Message: fmt.Sprintf("LimitRange %s refuses every new pod, so it cannot scale up: %s.", limits.Name, strings.Join(breaches, "; ")),
				Fix:     j.edit(&j.w.Object, "set requests and limits that are within LimitRange "+toJSON(limits.Name))})
		}
	}
}

func breachesOf(item corev1.LimitRangeItem, who string, resources corev1.ResourceRequirements) (breaches []string) {
	bounded := corev1.ResourceList{}
	fill(&bounded, item.Min, item.Max, item.Default, item.MaxLimitRequestRatio)
	for _, name := range slices.Sorted(maps.Keys(bounded)) {
		request, limit := resources.Requests[name], resources.Limits[name]
		least, hasMin := item.Min[name]
		most, hasMax := item.Max[name]
		ratio, hasRatio := item.MaxLimitRequestRatio[name]
		var breach string
		switch {
		case hasMin && request.Cmp(least) < 0:
			breach = fmt.Sprintf("requests %s of %s, under the minimum of %s", &request, name, &least)
		case (hasMax || hasRatio) && limit.IsZero():
			breach = fmt.Sprintf("has no %s limit", name)
		case hasMax && limit.Cmp(most) > 0:
			breach = fmt.Sprintf("has a %s limit of %s, over the maximum of %s", name, &limit, &most)
		case item.Type == corev1.LimitTypeContainer && !limit.IsZero() && request.Cmp(limit) > 0:
			breach = fmt.Sprintf("requests %s of %s, over the default limit of %s", &request, name, &limit)
		case hasRatio && float64(limit.MilliValue())*1000 > float64(request.MilliValue())*float64(ratio.MilliValue()):
			breach = fmt.Sprintf("has a %s limit of %s, more than %s times its request of %s", name, &limit, &ratio, &request)
		default:
			continue
		}
		breaches = append(breaches, who+" "+breach)
	}
	return breaches
}
