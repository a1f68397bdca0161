package analyze_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/agent"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/analyze"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/pace"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/plan"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/record"
)

// fate is how long the generator delays a request, how long the target then takes, and whether it fails.
type fate struct {
	late, took time.Duration
	failed     bool
}

func (f fate) tally(slo time.Duration) (one load.Tally) {
	if f.failed {
		one.Failed = 1
	}
	if one.Succeeded = 1 - one.Failed; f.failed || f.took > slo {
		one.Missed = 1
	}
	if f.late > slo/4 {
		one.Late = 1
	}
	return one
}

// queue is a line that moves at capacity requests a second. It returns how long a request waits in it.
func queue(capacity float64) func(due time.Duration) time.Duration {
	var free time.Duration
	return func(due time.Duration) time.Duration {
		free = max(free, due) + at(1/capacity)
		return free - due
	}
}

// queueing serves even the requests whose clients have given up.
func queueing(capacity float64, service time.Duration) func(time.Duration) fate {
	wait := queue(capacity)
	return func(due time.Duration) fate {
		took := wait(due) + service
		return fate{took: min(took, load.DefaultTimeout), failed: took > load.DefaultTimeout}
	}
}

// shedding refuses at once what it could not serve soon.
func shedding(capacity float64) func(time.Duration) fate {
	var free time.Duration
	return func(due time.Duration) fate {
		if free-due > 20*time.Millisecond {
			return fate{took: time.Millisecond, failed: true}
		}
		free = max(free, due) + at(1/capacity)
		return fate{took: free - due}
	}
}

// rehearse runs a plan's real schedule against a model, with a knee of 100 where it needs one.
func rehearse(t *testing.T, identifier string, timeScale float64, model func(due time.Duration) fate, meanwhile ...record.Event) *api.Result {
	catalog, err := plan.BuiltIn()
	require.NoError(t, err)
	order, err := catalog.Order(identifier)
	require.NoError(t, err)
	order.TimeScale, order.KneeRPS = timeScale, 100
	compiled, err := order.Compile(load.Spec{})
	require.NoError(t, err)
	program := compiled.Program
	program.Lanes = program.Lanes[:1]

	type ending struct {
		fate
		phase int
	}
	width := program.ReportEvery()
	endings := make([][]ending, (program.Length()+2*load.DefaultTimeout)/width+1)
	source := pace.For(program.Shape(), compiled.Spec)
	for arrival, more := source.Next(); more; arrival, more = source.Next() {
		met := model(arrival.Due)
		i := (arrival.Due + met.late + met.took) / width
		endings[i] = append(endings[i], ending{met, int(arrival.Phase)})
	}

	analysis, number := analyze.New(), int64(0)
	add := func(event record.Event) { require.NoError(t, analysis.Add(record.Entry{Event: event})) }
	say := func(line agent.Line) {
		number++
		line.Number, line.Command = number, 1
		add(&record.GeneratorLine{Generator: "g", Line: line})
	}
	add(&record.Plan{Header: compiled.Header, Purpose: order.Plan.Purpose()})
	add(&record.Load{Command: 1, Shape: program.Shape()})
	say(agent.Line{Started: true})
	for _, event := range meanwhile {
		add(event)
	}
	tallies, totals, histogram := make([]load.Tally, len(program.Phases)), load.Counts{}, load.NewHistogram()
	encode := func(ended []ending) load.Histogram {
		histogram.Reset()
		for _, each := range ended {
			_ = histogram.RecordValue((each.late + each.took).Microseconds())
		}
		text, err := load.EncodeHistogram(histogram)
		require.NoError(t, err)
		return text
	}
	for i, ended := range endings {
		byPhase, late := map[int][]ending{}, load.Limit{Cause: load.LimitCPU}
		for _, e := range ended {
			one := e.tally(program.SLO)
			late.Count += one.Late
			byPhase[e.phase], tallies[e.phase], totals = append(byPhase[e.phase], e), tallies[e.phase].Plus(one), totals.Plus(one.Counts)
		}
		interval := &load.Interval{End: time.Duration(i+1) * width, Totals: totals, Latency: encode(ended), Limits: []load.Limit{late}}
		for phase, own := range byPhase {
			part := load.Part{Phase: phase, Tally: tallies[phase], Latency: interval.Latency}
			if len(byPhase) > 1 {
				part.Latency = encode(own)
			}
			interval.Parts = append(interval.Parts, part)
		}
		say(agent.Line{Interval: interval})
	}
	say(agent.Line{Ended: agent.Completed})
	add(&record.End{})
	return analysis.Result()
}

