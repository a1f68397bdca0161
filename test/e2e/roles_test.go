//go:build e2e

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

// The tests of validate time scale-ups under its Role.
func TestEachCommandWorksUnderItsOwnRole(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.deploy(app{NoHPA: true, Replicas: 2})

	audited := n.run("audit", n.user("auditor", roleFor(t, "audit")), "-o", "json").result(0, api.Warn)
	assert.NotContains(t, findingCodes(audited), api.NotChecked)

	least, usual := n.user("least", roleFor(t, "validate", "--required-only")), n.user("usual", roleFor(t, "validate"))
	for _, user := range []string{least, usual} {
		n.validate(user, "--traffic-only", "--duration=1s").wait().result(0, api.Pass)
	}
	assert.Contains(t, n.run("history", "deploy/billing", usual).stdout, "Pass")

	chaos := n.user("chaos", roleFor(t, "chaos"))
	for _, fault := range [][]string{{"scale-zero", "--ttl=8s"}, {"pod-kill"}} {
		got := n.run(append([]string{"chaos"}, append(fault, "deploy/billing", chaos, "--yes", "-o", "json")...)...)
		got.result(0, api.Pass)
		assert.NotContains(t, got.stderr, "Note:")
	}
	assert.Zero(t, n.run("chaos", "scale-zero", "deploy/billing", chaos, "--rps=1", "--allow-unhealthy", "--dry-run").exit)
	assert.Zero(t, n.run("chaos", "status", chaos).exit)
	assert.Zero(t, n.run("chaos", "revert", "deploy/billing", chaos).exit)
}

func TestScheduleWorksUnderItsPrintedRole(t *testing.T) {
	t.Parallel()
	n := idleApp(t)
	user := n.user("keeper", roleFor(t, "schedule"))
	succeeds := func(args ...string) string {
		got := n.run(append(args, user)...)
		require.Zero(t, got.exit, args)
		assert.NotContains(t, got.stderr, "Note:", args)
		return got.stdout
	}
	file := manifestFile(t, scaleValidation("billing", `schedule: "@yearly", `+brief))

	succeeds("schedule", "install", "-f", file, imageFlag(t))
	succeeds("schedule", "install", "-f", file, imageFlag(t), "--rps=3")
	succeeds("schedule", "suspend", "billing")
	succeeds("schedule", "resume", "billing")
	n.awaitEndedJobs(1)
	assert.Contains(t, succeeds("schedule", "list"), "Pass")
	assert.Contains(t, succeeds("report", "cronjob/billing", "--record", t.TempDir()+"/run.jsonl"), "6 of 6 requests")
	succeeds("schedule", "remove", "billing")
	n.awaitNoRunner()

	job := n.run("validate", "-f", file, "--detach", imageFlag(t), user, "-o", "json").result(0, "").Detached.Runner.TypeName()
	n.awaitEndedJobs(1)
	assert.Contains(t, succeeds("report", job), "10 of 10 requests")
	succeeds("schedule", "remove", job)
	n.awaitNoRunner()
}
