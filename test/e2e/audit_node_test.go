//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

// It adds a node with no kubelet, which is enough for the scheduler, so it does not run beside the others.
func TestAuditAgreesWithTheSchedulerOnRoomForReplacements(t *testing.T) {
	n := newNamespace(t)
	const tolerant = "tolerations: [{key: spare, operator: Exists}],"
	workloads := map[string]struct {
		spec, memory string
		hold         api.Hold
	}{
		"fits":       {tolerant, "1Mi", api.Waits},
		"intolerant": {"", "1Mi", api.Hangs},
		"large":      {tolerant, "65Mi", api.Hangs},
		"choosy": {tolerant + "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: " +
			"{nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: Exists}]}]}}},", "1Mi", api.Hangs},
	}
	for name, w := range workloads {
		deployment := idlePods(name, "replicas: 2,", "resources: {requests: {memory: "+w.memory+"}},")
		n.apply(strings.Replace(deployment, "containers:", w.spec+" containers:", 1) + budgetOver(name, "maxUnavailable: 1", "app: "+name))
	}
	for name := range workloads {
		n.awaitField("pdb/"+name, "{.status.currentHealthy}", "2")
	}

	t.Cleanup(func() {
		n.kubectl("uncordon", "testbed")
		n.kubectl("delete", "node", n.name, "--ignore-not-found")
	})
	n.apply("{apiVersion: v1, kind: Node, metadata: {name: " + n.name + "}, spec: {taints: [{key: spare, effect: NoSchedule}]}}")
	n.eventually("the node to be Ready", time.Minute, func() bool {
		n.kubectl("patch", "node", n.name, "--subresource=status", "--type=merge", "-p", fmt.Sprintf(
			`{"status": {"allocatable": {"pods": 9, "memory": "64Mi"}, "conditions": [{"type": "Ready", "status": "True", "lastHeartbeatTime": %q}]}}`, time.Now().Format(time.RFC3339)))
		return n.get("node/"+n.name, "{.spec.taints[*].key}") == "spare"
	})
	holds := map[string]api.Hold{}
	for _, pod := range n.audit("pdb", "--node", "testbed").Audit.Node.Held {
		if name, ours := strings.CutPrefix(pod.Object, "Pod/"+n.name+"/"); ours {
			workload, _, _ := strings.Cut(name, "-")
			holds[workload] = pod.Hold
			t.Log(name, pod.Reason)
		}
	}

	n.kubectl("cordon", "testbed")
	n.kubectl("scale", "deploy", "--all", "--replicas=3")
	for name, w := range workloads {
		var scheduled string
		n.eventually("the scheduler", time.Minute, func() bool {
			scheduled = n.kubectl("get", "pods", "-l", "app="+name, "--field-selector=spec.nodeName!=testbed", "-o", `jsonpath={.items[*].status.conditions[?(@.type=="PodScheduled")].status}`)
			return scheduled != ""
		})
		assert.Equal(t, w.hold, holds[name], name)
		assert.Equal(t, w.hold == api.Waits, scheduled == "True", name)
	}
}
