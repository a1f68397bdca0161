package analyze

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/plan"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/record"
)

// Offers are what the generators' probes found.
func (a *Analysis) Offers() []load.Offer { return slices.Clone(a.generators.offers) }

// beginPlan readies the fold for a load that is a program.
func (a *Analysis) beginPlan(event *record.Load) error {
	program := event.Shape.Program
	if program == nil {
		return nil
	}
	if a.plan == nil || program.Validate() != nil {
		return errors.New("the load is a plan's, but the plan is missing or cannot be run")
	}
	fold, err := newPlanFold(program, a.plan.Purpose, cmp.Or(a.route.Timeout, load.DefaultTimeout))
	a.generators.plan, a.generators.planCommand, a.run.MaxP99 = fold, event.Command, program.SLO
	return err
}

// describePlan adds the plan's section, with figures if its load began.
func (a *Analysis) describePlan(result *api.Result) {
	if a.plan == nil {
		return
	}
	result.Plan = new(a.plan.Header)
	f := a.generators.plan
	if f == nil || !a.measured().started() {
		return
	}
	result.Run.Protocol = plan.LaneNames(f.program.Lanes)
	length := a.loadLength()
	for i, phase := range f.program.Phases {
		during := f.spanOf(i)
		if during.reached(length) == 0 {
			break
		}
		described := api.PlanPhase{
			Name: phase.Name, Pattern: string(phase.Curve), AtSeconds: seconds(during.from), Seconds: seconds(during.reached(length)),
			Stage: phase.Flat() && phase.To.Total() > 0, Overload: phase.Overload, Agents: int(math.Round(phase.At(phase.Duration).Total())),
			OfferedRPS:       perSecond(f.phases[i].Scheduled(), during.reached(length)),
			GeneratorLimited: a.limitedIn(i), PlanFigures: f.phases[i].figures(during.reached(length)),
		}
		result.Plan.Phases = append(result.Plan.Phases, described)
	}
	for i, lane := range f.program.Lanes {
		result.Plan.Protocols = append(result.Plan.Protocols, api.PlanProtocol{Protocol: plan.ProtocolName(lane.Protocol), PlanFigures: f.lanes[i].figures(length)})
	}
	a.judgeSoundPhases(result)
	a.describeKnee(result)
	a.describeRecovery(result)
	a.describeDrift(result)
}

func (s *slice) figures(length time.Duration) api.PlanFigures {
	figures := api.PlanFigures{Scheduled: s.Scheduled(), Succeeded: s.Succeeded, Failed: s.Failed, Unsent: s.Unsent, RPS: perSecond(s.Succeeded, length)}
	if s.latency != nil {
		figures.LatencyMs = percentiles(s.latency)
	}
	return figures
}

func perSecond(count int64, length time.Duration) float64 {
	return math.Round(float64(count)/max(length, time.Millisecond).Seconds()*10) / 10
}

// missed reports whether the requests were not served as the SLO asks, whoever was the cause. With no SLO, only failures count.
func (s *slice) missed(slo time.Duration) bool {
	return (s.Failed+s.Unsent)*100 > s.Scheduled()*maxFailedPercent || slo > 0 && s.p99() > slo
}

// limitedIn reports whether a phase missed its SLO for a reason that may lie in the generators. A starved
// generator also reads replies late, so the target is blamed only for many more requests than were late.
func (a *Analysis) limitedIn(phase int) bool {
	const margin = 4
	f := a.generators.plan
	s := &f.phases[phase]
	generatorTime := f.program.Phases[phase].Duration * time.Duration(len(a.measured().shares))
	return s.missed(f.program.SLO) &&
		(s.Missed*100 < s.Scheduled()*maxFailedPercent || s.Late*margin > s.Missed || f.throttled[phase] > generatorTime/100*maxThrottledPercent)
}
