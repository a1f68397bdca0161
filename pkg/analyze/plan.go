package analyze

import (
	"errors"
	"fmt"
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
	fold, err := newPlanFold(program, a.plan.Purpose)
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

// missed reports whether the requests were not served as the SLO asks, whoever was the cause.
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

// sawAll reports whether every generator did its part, and all of its reports came.
func (a *Analysis) sawAll() bool {
	return a.lostGenerator() == nil && !slices.ContainsFunc(a.generators.all, func(g *generator) bool { return g.lostLines > 0 })
}

// overloads reports whether the load has phases that are not to be judged.
func (a *Analysis) overloads() bool {
	f := a.generators.plan
	return f != nil && slices.ContainsFunc(f.program.Phases, func(phase load.Phase) bool { return phase.Overload })
}

// judgePhases takes the place of judgeTraffic for a load that overloads: each of the other phases must meet the SLO.
func (a *Analysis) judgePhases(result *api.Result) {
	f := a.generators.plan
	result.Traffic = a.describeTraffic()
	var sent int64
	for i, phase := range f.program.Phases {
		s := &f.phases[i]
		if phase.Overload {
			continue
		}
		if sent += s.Succeeded + s.Failed; !s.missed(f.program.SLO) {
			continue
		}
		finding := api.Finding{Code: LatencyExceeded, Message: fmt.Sprintf("In phase %s, %d of %d requests failed and %d were unsent; the p99 was %g ms against a limit of %s.",
			phase.Name, s.Failed, s.Scheduled(), s.Unsent, milliseconds(s.p99()), f.program.SLO)}
		if s.Failed*100 > s.Scheduled()*maxFailedPercent {
			finding.Code = TrafficFailed
		}
		if a.limitedIn(i) {
			finding.Code, finding.Fix = GeneratorLimited, a.planFix()
			a.conclude(result, api.Inconclusive, fmt.Sprintf("Phase %s missed the SLO, but the generator may be the cause.", phase.Name), finding)
		} else {
			a.conclude(result, api.Fail, fmt.Sprintf("Phase %s, outside the overload, missed the SLO.", phase.Name), finding)
		}
	}
	if sent == 0 {
		result.Judge(api.Inconclusive, "No request was sent outside the overload.")
	}
	result.Judge(api.Pass, "Every phase outside the overload met the SLO.")
}

// judgeSoundPhases fails a target that missed the SLO of the whole run while the generators were still
// sound. The connections that pile up behind a saturated target often overwhelm them later.
func (a *Analysis) judgeSoundPhases(result *api.Result) {
	f := a.generators.plan
	if result.Verdict != api.Inconclusive || a.cutShort() || a.overloads() || f.program.SLO == 0 {
		return
	}
	var missed int64
	for i := range f.phases {
		if s := &f.phases[i]; s.missed(f.program.SLO) && !a.limitedIn(i) {
			missed += s.Missed - s.Late
		}
	}
	if scheduled := a.measured().totals().Scheduled(); missed*100 > scheduled*maxFailedPercent {
		a.conclude(result, api.Fail, fmt.Sprintf("The target missed the p99 of %s while the generator was still keeping up.", f.program.SLO), api.Finding{
			Code:    LatencyExceeded,
			Message: fmt.Sprintf("In the phases in which the generator kept up, %d requests failed or took longer than %s, which is %s of the whole plan.", missed, f.program.SLO, percent(missed, scheduled)),
		})
	}
}

func (a *Analysis) planFix() string {
	if a.run.Target == nil {
		return "--rate-scale 0.5   # a rehearsal; for the full load, use validate with --generators"
	}
	return fmt.Sprintf("--generators %d", 2*max(1, a.fleet.Pods))
}
