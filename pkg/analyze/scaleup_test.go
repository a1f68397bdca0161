package analyze_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/analyze"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/record"
)

// twoPods decides at 20 s and has its second pod Ready at the given time.
func twoPods(t *testing.T, sla, ready float64) *script {
	s := newScript(t, sla, flat())
	s.usage(16, 0.18)
	s.scale(20, 2)
	s.pod(20.1, ready, "p2")
	return s
}

func TestTheBandsOfTheSLA(t *testing.T) {
	twoPods(t, 100, 80).judge(120, api.Pass)
	twoPods(t, 100, 80.01).judge(120, api.Warn, analyze.HPAScaleLatency, analyze.SlowReadiness)
	twoPods(t, 100, 100).judge(120, api.Warn, analyze.HPAScaleLatency, analyze.SlowReadiness)
	twoPods(t, 100, 100.01).judge(120, api.Fail, analyze.HPAScaleLatency, analyze.SlowReadiness)
}

func TestAFlatLoadIsTimedToTheHighestCount(t *testing.T) {
	s := twoPods(t, 120, 22)
	s.scale(35, 3)
	s.pod(35.1, 41, "p3")
	scaleUp := s.judge(100, api.Pass).ScaleUp
	assert.Equal(t, 41.0, *scaleUp.Seconds)
	assert.Equal(t, 20.0, *scaleUp.DecisionSeconds)
	assert.Equal(t, api.StageDecision, scaleUp.SlowestStage, "16 s for the metric, then 19 s to the last decision")
	assert.Equal(t, 6.0, *scaleUp.Steps[1].Seconds)
}

func TestStagesAddUpToTheTime(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		s := newScript(t, 500, flat())
		decided := 16 + 40*random.Float64()
		// Watches race: the pod may be seen before the decision that made it.
		created := decided - 0.05 + random.Float64()
		ready := max(created, decided) + 30*random.Float64()
		s.usage(15+random.Float64(), 0.18)
		s.scale(decided, 2)
		s.pod(created, ready, "p2")
		scaleUp := s.judge(100, api.Pass).ScaleUp
		var sum float64
		for _, stage := range scaleUp.Steps[0].Stages {
			require.GreaterOrEqual(t, stage.Seconds, 0.0)
			sum += stage.Seconds
		}
		require.InDelta(t, ready, *scaleUp.Seconds, 0.001)
		require.InDelta(t, ready, sum, 0.01)
	}
}

func TestWhereTheClockStarts(t *testing.T) {
	ramp := load.Shape{Pattern: load.Ramp, RPS: 10, EndRPS: 100, Duration: at(200)}
	spike := load.Shape{Pattern: load.Spike, RPS: 10, Warmup: at(10), Duration: at(190), Spikes: []load.SpikeWindow{{At: at(100), Duration: at(60), RPS: 100}}}
	warmed := flat()
	warmed.Warmup = at(30)
	for name, c := range map[string]struct {
		shape         load.Shape
		decided, want float64
	}{
		"a ramp, where the last reading under target began": {ramp, 140, 142 - 105},
		"a spike":                     {spike, 140, 142 - 110},
		"a decision before the spike": {spike, 50, 52},
		"a warm-up":                   {warmed, 50, 52},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScript(t, 120, c.shape)
			s.usage(105, 0.09)
			s.usage(120, 0.105) // Within the tolerance, where the HPA rightly does nothing.
			s.usage(135, 0.13)
			s.scale(c.decided, 2)
			s.pod(c.decided, c.decided+2, "p2")
			result := s.result(200)
			assert.Equal(t, c.want, *result.ScaleUp.Seconds)
		})
	}
}

func TestARisingLoadIsJudgedByItsSlowestStep(t *testing.T) {
	s := newScript(t, 60, load.Shape{Pattern: load.Step, RPS: 10, StepRPS: 10, StepDuration: at(60), Duration: at(300)})
	s.scale(20, 2)
	s.pod(20, 22, "p2")
	s.scale(200, 3)
	s.pod(200, 230, "p3")
	assert.Equal(t, 30.0, *s.judge(300, api.Pass).ScaleUp.Seconds)

	// A step that is still open when the load ends is no pass.
	s.scale(295, 4)
	s.judge(300, api.Inconclusive, analyze.LoadTooShort)
}

