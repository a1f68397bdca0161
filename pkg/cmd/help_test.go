package cmd

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

func TestHelpListsEachFlagOnce(t *testing.T) {
	var visit func(*cobra.Command)
	visit = func(command *cobra.Command) {
		help := plugin(t, append(strings.Fields(command.CommandPath())[2:], "--help")...).stdout
		command.LocalNonPersistentFlags().VisitAll(func(flag *pflag.Flag) {
			if !flag.Hidden {
				assert.Equal(t, 1, strings.Count(help, "\n      --"+flag.Name+" ")+strings.Count(help, "\n  -"+flag.Shorthand+", --"+flag.Name+" "), "%s --%s", command.Name(), flag.Name)
			}
		})
		for _, child := range command.Commands() {
			visit(child)
		}
	}
	visit(newRoot(genericiooptions.NewTestIOStreamsDiscard()))
}

func TestAWrongWordIsNamedWithTheRightOnes(t *testing.T) {
	for line, says := range map[string]string{
		"valdate deploy/billing --rps 5": "did you mean 'kubectl scale-sentry validate'?",
		"schedule lst -A":                "did you mean 'kubectl scale-sentry schedule list'?",
		"manifests everything":           "see 'kubectl scale-sentry manifests --help'",
		"manifests rbac load":            `"load" is not one of audit, validate, chaos, schedule`,
	} {
		got := plugin(t, strings.Fields(line)...)
		assert.Equal(t, api.ExitError, got.exit, line)
		assert.Contains(t, got.stderr, says)
	}
}

func TestCompletionPrintsTheScriptThatKubectlRuns(t *testing.T) {
	assert.Equal(t, textOf(t, "../../krew/kubectl_complete-scale_sentry"), plugin(t, "completion").stdout)
	assert.Contains(t, plugin(t, "completion", "bash").stdout, "__start_scale-sentry")
}

func TestARoleIsInTheNamespaceThatWasNamed(t *testing.T) {
	assert.Contains(t, plugin(t, "manifests", "rbac", "audit", "-n", "shop").stdout, "namespace: shop\n")
	assert.NotContains(t, plugin(t, "manifests", "rbac", "audit").stdout, "namespace:")
}