func TestTheKneeIsTheCapacityWhereverItLies(t *testing.T) {
	t.Parallel()
	worst := 0.0
	for _, capacity := range []float64{120, 410, 930, 1370, 2500} {
		for name, model := range map[string]func(time.Duration) fate{
			"quick": queueing(capacity, 5*time.Millisecond), "slow": queueing(capacity, 300*time.Millisecond), "shedding": shedding(capacity),
		} {
			found := rehearse(t, "CAP-FIND-KNEE-30M", 0.015, model).Plan
			require.NotNil(t, found.Knee, "%s at %g: %s", name, capacity, found.NoKnee)
			assert.InEpsilon(t, capacity, found.Knee.RPS, 0.15, name)
			assert.InDelta(t, 3*found.Knee.RPS, found.Knee.Agents, 1)
			worst = max(worst, math.Abs(found.Knee.RPS/capacity-1))
		}
	}
	t.Logf("the worst error was %.1f%%", 100*worst)
}

func TestAKneeOfLatencyAlone(t *testing.T) {
	t.Parallel()
	catalog, err := plan.BuiltIn()
	require.NoError(t, err)
	found, err := catalog.Find("CAP-FIND-KNEE-30M")
	require.NoError(t, err)
	program, random := found.Outline(), rand.New(rand.NewPCG(1, 1))
	// Every request is answered. The p99 is 460/(2300 - rate) seconds, which is the SLO at 1,380 a second.
	knee := rehearse(t, found.Identifier, 0.015, func(due time.Duration) fate {
		rate := program.RPS(program.Phases[program.PhaseAt(due*1000/15)].To)
		return fate{took: min(at(random.ExpFloat64()*100/max(2300-rate, 100)), 4*time.Second)}
	}).Plan.Knee
	assert.InEpsilon(t, 1380, knee.RPS, 0.15)
}

func TestAWorkloadThatChangesHasNoKneeAndIsNotFailedOnceGone(t *testing.T) {
	t.Parallel()
	for _, after := range []record.Workload{{Replicas: 1, Template: "new"}, {Replicas: 1, Deleted: true}, {Replicas: 0}} {
		result := rehearse(t, "CAP-FIND-KNEE-30M", 0.015, queueing(410, 5*time.Millisecond), &record.Workload{Replicas: 1}, &after)
		assert.Nil(t, result.Plan.Knee)
		assert.Contains(t, result.Plan.NoKnee, "in mid-run")
		if after.Template == "" {
			assert.Equal(t, api.Inconclusive, result.Verdict)
		}
	}
}

func TestAPlanThatTimesAScaleUpIsNotFailedForWhatAnotherWriterCost(t *testing.T) {
	t.Parallel()
	for code, after := range map[api.Code]*record.Workload{
		analyze.TargetChanged: {Replicas: 1, Template: "new"},
		analyze.OtherWriter:   {Replicas: 2, Writer: "flux"},
	} {
		result := rehearse(t, "CAP-FIND-KNEE-30M", 0.015, queueing(410, 5*time.Millisecond),
			&record.Run{SLA: time.Minute, MaxP99: time.Second}, &record.Autoscaler{Min: 1, Max: 4}, &record.Workload{Replicas: 1}, after)
		assert.Equal(t, api.Inconclusive, result.Verdict, result.Reason)
		assert.True(t, result.Has(code))
		assert.Nil(t, result.Plan.Knee)
	}
}

