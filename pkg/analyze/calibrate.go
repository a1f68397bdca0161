package analyze

import (
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/agent"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/record"
)

// Ratios here are the HPA's: CPU use over its target.
const (
	// aimRatio is far enough past the target to survive a cost per request that falls with the rate.
	aimRatio = 2.5
	// limitShare of a CPU limit, and coreShare of the one core that many servers can use, are the most
	// that a rate of our choosing asks of a pod. Beyond them we would cause the failures that we report.
	limitShare = 0.8
	coreShare  = 0.9
	// clearMargin over target plus tolerance is the least that is worth a run.
	clearMargin = 0.15
	// gentleShare of the room below the target is what calibration may use.
	gentleShare = 0.5
)

// Budget is the CPU arithmetic of a workload at rest.
type Budget struct {
	target    record.ResourceTarget
	pods      float64
	tolerance float64
	// idle is the ratio with no load of ours.
	idle float64
}

// Budget is false until every Ready pod has a reading.
func (a *Analysis) Budget() (Budget, bool) {
	last, ok := latest(a.metrics.fromPods)
	if !ok || !last.complete {
		return Budget{}, false
	}
	return a.budgetAt(last.cpu)
}

func (a *Analysis) budgetAt(idle float64) (Budget, bool) {
	hpa := a.scaling.hpa
	i := slices.IndexFunc(hpa.Targets, func(target record.ResourceTarget) bool { return target.Resource == "cpu" })
	if i < 0 {
		return Budget{}, false
	}
	return Budget{target: hpa.Targets[i], pods: float64(a.pods.counts[ready]), tolerance: hpa.Tolerance, idle: idle}, true
}

// Loaded returns the CPU ratio once a reading lies wholly inside the load of that command.
func (a *Analysis) Loaded(command int) (float64, bool) {
	segment := a.generators.segments[command]
	last, ok := latest(a.metrics.fromPods)
	return last.cpu, ok && last.complete && segment.started() && last.begin >= segment.start()
}

// Tipping reports whether the HPA has reason to scale up, as the latest reading stands.
func (a *Analysis) Tipping() bool {
	last, ok := latest(a.metrics.fromPods)
	return ok && a.over(last)
}

// MeanLatency is of the load of that command so far, with the number of requests behind it.
func (a *Analysis) MeanLatency(command int) (time.Duration, int64) {
	segment := a.generators.segments[command]
	if !segment.started() {
		return 0, 0
	}
	return time.Duration(segment.latency.Mean() * float64(time.Microsecond)), segment.latency.TotalCount()
}

// cores converts a rise of the ratio into the CPU that all pods use for it.
func (b Budget) cores(rise float64) float64 { return rise * b.target.PerPod * b.pods }

// GentleRate cannot cause scaling if a request uses at most cost of CPU.
func (b Budget) GentleRate(cost time.Duration) float64 {
	return gentleShare * b.cores(1-b.idle) / max(cost, time.Microsecond).Seconds()
}

// Cost is the CPU per request that a rate showed, and the most that noise could have hidden it to be.
func (b Budget) Cost(rate, loaded float64) (measured, atMost time.Duration) {
	const leastNoise = 0.0005 // cores
	used, noise := max(0, b.cores(loaded-b.idle)), max(leastNoise, b.cores(b.idle)/10)
	perRequest := func(cores float64) time.Duration { return time.Duration(cores / rate * float64(time.Second)) }
	return perRequest(used), perRequest(used + noise)
}

// least is the lowest ratio at which the HPA is sure to act.
func (b Budget) least() float64 { return 1 + b.tolerance + clearMargin }

func (b Budget) aim() float64 {
	aim := max(aimRatio, 2*b.least())
	if oneCore := coreShare / b.target.PerPod; oneCore >= b.least() {
		aim = min(aim, oneCore)
	}
	if b.target.Limit > 0 {
		aim = min(aim, limitShare*b.target.Limit/b.target.PerPod)
	}
	return aim
}

// Reachable reports whether the CPU limit leaves room to pass the target without being throttled.
func (b Budget) Reachable() bool { return b.aim() > 1+b.tolerance }

// ScalingRate should take the HPA well past its target. It is false if no rate up to the ceiling would.
func (b Budget) ScalingRate(cost time.Duration, ceiling float64) (float64, bool) {
	perUnitRate := cost.Seconds() / b.cores(1)
	if b.idle+ceiling*perUnitRate < min(b.least(), b.aim()) {
		return 0, false
	}
	return min(ceiling, scalingRate(1, b.idle, b.idle+perUnitRate, b.aim())), true
}

// Describe gives the CPU use that a rate should bring, in the HPA's units.
func (b Budget) Describe(cost time.Duration, rate float64) string {
	return inUnits(b.target, b.idle+rate*cost.Seconds()/b.cores(1)) + " against a target of " + inUnits(b.target, 1)
}

// scalingRate extends the line from idle, through what rate showed, to the aim.
func scalingRate(rate, idle, loaded, aim float64) float64 {
	return RoundRate(rate * (aim - idle) / (loaded - idle))
}

// RoundRate keeps two digits, rounding down so that no ceiling is passed.
func RoundRate(rate float64) float64 {
	unit := math.Pow(10, math.Floor(math.Log10(rate))-1)
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(math.Floor(rate/unit+1e-9)*unit, 'g', 2, 64), 64)
	return rounded
}

// Tripped describes the failures that stopped the load of that command, or is empty.
func (a *Analysis) Tripped(command int) string {
	if segment := a.generators.segments[command]; segment.endedBy(agent.Tripped) {
		return describeFailures(segment.describe())
	}
	return ""
}
