package run

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/plan"
)

// The modes of a dry run.
const (
	DryRunClient = "client"
	DryRunServer = "server"
)

// Describe checks a validation with no cluster, and says what it would do.
func Describe(spec Validation) (*api.Result, error) {
	if err := spec.check(); err != nil {
		return nil, err
	}
	v := &validation{Validation: spec, rate: plannedRate{source: api.RateCalibrated}}
	kneeUnknown := v.Plan != nil && v.Plan.NeedsKnee && v.Plan.KneeRPS == 0
	if kneeUnknown { // Any will do for checking the rest.
		v.carried.Knee = &api.StoredKnee{RPS: DefaultRPS}
	}
	if err := v.applyPlan(); err != nil {
		return nil, err
	}
	if v.SLA == 0 || v.Shape.RPS > 0 || v.Plan != nil {
		_, v.rate.source = v.withDefaults()
	}
	result := api.NewResult()
	result.Judge(api.Pass, "The validation is well formed. This was a dry run with no cluster, so it says nothing of the workload.")
	if result.DryRun = v.describe(DryRunClient); kneeUnknown {
		leaveOpen(result.DryRun, v.Plan, "scaled to the knee that is stored on the workload")
	}
	return result, nil
}

// leaveOpen takes back the figures of a plan that depend on something in the cluster.
func leaveOpen(dryRun *api.DryRun, order *plan.Order, how string) {
	dryRun.Description, dryRun.Load.PeakRPS, dryRun.Load.Seconds = "plan "+order.Plan.Identifier+", "+how, 0, 0
}

// dryRun makes the checks that come before any load.
func (v *validation) dryRun(ctx context.Context) *api.Result {
	if err := v.preflight(ctx); err != nil {
		return v.close(ctx, err)
	}
	result := v.close(ctx, refuse(api.Pass, "Nothing stands in the way of the run. This was a dry run, so no load was sent and nothing was created."))
	result.DryRun = v.describe(DryRunServer)
	result.DryRun.Context, result.DryRun.URL = v.cluster.Context, v.route.URL
	job, _ := json.Marshal(v.fleet.Job()) // API objects always encode.
	result.DryRun.Objects = append(result.DryRun.Objects, job)
	return result
}

func (v *validation) describe(mode string) *api.DryRun {
	shape := v.shape()
	dryRun := &api.DryRun{
		Mode: mode, Target: v.Target.ObjectRef, SLASeconds: v.SLA.Seconds(), Destination: v.destinationInWords(),
		Protocol: string(v.Spec.Protocol), Description: v.describeLoad(),
		Load: api.Load{
			Pattern: string(shape.Pattern), RPS: shape.RPS, PeakRPS: shape.PeakRPS(), RateSource: v.rate.source,
			WarmupSeconds: shape.Warmup.Seconds(), Seconds: shape.Duration.Seconds(),
		},
	}
	if d := v.Disruption; d != nil {
		dryRun.Disruption = fmt.Sprintf("one pod is deleted %s after the peak load begins, if at least %d are healthy", d.After, d.MinReplicas)
	}
	if v.Plan != nil {
		dryRun.Description = "plan " + v.Plan.Plan.Identifier + ", " + dryRun.Description
	}
	return dryRun
}

func (d Destination) destinationInWords() string {
	text := redact("/" + strings.TrimPrefix(d.Path, "/"))
	if d.FromProbe {
		text = "what the readiness probe requests"
	}
	if d.Scheme != "" {
		text += " by " + d.Scheme
	}
	if d.Port.Port != "" {
		text += " on port " + d.Port.Port
	}
	if d.Host != "" {
		text += " at " + d.Host
	}
	if d.Port.Service != "" {
		text += " for Service " + d.Port.Service
	}
	return text + ", through the " + string(cmp.Or(d.NetworkPath, api.ClusterIP))
}
