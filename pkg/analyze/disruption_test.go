package analyze_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/analyze"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/record"
)

// deletion removes p1 at 30 s, beside p2, in a run that is judged on its traffic.
func deletion(t *testing.T, exitsAfter float64, plan record.DisruptionPlan) *script {
	s := newScript(t, 0, load.Shape{Pattern: load.Constant, RPS: 100, Duration: at(60)})
	s.pod(-50, -50, "p2")
	plan.At, plan.Container, plan.GraceSeconds = at(30), "server", 10
	s.add(-1, &plan)
	// The watches show the deletion before its reply comes.
	s.add(30.01, &record.Pod{Name: "p1", UID: "p1", Leaving: true})
	s.add(30.02, &record.Endpoints{Ready: []string{"p2"}})
	s.add(30.05, &record.Removal{Pod: "p1", UID: "p1", Sent: scriptZero + at(30)})
	s.add(30+exitsAfter, &record.Pod{Name: "p1", UID: "p1", Leaving: true, Exited: true})
	s.ready = []string{"p2"}
	return s
}

func TestThePatchIsSizedFromTheFailures(t *testing.T) {
	s := deletion(t, 0.3, record.DisruptionPlan{})
	s.fail(30.1, load.Reset, 3)
	s.fail(33.9, load.Refused, 1)
	result := s.judge(60, api.Fail, analyze.UngracefulDrain)
	assert.Equal(t, int64(4), result.Disruption.Failed)
	assert.Contains(t, result.Findings[0].Message, "4 requests failed (3 reset, 1 refused) from 0.1 s to 4.0 s")
	// 4 s of routing and 7.5 s of a connection's life.
	assert.Contains(t, result.Findings[0].Fix, `"terminationGracePeriodSeconds":17`)
	assert.Contains(t, result.Findings[0].Fix, `"sleep":{"seconds":12}`)
}

func TestNoPatchWhereItWouldNotHelpOrWouldDropAHook(t *testing.T) {
	for says, plan := range map[string]record.DisruptionPlan{"must drain": {SleepSeconds: 10}, "Make its preStop hook wait 10 s": {OtherHook: true}} {
		s := deletion(t, 10, plan)
		s.fail(40, load.Reset, 3)
		finding := s.judge(60, api.Fail, analyze.UngracefulDrain).Findings[0]
		assert.Contains(t, finding.Message, says)
		assert.Empty(t, finding.Fix)
	}
}

func TestADeletionIsNotBlamedForOtherFailures(t *testing.T) {
	steady := deletion(t, 5, record.DisruptionPlan{})
	for second := 0.5; second < 60; second += 2 {
		steady.fail(second, load.Status, 1)
	}
	steady.judge(60, api.Pass)

	cold := deletion(t, 10, record.DisruptionPlan{})
	cold.pod(30.1, 33, "p3")
	cold.fail(33.5, load.Status, 20)
	cold.judge(60, api.Pass, analyze.ColdStartLeakage)
}

func TestALateReportOfTheExitDoesNotMoveItsFailuresToTheNewPod(t *testing.T) {
	for class, reportedAfter := range map[load.FailureClass]float64{load.Reset: 18, load.Status: 12} {
		s := deletion(t, reportedAfter, record.DisruptionPlan{SleepSeconds: 8})
		s.pod(30.1, 37, "p3")
		s.fail(38.1, class, 5)
		assert.Equal(t, int64(5), s.judge(60, api.Fail, analyze.UngracefulDrain).Disruption.Failed)
	}
}

func TestAFailureThatTakesTimeBelongsToThePodThatItWasSentTo(t *testing.T) {
	lost := deletion(t, 1.8, record.DisruptionPlan{})
	lost.pod(30.1, 34, "p3")
	lost.fail(35.5, load.Timeout, 2)
	lost.fail(34.5, load.Unreachable, 1)
	assert.Equal(t, int64(3), lost.judge(60, api.Fail, analyze.UngracefulDrain).Disruption.Failed)

	cold := deletion(t, 1.8, record.DisruptionPlan{})
	cold.pod(30.1, 34, "p3")
	cold.fail(39.5, load.Timeout, 2)
	cold.judge(60, api.Pass, analyze.ColdStartLeakage)
}

func TestNoFailureIsNotAlwaysEvidence(t *testing.T) {
	deletion(t, 3, record.DisruptionPlan{}).judge(60, api.Pass)
	deletion(t, 0.3, record.DisruptionPlan{}).judge(60, api.Warn, analyze.DrainNotShown)
	deletion(t, 40, record.DisruptionPlan{}).judge(60, api.Warn, analyze.DrainNotShown)
}

func TestADepartureThatIsNotOursRidesAlong(t *testing.T) {
	s := newScript(t, 0, load.Shape{Pattern: load.Constant, RPS: 100, Duration: at(60)})
	s.add(30, &record.Endpoints{})
	s.fail(29, load.Reset, 24)
	assert.Equal(t, api.Warning, s.judge(60, api.Pass, analyze.UngracefulDrain).Findings[0].Severity)
	s.fail(39.9, load.Timeout, 1)
	assert.Equal(t, api.Critical, s.judge(60, api.Pass, analyze.UngracefulDrain).Findings[0].Severity)
}

func TestThrottlingSeverities(t *testing.T) {
	for throttled, want := range map[int64]api.Severity{0: "", 49: api.Info, 50: api.Warning, 250: api.Critical} {
		s := newScript(t, 0, flat())
		s.add(0, &record.Throttling{Pod: "p1", Periods: 5000, Throttled: 4000})
		s.add(9, &record.Throttling{Pod: "p1", Periods: 6000, Throttled: 4000 + throttled})
		var got api.Severity
		for _, finding := range s.result(10).Findings {
			got = finding.Severity
		}
		assert.Equal(t, want, got, throttled)
	}
}
