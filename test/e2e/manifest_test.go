//go:build e2e

package e2e

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

func (n *namespace) historyOf(object string) (history api.History) {
	n.t.Helper()
	got := n.run("history", object, "-o", "json")
	require.Zero(n.t, got.exit, got.stderr)
	require.NoError(n.t, json.Unmarshal([]byte(got.stdout), &history))
	return history
}

func TestManifestFileRunsEachValidationAndKeepsTheHistory(t *testing.T) {
	t.Parallel()
	n := idleApp(t)
	n.kubectl("create", "secret", "generic", "token", "--from-literal=header=Bearer open-sesame\n")
	file := manifestFile(t, "\ufeff"+strings.ReplaceAll(strings.Join([]string{
		"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: other}\n",
		scaleValidation("private", `schedule: "@daily", trafficOnly: true, target: {mode: CustomPath, customPath: private, port: 8080},
  load: {baseRps: 500, concurrencyFactor: 3, duration: 2s, headers: [{name: Authorization, secretKeyRef: {name: token, key: header}}]}`),
		scaleValidation("slow", "maxP99: 1us, "+brief),
	}, "---\n"), "\n", "\r\n"))

	rehearsed := n.run("validate", "-f", file, "--dry-run=server", "-o", "json").result(0, api.Pass)
	assert.Regexp(t, `^http://front\..*/private$`, rehearsed.Results[0].DryRun.URL)
	assert.Contains(t, string(rehearsed.Results[0].DryRun.Objects[0]), `"kind": "Job"`)
	assert.Empty(t, n.kubectl("get", "jobs", "-o", "name"))
	assert.Empty(t, n.reasonsOn("Deployment"))
	assert.Empty(t, n.historyOf("deploy/billing").Results)

	got := n.run("validate", "-f", file, "--rps", "5", "-o", "json")
	all := got.result(1, api.Fail)
	require.Len(t, all.Results, 2)
	assert.Equal(t, api.Pass, all.Results[0].Verdict)
	assert.EqualValues(t, 10, all.Results[0].Traffic.Succeeded, "the flag overrides the rate, and the Secret opens the door")
	assert.Contains(t, got.stderr, "runs it once, now")
	assert.Contains(t, got.stderr, "concurrencyFactor does nothing")
	assert.NotContains(t, got.stdout+got.stderr, "open-sesame")
	assert.Subset(t, n.reasonsOn("Deployment"), []string{"LoadgenJobCreated", "VerdictPass", "VerdictFail"})

	history := n.historyOf("deploy/billing").Results
	require.Len(t, history, 2)
	assert.Equal(t, []api.Verdict{api.Fail, api.Pass}, []api.Verdict{history[0].Verdict, history[1].Verdict})
	assert.Contains(t, n.run("history", "deploy/billing").stdout, "1 of the last 2 passed")

	n.kubectl("delete", "secret", "token")
	requireFinding(t, n.run("validate", "-f", file, "--dry-run=server", "-o", "json").result(2, api.Error), "SecretMissing")
	assert.Empty(t, n.run("validate", "-f", file, "--dry-run=server", "-o", "prometheus").stdout, "a dry run is not counted")
	assert.Regexp(t, `runs_total\{name="private",.*verdict="unknown"\} 1`, n.run("validate", "-f", file, "-o", "prometheus").stdout)

	n.kubectl("delete", "deploy/billing")
	n.eventually("the history to go with the workload", time.Minute, func() bool {
		return !strings.Contains(n.kubectl("get", "configmaps", "-o", "name"), "history")
	})
	assert.Equal(t, 2, n.run("history", "deploy/billing").exit)
}

func TestManifestAnnotationsGiveTheDefaults(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.deploy(app{})
	const prefix = "validation.scale-sentry.ek.co/"
	n.kubectl("annotate", "deploy/billing", prefix+"enabled=true", prefix+"base-rps=7")
	plan := n.run("validate", "deploy/billing", "--dry-run=server", "-o", "json").result(0, api.Pass).DryRun
	assert.Equal(t, []float64{7, 300}, []float64{plan.Load.RPS, plan.SLASeconds})
	plan = n.run("validate", "deploy/billing", "--sla=1m", "--dry-run=server", "-o", "json").result(0, api.Pass).DryRun
	assert.Equal(t, []float64{7, 60}, []float64{plan.Load.RPS, plan.SLASeconds})

	n.kubectl("annotate", "deploy/billing", prefix+"sla=soon")
	assert.Contains(t, n.run("validate", "deploy/billing", "-o", "json").result(2, api.Error).Reason, prefix+"sla")
}

func TestManifestImageNeedsNoExecOrAttach(t *testing.T) {
	t.Parallel()
	n := idleApp(t)
	user := n.user("ci", `
- {apiGroups: [apps], resources: [deployments, deployments/scale], verbs: [get, list, watch]}
- {apiGroups: [""], resources: [pods], verbs: [list, watch, patch]}
- {apiGroups: [""], resources: [pods/log], verbs: [get]}
- {apiGroups: [""], resources: [services], verbs: [list]}
- {apiGroups: [batch], resources: [jobs], verbs: [create, get, delete]}`)
	args := []string{"validate", "-f", manifestFile(t, scaleValidation("billing", brief)), user, "-o", "json"}
	assert.Contains(t, requireFinding(t, n.run(args...).result(2, api.Error), api.AccessDenied).Message, "pods/exec")
	assert.EqualValues(t, 10, n.run(append(args, imageFlag(t))...).result(0, api.Pass).Traffic.Succeeded)
}
