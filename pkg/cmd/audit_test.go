package cmd

import (
	"encoding/json"
	"encoding/xml"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

const auditSample = "testdata/audit/shop.yaml"

// auditFiles runs the command with a kubeconfig that does not exist.
func auditFiles(t testing.TB, stdin string, args ...string) (exit int, stdout, stderr string) {
	t.Helper()
	got := pluginReading(t, stdin, append([]string{"audit", "--kubeconfig=testdata/absent"}, args...)...)
	return got.exit, got.stdout, got.stderr
}

func TestAuditPrintsATable(t *testing.T) {
	exit, stdout, stderr := auditFiles(t, "", "-f", auditSample, "--sla=1m")
	assert.Equal(t, api.ExitFail, exit)
	assert.Empty(t, stderr)
	want, err := os.ReadFile("testdata/audit/shop.txt")
	require.NoError(t, err)
	assert.Equal(t, string(want), stdout)
}

func TestAuditTakesOneWorkloadFromStdin(t *testing.T) {
	text, err := os.ReadFile(auditSample)
	require.NoError(t, err)
	exit, stdout, _ := auditFiles(t, string(text), "PDB", "deploy/billing", "-f", "-", "-n", "shop", "-o", "json")
	assert.Equal(t, api.ExitOK, exit)
	var result api.Result
	require.NoError(t, json.Unmarshal([]byte(stdout), &result))
	require.Len(t, result.Findings, 1)
	finding := result.Findings[0]
	assert.Equal(t, api.Finding{Code: "PDBBlocksAtMinReplicas", Severity: api.Warning, Object: "PodDisruptionBudget/shop/billing",
		Message: finding.Message, Fix: finding.Fix, File: "stdin", Line: 30}, finding)
}

func TestAuditJUnitFailsWhenTheCommandDoes(t *testing.T) {
	type totals struct {
		Tests    int `xml:"tests,attr"`
		Failures int `xml:"failures,attr"`
		Errors   int `xml:"errors,attr"`
		Skipped  int `xml:"skipped,attr"`
	}
	for args, want := range map[string]totals{
		"pdb":                               {Tests: 5, Failures: 2},
		"pdb deploy/billing":                {Tests: 3},
		"pdb deploy/billing --fail-on=warn": {Tests: 3, Failures: 2},
		"dns sts/ledger":                    {Tests: 3, Skipped: 1},
		"deploy/absent":                     {Tests: 1, Errors: 1},
	} {
		exit, stdout, _ := auditFiles(t, "", append(strings.Fields(args), "-f", auditSample, "-o", "junit")...)
		var got struct {
			Suite totals `xml:"testsuite"`
		}
		require.NoError(t, xml.Unmarshal([]byte(stdout), &got))
		assert.Equal(t, want, got.Suite, args)
		assert.Equal(t, want.Failures+want.Errors > 0, exit != 0, args)
	}
}

func TestAuditSARIFHasFileAndLine(t *testing.T) {
	_, stdout, _ := auditFiles(t, "", "pdb", "sts/ledger", "-f", "./"+auditSample, "-o", "sarif")
	var log struct {
		Version string
		Runs    []struct {
			Results []struct {
				RuleID, Level string
				Locations     []struct{ PhysicalLocation json.RawMessage }
			}
		}
	}
	require.NoError(t, json.Unmarshal([]byte(stdout), &log))
	assert.Equal(t, "2.1.0", log.Version)
	result := log.Runs[0].Results[0]
	assert.Equal(t, "PDBBlocksEviction error", result.RuleID+" "+result.Level)
	assert.JSONEq(t, `{"artifactLocation": {"uri": "testdata/audit/shop.yaml"}, "region": {"startLine": 52}}`, string(result.Locations[0].PhysicalLocation))

	_, stdout, _ = auditFiles(t, "", "-f", "testdata/absent", "-o", "sarif")
	assert.Contains(t, stdout, `"executionSuccessful": false`)
	assert.NotContains(t, stdout, `"results"`)
}

func TestAuditRefusals(t *testing.T) {
	for args, want := range map[string]string{
		"budgets":            "neither pdb, hpa",
		"deploy/a deploy/b":  "one TYPE/NAME",
		"deploy/a -A":        "takes no --all-namespaces",
		"-l a=(":             "--selector",
		"dns --sla=1m":       "--sla belongs to audit hpa",
		"hpa --node=n":       "--node belongs to audit pdb",
		"--node=n -f x":      "--node needs a cluster",
		"-f -":               "stdin: found no object",
		"-f testdata/absent": "testdata/absent",
		"-k testdata/audit":  "kustomization",
		"pdb":                "to audit files, pass -f",
	} {
		exit, stdout, stderr := auditFiles(t, "", strings.Fields(args)...)
		assert.Equal(t, api.ExitError, exit, args)
		assert.Empty(t, stdout)
		assert.Contains(t, stderr, want)
	}
}
