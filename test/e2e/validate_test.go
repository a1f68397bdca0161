//go:build e2e

package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

// scalingRate takes the default app to about three times its target.
const scalingRate = "--rps=25"

// roleFor returns the rules that `manifests rbac` prints for a command.
func roleFor(t *testing.T, args ...string) string {
	t.Helper()
	_, rules, found := strings.Cut(startPlugin(t, append([]string{"manifests", "rbac"}, args...)...).wait().stdout, "\nrules:\n")
	require.True(t, found)
	return rules
}

func validateRole(t *testing.T) string { return roleFor(t, "validate") }

func (n *namespace) validate(args ...string) *process {
	n.t.Helper()
	return n.start(append([]string{"validate", "deploy/billing", "-o", "json"}, args...)...)
}

func (n *namespace) lastResult(object string) (summary api.Summary) {
	n.t.Helper()
	text := n.get(object, `{.metadata.annotations.validation\.scale-sentry\.ek\.co/last-result}`)
	assert.Less(n.t, len(text), 1024)
	require.NoError(n.t, json.Unmarshal([]byte(text), &summary))
	return summary
}

// watchReady returns a function that gives when each of the app's pods was first seen Ready.
func (n *namespace) watchReady() func(pod string) time.Time {
	// With no version, the watch cache of a quiet cluster times out waiting for word that it is current.
	stream, err := n.client.CoreV1().Pods(n.name).Watch(n.t.Context(), metav1.ListOptions{LabelSelector: "app=billing", ResourceVersion: "0"})
	require.NoError(n.t, err)
	var lock sync.Mutex
	seen := map[string]time.Time{}
	go func() {
		for event := range stream.ResultChan() {
			if pod, ok := event.Object.(*corev1.Pod); ok && len(pod.Status.ContainerStatuses) > 0 && pod.Status.ContainerStatuses[0].Ready {
				lock.Lock()
				if _, known := seen[pod.Name]; !known {
					seen[pod.Name] = time.Now()
				}
				lock.Unlock()
			}
		}
	}()
	return func(pod string) time.Time {
		lock.Lock()
		defer lock.Unlock()
		return seen[pod]
	}
}

// logged returns when the workload in a pod logged an event.
func (n *namespace) logged(pod, event string) time.Time {
	n.t.Helper()
	_, rest, _ := strings.Cut(n.kubectl("logs", pod), event+" ")
	stamp, _, _ := strings.Cut(rest, "\n")
	at, err := time.Parse(time.RFC3339Nano, stamp)
	require.NoError(n.t, err)
	return at
}

func TestValidatePassesAndTimesTheScaleUpTruly(t *testing.T) {
	t.Parallel()
	for name, readyAfter := range map[string]time.Duration{"ready at once": 0, "ready after 7 s": 7 * time.Second} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := newNamespace(t)
			n.enforceRestricted()
			n.deploy(app{Args: []string{"-ready-after=" + readyAfter.String()}})
			seenReady, recording := n.watchReady(), filepath.Join(t.TempDir(), "run.jsonl")
			revision := n.get("deploy/billing", `{.metadata.annotations.deployment\.kubernetes\.io/revision}`)

			running := n.validate(n.user("sre", validateRole(t)), scalingRate, "--record", recording)
			got := running.wait()
			result := got.result(0, api.Pass)

			pods, scaleUp := n.appPods(), result.ScaleUp
			require.Len(t, pods, 2)
			firstRequest := n.logged(pods[0], "request-2")
			byWatch, byLog := seenReady(pods[1]).Sub(firstRequest).Seconds(), n.logged(pods[1], "ready").Sub(firstRequest).Seconds()
			t.Logf("reported %.3f s, by an independent watch %.3f s, by the servers' logs %.3f s; first request %.2f s after the command",
				*scaleUp.Seconds, byWatch, byLog, firstRequest.Sub(running.started).Seconds())
			assert.InDelta(t, byWatch, *scaleUp.Seconds, 0.5)
			assert.GreaterOrEqual(t, *scaleUp.Seconds, byLog-0.5, "no pod counts before its server is ready")
			assert.GreaterOrEqual(t, *scaleUp.Seconds-*scaleUp.DecisionSeconds, readyAfter.Seconds())
			assert.Equal(t, [2]int32{1, 2}, [2]int32{scaleUp.FromReplicas, scaleUp.ToReplicas})
			require.Len(t, scaleUp.Steps, 1)
			assert.Len(t, scaleUp.Steps[0].Stages, 7)

			assert.Equal(t, result.Traffic.Sent+1, n.served(pods[0])+n.served(pods[1]), "the servers saw the load and the trial")
			assert.Greater(t, n.served(pods[1]), int64(10), "the new pod took traffic")
			assert.Equal(t, new(true), scaleUp.Pods[0].TookTraffic)
			assert.Equal(t, result.Traffic.Scheduled, result.Traffic.Succeeded)

			assert.Equal(t, got.stdout, startPlugin(t, "report", recording, "-o", "json").wait().stdout)
			summary := n.lastResult("deploy/billing")
			assert.Equal(t, api.Pass, summary.Verdict)
			assert.Equal(t, scaleUp.Seconds, summary.ScaleUpSeconds)
			assert.Equal(t, revision, n.get("deploy/billing", `{.metadata.annotations.deployment\.kubernetes\.io/revision}`))
			assert.Contains(t, n.kubectl("get", "events", "--field-selector=reason=VerdictPass"), result.Run.ID)
			assert.NotContains(t, got.stderr, "Note:", "the Role is enough to store the result")
			assert.Empty(t, n.ours())
		})
	}
}