func TestNoDecision(t *testing.T) {
	loaded := func(sla float64, cores ...float64) *script {
		s := newScript(t, sla, flat())
		for i, cpu := range cores {
			s.usage(float64(20+15*i), cpu)
		}
		return s
	}
	light := loaded(60, 0.05, 0.051, 0.05).judge(75, api.Inconclusive, analyze.LoadTooLight)
	assert.Equal(t, 490.0, light.ScaleUp.SuggestedRPS, "100/s added half the target; 2.5 times the target is the aim")
	loaded(60, 0.11, 0.11, 0.11).judge(75, api.Inconclusive, analyze.LoadTooLight)
	loaded(60, 0.1, 0.112, 0.1).judge(75, api.Inconclusive, analyze.LoadTooLight)
	loaded(60, 0.2, 0.2, 0.2).judge(75, api.Fail, analyze.HPAScaleLatency, analyze.HPANoReaction)
	loaded(120, 0.2, 0.2, 0.2).judge(75, api.Inconclusive, analyze.LoadTooShort)
	loaded(5).judge(10, api.Inconclusive, analyze.LoadTooShort)

	blind := loaded(60, 0.2, 0.2, 0.2)
	blind.condition(10, record.Condition{Type: "ScalingActive", Reason: "FailedGetResourceMetric"})
	blind.judge(75, api.Inconclusive, api.MetricsUnavailable)
}

func TestAnHPAThatIsHeldBackHasNotSettled(t *testing.T) {
	s := twoPods(t, 120, 22)
	s.condition(20.5, record.Condition{Type: "ScalingLimited", True: true, Reason: "ScaleUpLimit", Message: "rate"})
	assert.InDelta(t, 135, s.enoughAt(), 2)
	s.judge(135, api.Fail, analyze.HPAScaleLatency, api.HPAPolicyLimited)
}

func TestWhenAFlatLoadEnds(t *testing.T) {
	s := twoPods(t, 120, 22)
	assert.InDelta(t, 22+77, s.enoughAt(), 1, "the new pod never gets metrics")
	s.usage(31, 0.18, 0.01) // It reaches back before the pod was Ready.
	s.usage(46, 0.09, 0.09)
	assert.InDelta(t, 46+17, s.enoughAt(), 1, "one period after the HPA could judge both pods")

	s.scale(61, 3)
	s.pod(61, 63, "p3")
	s.usage(80, 0.06, 0.06, 0.06)
	assert.InDelta(t, 80+17, s.enoughAt(), 1, "a raise starts the wait again")

	assert.InDelta(t, 135, twoPods(t, 120, 999).enoughAt(), 1, "soon after the SLA")
	assert.InDelta(t, 60, newScript(t, 5, flat()).enoughAt(), 1, "a short SLA still waits for one whole reading")
}

func TestIdleNewPods(t *testing.T) {
	for name, c := range map[string]struct {
		old, fresh float64
		took       *bool
	}{
		"balanced":          {0.09, 0.07, new(true)},
		"idle":              {0.18, 0.001, new(false)},
		"too little to say": {0.001, 0.0001, nil},
	} {
		s := twoPods(t, 120, 22)
		s.usage(46, c.old, c.fresh)
		s.usage(61, c.old, c.fresh)
		result := s.result(80)
		assert.Equal(t, c.took, result.ScaleUp.Pods[0].TookTraffic, name)
		assert.Equal(t, name == "idle", result.Verdict == api.Warn, name)
	}

	// A runtime that burns CPU at rest.
	s := twoPods(t, 120, 22)
	s.usage(-1.5, 0.06)
	s.usage(46, 0.18, 0.062)
	s.judge(60, api.Warn, analyze.NewPodsIdle)
}

