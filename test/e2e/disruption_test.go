//go:build e2e

package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

// killUnderLoad keeps 20 slow requests in flight, so that a pod that exits at once is sure to drop some.
func (n *namespace) killUnderLoad(flags ...string) outcome {
	n.t.Helper()
	return n.validate(append([]string{"--traffic-only", "--rps=20", "--duration=5s", "--kill-pod", "--kill-after=3s"}, flags...)...).wait()
}

func TestAPodThatExitsAtOnceFailsAndThePatchMendsIt(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	// The replacement comes late, so that no failure can be its own, however far behind kube-proxy is.
	n.deploy(app{NoHPA: true, Replicas: 2, Args: []string{"-wait=1s", "-ready-after=10s"}})
	before := n.appPods()

	result := n.killUnderLoad().result(1, api.Fail)
	finding := requireFinding(t, result, "UngracefulDrain")
	t.Log(finding.Message, finding.Fix)
	assert.Equal(t, result.Traffic.Failed, result.Disruption.Failed)
	assert.Contains(t, finding.Message, "reset")
	assert.Contains(t, before, result.Disruption.Pod)
	n.kubectl("wait", "--for=delete", "pod/"+result.Disruption.Pod, "--timeout=60s")
	assert.Len(t, slices.DeleteFunc(n.appPods(), func(pod string) bool { return !slices.Contains(before, pod) }), 1, "one pod went")
	assert.Greater(t, result.Disruption.AtSeconds, 2.9)
	requireFinding(t, result, "MetricsLikelySkewed")
	assert.Contains(t, n.kubectl("get", "events", "--field-selector=reason=ChaosInjected"), result.Disruption.Pod)

	paste(t, finding.Fix)
	n.kubectl("rollout", "status", "deploy/billing", "--timeout=120s")
	n.eventually("the old pods to go", time.Minute, func() bool { return len(n.appPods()) == 2 })
	result = n.killUnderLoad().result(0, api.Pass)
	assert.Zero(t, result.Traffic.Failed)
	assert.Greater(t, *result.Disruption.ExitedSeconds, 5.0)
	assert.Greater(t, result.Run.Load.Seconds, result.Disruption.AtSeconds+*result.Disruption.ExitedSeconds, "the load outlasted the pod")

	// No sleep helps clients that keep their connections.
	n.kubectl("rollout", "status", "deploy/billing", "--timeout=120s")
	finding = requireFinding(t, n.killUnderLoad("--renew=never").result(1, api.Fail), "UngracefulDrain")
	assert.Contains(t, finding.Message, "The server itself must drain")
	assert.Empty(t, finding.Fix)
}

func TestAPodThatDrainsPassesWithNoDiagnostic(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.deploy(app{Replicas: 2, MaxReplicas: 3, Args: []string{"-wait=200ms", "-drain=6s"}, Resources: "{requests: {cpu: 10m}, limits: {cpu: 1}}"})
	result := n.validate("--rps=40", "--kill-pod", "--kill-after=5s").wait().result(0, api.Pass)
	assert.NotEmpty(t, result.Disruption.Pod)
	assert.Equal(t, int32(3), result.ScaleUp.ToReplicas)
	for _, code := range strings.Fields("HPAScaleLatency HPANoReaction HPAUnableToScale CPUThrottling ReadinessSamplingSparse ColdStartLeakage " +
		"UngracefulDrain MetricsLikelySkewed NewPodsIdle MetricsUnavailable NotChecked") {
		assert.NotContains(t, findingCodes(result), api.Code(code))
	}
}

func TestADeletionBelowTheFloorIsSkipped(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.deploy(app{NoHPA: true})
	before := n.appPods()
	result := n.killUnderLoad().result(0, api.Warn)
	requireFinding(t, result, "DisruptionSkipped")
	assert.Equal(t, before, n.appPods())
	assert.Contains(t, n.kubectl("get", "events", "--field-selector=reason=ChaosSkipped"), result.Run.ID)
}

