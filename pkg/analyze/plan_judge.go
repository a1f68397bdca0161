package analyze

import (
	"fmt"
	"slices"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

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
	if result.Verdict != api.Inconclusive || a.cutShort() || a.meddling() != nil || a.overloads() || f.program.SLO == 0 {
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