func TestAYoungWorkloadIsLoadedUntilItsNewPodsHaveReadings(t *testing.T) {
	s := newScript(t, 120, flat())
	s.entries = slices.DeleteFunc(s.entries, func(entry record.Entry) bool { _, usage := entry.Event.(*record.Usage); return usage })
	s.hpa.Max = 2
	s.condition(-2)
	s.scale(10, 2)
	s.pod(10, 12, "p2")
	assert.InDelta(t, 22, s.enoughAt(), 1, "with no right to metrics there is nothing to wait for")

	s.add(-2, &record.Usage{})
	s.usage(40, 0.18, 0.001)
	s.usage(55, 0.18, 0.001)
	assert.InDelta(t, 55, s.enoughAt(), 1)
	s.judge(55, api.Warn, analyze.NewPodsIdle)
}

func TestGaps(t *testing.T) {
	for name, c := range map[string]struct {
		from, to, ready float64
		want            api.Verdict
	}{
		"before the decision":   {2, 15, 40, api.Pass},
		"over the decision":     {10, 19.9, 40, api.Inconclusive},
		"over Ready":            {30, 39.5, 40, api.Inconclusive},
		"after Ready":           {41, 100, 40, api.Pass},
		"over the SLA's end":    {100, 130, 130, api.Inconclusive},
		"after the SLA had run": {121, 130, 130, api.Fail},
	} {
		s := twoPods(t, 120, c.ready)
		s.gap(c.from, c.to)
		assert.Equal(t, c.want, s.result(140).Verdict, name)
	}

	slept := twoPods(t, 120, 40)
	slept.add(30, &record.Gap{Since: scriptZero + at(29), Slept: at(600)})
	slept.judge(100, api.Inconclusive, analyze.ObservationGap)
}

func TestACountThatTheHPAOnlyFollowsIsNotItsDecision(t *testing.T) {
	s := newScript(t, 120, flat())
	s.add(5, &record.Workload{Replicas: 2, Writer: "helm"})
	s.pod(5, 6, "p2")
	s.hpa.Desired = 2
	s.condition(8)
	assert.Nil(t, s.judge(30, api.Inconclusive, analyze.OtherWriter).ScaleUp.Seconds)
}

func TestAGeneratorInTheWay(t *testing.T) {
	for want, message := range map[api.Verdict]string{
		api.Inconclusive: "exceeded quota: team, requested: limits.cpu=500m,pods=1, used: limits.cpu=1,pods=2, limited: limits.cpu=1200m,pods=2",
		api.Fail:         "exceeded quota: team, requested: limits.cpu=800m,pods=1, used: limits.cpu=1300m,pods=2, limited: limits.cpu=1500m,pods=2",
	} {
		s := newScript(t, 60, flat())
		s.add(-5, &record.Fleet{Pods: 1, Each: []record.Amount{{Resource: "pods", Value: 1}, {Resource: "limits.cpu", Value: 0.5}}})
		s.scale(20, 2)
		s.add(21, &record.Notice{Reason: "FailedCreate", Message: `Error creating: pods "x" is forbidden: ` + message})
		assert.Equal(t, want, s.result(75).Verdict)
	}
}

func TestADeletedWorkloadIsNotBlamedForItsTraffic(t *testing.T) {
	for _, sla := range []float64{0, 120} {
		s := newScript(t, sla, flat())
		s.add(5, &record.Workload{Replicas: 1, Deleted: true})
		s.fail(5.5, load.Refused, 50)
		assert.Equal(t, int64(50), s.judge(7, api.Inconclusive, analyze.TargetChanged).Traffic.Failed)
	}
}

func TestAScaleUpIsNotFailedForTheRequestsThatAnotherWriterCost(t *testing.T) {
	for code, change := range map[api.Code]*record.Workload{
		analyze.TargetChanged: {Replicas: 1, Template: "new"},
		analyze.OtherWriter:   {Replicas: 2, Writer: "flux"},
	} {
		s := newScript(t, 120, flat())
		s.add(5, change)
		s.fail(5.5, load.Reset, 50)
		assert.Equal(t, int64(50), s.judge(30, api.Inconclusive, code).Traffic.Failed)
	}
}

func TestAnotherWriterIsNamedBesideTraffic(t *testing.T) {
	s := newScript(t, 0, flat())
	s.add(2, &record.Workload{Replicas: 2, Writer: "kube-controller-manager"})
	s.judge(7, api.Pass)
	s.add(5, &record.Workload{Replicas: 1, Writer: "flux"})
	assert.Contains(t, s.judge(7, api.Pass, analyze.OtherWriter).Findings[0].Message, "flux changed the count from 2 to 1")
}

