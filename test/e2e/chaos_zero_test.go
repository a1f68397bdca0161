//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/analyze"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/restore"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/run"
)

// assertRestoredAtTTL allows for a plugin that stalls for longer than its restorer waits.
func assertRestoredAtTTL(t *testing.T, chaos *api.Chaos) {
	t.Helper()
	assert.Contains(t, []api.Restorer{api.ByPlugin, api.ByRestorer}, chaos.RestoredBy)
}

func TestChaosEndsNormallyAndLeavesOnlyResults(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.enforceRestricted()
	n.idle(2, "web")
	recording := filepath.Join(t.TempDir(), "run.jsonl")

	outcome := n.scaleZero("deploy/web", shortTTL, "--record", recording).wait()
	chaos := outcome.result(0, api.Pass).Chaos
	assertRestoredAtTTL(t, chaos)
	assert.EqualValues(t, 2, chaos.OriginalReplicas)
	assert.Zero(t, *chaos.LowestReady)
	assert.GreaterOrEqual(t, *chaos.RestoredSeconds, 14.0)
	assert.Positive(t, *chaos.RecoverySeconds)

	n.requireBack(0, 2, "deploy/web")
	assert.NotContains(t, n.get("replicasets", "{.items[*].metadata.annotations}"), restore.CountAnnotation)
	assert.Equal(t, outcome.stdout, n.run("report", recording, "-o", "json").stdout)
	assert.Contains(t, n.get("deploy/web", "{.metadata.annotations}"), `\"restoredBy\":\"`+string(chaos.RestoredBy))
	assert.Contains(t, n.get("configmaps", "{.items[*].data}"), "chaos scale-zero")
	assert.Subset(t, strings.Fields(n.get("events", "{.items[*].reason}")), []string{"ChaosStarting", "ChaosInjected", "VerdictPass"})
	n.applyAsOwner(idleManifest("Deployment", "web", 1))
}

func TestChaosScalesAStatefulSetAndSparesItsVolumes(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.applyAsOwner(idleManifest("StatefulSet", "db", 1))
	n.awaitReady("sts/db", 1)
	n.scaleZero("sts/db", shortTTL).wait().result(0, api.Pass)
	n.requireBack(0, 1, "sts/db")
	n.applyAsOwner(idleManifest("StatefulSet", "db", 0))

	n.apply(idleManifest("StatefulSet", "ledger", 1) + `
  persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}]`)
	result := n.scaleZero("sts/ledger", "4s").wait().result(2, api.Error)
	assert.Equal(t, "--allow-volume-loss", requireFinding(t, result, run.VolumesAtRisk).Fix)
	assert.Equal(t, "--allow-unhealthy", requireFinding(t, result, analyze.TargetNotReady).Fix)
	n.scaleZero("sts/ledger", "4s", "--allow-volume-loss", "--allow-unhealthy", "--dry-run").wait().result(0, api.Pass)
	assert.Equal(t, "1", n.get("sts/ledger", "{.metadata.generation}"))
}

func TestChaosRestoresOnEverySignalAndAClosedStdout(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.idle(1, "int", "term", "hup", "pipe")
	signals := map[syscall.Signal]*process{
		syscall.SIGINT: n.scaleZero("deploy/int", "10m"), syscall.SIGTERM: n.scaleZero("deploy/term", "10m"), syscall.SIGHUP: n.scaleZero("deploy/hup", "10m"),
	}
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	piped := exec.CommandContext(t.Context(), "kubectl", "scale-sentry", "chaos", "scale-zero", "deploy/pipe", "--ttl=10m", "--yes", "-n", n.name)
	piped.Stdout, piped.Stderr = writer, writer
	require.NoError(t, piped.Start())
	require.NoError(t, writer.Close())

	for signal, plugin := range signals {
		plugin.await(atZero)
		plugin.signal(signal)
	}
	n.kubectl("wait", "deploy/pipe", "--for=jsonpath={.spec.replicas}=0", "--timeout=90s")
	require.NoError(t, reader.Close())
	for signal, plugin := range signals {
		assert.Equal(t, api.ByPlugin, plugin.wait().result(130, api.Inconclusive).Chaos.RestoredBy, signal)
	}
	require.Error(t, piped.Wait())
	n.requireBack(0, 1, "deploy/int", "deploy/term", "deploy/hup", "deploy/pipe")
	assert.Contains(t, n.kubectl("get", "events", "--field-selector=involvedObject.name=int"), "ChaosRestored")
}

func TestChaosLetsOneOfTwoRunsWinAndFreesTheTargetAtOnce(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.idle(2, "web")
	runs := []*process{n.scaleZero("deploy/web", "10m"), n.scaleZero("deploy/web", "10m")}
	select {
	case <-runs[0].exited:
	case <-runs[1].exited:
		slices.Reverse(runs)
	}
	requireFinding(t, runs[0].wait().result(2, api.Error), run.ChaosInProgress)
	runs[1].await(atZero)
	assert.Regexp(t, `deployment/web +Injected +0 +2 +\w{8} +in \d+m`, n.run("chaos", "status").stdout)
	assert.JSONEq(t, `[{"apiGroups": ["apps"], "resources": ["deployments"], "resourceNames": ["web"], "verbs": ["get", "patch"]}]`, n.get("roles", "{.items[0].rules}"))
	requireFinding(t, n.scaleZero("deploy/web", "10m").wait().result(2, api.Error), run.ChaosInProgress)

	assert.Contains(t, n.run("chaos", "revert", "deploy/web").stdout, "restored to 2 replicas")
	result := runs[1].wait().result(3, api.Inconclusive)
	requireFinding(t, result, analyze.ChaosEndedEarly)
	assert.Equal(t, api.ByRevert, result.Chaos.RestoredBy)
	n.requireBack(0, 2, "deploy/web")
	n.scaleZero("deploy/web", shortTTL).wait().result(0, api.Pass)
}

