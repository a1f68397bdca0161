//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/analyze"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/run"
)

func TestChaosKillsPodsWithinTheFloorAndTheBudget(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.idle(2, "web")
	// Its selector matches these too, and they are not its own.
	n.kubectl("run", "stranger", "--image=testbed.local/pause:1", "--labels=app=web")
	n.kubectl("wait", "pod/stranger", "--for=condition=Ready", "--timeout=90s")
	kill := func(more ...string) outcome {
		return n.run(append([]string{"chaos", "pod-kill", "deploy/web", "--yes", "-o", "json"}, more...)...)
	}

	assert.Equal(t, "--min-ready 0", requireFinding(t, kill("--count=2").result(2, api.Error), run.BelowFloor).Fix)
	chaos := kill().result(0, api.Pass).Chaos
	assert.Equal(t, api.Evict, chaos.Method)
	assert.EqualValues(t, 1, *chaos.LowestReady)
	assert.Positive(t, *chaos.RecoverySeconds)

	n.kubectl("create", "pdb", "web", "--selector=app=web", "--min-available=3")
	n.kubectl("wait", "pdb/web", "--for=jsonpath={.status.currentHealthy}=3", "--timeout=60s")
	before := n.get("pods", "{.items[*].metadata.uid}")
	assert.Contains(t, requireFinding(t, kill().result(3, api.Inconclusive), analyze.PodKillSkipped).Message, "disruption budget web")
	assert.Subset(t, strings.Fields(before), strings.Fields(n.get("pods", "{.items[*].metadata.uid}")))

	assert.Equal(t, api.Delete, kill("--disable-eviction").result(0, api.Pass).Chaos.Method)
	chaos = kill("--force", "--count=2", "--min-ready=0").result(0, api.Pass).Chaos
	assert.Len(t, chaos.Removed, 2)
	assert.Equal(t, "Running", n.get("pod/stranger", "{.status.phase}"))
	assert.Contains(t, n.get("deploy/web", "{.metadata.annotations}"), "chaos pod-kill")
}

func TestChaosRunsManifests(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.idle(2, "web")
	experiment := func(name, injection, check string, maxPods int) string {
		return fmt.Sprintf(`---
apiVersion: chaos.operatorchaos.io/v1alpha1
kind: ChaosExperiment
metadata: {name: %s}
spec:
  target: {operator: shop, component: web}
  steadyState:
    timeout: 15s
    checks: [{type: conditionTrue, apiVersion: apps/v1, kind: Deployment, name: web, conditionType: Available}, %s]
  injection: %s
  hypothesis: {description: It comes back.}
  blastRadius: {maxPodsAffected: %d, allowDangerous: true, allowedNamespaces: [%s]}
`, name, check, injection, maxPods, n.name)
	}
	runFile := func(content string) outcome {
		path := filepath.Join(t.TempDir(), "experiment.yaml")
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		return startPlugin(t, "chaos", "run", "-f", path, "--yes", "-o", "json").wait()
	}
	const (
		zero  = "{type: DeploymentScaleZero, dangerLevel: high, ttl: " + shortTTL + ", parameters: {name: web}}"
		kill  = "{type: PodKill, count: 2, parameters: {labelSelector: app=web}}"
		whole = "{type: fieldEquals, kind: Deployment, name: web, fieldPath: status.readyReplicas, expectedValue: 2}"
	)

	requireFinding(t, runFile(experiment("zero", zero, whole, 1)).result(2, api.Error), run.BlastRadiusExceeded)
	requireFinding(t, runFile(experiment("zero", zero, "{type: resourceExists, kind: ConfigMap, name: absent}", 2)).result(3, api.Inconclusive), analyze.SteadyStateNotMet)
	assert.Equal(t, "1", n.get("deploy/web", "{.metadata.generation}"))

	results := runFile(experiment("zero", zero, whole, 2)+experiment("kill", kill, whole, 2)).result(0, api.Pass).Results
	require.Len(t, results, 2)
	assertRestoredAtTTL(t, results[0].Chaos)
	assert.Equal(t, 2, results[0].Chaos.ChecksPassed)
	assert.Len(t, results[1].Chaos.Removed, 2)
	assert.Equal(t, "web", results[1].Run.Target.Name)

	n.eventually("the old pods to go", time.Minute, func() bool { return len(strings.Fields(n.kubectl("get", "pods", "-o", "name"))) == 2 })
	pod := n.get("pods", "{.items[0].metadata.name}")
	requireFinding(t, runFile(experiment("kill", kill, "{type: resourceExists, kind: Pod, name: "+pod+"}", 2)).result(1, api.Fail), analyze.SteadyStateNotMet)
	n.requireBack(0, 2, "deploy/web")
}
