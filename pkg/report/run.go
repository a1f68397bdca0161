package report

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

// mostStepsShown keeps the timeline short. The JSON has every step.
const mostStepsShown = 3

func (p *page) field(name, text string) {
	p.facts = append(p.facts, fact{name, text})
	p.wrapped(fmt.Sprintf("%-*s ", fieldWidth-1, name), text)
}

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
		p.field("Deletion", fmt.Sprintf("%s at %.1f s, not seen to exit; %d requests failed", d.Pod, d.AtSeconds, d.Failed))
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

func (p *page) scaleUp(scaleUp *api.ScaleUp) {
	if scaleUp == nil {
		return
	}
	sla := time.Duration(scaleUp.SLASeconds * float64(time.Second))
	switch counts := fmt.Sprintf("%d to %d pods", scaleUp.FromReplicas, scaleUp.ToReplicas); {
	case len(scaleUp.Steps) == 0:
		p.field("Scale-up", fmt.Sprintf("none, from %d pods; the SLA is %s", scaleUp.FromReplicas, sla))
		return
	case scaleUp.Seconds == nil:
		p.field("Scale-up", fmt.Sprintf("%s, %d Ready at the end; the SLA is %s", counts, scaleUp.ReadyReplicas, sla))
	default:
		p.field("Scale-up", fmt.Sprintf("%s, Ready in %.1f s, which is %.0f%% of the SLA of %s", counts, *scaleUp.Seconds, *scaleUp.Seconds/scaleUp.SLASeconds*100, sla))
	}
	// Without a decision time the steps are another writer's, or were seen late.
	switch {
	case scaleUp.DecisionSeconds == nil:
	case p.brief:
		p.slowStages(scaleUp.Steps)
	default:
		p.timeline(scaleUp.Steps)
	}
}

func (p *page) timeline(steps []api.Step) {
	const barWidth = 36
	end := 0.001
	for _, step := range steps {
		for _, stage := range step.Stages {
			end = max(end, stage.AtSeconds)
		}
	}
	column := func(seconds float64) int { return min(barWidth-1, max(0, int(math.Round(seconds/end*(barWidth-1))))) }
	p.blank()
	for i, step := range steps {
		if i >= mostStepsShown-1 && i < len(steps)-1 {
			if i == mostStepsShown-1 {
				p.line(fmt.Sprintf("  (%d more steps)", len(steps)-mostStepsShown))
			}
			continue
		}
		p.line(p.paint(bold, fmt.Sprintf("  %-22s%8s%9s", fmt.Sprintf("%d to %d pods", step.FromReplicas, step.ToReplicas), "at", "took")))
		for _, stage := range step.Stages {
			from := column(stage.AtSeconds - stage.Seconds)
			bar := strings.Repeat(" ", from) + strings.Repeat("#", max(1, column(stage.AtSeconds)-from))
			at := fmt.Sprintf("%.1f s", stage.AtSeconds)
			if stage.Unfinished {
				at = "never"
			}
			p.line(fmt.Sprintf("    %-20s%8s%7.1f s  %s", stageLabel(stage.Name), at, stage.Seconds, bar))
		}
	}
}

func stageLabel(stage api.StageName) string {
	if label, known := map[api.StageName]string{
		api.StageMetric: "metric over target", api.StageDecision: "HPA decided", api.StageCreated: "pods created",
		api.StageScheduled: "scheduled", api.StageStarted: "started", api.StageEndpoints: "in the endpoints",
	}[stage]; known {
		return label
	}
	return Plain(string(stage))
}
