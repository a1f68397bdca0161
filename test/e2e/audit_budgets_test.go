//go:build e2e

package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/audit"
	"github.com/scale-sentry/kubectl-scale-sentry/test/scenario"
)

// audit returns the result of an audit that ran, whatever its verdict.
func (n *namespace) audit(args ...string) *api.Result {
	n.t.Helper()
	out := n.run(append([]string{"audit", "-o", "json"}, args...)...)
	var result api.Result
	require.NoError(n.t, json.Unmarshal([]byte(out.stdout), &result))
	require.NotNil(n.t, result.Audit, result.Reason)
	return &result
}

// TestAuditAgreesWithKubernetes puts generated budgets over real pods, at their counts and then at
// their HPAs' minimums. E2E_AUDIT_ROUNDS asks for more sets of budgets.
func TestAuditAgreesWithKubernetes(t *testing.T) {
	t.Parallel()
	rounds, err := strconv.Atoi(cmp.Or(os.Getenv("E2E_AUDIT_ROUNDS"), "8"))
	require.NoError(t, err)
	for seed, kinds := range [][]string{{"Deployment", "StatefulSet"}, {"StatefulSet", "ReplicaSet"}, {"Deployment", "DaemonSet", "Job", "Pod"}} {
		t.Run(strings.Join(kinds, "+"), func(t *testing.T) {
			t.Parallel()
			n, random := newNamespace(t), rand.New(rand.NewPCG(uint64(seed), 1))
			workloads := scenario.Workloads(random, kinds, 2, 3)
			workloads[0].HPAMinimum = workloads[0].Replicas - 1
			n.apply(scenario.Manifests(workloads, nil))
			evictions := 0
			for _, atMinimum := range []bool{false, true} {
				pods := n.settleAt(workloads, atMinimum)
				for range rounds {
					n.compareWithKubernetes(workloads, scenario.Budgets(random, workloads), pods, atMinimum)
					evictions += len(pods)
				}
			}
			t.Logf("%d sets of budgets and %d evictions agree", 2*rounds, evictions)
		})
	}
}

func (n *namespace) settleAt(workloads []scenario.Workload, atMinimum bool) (pods []corev1.Pod) {
	want := 0
	for _, w := range workloads {
		if atMinimum && w.HPAMinimum > 0 {
			w.Replicas = w.HPAMinimum
			n.kubectl("scale", w.Kind+"/"+w.Name, "--replicas", strconv.Itoa(w.Replicas))
		}
		want += w.Replicas
	}
	n.eventually("the pods", 2*time.Minute, func() bool {
		list, err := n.client.CoreV1().Pods(n.name).List(n.t.Context(), metav1.ListOptions{})
		require.NoError(n.t, err)
		pods = list.Items
		return len(pods) == want && !slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil })
	})
	n.kubectl("wait", "pod", "--all", "--for=condition=Ready", "--timeout=120s")
	// The controller's view of the pods lags ours, and a budget over them all shows when it has caught up.
	n.replaceBudgets(nil)
	n.apply(budgetOver("all", "minAvailable: 0", ""))
	n.awaitField("pdb/all", "{.status.currentHealthy}/{.status.expectedPods}", fmt.Sprintf("%d/%[1]d", want))
	return pods
}

// replaceBudgets returns each budget's status, by name, once the controller has written it.
func (n *namespace) replaceBudgets(budgets []policyv1.PodDisruptionBudget) map[string]policyv1.PodDisruptionBudgetStatus {
	client, ctx := n.client.PolicyV1().PodDisruptionBudgets(n.name), n.t.Context()
	require.NoError(n.t, client.DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{}))
	statuses := map[string]policyv1.PodDisruptionBudgetStatus{}
	for _, budget := range budgets {
		_, err := client.Create(ctx, &budget, metav1.CreateOptions{})
		require.NoError(n.t, err)
	}
	for _, budget := range budgets {
		n.eventually("the status of "+budget.Name, time.Minute, func() bool {
			stored, err := client.Get(ctx, budget.Name, metav1.GetOptions{})
			require.NoError(n.t, err)
			statuses[budget.Name] = stored.Status
			return len(stored.Status.Conditions) > 0
		})
	}
	return statuses
}

// evictable asks the Eviction API, with a dry run.
func (n *namespace) evictable(pod string) bool {
	err := n.client.PolicyV1().RESTClient().Post().AbsPath("/api/v1/namespaces", n.name, "pods", pod, "eviction").MaxRetries(0).
		Body(&policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: pod}, DeleteOptions: &metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}}}).Do(n.t.Context()).Error()
	if err != nil {
		require.Regexp(n.t, "disruption budget|more than one PodDisruptionBudget", err.Error())
	}
	return err == nil
}

func hasFinding(result *api.Result, code api.Code, name string) bool {
	return slices.ContainsFunc(result.Findings, func(f api.Finding) bool { return f.Code == code && strings.HasSuffix(f.Object, "/"+name) })
}

func (n *namespace) compareWithKubernetes(workloads []scenario.Workload, budgets []policyv1.PodDisruptionBudget, pods []corev1.Pod, atMinimum bool) {
	t, manifests := n.t, scenario.Manifests(workloads, budgets)
	file := filepath.Join(t.TempDir(), "scenario.yaml")
	require.NoError(t, os.WriteFile(file, []byte(manifests), 0o600))
	statuses := n.replaceBudgets(budgets)
	fromFiles, live := n.audit("pdb", "-f", file), n.audit("pdb")
	about := fmt.Sprintf("at the minimum: %t\n%s%v", atMinimum, manifests, statuses)

	// Files cannot know how many pods a DaemonSet or a Job has.
	countable := !slices.ContainsFunc(workloads, func(w scenario.Workload) bool { return !w.Scalable() })
	if countable && !atMinimum {
		require.Equal(t, findingCodes(fromFiles), findingCodes(live), about)
	}
	for name, status := range statuses {
		unscalable := hasFinding(live, audit.PDBUnscalableOwner, name)
		require.Equal(t, unscalable, hasFinding(fromFiles, audit.PDBUnscalableOwner, name), about)
		if meta.FindStatusCondition(status.Conditions, policyv1.DisruptionAllowedCondition).Reason == policyv1.SyncFailedReason {
			require.True(t, unscalable, about)
		} else if !unscalable {
			require.Equal(t, status.CurrentHealthy > 0 && status.DisruptionsAllowed == 0, hasFinding(live, audit.PDBBlocksEviction, name), about)
			require.Equal(t, status.CurrentHealthy >= 2 && status.DisruptionsAllowed == status.CurrentHealthy, hasFinding(live, audit.PDBAllowsFullOutage, name), about)
		}
	}
	refused := map[string]bool{}
	for _, pod := range pods {
		refused[pod.Labels["app"]] = !n.evictable(pod.Name) || refused[pod.Labels["app"]]
	}
	for _, row := range live.Audit.Workloads {
		require.Equal(t, refused[filepath.Base(row.Object)], row.AllowedNow != nil && *row.AllowedNow == 0, "%s %s", row.Object, about)
	}
	for _, row := range fromFiles.Audit.Workloads {
		predicted := row.AllowedNow
		if atMinimum {
			predicted = row.AllowedAtMinimum
		}
		if countable {
			require.Equal(t, refused[filepath.Base(row.Object)], predicted != nil && *predicted == 0, "%s %s", row.Object, about)
		}
		if countable && predicted != nil && len(row.Budgets) == 1 {
			require.EqualValues(t, statuses[row.Budgets[0].Name].DisruptionsAllowed, *predicted, "%s %s", row.Object, about)
		}
	}
}
