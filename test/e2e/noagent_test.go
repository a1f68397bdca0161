//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scale-sentry/kubectl-scale-sentry/test/servers"
)

func TestAPluginWithNoAgentDoesTheRestAndSaysHowToGetOne(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.deploy(app{NoHPA: true, Replicas: 2})
	built, err := filepath.Abs(repoRoot + "/bin")
	require.NoError(t, err)
	// All that `go install` leaves is this one file.
	alone := t.TempDir()
	shell(t, built, `cp kubectl-scale_sentry "$ALONE"`, "ALONE="+alone)
	run := func(line string, env ...string) string {
		return shell(t, alone, "kubectl scale-sentry "+line, append(env, "NS="+n.name, "PATH="+alone+":"+os.Getenv("PATH"))...)
	}

	const validate = "validate deploy/billing -n $NS --traffic-only --duration 1s"
	for _, line := range []string{validate, "chaos scale-zero deploy/billing -n $NS --yes"} {
		said := strings.Join(strings.Fields(run(line+" && exit 1 || [[ $? == 2 ]]")), " ")
		assert.Regexp(t, "make install.*SCALE_SENTRY_AGENT_DIR.*--image", said, line)
	}
	assert.Empty(t, n.ours())
	assert.Equal(t, "1", n.get("deploy/billing", "{.metadata.generation}"), "nothing was changed")

	target := servers.Start(t, servers.HTTPKinds()[0], nil, servers.Options{})
	for _, line := range []string{
		"load " + target.Spec.URL + " --duration 1s --record run.jsonl" + anyVerdict, "report run.jsonl" + anyVerdict,
		validate + " --dry-run=client", validate + " " + imageFlag(t) + anyVerdict,
		"audit -n $NS", "history deploy/billing -n $NS", "cleanup -n $NS",
		"chaos scale-zero deploy/billing -n $NS --no-restorer --dry-run", "chaos pod-kill deploy/billing -n $NS --yes" + anyVerdict,
	} {
		run(line)
	}
	assert.Contains(t, run(validate+anyVerdict, "SCALE_SENTRY_AGENT_DIR="+built), "Sending")
}
