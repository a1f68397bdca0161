package analyze_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/analyze"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/record"
)

// faultScript is a workload of one Ready pod, "old", that gets its fault at second 10.
type faultScript struct {
	t        *testing.T
	analysis *analyze.Analysis
}

func newFault(t *testing.T, plan record.ChaosPlan) faultScript {
	plan.Replicas, plan.TTL, plan.RecoveryTimeout = 1, at(30), at(20)
	s := faultScript{t, analyze.New()}
	s.add(0, &record.Run{Command: "chaos " + string(plan.Fault), Target: &api.ObjectRef{Kind: "Deployment", Namespace: "shop", Name: "web"}},
		&plan, &record.Workload{Replicas: 1}, readyPod("old"))
	return s
}

func readyPod(name string) *record.Pod { return &record.Pod{Name: name, UID: name, Ready: true} }

func exitedPod(name string) *record.Pod {
	return &record.Pod{Name: name, UID: name, Leaving: true, Exited: true}
}

func (s faultScript) add(second float64, events ...record.Event) faultScript {
	for _, event := range events {
		require.NoError(s.t, s.analysis.Add(record.Entry{At: at(second), Event: event}))
	}
	return s
}

func (s faultScript) zero() faultScript {
	return s.add(10, &record.Injecting{}, &record.Workload{Writer: "scale-sentry"}, &record.ScaledToZero{Original: 1})
}

func (s faultScript) down() faultScript { return s.zero().add(11, exitedPod("old")) }

func (s faultScript) restored(second float64, writer string, replicas int32, undone record.Undone) faultScript {
	return s.add(second, &record.Workload{Replicas: replicas, Writer: writer}, &undone)
}

func (s faultScript) restoredAtTTL() faultScript {
	return s.restored(40, "scale-sentry", 1, record.Undone{By: api.ByPlugin})
}

func (s faultScript) up(second float64) faultScript { return s.add(second, readyPod("new")) }

func (s faultScript) ends(verdict api.Verdict, codes ...api.Code) *api.Chaos {
	s.t.Helper()
	result := s.add(100, &record.End{}).analysis.Result()
	var found []api.Code
	for _, finding := range result.Findings {
		found = append(found, finding.Code)
	}
	assert.Equal(s.t, verdict, result.Verdict, result.Reason)
	assert.Equal(s.t, codes, found)
	return result.Chaos
}

func TestScaleZeroVerdicts(t *testing.T) {
	plain := func() faultScript { return newFault(t, record.ChaosPlan{Fault: api.ScaleZero}) }
	managed := func(role api.ManagerRole) faultScript {
		return newFault(t, record.ChaosPlan{Fault: api.ScaleZero, Managers: []api.Manager{{Role: role}}})
	}
	elsewhere := record.Undone{By: api.ByRevert}

	chaos := plain().down().restoredAtTTL().up(44).ends(api.Pass)
	assert.Equal(t, []float64{1, 1, 30, 4}, []float64{*chaos.PodsGoneSeconds, *chaos.PodsExitedSeconds, *chaos.RestoredSeconds, *chaos.RecoverySeconds})
	plain().down().restoredAtTTL().up(60).ends(api.Pass)
	plain().down().restoredAtTTL().up(60.1).ends(api.Fail, analyze.RecoveryTimedOut)
	plain().down().restoredAtTTL().up(44).add(45, &record.Pod{Name: "new", UID: "new"}).ends(api.Fail, analyze.RecoveryTimedOut)
	plain().zero().restoredAtTTL().ends(api.Inconclusive, analyze.ChaosHadNoEffect)
	plain().zero().add(11, &record.Pod{Name: "old", UID: "old", Leaving: true}).restoredAtTTL().up(44).ends(api.Pass, analyze.PodsStillRunning)

	managed(api.RoleHPA).down().restoredAtTTL().up(44).ends(api.Pass)
	managed(api.RoleFlux).down().restoredAtTTL().up(44).ends(api.Warn, analyze.OwnerDidNotReconcile)
	newFault(t, record.ChaosPlan{Fault: api.ScaleZero, ExpectReconcile: true}).down().restoredAtTTL().up(44).ends(api.Fail, analyze.OwnerDidNotReconcile)
	assert.Equal(t, "keda", managed(api.RoleKEDA).down().restored(15, "keda", 1, elsewhere).up(17).ends(api.Pass).Writer)
	managed(api.RoleFlux).down().restored(15, "kustomize-controller", 2, elsewhere).up(17).ends(api.Warn, analyze.OtherWriter)

	plain().down().restored(15, "kubectl", 1, elsewhere).up(17).ends(api.Inconclusive, analyze.OtherWriter)
	plain().down().restored(15, "scale-sentry", 1, elsewhere).up(17).ends(api.Inconclusive, analyze.ChaosEndedEarly)
	plain().down().restoredAtTTL().add(41, &record.Workload{Writer: "kubectl"}).ends(api.Inconclusive, analyze.OtherWriter)
	plain().down().add(38, &record.Gap{Source: "x", Since: at(37), Open: true}).add(50, &record.Gap{Source: "x"}).
		restored(50, "scale-sentry", 1, record.Undone{By: api.ByRestorer}).up(50).ends(api.Inconclusive, analyze.ObservationGap)
}

func TestPodsThatAreStillReadyAtAQuickReconcileAreNoRecovery(t *testing.T) {
	s := newFault(t, record.ChaosPlan{Fault: api.ScaleZero}).zero().restored(10.02, "operator", 1, record.Undone{})
	assert.False(t, s.analysis.RecoveryOver())
	assert.InDelta(t, 5.98, *s.add(10.1, exitedPod("old")).up(16).ends(api.Pass).RecoverySeconds, 0.001)
}

func TestAnInterruptionThatCouldNotRestoreIsAnError(t *testing.T) {
	result := newFault(t, record.ChaosPlan{Fault: api.ScaleZero}).down().add(20, &record.Undone{Error: "forbidden"}, &record.End{Interrupted: true}).analysis.Result()
	assert.Equal(t, api.Error, result.Verdict)
	assert.False(t, result.Interrupted)
}

func TestPodKillVerdicts(t *testing.T) {
	killed := func() faultScript {
		return newFault(t, record.ChaosPlan{Fault: api.PodKill}).add(10, &record.Injecting{}, &record.Removal{Pod: "old", UID: "old", Sent: at(10)})
	}
	assert.InDelta(t, 7, *killed().add(14, exitedPod("old")).up(17).ends(api.Pass).RecoverySeconds, 0.001)
	killed().add(11, exitedPod("old")).ends(api.Fail, analyze.RecoveryTimedOut)
	killed().add(11, exitedPod("old"), &record.RemovalSkipped{ByBudget: true}).up(13).ends(api.Warn, analyze.PodKillSkipped)
}
