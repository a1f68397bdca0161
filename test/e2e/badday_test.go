//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

func TestTwoMinutesWithoutTheAPILoseNoRequest(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.deploy(app{NoHPA: true})
	proxy := n.proxy()
	// The load ends, and its pod with it, while the plugin is cut off.
	running := n.validate(proxy.kubeconfig, "--traffic-only", "--rps=5", "--duration=60s")
	running.await("Ready\n")
	proxy.cut()
	time.Sleep(2 * time.Minute)
	proxy.restore()

	assert.Equal(t, int64(300), running.wait().result(0, api.Pass).Traffic.Succeeded)
	assert.Equal(t, int64(301), n.served(n.appPods()[0]))
	assert.Equal(t, api.Pass, n.lastResult("deploy/billing").Verdict)
	assert.Empty(t, n.ours())
}

func TestALostGeneratorIsInconclusive(t *testing.T) {
	t.Parallel()
	for says, lose := range map[string]func(n *namespace, pod string){
		"terminate|evicted": func(n *namespace, pod string) {
			require.NoError(n.t, n.client.CoreV1().Pods(n.name).EvictV1(n.t.Context(), &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: pod, Namespace: n.name}}))
		},
		// Small processes fill the container until the kernel kills its largest, the agent.
		"out of memory|code 137": func(n *namespace, pod string) {
			_ = exec.Command("kubectl", "exec", "-n", n.name, pod, "--", "sh", "-c",
				`for i in $(seq 200); do (x=$(head -c 500000 /dev/zero | tr '\0' x); sleep 20) & done; wait`).Run() // It dies with the container.
		},
	} {
		t.Run(says, func(t *testing.T) {
			t.Parallel()
			n := newNamespace(t)
			n.deploy(app{NoHPA: true})
			running := n.validate("--traffic-only", "--duration=2m", "--pod-memory=32Mi")
			running.await("Ready\n")
			lose(n, n.generatorPod())
			result := running.wait().result(3, api.Inconclusive)
			assert.Regexp(t, says, requireFinding(t, result, "GeneratorLimited").Message)
			assert.Positive(t, result.Traffic.Succeeded)
			assert.Empty(t, n.ours())
		})
	}
}

func TestAFullDiskLosesNoResult(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.deploy(app{NoHPA: true})
	refused := n.validate("--traffic-only", "--record=/dev/full").wait().result(2, api.Error)
	assert.Contains(t, refused.Reason, "no space left on device")
	assert.Zero(t, n.served(n.appPods()[0]))

	// One page, which the run fills.
	disk := t.TempDir()
	shell(t, disk, `mount -t tmpfs -o size=4k tmpfs "$PWD"`)
	defer shell(t, "/", "umount "+disk)
	recording := filepath.Join(disk, "run.jsonl")
	got := n.validate("--traffic-only", "--duration=10s", "--record", recording).wait()
	assert.Equal(t, int64(100), got.result(0, api.Pass).Traffic.Succeeded)
	assert.Contains(t, got.stderr, "no space left on device")
	assert.True(t, startPlugin(t, "report", recording, "-o", "json").wait().result(3, api.Inconclusive).Incomplete)
}

func TestTheLongestNameWorks(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	name := strings.Repeat("very.long-", 24) + "end"
	n.apply(fmt.Sprintf(`{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": %q}, "spec": {"selector": {"matchLabels": {"app": "billing"}},
		"template": {"metadata": {"labels": {"app": "billing"}}, "spec": {"containers": [{"name": "server", "image": %q,
		"readinessProbe": {"periodSeconds": 1, "tcpSocket": {"port": 8080}}}]}}}}`, name, os.Getenv(imageVariable)))
	n.kubectl("expose", "deploy/"+name, "--name="+strings.Repeat("s", 63), "--port=8080")
	n.kubectl("rollout", "status", "deploy/"+name, "--timeout=120s")

	got := n.run("validate", "deploy/"+name, "--traffic-only", "--duration=1s", "-o", "json")
	got.result(0, api.Pass)
	assert.NotContains(t, got.stderr, "Note:")
	assert.Equal(t, api.Pass, n.lastResult("deploy/"+name).Verdict)
	n.run("chaos", "scale-zero", "deploy/"+name, "--ttl=5s", "--yes", "-o", "json").result(0, api.Pass)
	assert.Empty(t, n.ours())
}
