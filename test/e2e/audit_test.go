//go:build e2e

package e2e

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/audit"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/autoscale"
)

// idlePods is a Deployment of pods that do nothing. spec and container are more fields, each ending in a comma.
func idlePods(name, spec, container string) string {
	return fmt.Sprintf(`---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s}, spec: {%s selector: {matchLabels: {app: %[1]s}},
  template: {metadata: {labels: {app: %[1]s, team: red}}, spec: {containers: [{%[3]s name: main, image: 'testbed.local/pause:1'}]}}}}
`, name, spec, container)
}

func budgetOver(name, rule, labels string) string {
	return fmt.Sprintf("---\n{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: %s}, spec: {%s, selector: {matchLabels: {%s}}}}\n", name, rule, labels)
}

func hpaOver(name, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: %s}, spec: {%s, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: %[1]s}}}\n", name, spec)
}

func (n *namespace) awaitField(object, jsonPath, value string) {
	n.t.Helper()
	n.eventually(object+" "+jsonPath+" = "+value, 2*time.Minute, func() bool { return n.get(object, jsonPath) == value })
}

// paste runs a fix as a user would.
func (n *namespace) paste(finding api.Finding) {
	n.t.Helper()
	out, err := exec.Command("sh", "-ec", finding.Fix).CombinedOutput()
	require.NoError(n.t, err, "%s\n%s", finding.Fix, out)
}

func TestAuditFixesCanBePasted(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.apply(idlePods("web", "strategy: {type: Recreate},", "") + hpaOver("web", "maxReplicas: 1") + budgetOver("web", "minAvailable: 1", "app: web") +
		idlePods("lone", "", "") + idlePods("typo", "", "") + budgetOver("typo-pdb", "minAvailable: 1", "ap: typo") +
		"---\n{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80}]}}")
	n.awaitField("pdb/web", "{.status.currentHealthy}", "1")
	n.awaitField("pdb/typo-pdb", "{.status.observedGeneration}", "1")

	before := n.run("audit", "-o", "json").result(api.ExitFail, api.Fail)
	require.Subset(t, findingCodes(before), []api.Code{audit.PDBBlocksEviction, audit.MissingPDB, audit.PDBSelectsNothing, api.MissingResourceRequests,
		audit.HPAMinEqualsMax, audit.MissingPreStop, audit.MissingReadinessProbe, audit.RolloutDropsAllPods, audit.DNSNdotsHigh})
	for _, finding := range before.Findings {
		if !strings.Contains(finding.Fix, "kubectl edit") {
			n.paste(finding)
		}
	}
	// The pods listen on no port, so the new probe holds web's rollout, and its old pod lacks the request.
	n.kubectl("delete", "replicaset", "-l", "app=web", "--cascade=foreground")
	n.eventually("the findings to go", time.Minute, func() bool {
		return !slices.ContainsFunc(n.audit().Findings, func(f api.Finding) bool {
			return f.Severity != api.Info && f.Code != audit.PDBExhausted && f.Code != api.MetricsUnavailable || f.Code == audit.DNSNdotsHigh
		})
	})
}

func TestAuditOfASpentBudgetAndTheNode(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.apply(idlePods("well", "", "") + idlePods("sick", "replicas: 2,", "readinessProbe: {tcpSocket: {port: 1}},") + budgetOver("team", "maxUnavailable: 1", "team: red"))
	n.awaitField("pods", "{.items[*].status.phase}", "Running Running Running")
	n.awaitField("pdb/team", "{.status.currentHealthy}/{.status.expectedPods}", "1/3")
	requireNodeAgrees := func(hanging int) {
		var held []string
		for _, pod := range n.audit("pdb", "--node", "testbed").Audit.Node.Held {
			if name, ours := strings.CutPrefix(pod.Object, "Pod/"+n.name+"/"); ours && pod.Hold == api.Hangs {
				held = append(held, name)
			}
		}
		require.Len(t, held, hanging)
		require.ElementsMatch(t, held, slices.DeleteFunc(strings.Fields(n.get("pods", "{.items[*].metadata.name}")), n.evictable))
	}

	// One workload's audit still counts the other's pods.
	result := n.run("audit", "pdb", "deploy/well", "-o", "json").result(api.ExitOK, api.Warn)
	require.Equal(t, []api.Code{audit.PDBExhausted}, findingCodes(result))
	requireNodeAgrees(3)
	n.paste(result.Findings[0])
	n.awaitField("pdb/team", "{.status.observedGeneration}", "2")
	requireNodeAgrees(1)

	n.run("audit", "--node", "absent", "-o", "json").result(api.ExitError, api.Error)
}

func TestAuditNeverPassesWhatItMayNotList(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.apply(idlePods("web", "", "") + budgetOver("web", "maxUnavailable: 1", "app: web"))
	n.awaitField("pdb/web", "{.status.disruptionsAllowed}", "1")
	const most = "- {apiGroups: ['', apps, batch, autoscaling, keda.sh], resources: ['*'], verbs: [get, list]}\n"
	n.run("audit", "-o", "json", n.user("all", most+"- {apiGroups: [policy], resources: ['*'], verbs: [list]}")).result(api.ExitOK, api.Pass)

	result := n.run("audit", "pdb", "-o", "json", n.user("most", most)).result(api.ExitInconclusive, api.Inconclusive)
	require.Equal(t, []api.Code{api.NotChecked}, findingCodes(result))
	assert.Contains(t, result.Findings[0].Message, "poddisruptionbudgets")
}

