package audit

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestBudgetsInFiles(t *testing.T) {
	cronJob := object("batch/v1", "CronJob", "nightly", "spec: {jobTemplate: {spec: {template: {metadata: {labels: {team: red}}, spec: {"+plainPod+"}}}}}")
	keepOne, keepTwo := pdb("web", "minAvailable: 1", "app: web", ""), pdb("web", "minAvailable: 2", "team: red", "")
	rollout := object("argoproj.io/v1alpha1", "Rollout", "web", "spec: {replicas: 2, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {team: red}}, spec: {"+plainPod+"}}}")
	runCases(t, files, only(PDB), []ruleCase{
		{"arithmetic", web("replicas: 3") + pdb("web", "minAvailable: 70%", "app: web", ""), "PDBBlocksEviction", "70% of 3 = 2.1, rounded up to 3, so 3 must stay; 3 healthy - 3 = 0"},
		{"owned pods count once", web("replicas: 1") + webPod("a", "", plainPod, true) + app("ReplicaSet", "web-h, "+ownedBy("apps/v1", "Deployment", "web"), "", plainPod) + keepOne, "PDBBlocksEviction", "(1 pod)"},
		{"a repeated object counts once", web("") + web("") + keepOne, "PDBBlocksEviction", "(1 pod)"},
		{"an HPA does not wake a parked workload", web("replicas: 0") + hpa("web", "maxReplicas: 3", "") + keepOne, "", ""},
		{"KEDA does", web("replicas: 0") + scaledObject(""), "MissingPDB", ""},
		{"and its first pod is held", web("replicas: 0") + scaledObject("") + keepOne, "PDBBlocksAtMinReplicas", ""},
		{"a DaemonSet's count is unknown", app("DaemonSet", "log", "", plainPod) + keepTwo, "", ""},
		{"a CronJob's pods do not last", web("replicas: 2") + cronJob + keepTwo, "PDBBlocksEviction", ""},
		{"leaving Jobs out", web("replicas: 2") + cronJob + pdb("web", "maxUnavailable: 1", "team: red", ""), "PDBUnscalableOwner", "job-name"},
		{"a custom workload", rollout + keepTwo, "PDBBlocksEviction", "Rollout web (2 pods)"},
		{"ordinals that start late", app("StatefulSet", "db", "replicas: 2, ordinals: {start: 5}", plainPod) + pdb("db", "minAvailable: 1", "statefulset.kubernetes.io/pod-name: db-6", ""), "PDBBlocksEviction", "1 of its 2 pods"},
		{"a huge StatefulSet", app("StatefulSet", "db", "replicas: 2000000000", plainPod) + pdb("db", "maxUnavailable: 1", "apps.kubernetes.io/pod-index: '7'", ""), "PDBBlocksEviction", "minAvailable: 0"},
		{"one fix for a misspelt selector", web("") + pdb("web-pdb", "minAvailable: 1", "app: wbe", ""), "MissingPDB PDBSelectsNothing", "replace the spec of PodDisruptionBudget web-pdb"},
	})
}

func status(healthy, desired int) string {
	return fmt.Sprintf("currentHealthy: %d, desiredHealthy: %d, expectedPods: 3, disruptionsAllowed: %d", healthy, desired, max(healthy-desired, 0))
}

func TestBudgetsLive(t *testing.T) {
	pods := func(labelsOfFirst string, thirdReady bool) string {
		return web("replicas: 3") + webPod("a", labelsOfFirst, plainPod, true) + webPod("b", "", plainPod, true) + webPod("c", "", plainPod, thirdReady)
	}
	operated := object("v1", "Pod", "k, labels: {app: k}, "+ownedBy("example.com/v1", "Cluster", "k"), "spec: {}")
	failed := "conditions: [{type: DisruptionAllowed, status: 'False', reason: SyncFailed, message: no scale subresource}]"
	runCases(t, live, only(PDB), []ruleCase{
		{"healthy", pods("", true) + pdb("web", "minAvailable: 2", "app: web", status(3, 2)), "", ""},
		{"spent", pods("", false) + pdb("web", "minAvailable: 2", "app: web", status(2, 2)), "PDBExhausted", "unhealthyPodEvictionPolicy"},
		{"a label that only one pod has", pods("role: leader", true) + pdb("web", "minAvailable: 1", "role: leader", status(1, 1)), "PDBBlocksEviction", "1 of its 3 pods"},
		{"an overlap's stale status", pods("", true) + pdb("a", "minAvailable: 1", "app: web", status(0, 1)) + pdb("b", "minAvailable: 1", "app: web", status(3, 1)), "PDBOverlap", ""},
		{"a status that is behind", pods("", true) + pdb("web, generation: 2", "minAvailable: 1", "app: web", "observedGeneration: 1"), "NotChecked", ""},
		{"a custom owner with no scale", operated + pdb("k", "maxUnavailable: 1", "app: k", failed), "PDBUnscalableOwner", "no scale subresource"},
	})
}

func TestABudgetOverAPodThatIsYetToComeHoldsNothingNow(t *testing.T) {
	objects := app("StatefulSet", "web", "replicas: 1", plainPod) + strings.Replace(hpa("web", "maxReplicas: 3", ""), "Deployment", "StatefulSet", 1) +
		pdb("second", "minAvailable: 1", "statefulset.kubernetes.io/pod-name: web-1", "")
	assert.Nil(t, Run(files(t, objects), only(PDB)).Audit.Workloads[0].AllowedNow)
}
