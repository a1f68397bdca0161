package cmd

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

const smallTrace = `{"log": {"entries": [
 {"startedDateTime": "2026-01-01T00:00:00Z", "request": {"method": "GET", "url": "https://shop.example/?token=open-sesame"}},
 {"startedDateTime": "2026-01-01T00:00:02Z", "request": {"method": "PUT", "url": "https://shop.example/cart", "postData": {"text": "1"}}}]}}`

// dryRunOf checks a manifest whose spec is given in flow style, without the braces.
func dryRunOf(t *testing.T, spec string, flags ...string) api.Result {
	_, result := offline(t, `{apiVersion: validation.scale-sentry.ek.co/v1beta1, kind: ScaleValidation, metadata: {name: a},
  spec: {targetRef: {apiVersion: apps/v1, kind: Deployment, name: billing}, `+spec+"}}", append([]string{"validate", "-f", "-", "--dry-run=client"}, flags...)...)
	return result
}

func TestAManifestNamesAPlan(t *testing.T) {
	const (
		smoke   = "load: {plan: {identifier: BASELINE-SMOKE-5M}}"
		classic = "sla: 1m, target: {protocol: HTTP2}, load: {baseRps: 5, warmupDuration: 5s, profile: {pattern: Poisson}}"
	)
	for _, c := range []struct {
		spec, flags, says string
		sla               float64
	}{
		{smoke, "", "plan BASELINE-SMOKE-5M, up to 20 requests/s for 5m0s", 0},
		{"sla: 1m, " + smoke, "--time-scale=0.1", "plan BASELINE-SMOKE-5M, up to 20 requests/s for 30s", 60},
		{classic, "--plan=CAP-MAX-1H --knee=1000", "plan CAP-MAX-1H, up to 900 requests/s for 1h0m0s", 0},
		{"load: {plan: {identifier: CAP-MAX-1H}}", "", "plan CAP-MAX-1H, scaled to the knee that is stored on the workload", 0},
		{"load: {plan: {personas: [{name: a, kind: har, har: {value: '" + strings.ReplaceAll(smallTrace, "\n", "") + "'}}]}}", "", "plan HAR-REPLAY, up to 1 requests/s for 3s", 0},
		{"load: {plan: {personas: [{name: a, kind: har, har: {secretKeyRef: {name: s, key: k}}}]}}", "", "plan HAR-REPLAY, with a trace that is read from its Secret", 0},
		{`load: {plan: {identifier: OWN, catalog: {version: 1, plans: [{identifier: OWN, duration_total: 1m, cycle_interval_seconds: 1,
  slo_target_p99_seconds: 1, phases: [{name: a, duration: 1m, pattern: step, target: {k6: 7}}]}]}}}`, "", "plan OWN, up to 7 requests/s for 1m0s", 0},
	} {
		result := dryRunOf(t, c.spec, strings.Fields(c.flags)...)
		require.Equal(t, api.Pass, result.Verdict, result.Reason)
		assert.Equal(t, c.says, result.DryRun.Description)
		assert.Equal(t, c.sla, result.DryRun.SLASeconds, c.says)
	}
	assert.Contains(t, dryRunOf(t, smoke, "--rps=5").Reason, "--rps cannot go with a plan")
}

func TestAManifestsPlanIsCheckedByField(t *testing.T) {
	const smoke = "identifier: BASELINE-SMOKE-5M"
	for load, want := range map[string]string{
		"plan: {}":                 "spec.load.plan.identifier: is required",
		"plan: {identifier: GONE}": `spec.load.plan.identifier: the catalog has no plan "GONE"`,
		"plan: {identifier: A, catalog: {plan: 1}}": "spec.load.plan.catalog: ",
		"baseRps: 5, plan: {" + smoke + "}":         "spec.load.baseRps: cannot go with spec.load.plan",
		"duration: 5s, plan: {" + smoke + "}":       "spec.load.duration: cannot go with spec.load.plan",
		"plan: {timeScale: 0, " + smoke + "}":       "spec.load.plan.timeScale: must be above 0",
		"plan: {kneeRps: 5, " + smoke + "}":         "spec.load.plan.kneeRps: is for a plan that is relative",
		"plan: {originCa: x, " + smoke + "}":        "spec.load.plan.originCa: holds no PEM",
		"generators: 101, plan: {" + smoke + "}":    "between 1 and 100",

		"plan: {personas: [{name: a, kind: skin}], " + smoke + "}":                   "personas[0]: needs either requests or har",
		"plan: {personas: [{name: a, kind: har, har: {value: x}}]}":                  "personas[0].har: not a HAR file",
		"plan: {personas: [&a {name: a, kind: skin, requests: [{}]}, *a]}":           "personas[1]: its name is taken",
		"plan: {}}, disruption: {injectPodDeletion: true":                            "spec.disruption.injectPodDeletion: cannot go with",
		"plan: {personas: [{name: a, kind: skin, requests: [{method: 'not one'}]}]}": "personas[0].requests[0]: ",
	} {
		result := dryRunOf(t, "load: {"+load+"}")
		assert.Equal(t, api.Error, result.Verdict, load)
		assert.Contains(t, result.Reason, want)
	}
}

func TestOnlyWhatIsSentOfATraceTravelsToTheCluster(t *testing.T) {
	validation := bareValidation()
	require.NoError(t, parseValidateFlags(t, "--har="+flagFile(t, smallTrace)).applyTo(&validation.Spec))
	text, err := json.Marshal(validation)
	require.NoError(t, err)
	assert.Contains(t, string(text), "/cart")
	assert.NotRegexp(t, "open-sesame|shop.example", string(text))
}
