package audit

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/audit/model"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/manifest"
)

// object writes one document. metadata and the rest are YAML in flow style, without the outer braces.
func object(apiVersion, kind, metadata, rest string) string {
	return fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {name: %s}, %s}\n", apiVersion, kind, metadata, rest)
}

const plainPod = "containers: [{name: main, resources: {requests: {cpu: 100m}}}]"

// app is a workload whose pods have the labels app=name and team=red.
func app(kind, name, spec, pod string) string {
	label, _, _ := strings.Cut(name, ",")
	if spec != "" {
		spec += ", "
	}
	return object("apps/v1", kind, name, fmt.Sprintf("spec: {%sselector: {matchLabels: {app: %s}}, template: {metadata: {labels: {app: %[2]s, team: red}}, spec: {%s}}}", spec, label, pod))
}

func web(spec string) string { return app("Deployment", "web", spec, plainPod) }

func pdb(name, rule, matchLabels, status string) string {
	return object("policy/v1", "PodDisruptionBudget", name, fmt.Sprintf("spec: {%s, selector: {matchLabels: {%s}}}, status: {%s}", rule, matchLabels, status))
}

func hpa(name, spec, status string) string {
	return object("autoscaling/v2", "HorizontalPodAutoscaler", name,
		fmt.Sprintf("spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, %s}, status: {%s}", spec, status))
}

// webPod is a running pod of the Deployment web.
func webPod(name, moreLabels, spec string, ready bool) string {
	return object("v1", "Pod", name+", labels: {app: web, pod-template-hash: h, "+moreLabels+"}, "+ownedBy("apps/v1", "ReplicaSet", "web-h"),
		fmt.Sprintf("spec: {%s}, status: {phase: Running, conditions: [{type: Ready, status: '%s'}]}", spec, map[bool]string{true: "True", false: "False"}[ready]))
}

func ownedBy(apiVersion, kind, name string) string {
	return fmt.Sprintf("ownerReferences: [{apiVersion: %s, kind: %s, name: %s, controller: true}]", apiVersion, kind, name)
}

func parse(text string) (*model.Snapshot, error) {
	documents, err := manifest.Parse("f.yaml", strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	return model.FromDocuments(documents, "shop")
}

func files(t *testing.T, text string) *model.Snapshot {
	t.Helper()
	snapshot, err := parse(text)
	require.NoError(t, err)
	return snapshot
}

func live(t *testing.T, text string) *model.Snapshot {
	t.Helper()
	snapshot := files(t, text)
	snapshot.Live = true
	for _, w := range snapshot.Workloads {
		w.PinnedBy = ""
	}
	return snapshot
}

func only(check Check) Options { return Options{Checks: []Check{check}} }

func codes(findings []api.Finding) string {
	var names []string
	for _, finding := range findings {
		names = append(names, string(finding.Code))
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

// ruleCase is some objects, the codes that they give in order of name, and text from a message or a fix.
type ruleCase struct{ name, objects, codes, says string }

func runCases(t *testing.T, read func(*testing.T, string) *model.Snapshot, options Options, cases []ruleCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			findings := Run(read(t, c.objects), options).Findings
			var said strings.Builder
			for _, finding := range findings {
				assert.NotEmpty(t, finding.Fix)
				fmt.Fprintln(&said, finding.Severity, finding.Message, finding.Fix)
			}
			assert.Equal(t, c.codes, codes(findings), said.String())
			assert.Contains(t, said.String(), c.says)
		})
	}
}

func TestSharedBudgetCases(t *testing.T) {
	paths, _ := filepath.Glob("../../../shared/cases/pdb/*.yaml")
	if len(paths) == 0 {
		t.Skip("the shared cases are absent")
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		first, _, _ := strings.Cut(string(text), "\n")
		want := strings.Split(strings.TrimSuffix(strings.TrimPrefix(first, "# expect: "), "none"), ",")
		slices.Sort(want)
		assert.Equal(t, strings.Join(want, " "), codes(Run(files(t, string(text)), only(PDB)).Findings), path)
	}
}

func TestVerdicts(t *testing.T) {
	sound := web("replicas: 2") + pdb("web", "maxUnavailable: 1", "app: web", "")
	for objects, want := range map[string]api.Verdict{
		sound:   api.Pass,
		web(""): api.Warn,
		web("") + pdb("web", "minAvailable: 1", "app: web", ""): api.Fail,
		object("v1", "ConfigMap", "c", "data: {}"):              api.Inconclusive,
	} {
		assert.Equal(t, want, Run(files(t, objects), Options{Checks: AllChecks()}).Verdict, objects)
	}
}

func TestWhatCouldNotBeListedIsNeitherBlamedNorPassed(t *testing.T) {
	for kind, objects := range map[string]string{
		model.KindBudget:     web(""),
		model.KindPod:        pdb("web", "maxUnavailable: 1", "app: web", ""),
		model.KindDeployment: hpa("web", "maxReplicas: 3", ""),
	} {
		snapshot := live(t, objects)
		snapshot.Unlisted = map[string]api.Finding{kind: {Code: api.NotChecked, Severity: api.Warning}}
		result := Run(snapshot, Options{Checks: []Check{PDB, HPA}})
		assert.Equal(t, "NotChecked", codes(result.Findings), kind)
		assert.Equal(t, api.Inconclusive, result.Verdict)
	}
}

