package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/agentpod"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/analyze"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/autoscale"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/fleet"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/target"
)

// preflight finds everything that stands in the way of the run, and changes nothing.
func (v *validation) preflight(ctx context.Context) error {
	var hpas []*autoscale.HPA
	var accessErr, podsErr, hpasErr, busyErr error
	var checks sync.WaitGroup
	checks.Go(func() { accessErr = v.checkAccess(ctx) })
	checks.Go(func() { v.pods, podsErr = v.workload.Pods(ctx) })
	checks.Go(func() { busyErr = v.checkVacant(ctx) })
	checks.Go(func() { v.holder = v.cluster.User(ctx) })
	if v.SLA > 0 {
		checks.Go(func() { hpas, hpasErr = v.workload.Autoscalers(ctx) })
		checks.Go(func() { _, v.usageErr = v.observer().ListUsage(ctx) })
	}
	checks.Wait()
	problems := []error{busyErr, podsErr, hpasErr}

	v.sample = v.workload.Sample(v.pods)
	var autoscalingErr error
	if v.SLA > 0 && hpasErr == nil {
		autoscalingErr = v.checkAutoscaling(ctx, hpas)
	}
	problems = append(problems, autoscalingErr)
	if podsErr == nil && (v.sample == nil || v.workload.Replicas == 0) {
		problems = append(problems, refuse(api.Error, "The workload has no pods to load.", v.finding(analyze.TargetNotReady,
			"It has no pods, and an HPA does not scale up from zero.", v.Target.Kubectl("scale", "--replicas=1"))))
	} else if podsErr == nil {
		problems = append(problems, v.findRoute(ctx))
	}
	if autoscalingErr == nil && hpasErr == nil {
		problems = append(problems, v.planRate())
	}
	if busyErr == nil { // The other run's pod would count against a quota.
		problems = append(problems, v.planFleet(ctx))
	}
	if accessErr != nil { // It names all that was forbidden.
		problems = slices.DeleteFunc(problems, apierrors.IsForbidden)
	}
	return allAtOnce(append([]error{accessErr}, problems...)...)
}

func (v *validation) checkAccess(ctx context.Context) error {
	lacking := v.cluster.Lacking(ctx, v.Target.Namespace, v.Rights())
	if len(lacking) == 0 {
		return nil
	}
	finding := v.cluster.AccessFinding(ctx, v.Target.Namespace, lacking)
	reason := finding.Message
	if slices.ContainsFunc(lacking, func(right kube.Right) bool { return right.Resource == "pods/exec" }) {
		finding.Message += " With --image, pods/exec is not needed."
	}
	return refuse(api.Error, reason, finding)
}

// explainUnread is the refusal for a workload that may not be read, or is of no use.
func (v *validation) explainUnread(ctx context.Context, cause error) error {
	if errors.Is(cause, target.ErrUnsupported) {
		return refuse(api.Error, cause.Error(), v.finding(TargetUnsupported,
			"Name a Deployment, a StatefulSet, a ReplicaSet, or a custom resource whose scale subresource has a selector.", ""))
	}
	if err := v.checkAccess(ctx); err != nil {
		return err
	}
	return cause
}

func (v *validation) checkVacant(ctx context.Context) error {
	finished, err := fleet.Vacant(ctx, v.cluster, v.Target.ObjectRef)
	if finished.After(v.carried.LoadEndedAt) {
		v.carried.LoadEndedAt = finished
	}
	return v.explainFleet(err)
}

func (v *validation) planFleet(ctx context.Context) (err error) {
	host, _ := os.Hostname() // Without it the user's name has to do.
	shape := v.shape()
	order := fleet.Order{
		RunID: v.id, Workload: v.Target.ObjectRef, Holder: fmt.Sprintf("%s on %s", v.holder, host),
		Generators: shape.Share.Of, PeakRPS: fleet.Effort(v.Spec, shape), Work: shape.Warmup + shape.Duration + v.Spec.Timeout, Pods: v.Pods, Owner: v.Owner,
	}
	if v.rate.source == api.RateCalibrated {
		order.PeakRPS, order.Work = v.MaxRPS, order.Work+calibrationBound
	}
	v.fleet, err = fleet.Plan(ctx, v.cluster, order)
	return v.explainFleet(err)
}

func (v *validation) explainFleet(err error) error {
	var busy *fleet.BusyError
	switch {
	case errors.As(err, &busy):
		return refuse(api.Error, "Another run has the workload: "+busy.Error()+".", v.finding(RunInProgress,
			"Two loads at once would spoil both results. That run's Job goes away when it ends, or by itself if it was killed.", busy.Fix()))
	case errors.Is(err, agentpod.ErrNotStarted):
		message, fix := agentpod.Advise(err)
		return refuse(api.Error, "The generator cannot run.", v.finding(GeneratorNotStarted, message, fix))
	default:
		return err
	}
}