func TestValidateCalibratesThenWaitsAndReusesTheRate(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.deploy(app{Args: []string{"-burn=2ms"}, Resources: "{requests: {cpu: 20m}}", Behavior: "{scaleDown: {stabilizationWindowSeconds: 45}}"})

	first := n.validate().wait().result(0, api.Pass)
	assert.Equal(t, api.RateCalibrated, first.Run.Load.RateSource)
	// 2.5 times a target of 20m at a little over 2 ms a request.
	assert.InDelta(t, 18, first.Run.Load.RPS, 8)
	assert.Equal(t, int32(1), first.ScaleUp.FromReplicas, "calibration caused no scaling")

	again := n.validate()
	again.await("Ready\n")
	again.signal(os.Interrupt)
	got := again.wait()
	second := got.result(130, api.Inconclusive)
	assert.Contains(t, got.stderr, "coming down from 2 replicas to 1")
	assert.Equal(t, api.RateReused, second.Run.Load.RateSource)
	assert.Equal(t, first.Run.Load.RPS, second.Run.Load.RPS)
	assert.Equal(t, int32(1), second.ScaleUp.FromReplicas)

	n.kubectl("patch", "hpa/billing", "-p", `{"spec":{"maxReplicas":3}}`)
	third := n.validate()
	third.await("a rate found by calibration")
	third.signal(os.Interrupt)
	third.wait()
}

func TestValidateSaysWhatToPassWhereItCannotCalibrate(t *testing.T) {
	t.Parallel()
	t.Run("another metric", func(t *testing.T) {
		t.Parallel()
		n := newNamespace(t)
		n.deploy(app{Metrics: "[{type: Resource, resource: {name: memory, target: {type: AverageValue, averageValue: 1Gi}}}]"})
		finding := requireFinding(t, n.validate().wait().result(2, api.Error), "RateRequired")
		assert.Contains(t, finding.Message, "scales on memory")
		assert.Contains(t, finding.Fix, "--rps")
	})
	t.Run("no right to metrics", func(t *testing.T) {
		t.Parallel()
		n := newNamespace(t)
		n.deploy(app{})
		user := n.user("sre", strings.Replace(validateRole(t), "metrics.k8s.io", "unrelated.example", 1))
		result := n.validate(user).wait().result(2, api.Error)
		assert.Equal(t, []api.Code{"RateRequired"}, findingCodes(result))

		// With a rate, the HPA's own status is enough.
		result = n.validate(user, scalingRate).wait().result(0, api.Pass)
		assert.Nil(t, result.ScaleUp.Pods[0].TookTraffic)
		requireFinding(t, result, api.NotChecked)
	})
	t.Run("path too cheap", func(t *testing.T) {
		t.Parallel()
		n := newNamespace(t)
		n.deploy(app{Metrics: "[{type: Resource, resource: {name: cpu, target: {type: AverageValue, averageValue: 800m}}}]"})
		result := n.validate("--path=/cheap", "--max-rps=200").wait().result(3, api.Inconclusive)
		assert.Contains(t, requireFinding(t, result, "LoadTooLight").Fix, "--path")
		assert.Empty(t, n.ours())
	})
}

func TestValidateWarnsInTheLastFifthOfTheSLA(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.deploy(app{Gated: true})
	recording := filepath.Join(t.TempDir(), "run.jsonl")
	running := n.validate(scalingRate, "--sla=110s", "--record", recording)
	running.await("Sending")
	time.Sleep(85 * time.Second)
	// The server's own count tells the time since the first request.
	n.eventually("90 s of load", time.Minute, func() bool { pods := n.appPods(); return len(pods) == 2 && n.served(pods[0]) > 90*25 })
	n.openGates()

	result := running.wait().result(0, api.Warn)
	assert.Equal(t, api.Warning, requireFinding(t, result, "SlowReadiness").Severity)
	assert.Equal(t, api.Critical, requireFinding(t, result, "ReadinessSamplingSparse").Severity)
	assert.Equal(t, 1, startPlugin(t, "report", recording, "--fail-on=warn").wait().exit)
}

func TestValidateFindsNewPodsIdle(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.deploy(app{ServiceSpec: "sessionAffinity: ClientIP"})
	result := n.validate(scalingRate).wait().result(0, api.Warn)
	assert.Contains(t, requireFinding(t, result, "NewPodsIdle").Fix, `"sessionAffinity":"None"`)
	assert.Zero(t, n.served(n.appPods()[1]))
}
