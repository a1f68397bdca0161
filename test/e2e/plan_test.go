//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

func (n *namespace) generatorPods() []string {
	return strings.Fields(n.kubectl("get", "pods", "-l", "app.kubernetes.io/managed-by=scale-sentry", "-o", "name"))
}

func TestFourGeneratorsSendWhatOneWould(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.enforceRestricted()
	n.deploy(app{NoHPA: true, Args: []string{"-burn=0"}})
	running := n.start("validate", "deploy/billing", "--traffic-only", "--generators=4", "--pattern=ramp", "--rps=10", "--end-rps=31", "--duration=10s", "-o", "json")
	running.await("Sending")
	assert.Equal(t, "Indexed 4", n.kubectl("get", "jobs", "-o", "jsonpath={.items[0].spec.completionMode} {.items[0].spec.parallelism}"))

	result := running.wait().result(0, api.Pass)
	assert.Len(t, result.Run.Load.Generators, 4)
	assert.EqualValues(t, 205, result.Traffic.Succeeded)
	assert.EqualValues(t, 205+4, n.served(n.appPods()[0]), "each generator sends one trial request")
	assert.Empty(t, n.ours())
}

func TestLosingAGeneratorIsInconclusive(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.deploy(app{NoHPA: true})
	running := n.start("validate", "deploy/billing", "--plan=BASELINE-SMOKE-5M", "--rate-scale=0.2", "--generators=2", "-o", "json")
	running.await("Sending")
	n.eventually("the load", time.Minute, func() bool { return n.served(n.appPods()[0]) > 2 })
	n.kubectl("delete", n.generatorPods()[1], "--wait=false")
	result := running.wait().result(3, api.Inconclusive)
	requireFinding(t, result, "GeneratorLimited")
	assert.Empty(t, n.ours())
}

// The workload has eight workers that take 200 ms each, so its capacity is 40 requests a second.
const smallCatalog = `version: 1
plans:
  - identifier: CAP-KNEE
    duration_total: 12s
    cycle_interval_seconds: 1
    slo_target_p99_seconds: 1.5
    protocol_mix: {h1: 0.5, h2: 0.5}
    phases:
      - {name: low, duration: 2s, pattern: step, target: {k6: 5}}
      - {name: middle, duration: 2s, pattern: step, target: {k6: 20}}
      - {name: high, duration: 8s, pattern: step, target: {k6: 60}}
  - identifier: CAP-HALF
    prerequisite: CAP-KNEE
    duration_total: 2s
    cycle_interval_seconds: 1
    slo_target_p99_seconds: 4
    phases:
      - {name: half, duration: 2s, pattern: step, target: {capacity: 0.5}}
`

func TestAStoredKneeScalesTheNextPlan(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.deploy(app{NoHPA: true, Args: []string{"-burn=0", "-workers=8", "-wait=200ms"}})
	catalog := filepath.Join(t.TempDir(), "catalog.yaml")
	require.NoError(t, os.WriteFile(catalog, []byte(smallCatalog), 0o600))
	run := func(args ...string) outcome {
		return n.run(append([]string{"validate", "deploy/billing", "--catalog", catalog, "--target-timeout=30s", "-o", "json"}, args...)...)
	}

	rehearsal := run("--plan=CAP-KNEE", "--time-scale=0.75").result(1, api.Fail).Plan
	require.NotNil(t, rehearsal.Knee, rehearsal.NoKnee)
	assert.Contains(t, run("--plan=CAP-HALF").result(2, api.Error).Reason, "needs the target's knee", "a rehearsal stores none")

	found := run("--plan=CAP-KNEE", "--generators=2").result(1, api.Fail).Plan
	require.NotNil(t, found.Knee, found.NoKnee)
	t.Logf("%+v", found.Knee)
	assert.InEpsilon(t, 40, found.Knee.RPS, 0.15)
	assert.False(t, found.Adapted)

	half := run("--plan=CAP-HALF").result(0, api.Pass)
	assert.Equal(t, found.Knee.RPS, half.Plan.CapacityRPS)
	assert.InDelta(t, found.Knee.RPS, half.Traffic.Succeeded, 1)
}

