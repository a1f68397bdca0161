package run

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/analyze"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/autoscale"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/target"
)

// plannedRate is the rate of a flat load. It is zero until a calibration has found it.
type plannedRate struct {
	rps    float64
	source api.RateSource
}

// check refuses what is wrong whatever the cluster says.
func (v Validation) check() error {
	switch {
	case v.Shape.ClosedLoop:
		return errors.New("--rps max is for `load`: a closed loop slows down with the workload, and so cannot time it")
	case v.Shape.RPS == 0 && !v.Shape.Flat() && v.Shape.Program == nil:
		return fmt.Errorf("--pattern %s needs --rps, the rate that it starts from", v.Shape.Pattern)
	}
	if _, err := load.ParseURL("http://service/" + strings.TrimPrefix(v.Path, "/")); err != nil {
		return fmt.Errorf("--path: %w", err)
	}
	return cmp.Or(v.checkGenerators(), checkLoad(v.Spec, v.shapeAt(1)))
}

// untilSettled reports whether the load's length follows the scale-up.
func (v Validation) untilSettled() bool { return v.SLA > 0 && v.Shape.Flat() && v.Shape.Duration == 0 }

// shapeAt completes the shape, with rps as its rate unless one was given.
func (v Validation) shapeAt(rps float64) load.Shape {
	shape := v.Shape
	if v.SLA == 0 {
		shape, _ = v.withDefaults()
	}
	if shape.RPS == 0 && shape.Program == nil {
		shape.RPS = rps
	}
	switch {
	case v.untilSettled():
		shape.Duration = analyze.FlatLoadBound(v.SLA)
	case shape.Duration == 0:
		shape.Duration = max(v.SLA, lastSpikeEnd(shape))
	}
	return v.shared(shape)
}

func (v *validation) shape() load.Shape { return v.covering(v.shapeAt(v.rate.rps)) }

func (v *validation) describeLoad() string {
	switch text := describeShape(v.shape(), v.untilSettled()); v.rate.source {
	case api.RateCalibrated:
		return fmt.Sprintf("a rate found by calibration, at most %g requests/s", v.MaxRPS)
	case api.RateReused:
		return text + " (the rate of an earlier calibration; --recalibrate finds it anew)"
	default:
		return text
	}
}

// planRate decides where the rate comes from.
func (v *validation) planRate() error {
	stored := v.carried.Calibration
	switch {
	case v.SLA == 0 || v.Shape.RPS > 0 || v.Plan != nil:
		_, v.rate.source = v.withDefaults()
		return nil
	case stored != nil && stored.Fingerprint == v.fingerprint() && stored.RPS > 0 && stored.RPS <= v.MaxRPS && !v.Recalibrate:
		v.rate = plannedRate{stored.RPS, api.RateReused}
		return nil
	}
	v.rate.source = api.RateCalibrated
	switch {
	case !slices.ContainsFunc(autoscale.ResourceMetrics(v.hpa), func(m autoscale.ResourceMetric) bool { return m.Resource == corev1.ResourceCPU }):
		var names []string
		for _, metric := range v.hpa.Spec.Metrics {
			name, _ := autoscale.Describe(metric)
			names = append(names, name)
		}
		return v.rateRequired(fmt.Sprintf("HPA %s scales on %s, and only CPU can be calibrated against.", v.hpa.Name, strings.Join(names, " and ")))
	case apierrors.IsForbidden(v.usageErr):
		return v.rateRequired("Calibration reads the pods' CPU use, which needs the right to list pods.metrics.k8s.io.")
	case v.usageErr != nil:
		return v.rateRequired(fmt.Sprintf("Calibration reads the pods' CPU use, which failed: %v.", v.usageErr))
	}
	return nil
}

func (v *validation) rateRequired(why string) error {
	return refuse(api.Error, "The rate cannot be calibrated: pass --rps.", v.finding(analyze.RateRequired,
		why+" Pass a rate that takes the HPA well past its target.", "--rps RATE"))
}

// fingerprint covers what the cost of a request and the HPA's answer to it depend on.
// Header values stay out of it: they hold tokens, which change from run to run.
func (v *validation) fingerprint() string {
	template := target.Template(v.workload.Object)
	if template == nil && v.sample != nil {
		template = &corev1.PodTemplateSpec{}
		for _, container := range v.sample.Spec.Containers {
			container.VolumeMounts = nil // Their generated names differ from pod to pod.
			template.Spec.Containers = append(template.Spec.Containers, container)
		}
	}
	requests := slices.Clone(v.Spec.Requests)
	for i := range requests {
		requests[i].Headers = nil
	}
	return kube.Digest([]string{
		kube.Digest(template), kube.Digest(v.hpa.Spec), kube.Digest(requests), v.Spec.URL, string(v.Spec.Protocol), string(v.Spec.Renewal),
	})
}

// correctCalibration keeps a rate that proved too light from being reused for ever.
func (v *validation) correctCalibration(result *api.Result) {
	ours := v.rate.source == api.RateCalibrated || v.rate.source == api.RateReused
	if !ours || result.ScaleUp == nil || !result.Has(analyze.LoadTooLight) {
		return
	}
	v.carried.Calibration = nil
	if rps := result.ScaleUp.SuggestedRPS; rps > 0 && rps <= v.MaxRPS {
		v.carried.Calibration = &api.Calibration{RPS: rps, Fingerprint: v.fingerprint()}
	}
}