func TestTrafficAloneIsJudgedAcrossARolloutWhichIsNamed(t *testing.T) {
	s := newScript(t, 0, flat())
	s.add(2, &record.Workload{Replicas: 1, Template: "new"})
	s.judge(7, api.Pass, analyze.TargetChanged)
	s.fail(2.5, load.Reset, 50)
	s.judge(7, api.Fail, analyze.TargetChanged, analyze.TrafficFailed)
}

func TestADeletionIsNotBlamedForThePodsThatAnotherWriterTook(t *testing.T) {
	s := newScript(t, 120, flat())
	s.add(-1, &record.DisruptionPlan{At: at(30)})
	s.add(30, &record.Removal{Pod: "p1", UID: "p1", Sent: scriptZero + at(30)})
	s.add(30.5, &record.Workload{Replicas: 2, Writer: "flux"})
	s.fail(30.6, load.Reset, 3)
	assert.Equal(t, int64(3), s.judge(60, api.Inconclusive, analyze.OtherWriter).Disruption.Failed)
}

func TestTheSlowPodIsTheOneThatTheStepWaitedFor(t *testing.T) {
	s := twoPods(t, 40, 50)
	s.add(52, &record.Pod{Name: "replacement", UID: "r", Scheduled: true, Started: true})
	assert.Contains(t, s.judge(60, api.Fail, analyze.HPAScaleLatency, analyze.SlowReadiness).Findings[1].Message, "Pod p2 took 29.9 s")
}

func TestAWorkloadThatSomeoneScaledToZeroIsNotBlamed(t *testing.T) {
	for _, sla := range []float64{0, 120} {
		s := newScript(t, sla, flat())
		s.add(5, &record.Workload{Writer: "kubectl"})
		s.fail(5.5, load.Refused, 50)
		assert.Contains(t, s.judge(7, api.Inconclusive, analyze.OtherWriter).Findings[0].Message, "kubectl changed the count from 1 to 0")
		assert.InDelta(t, 5, s.enoughAt(), 0.1)
	}
}

func TestADeletionDuringARolloutShowsNothing(t *testing.T) {
	s := deletion(t, 3, record.DisruptionPlan{})
	s.add(20, &record.Workload{Replicas: 1, Template: "next"})
	s.fail(30.1, load.Reset, 3)
	s.judge(60, api.Inconclusive, analyze.TargetChanged)
}

func TestAnHPAThatIsLimitedAtTheEndIsNamed(t *testing.T) {
	rationed := newScript(t, 60, load.Shape{Pattern: load.Step, RPS: 10, StepRPS: 10, StepDuration: at(60), Duration: at(120)})
	rationed.scale(20, 2)
	rationed.pod(20, 22, "p2")
	rationed.judge(120, api.Pass)
	rationed.condition(35, record.Condition{Type: "ScalingLimited", True: true, Reason: "ScaleUpLimit"})
	rationed.judge(120, api.Pass, analyze.HPAScalingLimited)

	for cores, want := range map[float64][]api.Code{0.09: nil, 0.18: {analyze.HPAScalingLimited}} {
		full := twoPods(t, 120, 22)
		full.hpa.Max = 2
		full.condition(21, record.Condition{Type: "ScalingLimited", True: true, Reason: "TooManyReplicas"})
		full.usage(46, cores, cores)
		full.judge(60, api.Pass, want...)
	}
}

func TestTheFixOfALightLoadRaisesItsPeak(t *testing.T) {
	for want, shape := range map[string]load.Shape{
		"--rps 490":            {Pattern: load.Constant, RPS: 100},
		"--end-rps 490":        {Pattern: load.Ramp, RPS: 10, EndRPS: 100},
		"--spike 5s:1m0s:490 ": {Pattern: load.Spike, RPS: 10, Spikes: []load.SpikeWindow{{At: at(5), Duration: at(60), RPS: 100}}},
	} {
		shape.Duration = at(75)
		s := newScript(t, 60, shape)
		s.usage(50, 0.051)
		assert.Contains(t, s.judge(75, api.Inconclusive, analyze.LoadTooLight).Findings[0].Fix, want)
	}
}
