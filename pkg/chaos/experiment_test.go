package chaos

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/manifest"
)

func sampleExperiment(t testing.TB) string {
	text, err := os.ReadFile("../../samples/billing-chaos.yaml")
	require.NoError(t, err)
	return string(text)
}

func readExperiment(text, namespace string) (*Experiment, error) {
	documents, err := manifest.Parse("e.yaml", strings.NewReader(text))
	if err != nil || len(documents) == 0 {
		return nil, err
	}
	return ReadExperiment(documents[0], namespace)
}

func TestReadExperiment(t *testing.T) {
	text := sampleExperiment(t)
	got, err := readExperiment(text, "")
	require.NoError(t, err)
	assert.Equal(t, &Experiment{
		Name: "billing-scale-zero", Namespace: "shop", Tier: 3, Fault: api.ScaleZero, Deployment: "billing", Count: 1, MaxPods: 4, AllowDangerous: true,
		TTL: 30 * time.Second, RecoveryTimeout: 90 * time.Second, ChecksTimeout: 30 * time.Second,
		Checks: []api.SteadyStateCheck{{Type: api.ConditionTrue, APIVersion: "apps/v1", Kind: "Deployment", Name: "billing", ConditionType: "Available"}},
	}, got)

	retyped := strings.NewReplacer("DeploymentScaleZero", "deploymentscalezero", "high", "High", "blastRadius", "BlastRadius", "{name: billing}", "{Name: billing}", "\n", "\r\n")
	again, err := readExperiment("\ufeff"+retyped.Replace(text), "shop")
	require.NoError(t, err)
	assert.Equal(t, got, again)

	got, err = readExperiment(strings.Replace(text, "ttl: 30s", "", 1), "")
	require.NoError(t, err)
	assert.Equal(t, got.RecoveryTimeout, got.TTL)
}

func TestReadExperimentRefuses(t *testing.T) {
	for _, c := range []struct{ old, replacement, want string }{
		{"DeploymentScaleZero", "NetworkPartition", "spec.injection.type: NetworkPartition is not supported"},
		{"DeploymentScaleZero", "PodKill", "labelSelector: is required"},
		{"ttl: 30s", "ttl: 2h", "spec.injection.ttl: must be a duration"},
		{"ttl: 30s", "ttl: 30", "spec.injection.ttl: found number"},
		{"ttl: 30s", "tll: 30s", `unknown field "tll"`},
		{"ttl: 30s", "count: 5", "5 is above spec.blastRadius.maxPodsAffected"},
		{"dangerLevel: high", "dangerLevel: low", "must be high"},
		{"allowDangerous: true", "allowDangerous: false", "high needs"},
		{"allowDangerous: true", "allowDangerous: true\n    forbiddenResources: [Deployment/billing]", "forbids the target"},
		{"[shop]", "[]", "needs at least one"},
		{"[shop]", "[shop, kube-system]", "may not name the namespace kube-system"},
		{"[shop]", "[shop, depot]", "metadata.namespace: is required"},
		{"{name: billing}", "{name: chaos-controller-manager}", "belong to the chaos operator"},
		{"{name: billing}", "{name: ../secrets}", "must be a name"},
		{"conditionTrue", "fieldEquals", "checks[0].expectedValue: is required"},
		{"kind: ChaosExperiment", "kind: ChaosExperiments", `found "ChaosExperiments"`},
		{"tier: 3", "tier: 7", "spec.tier"},
	} {
		_, err := readExperiment(strings.Replace(sampleExperiment(t), c.old, c.replacement, 1), "")
		assert.ErrorContains(t, err, c.want)
		assert.ErrorContains(t, err, "e.yaml:")
	}
	_, err := readExperiment(sampleExperiment(t), "depot")
	assert.ErrorContains(t, err, "-n depot: the experiment is for the namespace shop")
}

func TestSharedExperimentsAreRead(t *testing.T) {
	paths, _ := filepath.Glob("../../../shared/samples/chaosexperiment/*.yaml")
	if len(paths) == 0 {
		t.Skip("the shared samples are absent")
	}
	documents, err := manifest.Read(t.Context(), manifest.Sources{Paths: paths})
	require.NoError(t, err)
	for _, document := range documents {
		experiment, err := ReadExperiment(document, "")
		require.NoError(t, err)
		assert.Equal(t, experiment.Checks[0].Namespace, experiment.Namespace)
		assert.Contains(t, document.File, experiment.Name[len(experiment.Name)-4:])
	}
}

func FuzzReadExperiment(f *testing.F) {
	f.Add(sampleExperiment(f))
	f.Fuzz(func(t *testing.T, text string) {
		if experiment, _ := readExperiment(text, ""); experiment != nil {
			assert.LessOrEqual(t, experiment.Count, experiment.MaxPods)
			assert.True(t, experiment.TTL > 0 && experiment.TTL <= MaxDuration)
			assert.NotContains(t, []string{"", "default", "kube-system"}, experiment.Namespace)
		}
	})
}
