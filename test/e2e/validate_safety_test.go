//go:build e2e

package e2e

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

func TestValidateInterrupted(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.deploy(app{})

	// While the generator starts, and then under load.
	running := n.validate("--rps=3")
	running.await("Load ")
	time.Sleep(300 * time.Millisecond)
	running.signal(os.Interrupt)
	assert.True(t, running.wait().result(130, api.Inconclusive).Interrupted)
	assert.Empty(t, n.ours())

	before := n.served(n.appPods()[0])
	running = n.validate("--rps=3", "--settle-timeout=0")
	running.await("Ready\n")
	running.signal(os.Interrupt)
	result := running.wait().result(130, api.Inconclusive)
	assert.Equal(t, before+1+result.Traffic.Sent, n.served(n.appPods()[0]))
	assert.Empty(t, n.ours())
}

func TestValidateKilledLeavesNothingAndLocksMeanwhile(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.deploy(app{NoHPA: true})
	recording := filepath.Join(t.TempDir(), "run.jsonl")
	running := n.validate("--traffic-only", "--rps=5", "--duration=20s", "--record", recording)
	running.await("Ready\n")
	running.signal(os.Kill)
	running.wait()

	killed := startPlugin(t, "report", recording, "-o", "json").wait().result(3, api.Inconclusive)
	assert.True(t, killed.Incomplete)
	refused := n.run("validate", "deployments.apps", "billing", "--traffic-only", "-o", "json").result(2, api.Error)
	assert.Contains(t, refused.Reason, killed.Run.ID)
	requireFinding(t, refused, "RunInProgress")

	n.eventually("the Job to remove itself", 4*time.Minute, func() bool { time.Sleep(2 * time.Second); return n.ours() == "" })
	assert.Equal(t, int64(1+5*20), n.served(n.appPods()[0]), "the load ran to its deadline and no further")
}

func TestValidateTakesOverFromAFinishedJobAndNotFromARace(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.deploy(app{NoHPA: true})
	killed := n.validate("--traffic-only", "--duration=3s")
	killed.await("Sending")
	killed.signal(os.Kill)
	n.kubectl("wait", "job", "--all", "--for=condition=Complete", "--timeout=60s")

	loser, winner := n.validate("--traffic-only", "--duration=3m"), n.validate("--traffic-only", "--duration=3m")
	select {
	case <-loser.exited:
	case <-winner.exited:
		loser, winner = winner, loser
	}
	requireFinding(t, loser.wait().result(2, api.Error), "RunInProgress")
	winner.await("Sending")
	winner.signal(os.Interrupt)
	winner.wait().result(130, api.Inconclusive)
	assert.Empty(t, n.ours())
}

func TestValidateNamesWhatStopsItsPod(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.deploy(app{})
	// None of these waits for a timeout: the message would then be about the wait.
	stopped := func(code api.Code, args ...string) api.Finding {
		finding := requireFinding(t, n.validate(append(args, "--traffic-only", "--duration=1s")...).wait().result(2, api.Error), code)
		assert.Empty(t, n.ours())
		return finding
	}

	assert.Contains(t, stopped("GeneratorNotStarted", "--base-image=127.0.0.1:1/busybox:1").Message, "image cannot be pulled")

	nobody := n.user("nobody", "  - {apiGroups: [''], resources: [services], verbs: [list]}")
	denied := stopped(api.AccessDenied, nobody)
	for _, right := range []string{"get, list, watch deployments.apps", "create, get, delete jobs.batch", "create pods/exec", "get pods/log"} {
		assert.Contains(t, denied.Message, right)
	}
	paste(t, denied.Fix)
	got := n.validate(nobody, "--traffic-only", "--duration=1s").wait()
	got.result(0, api.Pass)
	assert.Contains(t, got.stderr, "the result is not in the workload's annotation")

	n.quota("pods=1")
	assert.Contains(t, stopped("GeneratorNotStarted").Message, "exceeded quota: team")
	// Without the right to try a pod, the Job's Events tell.
	assert.Contains(t, stopped("GeneratorNotStarted", n.user("sre", validateRole(t))).Message, "exceeded quota: team")
}

