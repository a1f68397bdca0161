package cmd

import (
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/test/servers"
)

// valuesIn parses with Prometheus' own parser, and sums the series of a name that have those label values.
func valuesIn(t *testing.T, text string) func(name string, labelValues ...string) float64 {
	var parser expfmt.TextParser
	families, err := parser.TextToMetricFamilies(strings.NewReader(text))
	require.NoError(t, err)
	has := func(metric *dto.Metric, values []string) bool {
		for _, value := range values {
			if !strings.Contains(metric.String(), `"`+value+`"`) {
				return false
			}
		}
		return true
	}
	return func(name string, labelValues ...string) (sum float64) {
		for _, metric := range families["scale_sentry_"+name].GetMetric() {
			if has(metric, labelValues) {
				sum += metric.GetCounter().GetValue() + metric.GetGauge().GetValue() + metric.GetHistogram().GetSampleSum()
			}
		}
		return sum
	}
}

// reportRuns gives one target a pass, a later failure and that failure again, and another target a failure.
func reportRuns(t *testing.T, args ...string) {
	later := strings.ReplaceAll(textOf(t, slowRun), "shop-slow", "shop")
	for _, recording := range []string{textOf(t, passRun), later, later, textOf(t, slowRun)} {
		require.Empty(t, pluginReading(t, recording, append([]string{"report", "-"}, args...)...).stderr)
	}
}

func assertTotals(t *testing.T, text string) {
	value := valuesIn(t, text)
	assert.Equal(t, 1.0, value("runs_total", "shop", "billing", "pass"))
	assert.Equal(t, 1.0, value("runs_total", "shop", "billing", "fail"), "a run is counted once")
	assert.Equal(t, 1.0, value("runs_total", "shop-slow"))
	assert.InDelta(t, 43.0+57.6, value("hpa_react_seconds", "shop"), 0.2)
	assert.Greater(t, value("run_duration_seconds", "shop"), 150.0)
	assert.Equal(t, 1.0, value("diagnostic_alerts_total", "shop", "SlowReadiness", "Critical"))
	assert.InDelta(t, 25.9, value("last_scale_up_stage_seconds", "shop", "Ready"), 0.1)
	assert.InDelta(t, 0.0303, value("last_latency_seconds", "shop", "99"), 0.0001)
	assert.Regexp(t, `hpa_react_seconds_bucket\{[^}]*namespace="shop",le="60"\} 2\n`, text)
	assert.Regexp(t, `hpa_react_seconds_bucket\{[^}]*namespace="shop",le="30"\} 0\n`, text)
}

func TestAMetricsFileAccumulates(t *testing.T) {
	path := filepath.Join(t.TempDir(), "runs.prom")
	reportRuns(t, "-o", "prometheus="+path)
	assertTotals(t, textOf(t, path))
}

func TestARealPushgatewayAccumulates(t *testing.T) {
	address := servers.FreeAddress(t)
	servers.Launch(t, exec.Command(servers.Program(t, "prometheus-pushgateway"), "--web.listen-address", address, "--persistence.file=", "--log.level=error"), address)
	reportRuns(t, "--pushgateway", "http://"+address+"/")
	local := append(shortLoad(t, http.StatusOK), "--pushgateway", "http://"+address+"/metrics")
	for range 2 { // A load has no namespace.
		require.NotContains(t, plugin(t, local...).stderr, "error:")
	}

	response, err := http.Get("http://" + address + "/metrics")
	require.NoError(t, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	assertTotals(t, string(page))
	assert.Equal(t, 5.0, valuesIn(t, string(page))("runs_total", "scale-sentry"))
}

func TestAFailedPushLosesNoResultAndShowsNoPassword(t *testing.T) {
	gateway := "http://ann:sesame@" + servers.FreeAddress(t) + "/?key=sesame"
	got := plugin(t, "report", passRun, "--pushgateway", gateway)
	assert.Equal(t, api.ExitError, got.exit)
	assert.Contains(t, got.stdout, "Pass:")
	assert.Contains(t, got.stderr, "--pushgateway")
	assert.NotContains(t, got.stderr, "sesame")
	assert.Equal(t, api.ExitFail, plugin(t, "report", slowRun, "--pushgateway", gateway).exit)
}
