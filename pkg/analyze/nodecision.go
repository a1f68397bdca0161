package analyze

import (
	"fmt"
	"slices"
	"strings"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

// judgeNoDecision tells an HPA that did not act from a load that gave it no reason to.
func (a *Analysis) judgeNoDecision(result *api.Result, t timing) {
	if a.cutShort() {
		return
	}
	start, hpa := a.measured().start(), a.scaling.hpa.Object
	inside := slices.DeleteFunc(slices.Clone(a.readings()), func(r reading) bool { return r.begin < start || r.end > a.loadEnd() })
	// One reading of ours just over the line is not proof: the HPA rounds, and may have read another.
	shownOver := slices.ContainsFunc(seenBetween(a.metrics.fromHPA, start, a.now), a.over) ||
		len(inside) >= 2 && a.over(inside[len(inside)-1]) && a.over(inside[len(inside)-2])
	inactive, blind := a.scaling.falseCondition("ScalingActive")

	switch {
	case blind || len(a.readings()) == 0:
		message := "Neither the HPA nor the metrics API gave a reading during the load."
		if blind {
			message = fmt.Sprintf("The HPA reports %s: %s.", inactive.Reason, inactive.Message)
		}
		a.conclude(result, api.Inconclusive, "The HPA had no metrics to act on.", api.Finding{
			Code: api.MetricsUnavailable, Object: hpa.String(), Message: message, Fix: hpa.Kubectl("describe"),
		})
	case shownOver && t.length() > a.run.SLA && (a.loadLength() >= firstReadingBound || len(inside) > 0):
		a.judgeTooSlow(result, t, api.Fail)
	case shownOver:
		a.loadTooShort(result, "with the metric over its target and the SLA still running")
	case len(inside) == 0 && a.loadLength() < firstReadingBound:
		a.loadTooShort(result, "before one whole reading of the metric lay inside it")
	default:
		a.loadTooLight(result)
	}
}

func (a *Analysis) loadTooShort(result *api.Result, when string) {
	finding := api.Finding{Code: LoadTooShort, Message: fmt.Sprintf("The load ended after %s, %s.", spoken(a.loadLength()), when)}
	if a.plan == nil { // A plan has its own length.
		finding.Fix = fmt.Sprintf("--duration %s", a.load.Shape.Duration+max(a.run.SLA, firstReadingBound))
	}
	a.conclude(result, api.Inconclusive, "The load ended too soon to judge the scale-up.", finding)
}

func (a *Analysis) loadTooLight(result *api.Result) {
	start := a.measured().start()
	// An HPA whose figures do not change is not updated, so its last reading from before still stands.
	peak, _ := latest(a.readings())
	for _, r := range seenBetween(a.readings(), start, a.now) {
		if r.Ratio > peak.Ratio {
			peak = r
		}
	}
	rate := a.load.Shape.PeakRPS()
	finding := api.Finding{
		Code: LoadTooLight,
		Message: fmt.Sprintf("At %g requests/s the highest reading was %s; the HPA acts only %.0f%% above that.",
			rate, peak, a.scaling.hpa.Tolerance*100),
	}
	if suggested, ok := a.suggestRate(rate, peak); ok {
		result.ScaleUp.SuggestedRPS = suggested
		finding.Message += fmt.Sprintf(" About %g requests/s would take it well past.", suggested)
		finding.Fix = a.peakFlags(suggested)
	} else {
		finding.Message += " The load barely moved it: send requests that do more work, or many more of them."
		finding.Fix = strings.TrimSpace("--path /PATH " + a.peakFlags(RoundRate(rate*10)))
	}
	a.conclude(result, api.Inconclusive, "The load never took the HPA's metric past its target.", finding)
}

// peakFlags give the load that peak rate. A plan has none.
func (a *Analysis) peakFlags(rate float64) string {
	switch shape := a.load.Shape; {
	case a.plan != nil:
		return ""
	case shape.Pattern == load.Ramp && a.rising():
		return fmt.Sprintf("--end-rps %g", rate)
	case len(shape.Spikes) > 0:
		return fmt.Sprintf("--spike %s:%s:%g   # in place of the others", shape.Spikes[0].At, shape.Spikes[0].Duration, rate)
	default:
		return fmt.Sprintf("--rps %g", rate)
	}
}

// suggestRate scales the rate by how far it moved the metric.
func (a *Analysis) suggestRate(rate float64, peak reading) (float64, bool) {
	var idle float64
	if before, ok := latest(seenBetween(a.readings(), 0, a.firstRequest())); ok && before.Name == peak.Name {
		idle = before.Ratio
	}
	loaded, aim := peak.Ratio, aimRatio
	if budget, ok := a.budgetAt(idle); ok && a.readsPods() {
		// Memory may be the higher metric, but it is CPU that follows the rate.
		before, _ := latest(seenBetween(a.readings(), 0, a.firstRequest()))
		idle, loaded, aim = before.cpu, peak.cpu, budget.aim()
	}
	const leastRise = 0.005
	if loaded-idle < leastRise || aim <= loaded {
		return 0, false
	}
	return scalingRate(rate, idle, loaded, aim), true
}
