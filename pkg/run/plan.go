package run

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/agent"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/analyze"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/record"
)

// The findings about the choice of a plan. They ride along.
const (
	PlanDeprecated   api.Code = "PlanDeprecated"
	PlanPrerequisite api.Code = "PlanPrerequisite"
)

// compilePlan makes the plan, if there is one, the traffic's spec and shape.
func (t *Traffic) compilePlan(stored *api.StoredKnee) (err error) {
	if t.Plan == nil {
		return nil
	}
	order := *t.Plan
	if order.MaxP99 = t.MaxP99; stored != nil {
		order.KneeRPS = cmp.Or(order.KneeRPS, stored.RPS)
	}
	if t.compiled, err = order.Compile(t.Spec); err != nil {
		return err
	}
	t.Spec, t.Shape, t.KeepGoing = t.compiled.Spec, t.compiled.Program.Shape(), t.KeepGoing || order.Plan.Overloads()
	return nil
}

// recordPlan names the plan in the recording, so that even a refusal cites it.
func (t *Traffic) recordPlan(j *journal) {
	if t.compiled == nil {
		return
	}
	chosen := t.Plan.Plan
	j.Add(&record.Plan{Header: t.compiled.Header, Purpose: chosen.Purpose()})
	if j.console.Say("Plan       %s", chosen.Identifier); t.compiled.Header.CapacityRPS > 0 {
		j.console.Say("Knee       %g requests/s", t.compiled.Header.CapacityRPS)
	}
	note := func(finding api.Finding) {
		j.console.Say("Note: %s", finding.Message)
		j.Add(&record.Findings{Findings: []api.Finding{finding}})
	}
	if chosen.Deprecated {
		finding := api.Finding{Code: PlanDeprecated, Severity: api.Warning, Message: fmt.Sprintf("Plan %s is deprecated.", chosen.Identifier)}
		if chosen.ReplacedBy != "" {
			finding.Message, finding.Fix = fmt.Sprintf("Plan %s is deprecated, and replaced by %s.", chosen.Identifier, chosen.ReplacedBy), "--plan "+chosen.ReplacedBy
		}
		note(finding)
	}
	if chosen.Prerequisite != "" && !t.Plan.NeedsKnee {
		note(api.Finding{Code: PlanPrerequisite, Severity: api.Info,
			Message: fmt.Sprintf("Plan %s is meant for a target that has passed %s.", chosen.Identifier, chosen.Prerequisite)})
	}
}

// fitPlan holds the plan against what the probes found.
func (t *Traffic) fitPlan(j *journal) error {
	if trial := ask(j, (*analyze.Analysis).Trial); trial == nil || trial.Class != "" {
		return errTrialFailed
	}
	known := len(t.compiled.Header.Adaptations)
	obstacles := t.Plan.Fit(t.compiled, ask(j, (*analyze.Analysis).Offers))
	j.Add(&record.Plan{Header: t.compiled.Header, Purpose: t.Plan.Plan.Purpose()})
	if obstacles != nil {
		return refuse(api.Error, fmt.Sprintf("The target is not what plan %s needs, so no load was sent. %s --adapt runs the same shape on what it offers.",
			t.Plan.Plan.Identifier, obstacles[0].Message), obstacles...)
	}
	if added := t.compiled.Header.Adaptations[known:]; len(added) > 0 {
		j.console.Say("Adapted    %s", strings.Join(added, "; "))
	}
	return nil
}

// probeLocally is the trial of a plan that runs from this machine.
func (t *Traffic) probeLocally(ctx context.Context, j *journal, generator *agent.Generator) error {
	if t.compiled == nil {
		return nil
	}
	if err := generator.Do(ctx, agent.Command{Probe: t.compiled.Protocols()}); err != nil {
		return err
	}
	return t.fitPlan(j)
}

// applyPlan is compilePlan for a workload, whose last run may have left a knee.
func (v *validation) applyPlan() error {
	if err := v.compilePlan(v.carried.Knee); err != nil {
		return err
	}
	return v.check()
}

// keepKnee hands a knee on to the plans that are relative to it.
func (v *validation) keepKnee(result *api.Result, at time.Time) {
	if found := result.Plan; found != nil && found.Knee != nil && !found.Rehearsal && v.Plan.Plan.FindsCapacity() {
		v.carried.Knee = &api.StoredKnee{RPS: found.Knee.RPS, FoundAt: at}
	}
}
