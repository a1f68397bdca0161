package analyze

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

const (
	// maxLimitedPercent is the share of requests that the generator may send late or not at all.
	maxLimitedPercent = 1
	// maxThrottledPercent is the share of the load's time that a CPU limit may withhold.
	maxThrottledPercent = 5
)

// judgeGenerators reports whether the load was the one asked for, and all of it was seen.
func (a *Analysis) judgeGenerators(result *api.Result) (sound bool) {
	sound = true
	if lost := a.lostGenerator(); lost != nil {
		sound = false
		a.conclude(result, api.Inconclusive, "A generator was lost in mid-run.", api.Finding{
			Code:    GeneratorLimited,
			Message: fmt.Sprintf("Generator %s %s. Its last report came %s into the load.", lost.name, lost.fate(), spoken(a.loadLength())),
		})
	}
	if finding, limited := a.generatorLimit(); limited {
		sound = false
		a.conclude(result, api.Inconclusive, "The generator could not send the load as scheduled.", finding)
	}
	for _, source := range a.generators.all {
		if source.lostLines > 0 {
			a.conclude(result, api.Inconclusive, "Part of a generator's log was lost.", api.Finding{
				Code: ObservationGap,
				Message: fmt.Sprintf("%d of the %d lines of generator %s could not be read. The counts are whole, but the latencies and kinds of failure are not.",
					source.lostLines, source.lastLine, source.name),
			})
		}
	}
	if a.end != nil && !a.end.Interrupted && !a.LoadEnded() {
		sound = false
		a.conclude(result, api.Inconclusive, "The end of the load was not seen.", api.Finding{
			Code:    ObservationGap,
			Message: fmt.Sprintf("The generator's log could be read only up to %s into the load.", spoken(a.loadLength())),
		})
	}
	return sound
}

func (a *Analysis) generatorLimit() (api.Finding, bool) {
	segment := a.measured()
	counts := segment.totals()
	cause, held := load.LimitCPU, int64(0)
	for _, each := range slices.Sorted(maps.Keys(segment.limits)) {
		if held += segment.limits[each]; segment.limits[each] > segment.limits[cause] {
			cause = each
		}
	}
	var throttled time.Duration
	for _, part := range segment.shares {
		throttled = max(throttled, part.throttled)
	}
	held = max(held, counts.Unsent)
	if held*100 <= counts.Scheduled()*maxLimitedPercent && throttled*100 <= segment.length()*maxThrottledPercent {
		return api.Finding{}, false
	}

	message := fmt.Sprintf("The generator ran short of %s: %d of %d requests were late or unsent (%d unsent).", cause, held, counts.Scheduled(), counts.Unsent)
	if throttled > 0 {
		message += fmt.Sprintf(" Its CPU limit held it back for %s of %s.", spoken(throttled), spoken(segment.length()))
	}
	return api.Finding{Code: GeneratorLimited, Message: message, Fix: a.limitFix(cause)}, true
}

func (a *Analysis) limitFix(cause load.LimitCause) string {
	inCluster := a.run.Target != nil
	switch {
	case cause == load.LimitConcurrency:
		return "--concurrency 0 --connections 0   # let both grow as needed"
	case cause == load.LimitCPU && inCluster:
		return fmt.Sprintf("--pod-cpu %g", max(1, 2*a.generatorShare("limits.cpu")))
	case cause == load.LimitPorts:
		return "--renew never   # or a lower --rps"
	default:
		return fmt.Sprintf("--rps %g", RoundRate(a.load.Shape.RPS/2))
	}
}

// generatorShare is what one generator pod counts for in a quota.
func (a *Analysis) generatorShare(resource string) float64 { return amountOf(a.fleet.Each, resource) }
