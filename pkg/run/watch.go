package run

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/analyze"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/observe"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/record"
)

// readyLimit is how long pods that are not Ready are waited for. Longer rarely helps.
const readyLimit = 2 * time.Minute

func (v *validation) observer() *observe.Observer {
	return &observe.Observer{Cluster: v.cluster, Workload: v.workload, Sink: v.journal}
}

// watch starts recording the workload, until watching ends.
func (v *validation) watch(watching context.Context) error {
	observer := v.observer()
	var watches errgroup.Group
	optional := func(unknown string, start func() error) {
		watches.Go(func() error {
			err := start()
			if apierrors.IsForbidden(err) {
				v.notChecked(unknown)
				return nil
			}
			return err
		})
	}
	watches.Go(func() error { return observer.Replicas(watching) })
	watches.Go(func() error { return observer.Pods(watching) })
	optional("When pods entered the Service's endpoints is not known: that needs the right to list and watch endpointslices.discovery.k8s.io.",
		func() error { return observer.Endpoints(watching, v.route.Service.Name) })
	if v.SLA > 0 {
		watches.Go(func() error { return observer.Autoscaler(watching, v.hpa.Name, &v.sample.Spec) })
		optional("Quota refusals and image pulls are not known: they need the right to list and watch events.",
			func() error { return observer.Notices(watching, v.hpa.Name) })
	}
	if err := watches.Wait(); err != nil {
		return fmt.Errorf("watch %s: %w", v.Target, err)
	}
	observer.Pulse(watching)
	if v.SLA > 0 && v.usageErr == nil {
		v.usageErr = observer.Usage(watching)
	}
	if ended := v.carried.LoadEndedAt; !ended.IsZero() {
		v.Add(&record.EarlierLoad{Ended: v.Now() + min(0, ended.Sub(v.cluster.Clock.Now()))})
	}
	return nil
}

// awaitRest waits for a workload that is starting, rolling out or coming down from an earlier load,
// so that a run that is repeated measures the same thing.
func (v *validation) awaitRest(ctx context.Context) error {
	var told analyze.Unrest
	var code api.Code
	var since, toldAt time.Duration
	for began := v.Now(); ; {
		unrest := ask(v.journal, (*analyze.Analysis).Unrest)
		if unrest == nil || v.SettleTimeout == 0 && unrest.Code == analyze.TargetNotSteady {
			break
		}
		if unrest.Code != code {
			code, since = unrest.Code, v.Now()
		}
		switch {
		case unrest.Code == analyze.TargetNotReady && (v.Now()-since >= readyLimit || v.Now()-began >= v.SettleTimeout):
			return refuse(api.Error, "The workload is not Ready.", v.finding(unrest.Code,
				fmt.Sprintf("After %s, %s.", (v.Now()-since).Round(time.Second), unrest.Message), v.Target.Kubectl("describe")))
		case v.Now()-began >= v.SettleTimeout:
			return refuse(api.Inconclusive, "The workload did not come to rest, so no load was sent.", v.finding(unrest.Code,
				fmt.Sprintf("After %s, %s.", v.SettleTimeout, unrest.Message), fmt.Sprintf("--settle-timeout %s   # or 0, to start as it is", 2*v.SettleTimeout)))
		case *unrest != told && (toldAt == 0 || v.Now()-toldAt > 5*time.Second):
			toldAt, told = v.Now(), *unrest
			v.console.Say("Waiting up to %s for the workload to be at rest: %s.", (v.SettleTimeout - v.Now() + began).Round(time.Second), unrest.Message)
		}
		if !kube.Pause(ctx, awaitPoll) {
			return ctx.Err()
		}
	}
	if v.workload.Replicas = ask(v.journal, (*analyze.Analysis).Replicas); v.SLA > 0 && v.workload.Replicas >= v.hpa.Spec.MaxReplicas {
		return v.atMaxReplicas()
	}
	return nil
}
