package analyze

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

const (
	// leadIn is how much of the calm before a fault is shown.
	leadIn = time.Second
	// mostMarks of one kind are shown. More would hide the curves, which show those moments too.
	mostMarks = 12
	// mostRatio is beyond any metric that can be drawn against its target.
	mostRatio = 1e9
)

// describeTimeline is nil for a run that sent nothing and injected nothing.
func (a *Analysis) describeTimeline(result *api.Result) *api.Timeline {
	var loads []*segment
	for _, command := range slices.Sorted(maps.Keys(a.generators.segments)) {
		if each := a.generators.segments[command]; each.length() > 0 {
			loads = append(loads, each)
		}
	}
	if len(loads) == 0 && !a.fault.accepted {
		return nil
	}
	zero, zeroIs := a.timelineZero(result)
	// Before this, the watches are still listing the pods one by one.
	began, to := zero, a.now
	from := began - leadIn
	if len(loads) > 0 {
		began = min(zero, loads[0].start())
		from = began
	}
	timeline := &api.Timeline{
		Zero: a.wallTime(zero), ZeroIs: zeroIs, Marks: a.marks(result, zero), Periods: a.periods(loads, zero),
		Desired: a.replicas.desired.since(began, from, zero), Ready: a.replicas.ready.since(began, from, zero),
	}
	for _, each := range loads {
		timeline.Loads = append(timeline.Loads, each.series.points(each.start()-zero))
		to = max(to, each.start()+each.length())
	}
	timeline.From, timeline.To = seconds(from-zero), seconds(max(to, from+time.Second)-zero)

	var metric level
	for _, r := range a.readings() {
		if !(r.Ratio >= 0 && r.Ratio < mostRatio) { // As against a target of zero.
			continue
		}
		metric.set(r.seen, r.Ratio)
		timeline.MetricName, timeline.MetricTarget = r.Name, r.Target
	}
	timeline.Metric = metric.since(began, from, zero)
	return timeline
}

// timelineZero is the moment that the result's own times count from.
func (a *Analysis) timelineZero(result *api.Result) (time.Duration, string) {
	switch {
	case a.fault.accepted:
		return a.fault.injected.at, "the fault"
	case result.ScaleUp != nil:
		return a.clockStart(), "the start of the SLA's clock"
	case a.measured().started():
		return a.measured().start(), "the first request"
	default:
		return a.generators.latest.start(), "the last calibration"
	}
}

func (a *Analysis) marks(result *api.Result, zero time.Duration) (marks []api.Mark) {
	counts := map[api.MarkKind]int{}
	mark := func(at time.Duration, kind api.MarkKind, format string, args ...any) {
		if counts[kind]++; counts[kind] <= mostMarks {
			marks = append(marks, api.Mark{At: seconds(at - zero), Kind: kind, Label: fmt.Sprintf(format, args...)})
		}
	}
	if f := &a.fault; f.accepted {
		for _, removal := range f.removals {
			mark(removal.Sent, api.MarkFault, "pod removed")
		}
		if len(f.removals) == 0 {
			mark(f.injected.at, api.MarkFault, "scaled to 0")
		}
		if f.back.reached {
			mark(f.back.at, api.MarkDecision, "restored to %d", f.backAs.Replicas)
		}
		if r := a.recovery(); result.Chaos != nil && result.Chaos.RecoverySeconds != nil {
			mark(r.ready.at, api.MarkReady, "recovered")
		}
	} else {
		for _, change := range a.scaling.changes {
			mark(change.at, api.MarkDecision, "%d to %d pods", change.from, change.to)
		}
		if removal := a.disruption.removal; removal != nil {
			mark(removal.Sent, api.MarkFault, "pod deleted")
		}
	}
	if result.ScaleUp != nil {
		t := a.timing()
		if result.ScaleUp.Seconds != nil {
			mark(t.until.at, api.MarkReady, "Ready")
		}
		mark(t.from+a.run.SLA, api.MarkDeadline, "SLA %s", a.run.SLA)
	}
	if result.Plan != nil && a.measured().started() {
		for _, phase := range result.Plan.Phases {
			if at := a.measured().start() + time.Duration(phase.AtSeconds*float64(time.Second)); at <= a.now {
				mark(at, api.MarkPhase, "%s", phase.Name)
			}
		}
	}
	slices.SortStableFunc(marks, func(x, y api.Mark) int { return cmp.Compare(x.At, y.At) })
	return marks
}

func (a *Analysis) periods(loads []*segment, zero time.Duration) (periods []api.Period) {
	add := func(from, to time.Duration, label string) {
		if to = min(to, a.now); to > from {
			periods = append(periods, api.Period{From: seconds(from - zero), To: seconds(to - zero), Label: label})
		}
	}
	if measured := a.measured(); measured.started() {
		start := measured.start()
		if len(loads) > 0 {
			add(loads[0].start(), start, "calibration")
		}
		add(start, start+a.load.Shape.Warmup, "warm-up")
	} else if len(loads) > 0 {
		add(loads[0].start(), a.now, "calibration")
	}
	for _, each := range a.gaps[:min(len(a.gaps), mostMarks)] {
		add(each.since, each.closed.or(a.now), "not observed")
	}
	return periods
}
