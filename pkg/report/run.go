package report

import (
	"fmt"
	"math"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

// run prints what was run where, and what was measured.
func (p *page) run(result *api.Result) {
	run := result.Run
	if run == nil || result.Traffic == nil {
		return
	}
	p.blank()
	if run.Target != nil {
		p.field("Workload", describeWorkload(run))
	}
	if load := run.Load; load != nil {
		p.field("Load", fmt.Sprintf("%s for %s to %s", describeRate(load), time.Duration(math.Round(load.Seconds))*time.Second, describeRoute(run)))
	}
	p.traffic(result.Traffic)
	p.disruption(result.Disruption)
	p.scaleUp(result.ScaleUp)
}

func (p *page) disruption(d *api.Disruption) {
	switch {
	case d == nil:
	case d.Pod == "":
		p.field("Deletion", "skipped: "+d.Skipped)
	case d.ExitedSeconds == nil:
		p.field("Deletion", fmt.Sprintf("%s at %.1f s, not seen to exit; %s failed", d.Pod, d.AtSeconds, api.Plural(d.Failed, "request")))
	default:
		p.field("Deletion", fmt.Sprintf("%s at %.1f s, exited in %.1f s; %d failed", d.Pod, d.AtSeconds, *d.ExitedSeconds, d.Failed))
	}
}

func describeWorkload(run *api.Run) string {
	if run.Context == "" { // A run inside the cluster has none.
		return fmt.Sprint(run.Target)
	}
	return fmt.Sprintf("%s in %s", run.Target, run.Context)
}

func describeRoute(run *api.Run) string {
	if run.Protocol == string(load.HTTP1) {
		return run.URL
	}
	return run.URL + " over " + run.Protocol
}

func describeRate(load *api.Load) string {
	if load.Pattern == "Plan" {
		return fmt.Sprintf("up to %.0f/s", max(1, load.PeakRPS))
	}
	if load.RPS == 0 {
		return "closed loop"
	}
	text := fmt.Sprintf("%s %g/s", load.Pattern, load.RPS)
	if load.PeakRPS > load.RPS {
		text += fmt.Sprintf(" up to %g/s", load.PeakRPS)
	}
	if load.RateSource != api.RateGiven {
		text += fmt.Sprintf(" (%s)", load.RateSource)
	}
	return text
}
