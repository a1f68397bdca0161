package audit

import (
	"fmt"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/audit/model"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/autoscale"
)

// judgeMetrics asks whether the pods let the autoscaler compute its metrics, and pass their targets.
func (j *scaling) judgeMetrics(s *scaler, next *corev1.PodSpec) {
	metrics := autoscale.ResourceMetrics(s.HPA)
	if len(metrics) > 0 && j.snapshot.MetricsAPIError != "" {
		j.add(&s.Object, api.Finding{Code: api.MetricsUnavailable, Severity: api.Critical, Fix: "kubectl get apiservice v1beta1.metrics.k8s.io",
			Message: fmt.Sprintf("It scales on %s, but the metrics API does not answer (%s). Install or repair metrics-server.", metrics[0].Resource, j.snapshot.MetricsAPIError)})
	}
	// The HPA reads the pods that run, and one without a request is enough to stop it.
	var specs []*corev1.PodSpec
	for _, pod := range j.w.activePods() {
		specs = append(specs, pod.Spec)
	}
	// A LimitRange that we cannot see may fill in what the template lacks.
	if next != nil && !j.unlisted(model.KindLimitRange) {
		specs = append(specs, next)
	}
	if len(specs) == 0 {
		return
	}
	if !slices.Contains(j.found, api.MissingResourceRequests) {
		j.judgeRequests(s, specs, next)
	}
	for _, metric := range metrics {
		j.judgeTarget(s, metric, specs[len(specs)-1])
	}
}

func (j *scaling) judgeRequests(s *scaler, specs []*corev1.PodSpec, next *corev1.PodSpec) {
	for _, spec := range slices.Backward(specs) {
		findings := autoscale.MissingRequests(s.HPA, j.w.ObjectRef, spec)
		if len(findings) == 0 {
			continue
		}
		finding := findings[0]
		for _, more := range findings[1:] {
			finding.Message += " " + more.Message
		}
		switch {
		case j.w.Template == nil:
			finding.Fix = j.edit(&j.w.Object, "give those containers a request")
		case len(autoscale.MissingRequests(s.HPA, j.w.ObjectRef, next)) == 0:
			finding.Message += " New pods will have it."
			finding.Fix = j.w.Kubectl("rollout restart")
		default:
			finding.Fix = j.fixRequests(s, next)
		}
		j.add(&j.w.Object, finding)
		return
	}
}

// fixRequests patches the template. It cannot reach an injected sidecar, which only its injector can size.
func (j *scaling) fixRequests(s *scaler, pod *corev1.PodSpec) string {
	lacks := map[string]map[corev1.ResourceName]string{}
	for _, metric := range autoscale.ResourceMetrics(s.HPA) {
		if _, missing := metric.Request(pod); metric.Utilization > 0 {
			for _, name := range missing {
				if lacks[name] == nil {
					lacks[name] = map[corev1.ResourceName]string{}
				}
				lacks[name][metric.Resource] = metric.StartingRequest()
			}
		}
	}
	var fields, fixes []string
	patchAll := func(field string, containers []corev1.Container) {
		var patches []string
		for _, c := range containers {
			if lacks[c.Name] != nil {
				patches = append(patches, fmt.Sprintf(`{"name":%s,"resources":{"requests":%s}}`, toJSON(c.Name), toJSON(lacks[c.Name])))
				delete(lacks, c.Name)
			}
		}
		if len(patches) > 0 {
			fields = append(fields, fmt.Sprintf(`%q:[%s]`, field, strings.Join(patches, ",")))
		}
	}
	patchAll("containers", j.w.Template.Spec.Containers)
	patchAll("initContainers", j.w.Template.Spec.InitContainers)
	if len(fields) > 0 {
		fixes = append(fixes, j.patchPod(j.w, "{"+strings.Join(fields, ",")+"}"))
	}
	if len(lacks) > 0 {
		fixes = append(fixes, j.edit(&s.Object, fmt.Sprintf("scale on a ContainerResource metric of container %q, or have the injector give its sidecar a request", pod.Containers[0].Name)))
	}
	return strings.Join(fixes, "\n")
}

func (j *scaling) judgeTarget(s *scaler, metric autoscale.ResourceMetric, pod *corev1.PodSpec) {
	if len(metric.Containers(pod)) == 0 {
		finding := api.Finding{Code: api.MetricsUnavailable, Severity: api.Critical, Fix: j.edit(&s.Object, "name a container that the pods have"),
			Message: fmt.Sprintf("It scales on the %s of container %s, which the pods of %s do not have.", metric.Resource, metric.Container, j.w.title())}
		if len(j.w.activePods()) == 0 {
			finding.Severity = api.Warning // It may yet be injected.
		}
		j.add(&s.Object, finding)
		return
	}
	request, missing := metric.Request(pod)
	limit, limited := metric.Limit(pod)
	factor := 1 + autoscale.Tolerance(s.HPA)
	needed := metric.PerPodTarget(pod) * factor
	const roundingError = 1e-9
	if !limited || metric.Utilization > 0 && len(missing) > 0 || limit > needed*(1+roundingError) {
		return
	}
	amount := func(value float64) string {
		if metric.Resource == corev1.ResourceCPU {
			return fmt.Sprintf("%.0fm", value*1000)
		}
		return fmt.Sprintf("%.0fMi", value/(1<<20))
	}
	// A target at 70% of the limit leaves the pods room while new ones start.
	target, better := amount(metric.AverageValue), "averageValue to "+amount(limit*0.7)
	if metric.Utilization > 0 {
		target, better = fmt.Sprintf("%d%% of a %s request", metric.Utilization, amount(request)), fmt.Sprintf("averageUtilization to %.0f", math.Floor(70*limit/request))
	}
	finding := api.Finding{Code: HPATargetUnreachable, Severity: api.Critical, Fix: j.edit(&s.Object, fmt.Sprintf("lower the %s target's %s, or raise the limit", metric.Resource, better)),
		Message: fmt.Sprintf("It scales up once a pod uses more than %s of %s (%s, times %.4g for tolerance), but the limit is %s.", amount(needed), metric.Resource, target, factor, amount(limit))}
	if len(s.HPA.Spec.Metrics) > 1 {
		finding.Severity = api.Warning // Another metric can still scale it.
	}
	j.add(&s.Object, finding)
}
