package analyze

import (
	"fmt"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

// passPercent is the share of the SLA within which a scale-up passes without a warning.
const passPercent = 80

// judgeScaleUp gives no verdict of its own when the generators were not sound.
func (a *Analysis) judgeScaleUp(result *api.Result, sound bool) {
	if a.scaling.hpa == nil {
		result.Judge(api.Inconclusive, "The recording holds no autoscaler.")
		return
	}
	t := a.timing()
	result.ScaleUp = a.describeScaleUp(t)
	if a.judgeUnrest(result) || a.judgeGaps(result, t) {
		untimed(result.ScaleUp)
		return
	}
	switch elapsed := t.length(); {
	case !sound:
	case t.step == nil:
		a.judgeNoDecision(result, t)
	case elapsed > a.run.SLA:
		a.judgeTooSlow(result, t, api.Fail)
	case a.cutShort():
	case !t.until.reached:
		a.loadTooShort(result, "before the HPA had asked for all the pods that it wants")
	case elapsed*100 > a.run.SLA*passPercent:
		a.judgeTooSlow(result, t, api.Warn)
	default:
		result.Judge(api.Pass, a.timeToReady(t)+fmt.Sprintf(", within the SLA of %s.", a.run.SLA))
	}
	if t.step != nil {
		a.judgeNewPods(result)
	}
	a.noteHPAConditions(result)
}

// untimed takes out times that would be somebody else's, or those of a reconnection.
func untimed(scaleUp *api.ScaleUp) *api.ScaleUp {
	scaleUp.Seconds, scaleUp.DecisionSeconds = nil, nil
	return scaleUp
}

func (a *Analysis) timeToReady(t timing) string {
	from := a.scaling.from
	if a.rising() {
		from = t.step.from
	}
	return fmt.Sprintf("Going from %d to %d Ready pods took %s", from, t.step.to, spoken(t.length()))
}

func (a *Analysis) judgeTooSlow(result *api.Result, t timing, verdict api.Verdict) {
	path := a.criticalPath(t)
	if finding, crowded := a.crowdedOut(t); crowded {
		a.conclude(result, api.Inconclusive, "The generator took up the room that the new pods needed.", finding)
		return
	}
	var reason string
	switch elapsed := spoken(t.length()); {
	case verdict == api.Warn:
		reason = a.timeToReady(t) + fmt.Sprintf(", over %d%% of the SLA of %s.", passPercent, a.run.SLA)
	case t.until.reached:
		reason = a.timeToReady(t) + fmt.Sprintf(", beyond the SLA of %s.", a.run.SLA)
	case t.step == nil:
		reason = fmt.Sprintf("The HPA had asked for no pod after %s, beyond the SLA of %s.", elapsed, a.run.SLA)
	case t.step.reached[ready].reached:
		reason = fmt.Sprintf("The HPA was still held back at %s after %s, beyond the SLA of %s.", api.Plural(t.step.to, "pod"), elapsed, a.run.SLA)
	default:
		reason = fmt.Sprintf("Only %d of %d pods were Ready after %s, beyond the SLA of %s.", a.pods.counts[ready], t.step.to, elapsed, a.run.SLA)
	}

	slowest := slowestStage(path)
	finding := api.Finding{
		Code:    HPAScaleLatency,
		Message: fmt.Sprintf("Most of the time, %.1f s, went on waiting for %s.", slowest.Seconds, awaited(slowest.Name)),
	}
	causes := a.causes(t, path)
	if len(causes) == 0 && t.step != nil {
		finding.Message += " The metrics API and the HPA each work in periods of about 15 s, which a workload cannot shorten: keep enough pods for a burst."
		settings := a.scaling.settings()
		finding.Fix = settings.Apply(settings.MinPatch(t.step.to))
	}
	finding.Message = reason + " " + finding.Message
	a.conclude(result, verdict, reason, finding)
	for _, cause := range causes {
		a.conclude(result, verdict, reason, cause)
	}
}

func awaited(stage api.StageName) string {
	return map[api.StageName]string{
		api.StageMetric: "the metric to show the load", api.StageDecision: "the HPA to decide",
		api.StageCreated: "pods to be created", api.StageScheduled: "pods to be scheduled",
		api.StageStarted: "containers to start", api.StageReady: "pods to become Ready",
	}[stage]
}

func (a *Analysis) noteHPAConditions(result *api.Result) {
	hpa := a.scaling.hpa.Object
	if condition, found := a.scaling.falseCondition("AbleToScale"); found {
		result.Add(api.Finding{
			Code: HPAUnableToScale, Severity: api.Critical, Object: hpa.String(),
			Message: fmt.Sprintf("The HPA reports %s: %s.", condition.Reason, condition.Message), Fix: hpa.Kubectl("describe"),
		})
	}
	if asked := max(a.scaling.hpa.Desired, a.scaling.replicas()); asked > a.scaling.from && len(a.pods.newPods) == 0 && !a.cutShort() {
		result.AddUnsaid(api.Finding{
			Code: HPANoReaction, Severity: api.Warning, Object: a.target(), Fix: a.workload().Kubectl("describe"),
			Message: fmt.Sprintf("The HPA asked for %d pods, and the workload stayed at %d.", asked, a.scaling.from),
		})
	}
	if condition, held := a.scaling.holding(); held && !result.Has(api.HPAPolicyLimited) {
		result.Add(api.Finding{
			Code: HPAScalingLimited, Severity: api.Warning, Object: hpa.String(), Fix: hpa.Kubectl("describe"),
			Message: fmt.Sprintf("At the end, its scale-up behaviour still held the HPA at %s: %s.", api.Plural(a.scaling.replicas(), "pod"), condition.Message),
		})
	}
	// The condition lingers from the last decision, when fewer pods bore the load.
	last, _ := latest(a.readings())
	if _, found := a.scaling.condition("TooManyReplicas"); found && last.pods >= a.scaling.hpa.Max && a.over(last) {
		wanted, settings := neededReplicas(last.Ratio, a.scaling.hpa.Max), a.scaling.settings()
		result.Add(api.Finding{
			Code: HPAScalingLimited, Severity: api.Warning, Object: hpa.String(),
			Message: fmt.Sprintf("At its maximum of %d pods the HPA still sees %s. This load would take %d.", a.scaling.hpa.Max, last, wanted),
			Fix:     settings.Apply(settings.MaxPatch(wanted)),
		})
	}
}

// NearSLA reports whether a scale-up took long enough to be warned of.
func NearSLA(scaleUp *api.ScaleUp) bool {
	return scaleUp.Seconds != nil && *scaleUp.Seconds*100 > scaleUp.SLASeconds*passPercent
}