func TestARampHoldsItsPeakForTheDeletion(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.deploy(app{NoHPA: true, Replicas: 2, Args: []string{"-drain=6s"}})
	result := n.killUnderLoad("--pattern=Ramp", "--rps=2", "--end-rps=20").result(0, api.Pass)
	assert.Greater(t, result.Disruption.AtSeconds, 5+2.9)
	assert.InDelta(t, 55+20*(result.Run.Load.Seconds-5), result.Traffic.Sent, 25)
}

func TestDiagnosticsFromEvidence(t *testing.T) {
	t.Parallel()
	t.Run("cold start", func(t *testing.T) {
		t.Parallel()
		n := newNamespace(t)
		n.deploy(app{NoHPA: true, Args: []string{"-cold=2500ms"}})
		time.Sleep(3 * time.Second)
		running := n.validate("--traffic-only", "--rps=40", "--duration=25s", "--renew=per-request", "--keep-going")
		running.await("Ready\n")
		n.kubectl("scale", "deploy/billing", "--replicas=2")
		assert.Contains(t, requireFinding(t, running.wait().result(1, api.Fail), "ColdStartLeakage").Message, "status 503")
	})
	t.Run("throttling", func(t *testing.T) {
		t.Parallel()
		n := newNamespace(t)
		n.deploy(app{NoHPA: true, Args: []string{"-burn=15ms"}, Resources: "{requests: {cpu: 50m}, limits: {cpu: 50m}}"})
		// The kubelet refreshes its figures every 10 to 20 s.
		flags := []string{"--traffic-only", "--rps=1", "--duration=35s"}
		finding := requireFinding(t, n.validate(flags...).wait().result(0, api.Pass), "CPUThrottling")
		assert.NotEqual(t, api.Info, finding.Severity)
		assert.Contains(t, finding.Fix, "--limits=cpu=100m")

		got := n.validate(n.user("sre", validateRole(t)), "--traffic-only", "--duration=1s", "--path=/cheap").wait()
		assert.Contains(t, requireFinding(t, got.result(0, api.Pass), api.NotChecked).Message, "nodes/proxy")
	})
	t.Run("an HPA that may not scale", func(t *testing.T) {
		t.Parallel()
		n := newNamespace(t)
		n.deploy(app{})
		n.apply(strings.ReplaceAll(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: NS}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: NS}}
    resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [UPDATE], resources: [deployments/scale]}]
  validations: [{expression: "false", message: change freeze}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: NS}
spec: {policyName: NS, validationActions: [Deny]}
`, "NS", n.name))
		t.Cleanup(func() { n.kubectl("delete", "validatingadmissionpolicies,validatingadmissionpolicybindings", n.name) })
		result := n.validate(scalingRate, shortSLA).wait().result(1, api.Fail)
		assert.Contains(t, requireFinding(t, result, "HPAUnableToScale").Message, "change freeze")
		requireFinding(t, result, "HPANoReaction")
	})
	t.Run("KEDA's HPA", func(t *testing.T) {
		t.Parallel()
		n := newNamespace(t)
		n.deploy(app{MaxReplicas: 1})
		// The garbage collector leaves an object alone while it does not know its owner's kind.
		n.kubectl("patch", "hpa/billing", "-p", `{"metadata":{"ownerReferences":[{"apiVersion":"keda.sh/v1alpha1","kind":"ScaledObject","name":"orders","uid":"1","controller":true}]}}`)
		fix := requireFinding(t, n.validate(scalingRate).wait().result(3, api.Inconclusive), api.HPAAtMaxReplicas).Fix
		require.Contains(t, fix, "scaledobject.keda.sh/orders")
		assert.Contains(t, fix, "maxReplicaCount")
	})
	t.Run("no Ready pod", func(t *testing.T) {
		t.Parallel()
		n := newNamespace(t)
		n.deploy(app{Gated: true})
		n.kubectl("delete", "pod", n.appPods()[0])
		finding := requireFinding(t, n.validate(scalingRate, "--settle-timeout=3s").wait().result(2, api.Error), "TargetNotReady")
		assert.Contains(t, finding.Message, "0 of 1 pods are Ready")
	})
}
