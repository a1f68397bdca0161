package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/analyze"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api/scalevalidation"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/fleet"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/store"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/target"
)

// The findings that stop a manifest from being run.
const (
	SpecInvalid     api.Code = "SpecInvalid"
	ScheduleInvalid api.Code = "ScheduleInvalid"
	SecretMissing   api.Code = "SecretMissing"
)

// Manifest is a ScaleValidation from a file, the cluster or a workload's annotations, with the flags applied.
type Manifest struct {
	*scalevalidation.ScaleValidation
	// Problems, if there are any, keep it from being run.
	Problems scalevalidation.Problems
	// File and Line say where it begins, if it came from a file.
	File string
	Line int
	// Stored is nil unless it is an object in the cluster.
	Stored  *store.Object
	Options Options
}

// Validation is what the manifest asks for. Its target has no resource yet: see Resolve.
func (m Manifest) Validation() Validation {
	s := m.Spec
	v := Validation{
		Target: target.ID{ObjectRef: m.Workload()}, Options: m.Options, Generators: s.Load.Generators,
		MaxRPS: ptr.Deref(s.Load.MaxRPS, DefaultMaxRPS), Recalibrate: s.Load.Recalibrate,
		SettleTimeout: ptr.Deref(s.SettleTimeout, metav1.Duration{Duration: DefaultSettleTimeout}).Duration,
	}
	v.Traffic = Traffic{Spec: s.LoadSpec(), Shape: s.Shape(), MaxP99: s.MaxP99.Duration, KeepGoing: s.KeepGoing}
	v.Plan, _ = s.Order() // Its problems are among the manifest's.
	v.Destination = destinationOf(s.Target)
	if v.SLA = s.SLA.Duration; s.TrafficOnly {
		v.SLA = 0
	}
	if d := s.Disruption; d.InjectPodDeletion {
		v.Disruption = &Disruption{After: d.TriggerDelay.Duration, MinReplicas: cmp.Or(d.MinReplicasForChaos, DefaultMinReplicasForChaos)}
	}
	return v
}

func destinationOf(t scalevalidation.Target) Destination {
	d := Destination{
		Path: t.Path(), Scheme: t.Scheme, Port: target.PortQuery{Service: t.Service}, Host: t.Host,
		FromProbe: t.Mode == scalevalidation.AutoDiscoverProbe, NetworkPath: cmp.Or(api.NetworkPath(t.NetworkPath), api.ClusterIP),
	}
	if t.Port != nil && t.Port.String() != "0" {
		d.Port.Port = t.Port.String()
	}
	if t.TLS != nil {
		d.Scheme = "https"
		if ref := t.TLS.CABundle.ConfigMapRef; ref.Name != "" {
			d.CABundle = &corev1.ConfigMapKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: ref.Name}, Key: ref.Key}
		}
	}
	return d
}

// Resolve is Validation with the target's kind looked up in the cluster.
func (m Manifest) Resolve(cluster *kube.Cluster) (Validation, error) {
	v := m.Validation()
	mapping, err := cluster.Mapper.RESTMapping(schema.GroupKind{Group: v.Target.Group(), Kind: v.Target.Kind})
	if meta.IsNoMatchError(err) {
		return v, refuse(api.Error, "The cluster has no such kind of workload.", api.Finding{
			Code: TargetUnsupported, Object: v.Target.String(), Fix: "kubectl api-resources --namespaced",
			Message: fmt.Sprintf("spec.targetRef names the kind %s in %s, which the cluster does not serve.", v.Target.Kind, v.Target.APIVersion),
		})
	}
	if err != nil {
		return v, err
	}
	v.Target.Resource = mapping.Resource
	v.Target.APIVersion, v.Target.Kind = mapping.GroupVersionKind.ToAPIVersionAndKind()
	return v, nil
}

// Check returns the refusal of a manifest that cannot be run whatever the cluster says, or nil.
func (m Manifest) Check() *api.Result {
	if len(m.Problems) == 0 {
		err := m.Validation().check()
		if err == nil {
			return nil
		}
		m.Problems = scalevalidation.Problems{{Path: "spec.load", Message: err.Error()}}
	}
	where := m.Ref().String()
	if m.File != "" {
		where = fmt.Sprintf("%s:%d", m.File, m.Line)
	}
	reason := fmt.Sprintf("%s: %v", where, m.Problems[0])
	if len(m.Problems) > 1 {
		reason += fmt.Sprintf(" (and %d more)", len(m.Problems)-1)
	}
	var findings []api.Finding
	for _, problem := range m.Problems {
		finding := api.Finding{Code: SpecInvalid, Object: m.Ref().String(), Message: problem.Error(), File: m.File, Line: m.Line}
		if problem.InSchedule() {
			finding.Code = ScheduleInvalid
		}
		findings = append(findings, finding)
	}
	return m.Refused(refuse(api.Error, reason, findings...))
}

// Refused is the result of a run that could not begin.
func (m Manifest) Refused(cause error) *api.Result {
	if errors.Is(cause, context.Canceled) {
		cause = errors.New("interrupted")
	}
	result, refused := api.NewResult(), refuse(api.Error, cause.Error())
	errors.As(cause, &refused)
	result.Judge(refused.Verdict, refused.Reason)
	result.Add(refused.Findings...)
	result.Validation = new(m.Ref())
	return result
}

// Describe is the dry run that needs no cluster.
func (m Manifest) Describe() *api.Result {
	result, err := Describe(m.Validation())
	if err != nil {
		return m.Refused(err)
	}
	if m.Spec.Load.Plan.AwaitsTrace() {
		leaveOpen(result.DryRun, m.Validation().Plan, "with a trace that is read from its Secret")
	}
	return m.label(result)
}

func (m Manifest) label(result *api.Result) *api.Result {
	result.Validation = new(m.Ref())
	if timetable, _ := m.Spec.Timetable(); timetable != nil && result.DryRun != nil {
		if result.DryRun.Schedule = timetable.String(); m.Spec.Suspend {
			result.DryRun.Schedule += ", suspended"
		}
	}
	return result
}

// Busy reports whether another run has the workload.
func (m Manifest) Busy(ctx context.Context, cluster *kube.Cluster) bool {
	_, err := fleet.Vacant(ctx, cluster, m.Workload())
	return errors.As(err, new(*fleet.BusyError))
}

// validate is Validate with every failure as a result.
func (m Manifest) validate(ctx context.Context, env Env, cluster *kube.Cluster) *api.Result {
	if refused := m.Check(); refused != nil {
		return refused
	}
	m, err := m.withSecrets(ctx, cluster)
	if err != nil {
		return m.Refused(err)
	}
	if m.Problems = m.ScaleValidation.Check(); len(m.Problems) > 0 { // In what the Secrets held.
		return m.Check()
	}
	v, err := m.Resolve(cluster)
	if err != nil {
		return m.Refused(err)
	}
	result, err := Validate(ctx, env, cluster, v)
	if apierrors.IsNotFound(err) {
		err = refuse(api.Error, err.Error(), api.Finding{Code: analyze.TargetNotReady, Object: v.Target.String(), Message: "spec.targetRef names a workload that does not exist."})
	}
	if err != nil {
		return m.Refused(err)
	}
	return m.label(result)
}
