package run

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/agentpod"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/analyze"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/autoscale"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/fleet"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/record"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/store"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/target"
)

// The defaults of a validation.
const (
	DefaultSLA    = 2 * time.Minute
	DefaultMaxRPS = 2000
	// DefaultSettleTimeout covers the HPA's default five minutes before it scales down, twice.
	DefaultSettleTimeout = 10 * time.Minute
)

// tidyLimit bounds each of cleaning up and storing, when the API server does not answer.
const tidyLimit = 20 * time.Second

// Validation is one run against a workload. Flags and manifests both become one of these.
type Validation struct {
	Target target.ID
	Traffic
	Destination
	// Disruption is nil when no pod is to be deleted.
	Disruption *Disruption
	// SLA is zero when only traffic is judged.
	SLA time.Duration
	// MaxRPS is the ceiling of a calibrated rate, and Recalibrate passes over a stored one.
	MaxRPS      float64
	Recalibrate bool
	// SettleTimeout bounds the wait for the workload to be at rest; zero does not wait.
	SettleTimeout time.Duration
	// Generators is how many pods share the load. Zero chooses by its peak rate.
	Generators int
	Options
}

// Options are what no manifest says.
type Options struct {
	Pods agentpod.Options
	// Owner, if set, takes the generators with it when it is deleted.
	Owner *metav1.OwnerReference
}

// validation is a Validation under way.
type validation struct {
	Validation
	*journal
	cluster  *kube.Cluster
	workload *target.Workload
	store    store.Store
	tracker  Tracker
	// carried starts as what the last run left, and ends as what this one leaves.
	carried api.Carried

	// What the checks found.
	pods    []corev1.Pod
	service *corev1.Service
	sample  *corev1.PodTemplateSpec
	hpa     *autoscale.HPA
	route   *record.Route
	fleet   *fleet.Fleet
	holder  string
	rate    plannedRate
	// usageErr is why pod metrics cannot be read, if they cannot.
	usageErr error
	// sentLoad is set once any load may have reached the workload.
	sentLoad bool
}

// Validate loads a workload from inside its cluster and judges what happens. It returns an error only
// if the run did not begin; whatever goes wrong later is in the result.
func Validate(ctx context.Context, env Env, cluster *kube.Cluster, spec Validation) (*api.Result, error) {
	if err := spec.check(); err != nil {
		return nil, err
	}
	v := &validation{Validation: spec, cluster: cluster, tracker: env.Tracker}
	var readErr error
	v.workload, readErr = target.Get(ctx, cluster, spec.Target)
	if readErr != nil && !apierrors.IsForbidden(readErr) && !errors.Is(readErr, target.ErrUnsupported) {
		return nil, readErr
	}
	var err error
	if v.journal, err = openJournal(env, record.Run{
		Command: "validate", Context: cluster.Context, Target: &spec.Target.ObjectRef, SLA: spec.SLA, MaxP99: spec.MaxP99,
	}); err != nil {
		return nil, err
	}
	if readErr != nil {
		return v.close(ctx, v.explainUnread(ctx, readErr)), nil
	}
	v.store = store.Store{Cluster: cluster, Workload: v.workload, HistoryElsewhere: env.Tracker != nil}
	v.carried = v.store.Carried()
	if err := v.applyPlan(); err != nil {
		return v.close(ctx, err), nil
	}
	v.recordPlan(v.journal)
	if env.DryRun {
		return v.dryRun(ctx), nil
	}

	// Watches outlive an interruption: they have the last requests still to record.
	watching, stopWatching := context.WithCancel(context.WithoutCancel(ctx))
	result := v.close(ctx, v.run(ctx, watching))
	stopWatching()
	v.tidy(context.WithoutCancel(ctx), result)
	return result, nil
}

func (v *validation) run(ctx, watching context.Context) error {
	if err := v.preflight(ctx); err != nil {
		return err
	}
	if err := v.announce(ctx); err != nil {
		return err
	}
	v.tellPending(ctx)
	if err := v.watch(watching); err != nil {
		return err
	}
	if err := v.awaitRest(ctx); err != nil {
		return err
	}
	defer v.audit(ctx)()
	if err := v.fleet.Start(ctx, watching, v.Spec, v.journal, func(reason string) { v.console.Say("Waiting for the generator: %s", reason) }); err != nil {
		return v.explainFleet(err)
	}
	v.tellRunning(ctx)
	if v.rate.source == api.RateCalibrated {
		if err := v.calibrate(ctx); err != nil {
			return err
		}
	}
	return v.sendLoad(ctx)
}

func (v *validation) announce(ctx context.Context) error {
	v.console.Say("Context    %s", v.cluster.Context)
	v.console.Say("Namespace  %s", v.Target.Namespace)
	if v.SLA > 0 {
		v.console.Say("Workload   %s, HPA %s (%d to %d replicas), SLA %s", v.Target.TypeName(), v.hpa.Name, autoscale.MinReplicas(v.hpa), v.hpa.Spec.MaxReplicas, v.SLA)
	} else {
		v.console.Say("Workload   %s, judged on traffic only", v.Target.TypeName())
	}
	v.console.Say("URL        %s", v.route.URL)
	if v.route.Via != nil {
		v.console.Say("Edge       %s, by %s", v.route.Dial, v.route.Via.TypeName())
	}
	if v.Disruption != nil {
		v.console.Say("Deletion   one pod, %s after the peak load begins, if %d are healthy", v.Disruption.After, v.Disruption.MinReplicas)
	}
	v.console.Say("Load       %s", v.describeLoad())
	if count := v.fleet.Size(); count > 1 {
		v.console.Say("Generators %d", count)
	}
	return v.console.Confirm(ctx, "Send this load?")
}

// tidy removes the generators and stores the result. Neither can change it any more.
func (v *validation) tidy(ctx context.Context, result *api.Result) {
	if v.fleet != nil {
		removing, cancel := context.WithTimeout(ctx, tidyLimit)
		defer cancel()
		if err := v.fleet.Remove(removing); err != nil {
			v.console.Say("Clean-up: %v", err)
		}
	}
	// A run that did not get to the workload says nothing about it.
	if !v.sentLoad && (result.Verdict == api.Error || result.Interrupted) {
		return
	}
	summary := result.Summarize(v.cluster.Clock.Now())
	if v.sentLoad {
		v.carried.LoadEndedAt = summary.FinishedAt
	}
	v.correctCalibration(result)
	v.keepKnee(result, summary.FinishedAt)
	summary.Carried = v.carried
	storing, cancel := context.WithTimeout(ctx, tidyLimit)
	defer cancel()
	v.tellDisruption(storing, result)
	for _, err := range v.store.Save(storing, summary, result.Reason) {
		v.console.Say("Note: %v", err)
	}
}

func (v *validation) finding(code api.Code, message, fix string) api.Finding {
	return api.Finding{Code: code, Object: v.Target.String(), Message: message, Fix: fix}
}

func (v *validation) notChecked(message string) {
	v.Add(&record.Findings{Findings: []api.Finding{{Code: api.NotChecked, Severity: api.Info, Object: v.Target.String(), Message: message}}})
}

// broken returns an error once a generator is lost.
func (v *validation) broken() error {
	if why := ask(v.journal, (*analyze.Analysis).Broken); why != "" {
		return refuse(api.Inconclusive, analyze.GeneratorLost, v.finding(analyze.GeneratorLimited, "The "+why+".", ""))
	}
	return nil
}
