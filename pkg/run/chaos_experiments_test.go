package run

import (
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/chaos"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/kube"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

type silentConsole struct{ Console }

func (silentConsole) Say(string, ...any) {}
func (silentConsole) Show(*api.Status)   {}

func TestAnExperimentThatCannotBeginKeepsTheResultsBeforeIt(t *testing.T) {
	// Only a scale to zero uses the load, and so finds it invalid.
	flags := Chaos{Traffic: &Traffic{Shape: load.Shape{ClosedLoop: true}}}
	result, err := RunExperiments(t.Context(), Env{Console: silentConsole{}, Recording: io.Discard}, &kube.Cluster{}, flags, []*chaos.Experiment{
		{Name: "first", Fault: api.PodKill, DryRun: true},
		{Name: "second", Fault: api.ScaleZero, Deployment: "web", DryRun: true},
	})
	require.NoError(t, err)
	assert.Equal(t, api.Error, result.Verdict)
	assert.Contains(t, result.Reason, "second: --rps max")
	require.Len(t, result.Results, 2)
	assert.Equal(t, api.Inconclusive, result.Results[0].Verdict)
}