func TestWaivers(t *testing.T) {
	const waive = ", annotations: {" + model.WaiveAnnotation + ": 'pdbblockseviction, DNSNdotsHigh'}"
	budget := pdb("team", "maxUnavailable: 0", "team: red", "")
	result := Run(files(t, app("Deployment", "web"+waive, "", plainPod)+budget), Options{Checks: []Check{PDB, DNS}})
	assert.Equal(t, api.Pass, result.Verdict)
	assert.Equal(t, 2, result.Audit.Waived)
	assert.Equal(t, "DNSNdotsHigh PDBBlocksEviction", codes(result.Audit.WaivedFindings))

	runCases(t, files, only(PDB), []ruleCase{
		{"one workload cannot waive for another", app("Deployment", "db"+waive, "", plainPod) + web("") + budget, "PDBBlocksEviction", ""},
		{"the budget can", web("") + pdb("team"+waive, "maxUnavailable: 0", "team: red", ""), "", ""},
		{"another code", app("Deployment", "web"+waive, "", plainPod), "MissingPDB", ""},
	})
}

func TestScopeNarrowsTheReportButNotTheCount(t *testing.T) {
	snapshot := files(t, web("replicas: 2")+app("StatefulSet", "db", "replicas: 2", plainPod)+
		pdb("team", "minAvailable: 3", "team: red", "")+pdb("stray", "minAvailable: 1", "app: gone", ""))
	target, err := snapshot.Find("deploy/web", "")
	require.NoError(t, err)
	for _, options := range []Options{{Target: &target}, {Selector: labels.SelectorFromSet(labels.Set{"app": "web"})}} {
		options.Checks = []Check{PDB}
		result := Run(snapshot, options)
		assert.Empty(t, result.Findings)
		require.Len(t, result.Audit.Workloads, 1)
		assert.Equal(t, 1, *result.Audit.Workloads[0].AllowedNow)
	}
}

func TestAtReplicasJudgesTheGivenCount(t *testing.T) {
	snapshot := live(t, web("replicas: 2")+hpa("web", "minReplicas: 2, maxReplicas: 6", "")+pdb("web", "minAvailable: 2", "app: web", "currentHealthy: 2, desiredHealthy: 2"))
	target := api.ObjectRef{APIVersion: "apps/v1", Kind: "Deployment", Namespace: "shop", Name: "web"}
	assert.Equal(t, "DNSNdotsHigh MissingReadinessProbe PDBBlocksEviction", codes(AtReplicas(snapshot, target, 2)))
	assert.Equal(t, "DNSNdotsHigh MissingReadinessProbe PDBBlocksAtMinReplicas", codes(AtReplicas(snapshot, target, 5)))
}

func TestFilesThatKubernetesWouldRefuse(t *testing.T) {
	for objects, want := range map[string]string{
		pdb("b", "minAvailable: 1, maxUnavailable: 1", "", ""):                          "f.yaml:2: PodDisruptionBudget b: spec: minAvailable and maxUnavailable cannot both",
		pdb("b", "minAvailable: '2'", "", ""):                                           `spec.minAvailable: "2" is neither`,
		pdb("b", "maxUnavailable: 150%", "", ""):                                        `spec.maxUnavailable: "150%" is neither`,
		pdb("b", "minAvaliable: 1", "", ""):                                             `unknown field "minAvaliable"`,
		object("policy/v1", "PodDisruptionBudget", "b", "spec: {selector: {app: web}}"): `unknown field "app"`,
		app("Deploymnet", "web", "", plainPod):                                          `apps/v1 has no kind "Deploymnet"`,
		app("Deployment", "web, namespace: 'Shop '", "", plainPod):                      "metadata.namespace",
		webWith("containers: [{image: x}]"):                                             "one has no name",
		quotaOf("requests.cpu: '1e-999999999'", ""):                                     `cpu: "1e-999999999" is out of range`,
		web("replicas: two"):                                                            "Deployment spec.replicas: found string",
		web("replicas: -1"):                                                             "must not be negative",
		web("replicas: 1") + web("replicas: 2"):                                         "f.yaml:4: Deployment web is also defined, differently, at f.yaml:2",
		object("apps/v1", "Deployment", "web", "spec: {replicas: 3}"):                   "build it with -k",
		hpa("web", "minReplicas: 3, maxReplicas: 2", ""):                                "spec.maxReplicas: 2 is less than",
		app("Deployment", `"a\nb"`, "", plainPod):                                       "is no name",
	} {
		_, err := parse(objects)
		assert.ErrorContains(t, err, want)
	}
}

func FuzzRun(f *testing.F) {
	f.Add(web("replicas: 2") + hpa("web", "maxReplicas: 4", "") + pdb("web", "minAvailable: 50%", "app: web", "") + webPod("p", "", plainPod, true))
	f.Add(app("StatefulSet", "db", "", plainPod) + scaledObject("minReplicaCount: 1") + quotaOf("pods: 2", "") + limitRange("max: {cpu: 1}") + service("ports: [{port: 80}]"))
	f.Fuzz(func(t *testing.T, text string) {
		if snapshot, err := parse(text); err == nil {
			require.NotEmpty(t, Run(snapshot, Options{Checks: AllChecks(), SLA: time.Minute}).Verdict)
		}
	})
}
