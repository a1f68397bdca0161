package audit

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/autoscale"
)

// The codes of `audit drain`.
const (
	MissingReadinessProbe api.Code = "MissingReadinessProbe"
	MissingPreStop        api.Code = "MissingPreStop"
	PreStopExceedsGrace   api.Code = "PreStopExceedsGrace"
	RolloutDropsAllPods   api.Code = "RolloutDropsAllPods"
)

func (a *auditor) judgeDraining(ns *namespace) {
	services := newSelectorIndex(ns.services, func(s *corev1.Service) labels.Selector {
		if len(s.Spec.Selector) == 0 || s.Spec.Type == corev1.ServiceTypeExternalName || onlyMonitors(s) {
			return labels.Nothing()
		}
		return labels.SelectorFromSet(s.Spec.Selector)
	})
	for _, w := range ns.workloads {
		if !w.inScope || !w.serves() || len(w.Template.Spec.Containers) == 0 {
			continue
		}
		behind := matchingAny(services, w.labelSets())
		a.judgeReadiness(w, behind)
		// A headless Service has no proxy rules that lag behind a pod's deletion.
		a.judgePreStop(w, slices.DeleteFunc(behind, func(s *corev1.Service) bool { return s.Spec.ClusterIP == corev1.ClusterIPNone }))
		a.judgeGrace(w)
		a.judgeRollout(w)
	}
}

// onlyMonitors reports whether every port is named for metrics or profiling: no user's request depends on those.
func onlyMonitors(service *corev1.Service) bool {
	return len(service.Spec.Ports) > 0 && !slices.ContainsFunc(service.Spec.Ports, func(port corev1.ServicePort) bool {
		return !strings.Contains(port.Name, "metrics") && !strings.Contains(port.Name, "profiling") && !strings.Contains(port.Name, "pprof")
	})
}

// running lists the containers that last as long as the pod: native sidecars too.
func running(pod *corev1.PodSpec) []corev1.Container {
	return autoscale.ResourceMetric{}.Containers(pod)
}

// server guesses which container takes the Services' traffic, and on which port: nil if nothing tells.
func server(pod *corev1.PodSpec, services []*corev1.Service) (corev1.Container, *intstr.IntOrString) {
	var first *intstr.IntOrString
	for _, service := range services {
		for _, port := range service.Spec.Ports {
			target := port.TargetPort
			if target == (intstr.IntOrString{}) {
				target = intstr.FromInt32(port.Port)
			}
			if port.Protocol != "" && port.Protocol != corev1.ProtocolTCP {
				continue
			}
			for _, container := range pod.Containers {
				if slices.ContainsFunc(container.Ports, func(p corev1.ContainerPort) bool {
					return target == intstr.FromInt32(p.ContainerPort) || target == intstr.FromString(p.Name)
				}) {
					return container, &target
				}
			}
			if first == nil && target.Type == intstr.Int {
				first = &target
			}
		}
	}
	return pod.Containers[0], first
}

func serviceNames(services []*corev1.Service) string {
	return listOf(services, func(s *corev1.Service) string { return "Service " + s.Name })
}

func (a *auditor) judgeReadiness(w *workload, services []*corev1.Service) {
	pod := &w.Template.Spec
	if slices.ContainsFunc(running(pod), func(c corev1.Container) bool { return c.ReadinessProbe != nil }) {
		return
	}
	container, port := server(pod, services)
	finding := api.Finding{Code: MissingReadinessProbe, Severity: api.Info,
		Message: "No container has a readiness probe, so rollouts and budgets count a pod as healthy once it has started."}
	// Such a Service sends traffic whatever a probe says.
	if gated := slices.DeleteFunc(slices.Clone(services), func(s *corev1.Service) bool { return s.Spec.PublishNotReadyAddresses }); len(gated) > 0 {
		finding.Severity = api.Warning
		finding.Message = fmt.Sprintf("No container has a readiness probe, so a pod gets traffic from %s once it has started, whether it can answer or not.", serviceNames(gated))
	}
	if port == nil {
		finding.Fix = a.edit(&w.Object, "add a readinessProbe that passes once the pod can do its work")
	} else {
		finding.Fix = a.patchPod(w, fmt.Sprintf(`{"containers":[{"name":%s,"readinessProbe":{"tcpSocket":{"port":%s}}}]}`, toJSON(container.Name), toJSON(port)))
	}
	a.report(w.subject(), finding)
}