func TestChaosYieldsToOtherWriters(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.idle(1, "scaled", "remade", "stripped")
	scaled, remade, stripped := n.scaleZero("deploy/scaled", "10m"), n.scaleZero("deploy/remade", "10m"), n.scaleZero("deploy/stripped", "10m")

	stripped.await(atZero)
	stripped.signal(syscall.SIGKILL)
	n.kubectl("annotate", "deploy/stripped", restore.CountAnnotation+"-", restore.RunAnnotation+"-", restore.ExpiresAnnotation+"-")
	n.eventually("the marker to be put back", time.Minute, func() bool {
		return strings.Contains(n.get("deploy/stripped", "{.metadata.annotations}"), restore.CountAnnotation)
	})
	assert.Contains(t, n.run("chaos", "revert", "deploy/stripped").stdout, "restored to 1 replica")
	scaled.await(atZero)
	n.kubectl("scale", "deploy/scaled", "--replicas=2")
	remade.await(atZero)
	n.kubectl("delete", "deploy/remade")
	n.applyAsOwner(idleManifest("Deployment", "remade", 0))

	result := scaled.wait().result(3, api.Inconclusive)
	requireFinding(t, result, analyze.OtherWriter)
	assert.Equal(t, api.ByUser, result.Chaos.RestoredBy)
	requireFinding(t, remade.wait().result(3, api.Inconclusive), analyze.TargetChanged)
	n.requireBack(selfRemoval, 1, "deploy/stripped")
	n.requireBack(0, 2, "deploy/scaled")
	assert.Equal(t, "0", n.get("deploy/remade", "{.spec.replicas}"))
}

func TestChaosUnderAnHPAReportsTheOutageThatClientsSaw(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.deploy(app{})
	outcome := n.scaleZero("deploy/billing", "30s", "--rps", "10", "--path", "/cheap").wait()
	result := outcome.result(0, api.Pass)
	assert.Equal(t, []api.Manager{{Role: api.RoleHPA, Name: "billing"}}, result.Chaos.Managers)
	assertRestoredAtTTL(t, result.Chaos) // An HPA does not scale up from zero.
	// The pod's exit begins the outage, and the proxy's rules end it, each as late as the machine is busy.
	assert.InDelta(t, *result.Chaos.RestoredSeconds+*result.Chaos.RecoverySeconds, *result.Chaos.ClientOutageSeconds, 20)
	assert.Greater(t, result.Traffic.Failed, int64(50))
	assert.Positive(t, result.Traffic.Succeeded)
	assert.Empty(t, n.chaosTraces())
}

func TestChaosFailsASlowRecovery(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.deploy(app{NoHPA: true, Args: []string{"-ready-after=20s"}})
	result := n.scaleZero("deploy/billing", shortTTL, "--recovery-timeout", "2s").wait().result(1, api.Fail)
	assert.Contains(t, requireFinding(t, result, analyze.RecoveryTimedOut).Message, "0 of 1 pods were Ready")
	n.requireBack(0, 1, "deploy/billing")
}

func TestChaosRevertsAMarkerOfOnlyTheCount(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.idle(1, "web")
	mark := func(replicas, annotations string) {
		n.kubectl("patch", "deploy/web", "-p", `{"spec": {"replicas": `+replicas+`}, "metadata": {"annotations": {`+annotations+`}}}`)
	}
	count := `"` + restore.CountAnnotation + `": `
	mark("0", count+`"many"`)
	outcome := n.run("chaos", "revert")
	assert.Equal(t, 2, outcome.exit)
	assert.Contains(t, outcome.stderr, `holds "many"`)

	mark("0", count+`"2"`)
	assert.Regexp(t, `Injected +0 +2 +- +never`, n.run("chaos", "status").stdout)
	assert.Contains(t, startPlugin(t, "chaos", "status", "-A").wait().stdout, n.name)
	for _, said := range []string{"restored to 2 replicas", "nothing to revert"} {
		outcome := n.run("chaos", "revert", "deploy/web")
		assert.Zero(t, outcome.exit)
		assert.Contains(t, outcome.stdout, said)
	}
	n.requireBack(0, 2, "deploy/web")
	assert.JSONEq(t, `{"formatVersion": 1, "injections": []}`, n.run("chaos", "status", "-o", "json").stdout)

	// As `rollout undo` leaves it.
	mark("2", count+`"7", "`+restore.RunAnnotation+`": "old", "`+restore.ExpiresAnnotation+`": "2020-01-01T00:00:00Z"`)
	chaos := n.scaleZero("deploy/web", shortTTL, "--no-restorer").wait().result(0, api.Pass).Chaos
	assert.EqualValues(t, 2, chaos.OriginalReplicas)
	assert.Equal(t, api.ByPlugin, chaos.RestoredBy)
	n.requireBack(0, 2, "deploy/web")
}
