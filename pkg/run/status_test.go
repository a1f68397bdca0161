package run

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/analyze"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api/scalevalidation"
)

func measuredResult(verdict api.Verdict, seconds float64, critical ...api.Code) *api.Result {
	result := &api.Result{
		Verdict: verdict, Run: &api.Run{ID: "run"},
		ScaleUp: &api.ScaleUp{Seconds: &seconds, SLASeconds: 60}, Traffic: &api.Traffic{Sent: 3000, Failed: 2},
	}
	for _, code := range critical {
		result.Add(api.Finding{Code: code, Severity: api.Critical})
	}
	return result
}

func TestStatusBlamesTheClaimThatFailed(t *testing.T) {
	for want, result := range map[string]*api.Result{
		"Succeeded Pass Pass Succeeded VerdictPass":               measuredResult(api.Pass, 30, "PDBBlocksEviction", analyze.UngracefulDrain),
		"Succeeded Pass Pass Succeeded VerdictWarn":               measuredResult(api.Warn, 55),
		"Failed Fail Pass VerdictFailed VerdictFail":              measuredResult(api.Fail, 70, analyze.HPAScaleLatency),
		"Failed Pass Fail VerdictFailed VerdictFail":              measuredResult(api.Fail, 30, analyze.TrafficFailed),
		"Failed Unknown Fail VerdictFailed VerdictFail":           measuredResult(api.Fail, 30, analyze.TrafficFailed, analyze.GeneratorLimited),
		"Error Unknown Unknown Inconclusive VerdictInconclusive":  measuredResult(api.Inconclusive, 30),
		"Error Unknown Unknown TargetNotReady TargetReadyTimeout": measuredResult(api.Error, 30, analyze.TargetNotReady),
	} {
		var s scalevalidation.Status
		ended := ending{Result: result, at: time.Now()}
		ended.writeTo(&s)
		assert.Equal(t, want, fmt.Sprint(s.Phase, " ", s.SLAStatus, " ", s.TrafficIntegrity, " ", s.Conditions[0].Reason, " ", ended.notices()[0].Reason))
		assert.EqualValues(t, 7, *s.FailureRateBasisPoints)
		assert.Equal(t, result.Verdict != api.Error, len(s.History) == 1)
	}
}

func TestStatusTellsOfADeletionAndOfALostGenerator(t *testing.T) {
	deleted, lost := measuredResult(api.Pass, 30), measuredResult(api.Inconclusive, 30)
	deleted.Disruption, lost.Reason = &api.Disruption{Pod: "billing-1"}, analyze.GeneratorLost
	for want, result := range map[string]*api.Result{
		"[Succeeded PodDeleted] [ChaosInjected VerdictPass]":            deleted,
		"[LoadgenJobVanished] [LoadgenJobVanished VerdictInconclusive]": lost,
		"[Succeeded] [VerdictPass]":                                     measuredResult(api.Pass, 30),
	} {
		var status scalevalidation.Status
		var conditions, events []string
		ended := ending{Result: result, at: time.Now()}
		ended.writeTo(&status)
		for _, condition := range status.Conditions {
			conditions = append(conditions, condition.Reason)
		}
		for _, notice := range ended.notices() {
			events = append(events, notice.Reason)
		}
		assert.Equal(t, want, fmt.Sprint(conditions, events))
	}
}

func TestStatusKeepsTenRunsNewestFirstAndEachOnce(t *testing.T) {
	var status scalevalidation.Status
	for i := range 12 {
		ended := ending{Result: measuredResult(api.Pass, float64(i)), at: time.Unix(int64(1000+i/3), 0)}
		ended.writeTo(&status)
		ended.again = true // As when the reply to a write is lost.
		ended.writeTo(&status)
	}
	require.Len(t, status.History, 10)
	for i, past := range status.History {
		assert.EqualValues(t, 11-i, *past.Summarize().ScaleUpSeconds)
	}
}
