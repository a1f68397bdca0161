package cmd

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/plan"
)

const twoPlans = `version: 2
plans:
  - identifier: OWN-1M
    duration_total: 1m
    cycle_interval_seconds: 1
    slo_target_p99_seconds: 0.2
    phases: [{name: a, duration: 1m, pattern: linear, target: {k6: 10}}]
    deprecated: true
    replaced_by: OWN-1M-v2
  - identifier: OWN-1M-v2
    duration_total: 1m
    cycle_interval_seconds: 1
    slo_target_p99_seconds: 0.2
    phases: [{name: a, duration: 1m, pattern: step, target: {k6: 10}}]
`

func planCommand(t *testing.T, line string) (exit int, stdout, stderr string) {
	var out, errOut bytes.Buffer
	exit = Execute(t.Context(), genericiooptions.IOStreams{Out: &out, ErrOut: &errOut}, strings.Fields(line))
	return exit, out.String(), errOut.String()
}

func TestDeprecatedPlansAreListedOnlyWhenAskedFor(t *testing.T) {
	list := "plans list --catalog " + flagFile(t, twoPlans)
	_, current, _ := planCommand(t, list)
	_, all, _ := planCommand(t, list+" --all")
	assert.NotContains(t, current, "OWN-1M ")
	assert.Contains(t, all, "(deprecated, replaced by OWN-1M-v2)")
}

func TestServeAnswersAsTheCommandsPrint(t *testing.T) {
	source := catalogFlag{flagFile(t, twoPlans)}
	catalog, err := source.read()
	require.NoError(t, err)
	ask := func(method, name string) *httptest.ResponseRecorder {
		reply := httptest.NewRecorder()
		plansHandler(catalog).ServeHTTP(reply, httptest.NewRequest(method, plansPath+name, nil))
		return reply
	}
	for name, command := range map[string]string{"catalog": "list --all", "OWN-1M": "show OWN-1M"} {
		_, printed, _ := planCommand(t, "plans "+command+" -o json --catalog "+source.path)
		assert.Equal(t, printed, ask(http.MethodGet, name).Body.String())
	}
	assert.Equal(t, http.StatusNotFound, ask(http.MethodGet, "GONE").Code)
	assert.Equal(t, http.StatusMethodNotAllowed, ask(http.MethodPost, "catalog").Code)
}

func TestEveryPlanIsDrawnWithinATerminal(t *testing.T) {
	catalog, err := plan.BuiltIn()
	require.NoError(t, err)
	for _, each := range catalog.Plans {
		exit, shown, _ := planCommand(t, "plans show "+each.Identifier)
		assert.Zero(t, exit)
		assert.Contains(t, shown, "█")
		for line := range strings.Lines(shown) {
			assert.LessOrEqual(t, len([]rune(line)), 81, line)
		}
	}
}

func TestLintNamesEveryProblem(t *testing.T) {
	_, listed, _ := planCommand(t, "plans list --all -o yaml")
	exit, _, _ := planCommand(t, "plans lint "+flagFile(t, listed))
	assert.Zero(t, exit)

	broken := flagFile(t, strings.ReplaceAll(twoPlans, "duration: 1m", "duration: 2m"))
	exit, _, problems := planCommand(t, "plans lint "+broken)
	assert.Equal(t, api.ExitError, exit)
	assert.Equal(t, 2, strings.Count(problems, broken+": plan OWN-1M"), problems)
}

func TestPlanFlagsAreNeverIgnored(t *testing.T) {
	const smoke = "--plan BASELINE-SMOKE-5M "
	personas := func(list string) string { return smoke + "--personas " + flagFile(t, "personas:\n"+list) }
	var many strings.Builder
	for i := range plan.MaxCloned + 1 {
		fmt.Fprintf(&many, "- {name: p%d, kind: cloned, requests: [{path: /}]}\n", i)
	}
	for flags, want := range map[string]string{
		"--adapt":                                   "--adapt needs --plan",
		"--plan GONE":                               "plans list",
		"--generators 3 --connections 2":            "no more than --connections",
		smoke + "--rps 5":                           "--rps cannot go with a plan",
		smoke + "--kill-pod":                        "--kill-pod cannot go with a plan",
		smoke + "--knee 5":                          "--knee: is for a plan that is relative",
		smoke + "--time-scale 0":                    "must be above 0",
		smoke + "--time-scale 1e-9":                 "must last between",
		smoke + "--origin-fingerprint a":            "64 hexadecimal digits",
		personas("- {name: a, kind: skin}"):         "line 2: it needs either",
		personas("- {name: a, kind: bone, har: x}"): "its kind must be one of",
		personas("- {name: a, kind: skin, requests: [{weight: 2}]}"): `unknown field "weight"`,
		personas("- {name: a, kind: har, har: absent.har}"):          "absent.har: no such file",
		personas(many.String()):                                      "10 cloned",
	} {
		exit, _, stderr := planCommand(t, "validate deploy/billing --dry-run=client "+flags)
		assert.Equal(t, api.ExitError, exit, flags)
		assert.Contains(t, stderr, want)
	}
}
