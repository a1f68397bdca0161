package scalevalidation

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

// For is a validation of a workload that says nothing more, and so leaves the rate to calibration.
func For(workload api.ObjectRef, sla time.Duration) *ScaleValidation {
	return &ScaleValidation{
		TypeMeta:   metav1.TypeMeta{APIVersion: Group + "/" + Version, Kind: Kind},
		ObjectMeta: metav1.ObjectMeta{Name: workload.Name, Namespace: workload.Namespace},
		Spec: Spec{
			TargetRef: TargetRef{APIVersion: workload.APIVersion, Kind: workload.Kind, Name: workload.Name},
			SLA:       metav1.Duration{Duration: sla}, Load: Load{Calibrate: true},
		},
	}
}

// Ref names the validation.
func (v *ScaleValidation) Ref() api.ObjectRef {
	return api.ObjectRef{APIVersion: v.APIVersion, Kind: Kind, Namespace: v.Namespace, Name: v.Name}
}

// Workload names its target.
func (v *ScaleValidation) Workload() api.ObjectRef {
	ref := v.Spec.TargetRef
	return api.ObjectRef{APIVersion: ref.APIVersion, Kind: ref.Kind, Namespace: v.Namespace, Name: ref.Name}
}

// FromAnnotations returns the validation that a workload's annotations ask for, or nil if they ask for none.
func FromAnnotations(workload api.ObjectRef, annotations map[string]string) (v *ScaleValidation, p Problems) {
	read := func(key, fallback string) (path, value string) {
		key = Group + "/" + key
		return "metadata.annotations[" + key + "]", cmp.Or(strings.TrimSpace(annotations[key]), fallback)
	}
	if _, enabled := read("enabled", ""); !strings.EqualFold(enabled, "true") {
		return nil, nil
	}
	path, text := read("sla", "5m")
	sla, err := time.ParseDuration(text)
	if err != nil || sla <= 0 {
		p.add(path, "must be a duration above 0, such as 90s, not %.*q", mostQuoted, text)
	}
	path, text = read("base-rps", "50")
	rps, err := strconv.ParseFloat(text, 64)
	if err != nil {
		p.add(path, "must be a number, not %.*q", mostQuoted, text)
	} else {
		p.checkRate(path, rps)
	}
	v = For(workload, sla)
	v.Name, v.Spec.Load = workload.Name+"-shadow", Load{BaseRPS: &rps}
	if _, port := read("port", ""); port != "" {
		v.Spec.Target.Port = new(intstr.Parse(port))
	}
	return v, p
}