func TestWhatIsNoKnee(t *testing.T) {
	t.Parallel()
	starved, requests := queue(1400), 0
	for want, model := range map[string]func(time.Duration) fate{
		"none was reached": queueing(5000, time.Millisecond),
		"the generator reached its own limit in stage s750": func(due time.Duration) fate {
			late := min(starved(due), 4*time.Second)
			return fate{late: late, took: late / 2} // It is late in reading replies too.
		},
		"even the first stage": func(time.Duration) fate { requests++; return fate{took: time.Millisecond, failed: requests%2 == 0} },
	} {
		result := rehearse(t, "CAP-FIND-KNEE-30M", 0.015, model)
		found := result.Plan
		assert.Equal(t, strings.Contains(want, "generator"), result.Verdict == api.Inconclusive, want)
		assert.Nil(t, found.Knee, want)
		assert.Contains(t, found.NoKnee, want)
	}
}

func TestATargetThatSaturatesBeforeTheGeneratorFails(t *testing.T) {
	t.Parallel()
	target := queueing(1400, time.Millisecond)
	result := rehearse(t, "CAP-FIND-KNEE-30M", 0.015, func(due time.Duration) fate {
		met := target(due)
		if due > 17*time.Second {
			met.late = time.Second
		}
		return met
	})
	assert.Equal(t, api.Fail, result.Verdict)
	assert.Contains(t, result.Reason, "while the generator was still keeping up")
	assert.InEpsilon(t, 1400, result.Plan.Knee.RPS, 0.02)
}

func TestRecoveryIsWhenTheBacklogHasCleared(t *testing.T) {
	t.Parallel()
	// 500 a second for 20 s leave 1,000 waiting, which go at 450 a second less the 50 that still come.
	recovery := rehearse(t, "SPIKE-RECOVERY-10X-2M", 1, queueing(450, time.Millisecond)).Plan.Recovery
	assert.InDelta(t, 2.5, *recovery.Seconds, 0.25)
	assert.Zero(t, *rehearse(t, "SPIKE-RECOVERY-10X-2M", 1, queueing(600, time.Millisecond)).Plan.Recovery.Seconds)
	assert.Nil(t, rehearse(t, "SPIKE-RECOVERY-10X-2M", 1, queueing(60, time.Millisecond)).Plan.Recovery.Seconds)
}

func TestOverloadIsJudgedByWhatComesAfter(t *testing.T) {
	t.Parallel()
	assert.Equal(t, api.Pass, rehearse(t, "STR-OVERLOAD-15M", 0.1, shedding(100)).Verdict)
	stuck := rehearse(t, "STR-OVERLOAD-15M", 0.1, queueing(100, time.Millisecond))
	assert.Equal(t, api.Fail, stuck.Verdict)
	assert.Contains(t, stuck.Reason, "Phase after")
}

func TestDriftComparesLikeWithLike(t *testing.T) {
	t.Parallel()
	const scale = 0.0001
	day := 24 * time.Hour.Seconds() * scale
	daily := func(due time.Duration) fate { return fate{took: at(0.02 - 0.01*math.Cos(2*math.Pi*due.Seconds()/day))} }
	assert.InDelta(t, 0, rehearse(t, "SOAK-WEEKEND-72H", scale, daily).Plan.Drift.P99Percent, 1)

	leaking := rehearse(t, "SOAK-WEEKEND-72H", scale, func(due time.Duration) fate { return fate{took: at(0.01 + 0.01*due.Seconds()/day)} })
	assert.InDelta(t, 100, leaking.Plan.Drift.P99Percent, 3)
	assert.Equal(t, analyze.LatencyDrift, leaking.Findings[0].Code)
}
