package analyze

import (
	"cmp"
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
	// hiccup is how much of the load's time may start late on a busy machine, whatever its share.
	hiccup = 500 * time.Millisecond
)

// judgeGenerators reports whether the load was the one asked for, and all of it was seen.
func (a *Analysis) judgeGenerators(result *api.Result) (sound bool) {
	sound = a.judgeStart(result)
	if lost := a.lostGenerator(); lost != nil {
		sound = false
		a.conclude(result, api.Inconclusive, GeneratorLost, api.Finding{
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

// leftUnsent reports whether too much of the load never went out.
func (a *Analysis) leftUnsent() bool {
	counts := a.measured().totals()
	return counts.Unsent*100 > counts.Scheduled()*maxLimitedPercent
}

// starved reports whether the generators lacked CPU for longer than a hiccup.
func (a *Analysis) starved() bool {
	segment := a.measured()
	late, scheduled := segment.limits[load.LimitCPU], segment.totals().Scheduled()
	lateShare := float64(late) / float64(max(scheduled, 1))
	lateFor := time.Duration(lateShare * float64(a.loadLength()-a.load.Shape.Warmup))
	return late*100 > scheduled*maxLimitedPercent && (lateFor > hiccup || lateShare > 0.5) && !a.merelyJittered() ||
		segment.throttled()*100 > segment.length()*maxThrottledPercent
}

// merelyJittered reports whether so few requests were late, and by so little, that it moves neither
// the HPA's metric nor any request past a limit that it is judged by.
func (a *Analysis) merelyJittered() bool {
	const shareOfLimit = 10
	segment, timeout := a.measured(), cmp.Or(a.route.Timeout, load.DefaultTimeout)
	harmless := min(hiccup, timeout/shareOfLimit, cmp.Or(a.run.MaxP99, timeout)/shareOfLimit)
	return segment.limits[load.LimitCPU]*100 <= segment.totals().Scheduled()*maxThrottledPercent &&
		time.Duration(segment.lateness.ValueAtPercentile(99))*time.Microsecond <= harmless
}

// throttled is capped, because the kernel adds up the time for which each CPU was held.
func (s *segment) throttled() (longest time.Duration) {
	for _, part := range s.shares {
		longest = max(longest, part.throttled)
	}
	return min(longest, s.length())
}

func (a *Analysis) generatorLimit() (api.Finding, bool) {
	if !a.leftUnsent() && !a.starved() {
		return api.Finding{}, false
	}
	segment := a.measured()
	counts := segment.totals()
	cause, held := load.LimitCPU, int64(0)
	for _, each := range slices.Sorted(maps.Keys(segment.limits)) {
		if held += segment.limits[each]; segment.limits[each] > segment.limits[cause] {
			cause = each
		}
	}
	message := fmt.Sprintf("The generator %s: %d of %d requests were unsent or more than %s late (%d unsent).",
		shortage(cause), max(held, counts.Unsent), counts.Scheduled(), load.LateAfter, counts.Unsent)
	if throttled := segment.throttled(); throttled > 0 {
		message += fmt.Sprintf(" Its CPU limit held it back for %s of %s.", spoken(throttled), spoken(segment.length()))
	}
	return api.Finding{Code: GeneratorLimited, Message: message, Fix: a.limitFix(cause)}, true
}

func shortage(cause load.LimitCause) string {
	switch cause {
	case load.LimitCPU:
		return "ran short of CPU"
	case load.LimitConcurrency:
		return "was held back by --connections or --concurrency"
	case load.LimitMemory:
		return "had as many requests in flight as its memory allows"
	default:
		return "ran short of " + string(cause)
	}
}

func (a *Analysis) limitFix(cause load.LimitCause) string {
	inCluster := a.run.Target != nil
	switch {
	case cause == load.LimitConcurrency:
		return "--concurrency 0 --connections 0   # let both grow as needed"
	case cause == load.LimitCPU && inCluster:
		return fmt.Sprintf("--pod-cpu %g", max(1, 2*a.generatorShare("limits.cpu")))
	case cause == load.LimitFiles && !inCluster:
		return "ulimit -n 65536"
	case a.plan != nil:
		return a.planFix()
	case a.load.Shape.ClosedLoop:
		return "--connections 8"
	case cause == load.LimitCPU:
		return fmt.Sprintf("--rps %g   # or run it on a machine with an idle core", a.easierRate())
	default:
		return fmt.Sprintf("--rps %g   # or a shorter --target-timeout, so that fewer requests are in flight", a.easierRate())
	}
}

// easierRate is half of what the generators were asked for or managed, whichever is less.
func (a *Analysis) easierRate() float64 {
	rate := a.load.Shape.RPS
	if managed := a.sentRate(); managed > 0 {
		rate = min(rate, managed)
	}
	return RoundRate(rate / 2)
}

// generatorShare is what one generator pod counts for in a quota.
func (a *Analysis) generatorShare(resource string) float64 { return amountOf(a.fleet.Each, resource) }

// GeneratorLost is the reason of a result whose generator went away under load.
const GeneratorLost = "A generator was lost in mid-run."

// sawAll reports whether every generator did its part, and all of its reports came.
func (a *Analysis) sawAll() bool {
	return a.lostGenerator() == nil && !slices.ContainsFunc(a.generators.all, func(g *generator) bool { return g.lostLines > 0 })
}