func TestAuditSaysWhereAQuotaStops(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.apply(`{apiVersion: v1, kind: LimitRange, metadata: {name: l}, spec: {limits: [{type: Container, defaultRequest: {cpu: 4m}}]}}
---
{apiVersion: v1, kind: ResourceQuota, metadata: {name: q}, spec: {hard: {requests.cpu: 15m}}}`)
	n.awaitField("quota/q", `{.status.used.requests\.cpu}`, "0")
	n.apply(idlePods("web", "", "") + hpaOver("web", "maxReplicas: 5, behavior: {scaleDown: {selectPolicy: Disabled}}"))
	n.awaitField("deploy/web", "{.status.readyReplicas}", "1")

	result := n.audit("hpa", "deploy/web")
	assert.NotContains(t, findingCodes(result), api.MissingResourceRequests)
	assert.NotContains(t, findingCodes(result), audit.ReplicasPinned)
	assert.Contains(t, requireFinding(t, result, api.QuotaExceeded).Message, "stops it at 3 of its maximum of 5")

	n.apply(idlePods("web", "replicas: 5,", ""))
	n.awaitField("deploy/web", `{.status.replicas} {.status.conditions[?(@.type=="ReplicaFailure")].status}`, "3 True")
	requireFinding(t, n.audit("hpa"), audit.ReplicasPinned)
}

func TestAuditKnowsTheFastestScaleUp(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	// Any reading is far over one byte, so only the policy holds it back.
	n.apply(idlePods("web", "", "") + hpaOver("web", `maxReplicas: 4, metrics: [{type: Resource, resource: {name: memory, target: {type: AverageValue, averageValue: 1}}}],
  behavior: {scaleUp: {policies: [{type: Percent, value: 50, periodSeconds: 20}]}}`))
	fastest := n.audit("hpa", "--sla", "40s").Audit.Workloads[0].FastestScaleUp
	require.Equal(t, 3, fastest.ReplicasWithinSLA)

	n.awaitField("deploy/web", "{.spec.replicas}", "2")
	first := time.Now()
	n.awaitField("deploy/web", "{.spec.replicas}", "3")
	n.awaitField("deploy/web", "{.spec.replicas}", "4")
	t.Logf("predicted %.0f s, took %.1f s", *fastest.Seconds, time.Since(first).Seconds())
	// A busy machine can only make the controller slower, or our sight of its first raise late.
	assert.Greater(t, time.Since(first).Seconds(), *fastest.Seconds-autoscale.SyncPeriod.Seconds())
}

func TestAuditOfACustomOwner(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	group := n.name + ".example.com"
	for kind, subresources := range map[string]string{"Herd": "scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas}", "Stray": ""} {
		name := strings.ToLower(kind)
		n.apply(fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %ss.%s}, spec: {group: %[2]s, scope: Namespaced,
  names: {kind: %s, plural: %[1]ss}, versions: [{name: v1, served: true, storage: true, subresources: {%[4]s},
  schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`, name, group, kind, subresources))
		t.Cleanup(func() { n.kubectl("delete", "crd", name+"s."+group, "--wait=false") })
		n.awaitEstablished("crd/" + name + "s." + group)
		n.eventually("discovery", time.Minute, func() bool { return strings.Contains(n.kubectl("api-resources", "--api-group", group), kind) })
		n.apply(fmt.Sprintf("{apiVersion: %s/v1, kind: %s, metadata: {name: %s}, spec: {replicas: 1}}", group, kind, name))
		n.apply(fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s, labels: {app: %[1]s}, ownerReferences: [{apiVersion: %s/v1, kind: %s, name: %[1]s, uid: %[4]s, controller: true}]},
  spec: {containers: [{name: main, image: 'testbed.local/pause:1'}]}}`, name, group, kind, n.get(name+"s."+group+"/"+name, "{.metadata.uid}")))
		n.apply(budgetOver(name, "minAvailable: 50%", "app: "+name))
	}
	// The disruption controller learns of a new kind only every 30 s, and looks at a budget again only when it changes.
	n.eventually("the controller to know the Herd", 2*time.Minute, func() bool {
		time.Sleep(3 * time.Second)
		n.kubectl("annotate", "--overwrite", "pdb/herd", "pdb/stray", fmt.Sprint("e2e/nudge=", time.Now().Unix()))
		return n.get("pdb/herd", "{.status.currentHealthy}/{.status.expectedPods}") == "1/1"
	})
	n.awaitField("pdb/stray", "{.status.conditions[0].reason}", "SyncFailed")

	result := n.audit("pdb")
	require.Equal(t, []api.Code{audit.PDBBlocksEviction, audit.PDBUnscalableOwner}, findingCodes(result))
	for _, finding := range result.Findings {
		n.paste(finding)
	}
	n.eventually("evictions to be allowed", time.Minute, func() bool { return n.evictable("herd") && n.evictable("stray") })
}