func TestValidateKeepsSecretsOutOfTheCluster(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.deploy(app{NoHPA: true})
	dir := t.TempDir()
	recording, body := filepath.Join(dir, "run.jsonl"), filepath.Join(dir, "body")
	// Larger than all the annotations that a pod may have.
	require.NoError(t, os.WriteFile(body, bytes.Repeat([]byte("open-sesame "), 25_000), 0o600))

	running := n.validate("--traffic-only", "--rps=2", "--duration=5m", "--record", recording, "--body=@"+body,
		"--path=/private?key=open-sesame", "--header=Authorization: Bearer open-sesame")
	running.await("Sending")
	pod := n.generatorPod()
	inCluster := n.kubectl("get", "jobs,pods", "-l", "app.kubernetes.io/managed-by=scale-sentry", "-o", "yaml") + n.kubectl("logs", pod)
	assert.Equal(t, "false", n.get("pod/"+pod, "{.spec.automountServiceAccountToken}"))
	running.await("Ready\n")
	running.signal(os.Interrupt)
	got := running.wait()
	traffic := got.result(130, api.Inconclusive).Traffic
	assert.Equal(t, []int64{traffic.Sent, 0}, []int64{max(1, traffic.Succeeded), traffic.Failed}, "the server got the token")

	recorded, err := os.ReadFile(recording)
	require.NoError(t, err)
	stored := n.get("deploy/billing", `{.metadata.annotations.validation\.scale-sentry\.ek\.co/last-result}`) + n.kubectl("get", "configmaps,events", "-o", "yaml")
	for _, text := range []string{inCluster, stored, string(recorded), got.stdout, got.stderr} {
		assert.False(t, strings.Contains(text, "open-sesame"))
	}
}

func TestValidateOnAPlatformThatRewritesPods(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.enforceRestricted()
	n.deploy(app{NoHPA: true})
	n.apply(strings.ReplaceAll(`
apiVersion: v1
kind: LimitRange
metadata: {name: small}
spec:
  limits: [{type: Container, min: {cpu: 20m}, max: {cpu: 200m, memory: 128Mi}, maxLimitRequestRatio: {cpu: 2}, default: {cpu: 20m, memory: 32Mi}}]
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicy
metadata: {name: NAMESPACE}
spec:
  reinvocationPolicy: Never
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: NAMESPACE}}
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          has(object.spec.securityContext.runAsUser) ? [JSONPatch{op: "add", path: "/spec/securityContext/runAsUser", value: 0}] : [
            JSONPatch{op: "add", path: "/spec/securityContext/runAsUser", value: 1000660000},
            JSONPatch{op: "add", path: "/spec/containers/0", value: Object.spec.containers{
              name: "mesh", image: "testbed.local/pause:1",
              resources: Object.spec.containers.resources{limits: {"cpu": "20m", "memory": "32Mi"}, requests: {"cpu": "20m", "memory": "32Mi"}},
              securityContext: Object.spec.containers.securityContext{
                allowPrivilegeEscalation: false, capabilities: Object.spec.containers.securityContext.capabilities{drop: ["ALL"]}}}}]
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicyBinding
metadata: {name: NAMESPACE}
spec: {policyName: NAMESPACE}
`, "NAMESPACE", n.name))
	t.Cleanup(func() { n.kubectl("delete", "mutatingadmissionpolicies,mutatingadmissionpolicybindings", n.name) })
	// The policy makes a pod that brings its own UID root, which the namespace then refuses.
	pod, err := n.client.CoreV1().Pods(n.name).Get(t.Context(), n.appPods()[0], metav1.GetOptions{})
	require.NoError(t, err)
	pod.ObjectMeta, pod.Spec.Containers[0].Resources = metav1.ObjectMeta{Name: "probe"}, corev1.ResourceRequirements{}
	n.eventually("the policy", time.Minute, func() bool {
		_, err := n.client.CoreV1().Pods(n.name).Create(t.Context(), pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return err != nil && strings.Contains(err.Error(), "runAsUser=0")
	})

	running := n.validate("--traffic-only", "--duration=5m")
	running.await("Sending")
	assert.Equal(t, "1000660000 mesh", n.get("pod/"+n.generatorPod(), "{.spec.securityContext.runAsUser} {.spec.containers[0].name}"))
	running.signal(os.Interrupt)
	running.wait()
	n.validate("--traffic-only", "--duration=1s").wait().result(0, api.Pass)
	assert.Empty(t, n.ours())
}
