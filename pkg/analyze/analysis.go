// Package analyze folds the events of a recording into a result. It has no clock and no network, so a
// running command, its live view and `report` all draw the same conclusions from the same events.
package analyze

import (
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/agent"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/record"
)

// Analysis is all that is known of a run so far. It is not safe for concurrent use.
type Analysis struct {
	now      time.Duration
	run      record.Run
	route    record.Route
	fleet    record.Fleet
	load     *record.Load
	plan     *record.Plan
	earlier  *record.EarlierLoad
	findings []record.Findings
	end      *record.End

	generators generators
	gaps       gaps
	pods       roster
	metrics    metrics
	scaling    scaling
	disruption disruption
	throttling throttling
	fault      fault
	replicas   replicaSeries
}

// New returns the analysis of a run with no events.
func New() *Analysis {
	return &Analysis{generators: newGenerators(), pods: newRoster(), throttling: throttling{}}
}

// Add takes the next entry. It fails only on an event that cannot be decoded.
func (a *Analysis) Add(entry record.Entry) error {
	a.Tick(entry.At)
	defer a.addChaos(entry.Event)
	switch event := entry.Event.(type) {
	case *record.Run:
		a.run = *event
	case *record.Route:
		a.route = *event
	case *record.Fleet:
		a.fleet = *event
	case *record.EarlierLoad:
		a.earlier = event
	case *record.Findings:
		a.findings = append(a.findings, *event)
	case *record.End:
		a.end = event
	case *record.Plan:
		a.plan = event
	case *record.Load:
		if err := a.beginPlan(event); err != nil {
			return err
		}
		a.load = event
		a.pods.begin()
		a.scaling.begin()
	case *record.GeneratorLine:
		return a.generators.addLine(event)
	case *record.GeneratorClock:
		a.generators.addClock(a.now, event)
	case *record.GeneratorGone:
		a.generators.named(event.Generator).gone = event.Reason
	case *record.Gap:
		a.gaps.add(a.now, event)
	case *record.Workload:
		a.scaling.addWorkload(a.now, event)
	case *record.Autoscaler:
		a.scaling.addAutoscaler(a.now, event)
		a.addHPAReading(event)
	case *record.Notice:
		a.scaling.addNotice(a.now, event)
		a.pods.addNotice(event)
	case *record.Pod:
		a.pods.addPod(a.now, event)
	case *record.Endpoints:
		a.pods.addEndpoints(a.now, event)
	case *record.Throttling:
		a.throttling.add(event)
	case *record.Usage:
		a.addUsage(event)
	}
	a.disruption.add(entry.Event)
	a.scaling.advance(a.now, a.pods.counts)
	a.addReplicas()
	return nil
}

// Tick moves the time on without an event.
func (a *Analysis) Tick(now time.Duration) { a.now = max(a.now, now) }

// Result judges what has happened so far.
func (a *Analysis) Result() *api.Result {
	result := api.NewResult()
	result.Run = a.describeRun()
	for _, found := range a.findings {
		if found.Verdict != "" {
			result.Add(found.Findings...)
			result.Judge(found.Verdict, found.Reason)
		}
	}
	switch {
	case a.end == nil:
		result.Incomplete = true
		result.Judge(api.Inconclusive, "The recording stops before its run ended.")
	case a.end.Interrupted:
		result.Interrupted = true
		result.Judge(api.Inconclusive, "The run was interrupted.")
	}

	a.judgeTrial(result)
	if a.isChaos() {
		a.judgeChaos(result)
	} else if a.measured().started() {
		a.judgeLoad(result)
	} else if result.Verdict == "" || result.Verdict == api.Warn {
		result.Judge(api.Inconclusive, "No load was sent.")
	}
	a.describePlan(result)

	for _, found := range a.findings {
		if found.Verdict == "" {
			result.AddUnsaid(found.Findings...)
		}
	}
	a.describeForComparison(result)
	result.Timeline = a.describeTimeline(result)
	return result
}

func (a *Analysis) judgeLoad(result *api.Result) {
	sound := a.judgeGenerators(result)
	if meddled := a.meddling(); meddled != nil {
		a.conclude(result, api.Inconclusive, meddled.reason, meddled.finding)
		a.describeUnjudged(result)
		return
	}
	if a.run.SLA > 0 {
		a.judgeScaleUp(result, sound)
	} else {
		a.noteOthers(result)
	}
	a.judgeDisruption(result, sound)
	if a.overloads() {
		a.judgePhases(result)
	} else {
		a.judgeTraffic(result, sound)
	}
	a.diagnose(result, sound)
}

// describeUnjudged gives the figures of a run in which requests may have failed by no fault of the workload.
func (a *Analysis) describeUnjudged(result *api.Result) {
	if a.run.SLA > 0 && a.scaling.hpa != nil {
		result.ScaleUp = untimed(a.describeScaleUp(a.timing()))
	}
	if a.disruption.plan != nil && a.disruption.removal != nil {
		result.Disruption = a.describeDisruption(a.tally(a.drained()))
	}
	result.Traffic = a.describeTraffic()
}

// cutShort reports whether something other than the plan ended the load or the watching.
func (a *Analysis) cutShort() bool {
	return a.end == nil || a.end.Interrupted || a.loadBrokeOff()
}

func (a *Analysis) loadBrokeOff() bool {
	return a.measured().endedBy(agent.Tripped) || a.lostGenerator() != nil
}

func (a *Analysis) describeRun() *api.Run {
	run := &api.Run{
		ID: a.run.ID, Command: a.run.Command, Version: a.run.Version, StartedAt: a.wallTime(0), Seconds: seconds(a.now),
		Context: a.run.Context, Target: a.run.Target, URL: a.route.URL, Protocol: string(a.route.Protocol), MaxP99Ms: milliseconds(a.run.MaxP99),
	}
	if hpa := a.scaling.hpa; hpa != nil {
		run.Autoscaler = &hpa.Object
	}
	if a.load == nil {
		return run
	}
	shape := a.load.Shape
	run.Load = &api.Load{
		Pattern: string(shape.Pattern), RPS: shape.RPS, PeakRPS: shape.PeakRPS(),
		RateSource: a.load.Source, WarmupSeconds: seconds(shape.Warmup),
	}
	if segment := a.measured(); segment.started() {
		run.Load.StartedAt, run.Load.Seconds = a.wallTime(segment.start()), seconds(a.loadLength())
		for _, share := range segment.shares {
			run.Load.Generators = append(run.Load.Generators, api.Generator{
				Name: share.generator.name, ClockOffsetSeconds: seconds(share.clock.Offset),
				ClockUncertaintyMs: seconds(share.clock.Uncertainty * 1000),
			})
		}
	}
	return run
}

func (a *Analysis) wallTime(at time.Duration) time.Time {
	return a.run.StartedAt.Add(at).UTC().Round(time.Millisecond)
}

// target is the Object of findings about the workload, or about the URL where there is none.
func (a *Analysis) target() string {
	if a.run.Target == nil {
		return a.route.URL
	}
	return a.run.Target.String()
}

func (a *Analysis) workload() api.ObjectRef {
	if a.run.Target == nil {
		return api.ObjectRef{}
	}
	return *a.run.Target
}

// conclude adds a finding that decides the verdict, with the severity that goes with it.
func (a *Analysis) conclude(result *api.Result, verdict api.Verdict, reason string, finding api.Finding) {
	finding.Severity = api.Warning
	if verdict == api.Fail || verdict == api.Error {
		finding.Severity = api.Critical
	}
	if finding.Object == "" {
		finding.Object = a.target()
	}
	result.Add(finding)
	result.Judge(verdict, reason)
}