func TestAPlanIsLeftToTheCluster(t *testing.T) {
	t.Parallel()
	n := idleApp(t)
	job := n.run("validate", "deploy/billing", "--plan=BASELINE-SMOKE-5M", "--time-scale=0.02", "--max-p99=4s", "--generators=2",
		"--detach", imageFlag(t), "-o", "json").result(0, "").Detached.Runner.TypeName()
	n.kubectl("wait", job, "--for=condition=Complete", "--timeout=100s")
	result := n.run("report", job, "-o", "json").result(0, api.Pass)
	assert.EqualValues(t, 96, result.Plan.Phases[1].Succeeded)
	assert.Len(t, result.Run.Load.Generators, 2)
}

// tokenTrace asks twice for a page that needs the token which it recorded.
const tokenTrace = `{"log": {"entries": [
 {"startedDateTime": "2026-01-01T00:00:00Z", "request": {"method": "GET", "url": "https://shop.example/private", "headers": [{"name": "Authorization", "value": "Bearer open-sesame"}]}},
 {"startedDateTime": "2026-01-01T00:00:02Z", "request": {"method": "GET", "url": "https://shop.example/private", "headers": [{"name": "Authorization", "value": "Bearer open-sesame"}]}}]}}`

func TestATraceIsLeftToTheClusterUnderAGivenServiceAccount(t *testing.T) {
	t.Parallel()
	n := idleApp(t)
	n.user("runner", roleFor(t, "validate"))
	job := n.run("validate", "deploy/billing", "--har", manifestFile(t, tokenTrace), "--har-keep-credentials",
		"--detach", "--service-account=runner", imageFlag(t), "-o", "json").result(0, "").Detached.Runner.TypeName()
	assert.Equal(t, "runner", n.get(job, "{.spec.template.spec.serviceAccountName}"))
	assert.Equal(t, "default runner runner runner", n.kubectl("get", "serviceaccounts,roles,rolebindings", "-o", "jsonpath={.items[*].metadata.name}"))
	assert.NotContains(t, n.kubectl("get", job, "-o", "yaml"), "open-sesame")

	n.awaitEndedJobs(1)
	assert.EqualValues(t, 2, n.run("report", job, "-o", "json").result(0, api.Pass).Traffic.Succeeded)
	assert.Zero(t, n.run("schedule", "remove", job).exit)
	assert.Equal(t, "runner", n.get("serviceaccount/runner", "{.metadata.name}"), "it is not ours to remove")
	assert.Contains(t, n.validate("--service-account=runner").wait().result(2, api.Error).Reason, "needs --detach")
}

func TestLinesLostToARotationAreAskedForAgain(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.deploy(app{NoHPA: true})
	proxy := n.proxy()
	running := n.validate(proxy.kubeconfig, "--traffic-only", "--rps=5", "--duration=50s")
	running.await("Sending")
	pod := n.generatorPods()[0]
	proxy.cut()
	n.eventually("lines that nobody read", time.Minute, func() bool { return strings.Count(n.kubectl("logs", pod), `"interval"`) > 3 })
	// The kubelet rotates a log above 10 MiB, and looks every 10 s.
	n.kubectl("exec", pod, "--", "sh", "-c", `yes "$(printf %04000d 0)" | head -n 2800 >/proc/1/fd/1`)
	n.eventually("the rotation", time.Minute, func() bool { return !strings.Contains(n.kubectl("logs", pod, "--limit-bytes=1000"), `"hello"`) })
	proxy.restore()

	result := running.wait().result(0, api.Pass)
	assert.EqualValues(t, 250, result.Traffic.Succeeded)
}
