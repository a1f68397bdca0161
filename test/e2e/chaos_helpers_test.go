//go:build e2e

package e2e

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/restore"
)

// atZero is in the line that the plugin prints once the fault has taken.
const atZero = "Ctrl-C restores at once"

// shortTTL leaves the controllers of a busy machine time to take the pods away.
const shortTTL = "15s"

func idleManifest(kind, name string, replicas int) string {
	return fmt.Sprintf(`
apiVersion: apps/v1
kind: %[1]s
metadata: {name: %[2]s}
spec:
  replicas: %[3]d
  selector: {matchLabels: {app: %[2]s}}
  template:
    metadata: {labels: {app: %[2]s}}
    spec:
      securityContext: {runAsNonRoot: true, runAsUser: 1000, seccompProfile: {type: RuntimeDefault}}
      containers:
        - {name: idle, image: "testbed.local/pause:1", securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}
`, kind, name, replicas)
}

// idle deploys Deployments whose pods only sleep, by server-side apply, and waits until they are Ready.
func (n *namespace) idle(replicas int, names ...string) {
	n.t.Helper()
	var manifests []string
	for _, name := range names {
		manifests = append(manifests, idleManifest("Deployment", name, replicas))
	}
	n.applyAsOwner(strings.Join(manifests, "---"))
	for _, name := range names {
		n.awaitReady("deploy/"+name, replicas)
	}
}

func (n *namespace) applyAsOwner(manifests string) {
	n.t.Helper()
	n.kubectlWithInput(manifests, "apply", "--server-side", "--field-manager=owner", "-f", "-")
}

func (n *namespace) awaitReady(workload string, replicas int) {
	n.t.Helper()
	n.kubectl("wait", workload, "--for=jsonpath={.status.readyReplicas}="+strconv.Itoa(replicas), "--timeout=150s")
}

func (n *namespace) scaleZero(workload, ttl string, more ...string) *process {
	n.t.Helper()
	return n.start(append([]string{"chaos", "scale-zero", workload, "--ttl", ttl, "--yes", "-o", "json"}, more...)...)
}

// chaosTraces lists what chaos has left in the namespace, results aside.
func (n *namespace) chaosTraces() []string {
	n.t.Helper()
	traces := strings.Fields(n.kubectl("get", "jobs,pods,serviceaccounts,roles,rolebindings", "-l", "app.kubernetes.io/managed-by=scale-sentry", "-o", "name"))
	annotations := n.kubectl("get", "deploy,sts", "-o", "jsonpath={.items[*].metadata.annotations}")
	for _, key := range restore.Annotations() {
		if strings.Contains(annotations, key) {
			traces = append(traces, key)
		}
	}
	if strings.Contains(n.kubectl("get", "deploy,sts", "--show-managed-fields", "-o", `jsonpath={.items[*].metadata.managedFields[?(@.manager=="scale-sentry")].fieldsV1}`), "f:replicas") {
		traces = append(traces, "our hold on spec.replicas")
	}
	return traces
}

// requireBack waits for the traces to go, and requires that the workloads have their pods.
func (n *namespace) requireBack(within time.Duration, replicas int, workloads ...string) {
	n.t.Helper()
	for deadline := time.Now().Add(within); len(n.chaosTraces()) > 0 && time.Now().Before(deadline); {
		time.Sleep(2 * time.Second)
	}
	require.Empty(n.t, n.chaosTraces())
	for _, workload := range workloads {
		require.Equal(n.t, strconv.Itoa(replicas), n.get(workload, "{.spec.replicas}"), workload)
		n.awaitReady(workload, replicas)
	}
}

func (n *namespace) restorerPod() string {
	n.t.Helper()
	return n.kubectl("get", "pods", "-l", "validation.scale-sentry.ek.co/restorer", "-o", "jsonpath={.items[0].metadata.name}")
}

func (n *namespace) evict(pod string) {
	n.t.Helper()
	n.kubectlWithInput(fmt.Sprintf(`{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": %q}}`, pod),
		"create", "--raw", "/api/v1/namespaces/"+n.name+"/pods/"+pod+"/eviction", "-f", "-")
}
