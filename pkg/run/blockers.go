package run

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/autoscale"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/target"
)

// checkAutoscaling finds what keeps any load from scaling the workload.
func (v *validation) checkAutoscaling(ctx context.Context, hpas []*autoscale.HPA) error {
	const ambiguous = "More than one HPA controls the workload's pods, so none of them scales it."
	switch {
	case len(hpas) == 0:
		return refuse(api.Fail, "Nothing scales the workload.", v.finding(api.NoAutoscaler,
			"No HPA in its namespace names it as its target; KEDA removes its own while a ScaledObject is paused or broken. To judge its traffic alone, pass --traffic-only.",
			v.Target.Kubectl("autoscale", "--min="+strconv.Itoa(int(max(1, v.workload.Replicas))), "--max="+strconv.Itoa(int(4*max(1, v.workload.Replicas))))))
	case len(hpas) > 1:
		return refuse(api.Fail, ambiguous, autoscale.Ambiguous(v.Target.ObjectRef, hpas))
	}
	v.hpa = hpas[0]
	ref := autoscale.Ref(v.hpa)

	var problems []error
	if condition, found := autoscale.Condition(v.hpa, autoscalingv2.ScalingActive, corev1.ConditionFalse); found && condition.Reason == "AmbiguousSelector" {
		problems = append(problems, refuse(api.Fail, ambiguous, v.finding(api.HPAAmbiguous,
			fmt.Sprintf("HPA %s reports: %s. Give each workload a selector that matches only its own pods.", v.hpa.Name, condition.Message), ref.Kubectl("describe"))))
	}
	if v.sample != nil {
		if missing := autoscale.MissingRequests(v.hpa, v.Target.ObjectRef, &v.sample.Spec); len(missing) > 0 {
			if !v.requestsCanBeSet() {
				for i := range missing {
					missing[i].Fix = v.Target.Kubectl("scale-sentry audit hpa") + "   # gives the fix for sidecars and custom kinds"
				}
			}
			problems = append(problems, refuse(api.Fail, "A container lacks the request that its HPA needs.", missing...))
		}
	}
	if autoscale.MinReplicas(v.hpa) >= v.hpa.Spec.MaxReplicas {
		problems = append(problems, v.atMaxReplicas())
	}
	return allAtOnce(append(problems, v.checkMetricsAPIs(ctx))...)
}

// requestsCanBeSet reports whether `kubectl set resources` reaches every container that runs.
func (v *validation) requestsCanBeSet() bool {
	template := target.Template(v.workload.Object)
	return v.Target.BuiltIn() && template != nil && len(template.Spec.Containers) == len(autoscale.ResourceMetric{}.Containers(&v.sample.Spec))
}

func (v *validation) atMaxReplicas() error {
	most, ref, settings := v.hpa.Spec.MaxReplicas, autoscale.Ref(v.hpa), autoscale.SettingsOf(v.hpa)
	return refuse(api.Inconclusive, "The workload is already at its HPA's maximum, so there is no scale-up to time.", api.Finding{
		Code: api.HPAAtMaxReplicas, Object: ref.String(),
		Message: fmt.Sprintf("It has %d replicas, and the HPA allows %d to %d.", v.workload.Replicas, autoscale.MinReplicas(v.hpa), most),
		Fix:     settings.Apply(settings.MaxPatch(2 * max(most, v.workload.Replicas))),
	})
}

// checkMetricsAPIs refuses when no API serves any of the HPA's metrics. One is enough to scale up on.
// A metric that an API lacks for now is no ground: some exist only while there is traffic.
func (v *validation) checkMetricsAPIs(ctx context.Context) error {
	var missing []string
	var cause error
	for _, metric := range v.hpa.Spec.Metrics {
		name := "custom.metrics.k8s.io"
		switch metric.Type {
		case autoscalingv2.ResourceMetricSourceType, autoscalingv2.ContainerResourceMetricSourceType:
			name = "metrics.k8s.io/v1beta1"
		case autoscalingv2.ExternalMetricSourceType:
			name = "external.metrics.k8s.io/v1beta1"
		}
		if slices.Contains(missing, name) {
			continue
		}
		if cause = v.cluster.Serves(ctx, name); !apierrors.IsNotFound(cause) && !apierrors.IsServiceUnavailable(cause) {
			return nil
		}
		missing = append(missing, name)
	}
	if len(missing) == 0 {
		return nil
	}
	return refuse(api.Inconclusive, "The cluster has no metrics for the HPA to act on.", api.Finding{
		Code: api.MetricsUnavailable, Object: autoscale.Ref(v.hpa).String(),
		Message: fmt.Sprintf("The HPA's metrics come from %s, and %v. CPU and memory need metrics-server; other metrics need an adapter.", strings.Join(missing, " and "), cause),
		Fix:     "kubectl get apiservices | grep metrics",
	})
}
