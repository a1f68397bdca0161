package cmd

import (
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/run"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/store"
)

func TestNoSecretReachesARunnersArguments(t *testing.T) {
	forPod := func(m run.Manifest, args ...string) ([]string, error) {
		command := &cobra.Command{}
		in := newValidationInput(command, kube.NewFactory(), genericiooptions.IOStreams{})
		judging(command, genericiooptions.IOStreams{}, nil)
		require.NoError(t, command.ParseFlags(args))
		return in.flagsForPod(m)
	}
	stored := run.Manifest{Stored: &store.Object{}}

	got, err := forPod(run.Manifest{}, "-H=Token:hunter2", "--path=/?key=hunter2", "--rps=5", "--pod-label=a=b", "--fail-on=warn", "-f=x.yaml")
	require.NoError(t, err)
	assert.Equal(t, []string{"--fail-on=warn", "--pod-label=a=b"}, got, "the rest travels in the Secret")

	got, err = forPod(stored, "--spike=1s:1s:5,3s:1s:6", "--kill-pod")
	require.NoError(t, err)
	assert.Equal(t, []string{"--kill-pod=true", "--spike=1s:1s:5", "--spike=3s:1s:6"}, got)

	for _, flag := range []string{"-H=Token:hunter2", "--body=hunter2", "--path=/?key=hunter2", "--pushgateway=http://ci:hunter2@localhost"} {
		_, err := forPod(stored, flag)
		require.Error(t, err, flag)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}
