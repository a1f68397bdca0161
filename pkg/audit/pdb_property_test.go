package audit

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/test/scenario"
)

func selects(b policyv1.PodDisruptionBudget, w scenario.Workload, ordinal int) bool {
	selector, err := metav1.LabelSelectorAsSelector(b.Spec.Selector)
	return err == nil && selector.Matches(labels.Set(w.PodLabels(ordinal)))
}

// simulate works pod by pod, in whole numbers, and shares no code with the rules.
func simulate(b policyv1.PodDisruptionBudget, workloads []scenario.Workload, replicas func(scenario.Workload) int) (pods, allowed int, kinds []string) {
	scale, jobPods := 0, 0
	for _, w := range workloads {
		before := pods
		for ordinal := range replicas(w) {
			if selects(b, w, ordinal) {
				pods++
			}
		}
		if pods > before {
			scale, kinds = scale+replicas(w), append(kinds, w.Kind)
		}
		if w.Kind == "Job" {
			jobPods += pods - before
		}
	}
	if jobPods < pods {
		pods -= jobPods
	}
	value := func(amount *intstr.IntOrString) int {
		if percent, err := strconv.Atoi(strings.TrimSuffix(amount.StrVal, "%")); err == nil && amount.Type == intstr.String {
			return (percent*scale + 99) / 100
		}
		return int(amount.IntVal)
	}
	switch {
	case b.Spec.MinAvailable != nil:
		allowed = pods - value(b.Spec.MinAvailable)
	case b.Spec.MaxUnavailable != nil:
		allowed = pods - max(scale-value(b.Spec.MaxUnavailable), 0)
	}
	return pods, max(allowed, 0), kinds
}

func present(w scenario.Workload) int { return w.Replicas }

// faultOf is the one code that a budget earns on its own, if any.
func faultOf(b policyv1.PodDisruptionBudget, workloads []scenario.Workload) api.Code {
	pods, allowed, kinds := simulate(b, workloads, present)
	fewest, allowedAtMinimum, _ := simulate(b, workloads, scenario.Workload.Minimum)
	_, _, templates := simulate(b, workloads, func(w scenario.Workload) int {
		if w.Replicas == 0 {
			return 3 // Any pod that a parked workload might have.
		}
		return w.Replicas
	})
	needsScale := b.Spec.MaxUnavailable != nil || b.Spec.MinAvailable != nil && b.Spec.MinAvailable.Type == intstr.String
	known := !slices.Contains(kinds, "DaemonSet") || b.Spec.MinAvailable == nil
	daemons := len(slices.DeleteFunc(slices.Clone(kinds), func(kind string) bool { return kind != "DaemonSet" }))
	switch {
	case len(templates) == 0:
		return PDBSelectsNothing
	case needsScale && slices.ContainsFunc(kinds, func(kind string) bool { return !scenario.Workload{Kind: kind}.Scalable() }):
		return PDBUnscalableOwner
	case known && pods > 0 && allowed == 0:
		return PDBBlocksEviction
	case known && fewest > 0 && allowedAtMinimum == 0:
		return PDBBlocksAtMinReplicas
	case pods-daemons >= 2 && allowed == pods:
		return PDBAllowsFullOutage
	default:
		return ""
	}
}

func expectedFindings(workloads []scenario.Workload, budgets []policyv1.PodDisruptionBudget) (want []string) {
	for _, b := range budgets {
		if fault := faultOf(b, workloads); fault != "" {
			want = append(want, fmt.Sprint(fault, " ", b.Name))
		}
	}
	overlaps := map[string]bool{}
	for _, w := range workloads {
		covered := false
		for ordinal := range w.Replicas {
			var names []string
			for _, b := range budgets {
				if selects(b, w, ordinal) {
					names, covered = append(names, b.Name), true
				}
			}
			if set := strings.Join(names, " "); len(names) > 1 && !overlaps[set] {
				overlaps[set], want = true, append(want, string(PDBOverlap))
			}
		}
		if !covered && w.Replicas > 0 && (w.Kind == "Deployment" || w.Kind == "StatefulSet") {
			want = append(want, fmt.Sprint(MissingPDB, " ", w.Name))
		}
	}
	return want
}

func nameIn(finding api.Finding) string {
	return finding.Object[strings.LastIndex(finding.Object, "/")+1:]
}

func TestGeneratedBudgetsAgreeWithASimulationAndTheirFixesWork(t *testing.T) {
	seen := map[api.Code]int{}
	for seed := range uint64(5000) {
		random := rand.New(rand.NewPCG(seed, 0))
		workloads := scenario.Workloads(random, scenario.Kinds(random), 0, []int{3, 8, 120}[seed%3])
		budgets := scenario.Budgets(random, workloads)
		manifests := scenario.Manifests(workloads, budgets)
		result := Run(files(t, manifests), only(PDB))

		var got []string
		for _, finding := range result.Findings {
			seen[finding.Code]++
			if finding.Code == PDBOverlap {
				got = append(got, string(PDBOverlap))
			} else {
				got = append(got, fmt.Sprint(finding.Code, " ", nameIn(finding)))
			}
			requireFixWorks(t, finding, workloads, budgets)
		}
		require.ElementsMatch(t, expectedFindings(workloads, budgets), got, "seed %d\n%s", seed, manifests)
		for _, row := range result.Audit.Workloads {
			if len(budgets) == 1 && row.AllowedNow != nil {
				_, now, _ := simulate(budgets[0], workloads, present)
				_, least, _ := simulate(budgets[0], workloads, scenario.Workload.Minimum)
				require.Equal(t, [2]int{now, least}, [2]int{*row.AllowedNow, ptr.Deref(row.AllowedAtMinimum, least)}, "seed %d\n%s", seed, manifests)
			}
		}
	}
	for _, code := range []api.Code{MissingPDB, PDBBlocksEviction, PDBBlocksAtMinReplicas, PDBAllowsFullOutage, PDBOverlap, PDBSelectsNothing, PDBUnscalableOwner} {
		assert.Greater(t, seen[code], 100, code)
	}
}

// requireFixWorks applies a fix that is YAML, and requires a budget that hangs no drain at any count.
func requireFixWorks(t *testing.T, finding api.Finding, workloads []scenario.Workload, budgets []policyv1.PodDisruptionBudget) {
	var fixed policyv1.PodDisruptionBudget
	switch {
	case strings.HasPrefix(finding.Fix, "# merge"):
		fixed = *budgets[slices.IndexFunc(budgets, func(b policyv1.PodDisruptionBudget) bool { return b.Name == nameIn(finding) })].DeepCopy()
	case finding.Code != MissingPDB:
		return
	}
	patch, err := yaml.YAMLToJSON([]byte(finding.Fix))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(patch, &fixed))
	hangs := []api.Code{PDBBlocksEviction, PDBBlocksAtMinReplicas, PDBUnscalableOwner, PDBSelectsNothing}
	require.NotContains(t, hangs, faultOf(fixed, workloads), "%s\n%s", finding.Fix, scenario.Manifests(workloads, budgets))
}
