package audit

import (
	"fmt"
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/autoscale"
)

func (j *scaling) explained(codes ...api.Code) bool {
	return slices.ContainsFunc(j.found, func(code api.Code) bool { return slices.Contains(codes, code) })
}

// judgeConditions passes on what the controller says, where no other finding has the cause.
func (j *scaling) judgeConditions(s *scaler) {
	if !j.snapshot.Live || j.explained(HPAScalingDisabled) {
		return
	}
	quote := func(code api.Code, severity api.Severity, c autoscalingv2.HorizontalPodAutoscalerCondition) {
		j.add(&s.Object, api.Finding{Code: code, Severity: severity, Fix: autoscale.Ref(s.running).Kubectl("describe"),
			Message: fmt.Sprintf("Its %s condition is %s (%s): %s.", c.Type, c.Status, c.Reason, strings.TrimSuffix(c.Message, "."))})
	}
	unable, isUnable := autoscale.Condition(s.running, autoscalingv2.AbleToScale, corev1.ConditionFalse)
	inactive, isInactive := autoscale.Condition(s.running, autoscalingv2.ScalingActive, corev1.ConditionFalse)
	limited, isLimited := autoscale.Condition(s.running, autoscalingv2.ScalingLimited, corev1.ConditionTrue)
	switch {
	case s.NotReady != "":
		if !j.explained(api.MissingResourceRequests, api.HPAAmbiguous) {
			j.add(&s.Object, api.Finding{Code: HPACannotScale, Severity: api.Critical, Message: "KEDA says that it is not Ready: " + s.NotReady, Fix: s.Kubectl("describe")})
		}
	case isUnable:
		quote(HPACannotScale, api.Critical, unable)
	case isInactive:
		if code, severity, fresh := j.whyInactive(inactive.Reason); fresh {
			quote(code, severity, inactive)
		}
	case isLimited && limited.Reason == "TooManyReplicas" && !j.explained(HPAMinEqualsMax):
		_, most := s.settings().Bounds()
		message := fmt.Sprintf("Its metrics ask for more than its %s of %d", most, s.HPA.Spec.MaxReplicas)
		for _, reading := range autoscale.Readings(s.running) {
			message += fmt.Sprintf("; %s is %s against a target of %s", reading.Name, reading.Current, reading.Target)
		}
		j.add(&s.Object, api.Finding{Code: api.HPAAtMaxReplicas, Severity: api.Warning, Message: message + ".", Fix: j.raiseMaximum(s)})
	case isLimited && limited.Reason == "ScaleUpLimit" && !j.explained(api.HPAPolicyLimited):
		quote(api.HPAPolicyLimited, api.Info, limited)
	}
}

// whyInactive classes the reason of a ScalingActive condition that is False.
func (j *scaling) whyInactive(reason string) (code api.Code, severity api.Severity, fresh bool) {
	switch {
	case reason == "ScalingDisabled": // At 0 replicas, where KEDA takes over.
		return "", "", false
	case reason == "AmbiguousSelector":
		return api.HPAAmbiguous, api.Critical, !j.explained(api.HPAAmbiguous, HPASelectorOverlap)
	case reason == "FailedGetResourceMetric", reason == "FailedGetContainerResourceMetric":
		// The metrics API answers, and every pod lacks readings for its first half minute.
		return api.MetricsUnavailable, api.Warning, !j.explained(api.MissingResourceRequests, api.MetricsUnavailable)
	case strings.HasSuffix(reason, "Metric"):
		return api.MetricsUnavailable, api.Critical, true
	default:
		return HPACannotScale, api.Critical, true
	}
}
