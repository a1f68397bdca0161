package report

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

// plan prints which plan ran, and its figures.
func (p *page) plan(plan *api.Plan) {
	if plan == nil {
		return
	}
	p.blank()
	if plan.CatalogVersion > 0 {
		p.field("Plan", fmt.Sprintf("%s of catalog version %d", plan.Identifier, plan.CatalogVersion))
		p.hash(plan.Hash)
	}
	if plan.Adapted {
		p.field("Adapted", cmp.Or(strings.Join(plan.Adaptations, "; "), "allowed by --adapt, though nothing had to change"))
	}
	if plan.DecryptState != "" {
		p.field("Path", plan.DecryptState)
	}
	if plan.CapacityRPS > 0 {
		p.field("Capacity", fmt.Sprintf("taken as %g requests/s", plan.CapacityRPS))
	}
	p.planMeasures(plan)
	p.phasesThat("Unjudged", "the overload: ", plan, func(phase api.PlanPhase) bool { return phase.Overload })
	p.phasesThat("Limited", "by the generator, so no measure of the target: ", plan, func(phase api.PlanPhase) bool { return phase.GeneratorLimited })
	if len(plan.Phases) == 0 {
		return
	}
	headings := []string{"OK/S", "FAILED", "UNSENT", "P50", "P99"}
	phases := [][]string{append([]string{"PHASE", "AGENTS", "OFFERED/S"}, headings...)}
	for _, phase := range plan.Phases {
		phases = append(phases, append([]string{phase.Name, strconv.Itoa(phase.Agents), fmt.Sprint(phase.OfferedRPS)}, planCells(phase.PlanFigures)...))
	}
	protocols := [][]string{append([]string{"PROTOCOL", "REQUESTS"}, headings...)}
	for _, protocol := range plan.Protocols {
		protocols = append(protocols, append([]string{protocol.Protocol, fmt.Sprint(protocol.Scheduled)}, planCells(protocol.PlanFigures)...))
	}
	p.columnsIfRoom(phases)
	p.columnsIfRoom(protocols)
}

func (p *page) phasesThat(field, lead string, plan *api.Plan, holds func(api.PlanPhase) bool) {
	var names []string
	for _, phase := range plan.Phases {
		if holds(phase) {
			names = append(names, phase.Name)
		}
	}
	if names != nil {
		p.field(field, lead+strings.Join(names, ", "))
	}
}

func (p *page) hash(hash string) { p.field("SHA-256", strings.TrimPrefix(hash, "sha256:")) }

func planCells(figures api.PlanFigures) []string {
	cells := []string{fmt.Sprint(figures.RPS), fmt.Sprint(figures.Failed), fmt.Sprint(figures.Unsent)}
	if figures.LatencyMs == nil {
		return append(cells, "-", "-")
	}
	return append(cells, latency(figures.LatencyMs.P50), latency(figures.LatencyMs.P99))
}

func (p *page) planMeasures(plan *api.Plan) {
	switch knee := plan.Knee; {
	case plan.NoKnee != "":
		p.field("Knee", plan.NoKnee)
	case knee == nil:
	case knee.Below == "":
		p.field("Knee", fmt.Sprintf("%d agents, %g requests/s, below stage %s", knee.Agents, knee.RPS, knee.Above))
	default:
		p.field("Knee", fmt.Sprintf("%d agents, %g requests/s, between stages %s and %s", knee.Agents, knee.RPS, knee.Below, knee.Above))
	}
	if recovery := plan.Recovery; recovery != nil {
		when := "not by the end of the load"
		if recovery.Seconds != nil {
			when = fmt.Sprintf("%.1f s after the peak", *recovery.Seconds)
		}
		p.field("Recovery", fmt.Sprintf("%s, to a p99 within %s (%s before the burst)", when, latency(recovery.LimitMs), latency(recovery.BaselineP99Ms)))
	}
	if drift := plan.Drift; drift != nil {
		p.field("Drift", fmt.Sprintf("p50 %+g%%, p99 %+g%%; failed requests from %d to %d", drift.P50Percent, drift.P99Percent, drift.First.Failed, drift.Last.Failed))
	}
}
