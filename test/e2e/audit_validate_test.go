//go:build e2e

package e2e

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/audit"
)

func TestAuditRidesAlongWithValidate(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.deploy(app{NoHPA: true})
	// The budget selects the generator's pod too, whose Job is no fault of the user's.
	n.apply(budgetOver("all", "minAvailable: 50%", ""))
	n.awaitField("pdb/all", "{.status.currentHealthy}", "1")

	recording := filepath.Join(t.TempDir(), "run.jsonl")
	result := n.run("validate", "deploy/billing", "--traffic-only", "--rps=5", "--duration=3s", "--record", recording, "-o", "json").result(api.ExitOK, api.Pass)
	assert.Contains(t, requireFinding(t, result, audit.PDBBlocksEviction).Message, "50% of 1 = 0.5")
	assert.Subset(t, findingCodes(result), []api.Code{audit.MissingPreStop, audit.DNSNdotsHigh})
	assert.NotContains(t, findingCodes(result), api.NoAutoscaler)
	assert.Equal(t, result.Findings, n.run("report", recording, "-o", "json").result(api.ExitOK, api.Pass).Findings)
}

func TestAuditIsJudgedWhereValidateSettled(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.deploy(app{NoHPA: true})
	n.apply(budgetOver("billing", "minAvailable: 2", "app: billing"))
	n.awaitField("pdb/billing", "{.status.currentHealthy}", "1")

	run := n.start("validate", "deploy/billing", "--traffic-only", "--rps=5", "--duration=30s", "-o", "json")
	run.await("Sending")
	n.kubectl("scale", "deploy/billing", "--replicas=2")
	assert.Contains(t, requireFinding(t, run.wait().result(api.ExitOK, api.Pass), audit.PDBBlocksEviction).Message, "2 healthy - 2 = 0")
}
