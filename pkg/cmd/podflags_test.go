package cmd

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/agentpod"
)

func podOptions(t *testing.T, config string, args ...string) (agentpod.Options, error) {
	path := filepath.Join(t.TempDir(), "config.yaml")
	require.NoError(t, os.WriteFile(path, []byte(config), 0o600))
	t.Setenv(configVariable, path)
	var flags podFlags
	command := &cobra.Command{}
	flags.add(command)
	require.NoError(t, command.ParseFlags(args))
	return flags.resolve()
}

func TestPodSettingsComeFromFlagsThenTheEnvironmentThenTheFile(t *testing.T) {
	t.Setenv("SCALE_SENTRY_POD_CPU", "2")
	t.Setenv("SCALE_SENTRY_POD_MEMORY", "2Gi")
	for _, config := range []string{
		"image: a\npod-cpu: 3\npod-memory: 3Gi\npod-label: {tier: 1}\npod-toleration: ['k=v:NoSchedule']\npod-pull-secret: s\n",
		"\ufeff# ours\r\n---\r\n---\r\nImage: a\r\npodLabel: [tier=1]\r\nbaseImage:\r\n---\r\nPOD_TOLERATION: k=v:NoSchedule\r\npodPullSecret: [s]\r\n",
		`{"image": "a", "pod-label": {"tier": "1"}, "pod-toleration": ["k=v:NoSchedule"], "pod-pull-secret": ["s"]}`,
	} {
		options, err := podOptions(t, config, "--pod-cpu=1")
		require.NoError(t, err)
		assert.Equal(t, []string{"a", agentpod.DefaultBaseImage, "1", "2Gi", "1", "s"},
			[]string{options.Image, options.BaseImage, options.CPU.String(), options.Memory.String(), options.Labels["tier"], options.PullSecrets[0]})
		assert.Equal(t, []corev1.Toleration{{Key: "k", Operator: "Equal", Value: "v", Effect: "NoSchedule"}}, options.Tolerations)
	}
}

func TestAnEmptyConfigFileSetsNothing(t *testing.T) {
	options, err := podOptions(t, "")
	require.NoError(t, err)
	assert.Equal(t, agentpod.DefaultBaseImage, options.BaseImage)
}

func TestABadConfigFileIsNamed(t *testing.T) {
	for config, says := range map[string]string{
		"\nimgae: a":           `config.yaml: line 2: unknown key "imgae"`,
		"image: a\nImage: b":   "line 2: Image is set twice",
		"image: [a, b]":        "line 1: image: write it as for --image",
		"- image: a":           "expected settings",
		"pod-label: no-equals": "line 1: pod-label",
	} {
		_, err := podOptions(t, config)
		assert.ErrorContains(t, err, says)
	}
}
