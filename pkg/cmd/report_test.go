package cmd

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

const (
	recordings   = "../record/testdata/format1/"
	passRun      = recordings + "pass.jsonl"
	slowRun      = recordings + "slow.jsonl"
	kneeRun      = recordings + "knee.jsonl"
	podKillRun   = recordings + "pod-kill.jsonl"
	scaleZeroRun = recordings + "scale-zero.jsonl"
)

var runFormats = []string{"table", "wide", "json", "yaml", "html", "junit", "markdown", "prometheus"}

func allRecordings(t *testing.T) []string {
	paths, err := filepath.Glob(recordings + "*.jsonl")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	return paths
}

func TestFormat1RecordingsGiveWhatTheirRunsPrinted(t *testing.T) {
	pass := plugin(t, "report", passRun, "-o", "json").document(t)
	assert.Equal(t, api.Pass, pass.Verdict)
	assert.InDelta(t, 43.0, *pass.ScaleUp.Seconds, 0.06)
	assert.EqualValues(t, 1806, pass.Traffic.Succeeded)
	assert.InDelta(t, 9.5, pass.Traffic.LatencyMs.P99, 0.06)

	slow := plugin(t, "report", slowRun, "-o", "json")
	assert.Equal(t, api.ExitFail, slow.exit)
	assert.InDelta(t, 57.6, *slow.document(t).ScaleUp.Seconds, 0.06)
	assert.Equal(t, api.StageReady, slow.document(t).ScaleUp.SlowestStage)

	zero := plugin(t, "report", scaleZeroRun, "-o", "json").document(t)
	assert.Equal(t, api.ByPlugin, zero.Chaos.RestoredBy)
	assert.InDelta(t, 1.3, *zero.Chaos.RecoverySeconds, 0.06)
	assert.EqualValues(t, 87, zero.Traffic.Failed)
}

func TestAPlanHasItsPhasesAndItsKnee(t *testing.T) {
	assert.Equal(t, 100.0, plugin(t, "report", kneeRun, "-o", "json").document(t).Plan.Knee.RPS)
	page := plugin(t, "report", kneeRun, "-o", "html").stdout
	assert.Contains(t, page, "knee: 100/s, 300 agents</text>")
	assert.Contains(t, page, "s750</text>")
	assert.Regexp(t, `\| s750 +\| 575 +\| 191\.7 +\|`, plugin(t, "report", kneeRun, "-o", "markdown").stdout)
	assert.Contains(t, plugin(t, "report", kneeRun).stdout, "figures by phase")
	assert.Equal(t, 100.0, valuesIn(t, plugin(t, "report", kneeRun, "-o", "prometheus").stdout)("last_knee_requests_per_second"))
	assert.Equal(t, api.ExitOK, plugin(t, "compare", kneeRun, kneeRun).exit)
}

func TestATimelineShowsNoDipButTheFaults(t *testing.T) {
	result, err := readFile(nil, podKillRun, judgeRecording)
	require.NoError(t, err)
	var ready []float64
	for _, sample := range result.Timeline.Ready {
		ready = append(ready, sample.Value)
	}
	assert.Equal(t, []float64{3, 2, 3}, ready)
	assert.InDelta(t, 26.0, *result.Chaos.RecoverySeconds, 0.06)
}

func TestARunFitsOneScreenAndNamesEveryFinding(t *testing.T) {
	for _, path := range allRecordings(t) {
		screen, wide := plugin(t, "report", path).stdout, plugin(t, "report", path, "-o", "wide").stdout
		assert.LessOrEqual(t, strings.Count(screen, "\n"), 23, screen)
		for line := range strings.Lines(screen) {
			assert.LessOrEqual(t, len([]rune(line))-1, 80, line)
		}
		assert.NotContains(t, screen, "\x1b", "a pipe gets no colour")
		assert.Regexp(t, "[▇█]", screen, "it has a timeline")
		for _, finding := range plugin(t, "report", path, "-o", "json").document(t).Findings {
			assert.Contains(t, screen, finding.Code)
			assert.Contains(t, strings.Join(strings.Fields(wide), " "), finding.Message)
		}
	}
	assert.Contains(t, plugin(t, "report", slowRun).stdout, "kubectl describe pod/", "the cause keeps its fix")
}

// junitOutcomes gives each case's name with failure, error, skipped or passed.
func junitOutcomes(t *testing.T, document string) map[string]string {
	var parsed struct {
		Cases []struct {
			Name  string                       `xml:"name,attr"`
			Inner []struct{ XMLName xml.Name } `xml:",any"`
		} `xml:"testsuite>testcase"`
	}
	require.NoError(t, xml.Unmarshal([]byte(document), &parsed))
	outcomes := map[string]string{}
	for _, c := range parsed.Cases {
		if outcomes[c.Name] = "passed"; len(c.Inner) > 0 && c.Inner[0].XMLName.Local != "system-out" {
			outcomes[c.Name] = c.Inner[0].XMLName.Local
		}
	}
	return outcomes
}

func TestJUnitHasACaseForEachCheck(t *testing.T) {
	assert.Subset(t, junitOutcomes(t, plugin(t, "report", slowRun, "-o", "junit").stdout), map[string]string{
		"verdict": "failure", "scale-up": "failure", "traffic": "passed", "generator": "passed", "pod deletion": "skipped", "MissingPDB": "passed",
	})
	assert.Equal(t, map[string]string{"verdict": "passed", "generator": "passed", "recovery": "passed"},
		junitOutcomes(t, plugin(t, "report", scaleZeroRun, "-o", "junit").stdout), "requests are meant to fail in an outage")

	first, _, _ := strings.Cut(textOf(t, passRun), "\n")
	refused := first + `
{"at":1,"kind":"findings","data":{"verdict":"Fail","findings":[{"code":"NoAutoscaler","severity":"Critical"}]}}
{"at":2,"kind":"end","data":{}}`
	assert.Equal(t, map[string]string{"verdict": "failure", "NoAutoscaler": "failure"}, junitOutcomes(t, pluginReading(t, refused, "report", "-", "-o", "junit").stdout))
}

func TestARecordingCutAnywhereIsIncompleteInEveryFormat(t *testing.T) {
	for _, path := range allRecordings(t) {
		text := textOf(t, path)
		for cut := strings.Index(text, "\n") + 1; cut < len(text)-2; cut += 1 + cut/2 {
			folder, args := t.TempDir(), []string{"report", "-", "-o", "json"}
			for _, format := range runFormats {
				args = append(args, "-o", format+"="+filepath.Join(folder, format))
			}
			got := pluginReading(t, text[:cut], args...)
			require.Empty(t, got.stderr)
			assert.NotEqual(t, api.ExitOK, got.exit)
			assert.True(t, got.document(t).Incomplete)
			for _, format := range []string{"table", "html", "markdown"} {
				assert.Contains(t, textOf(t, filepath.Join(folder, format)), "Incomplete", format)
			}
			assert.NotEqual(t, "passed", junitOutcomes(t, textOf(t, filepath.Join(folder, "junit")))["traffic"])
		}
	}
}

func TestABadRecordingGetsAClearError(t *testing.T) {
	text := textOf(t, passRun)
	for want, bad := range map[string]string{
		"has format 2 and this build reads up to 1": strings.Replace(text, `"formatVersion":1`, `"formatVersion":2`, 1),
		`unknown kind of event "weather"`:           strings.Replace(text, `"kind":"route"`, `"kind":"weather"`, 1),
		"is damaged: decode histogram":              strings.Replace(text, `"latency":"HISTFAAAA`, `"latency":"HISTFAAAAAAAA`, 1),
		"line 2 is damaged":                         strings.Replace(text, "\n", "\n{oops\n", 1),
		"a second run begins here":                  text + text,
		"not a recording":                           "kind: Deployment\n",
	} {
		got := pluginReading(t, bad, "report", "-")
		assert.Equal(t, api.ExitError, got.exit, want)
		assert.Contains(t, got.stderr, want)
	}
}

func TestOneRunWritesSeveralFormats(t *testing.T) {
	page, cases := filepath.Join(t.TempDir(), "a=b.html"), filepath.Join(t.TempDir(), "junit.xml")
	got := plugin(t, "report", slowRun, "-o", "HTML="+page, "--output=junit="+cases)
	assert.Equal(t, plugin(t, "report", slowRun), got, "the table is still printed")
	assert.Equal(t, plugin(t, "report", slowRun, "-o", "html").stdout, textOf(t, page))

	assert.Equal(t, api.ExitError, plugin(t, "report", "absent.jsonl", "-o", "junit="+cases).exit)
	assert.Equal(t, map[string]string{"verdict": "error"}, junitOutcomes(t, textOf(t, cases)), "no earlier result is left to pass for this one")
}

func TestAnOutputThatCannotBeWrittenIsRefusedBeforeTheRun(t *testing.T) {
	folder := t.TempDir()
	kept, notes := filepath.Join(folder, "kept.jsonl"), filepath.Join(folder, "notes.txt")
	require.NoError(t, os.WriteFile(kept, []byte(textOf(t, passRun)), 0o600))
	require.NoError(t, os.WriteFile(notes, []byte("my notes\n"), 0o600))
	for want, args := range map[string][]string{
		"json is printed already":     {"-o", "json", "-o", "html"},
		"another --output writes":     {"-o", "json=" + folder + "/x", "-o", "html=" + folder + "/./x"},
		"name a file":                 {"-o", "html="},
		"with =FILE":                  {"-o", "report.html"},
		"no such file or directory":   {"-o", "html=" + folder + "/absent/x"},
		"is a directory":              {"-o", "html=" + folder},
		"that file is a recording":    {"-o", "json=" + kept},
		"for something else":          {"-o", "json=" + notes, "--body", "@" + notes},
		"not Prometheus' text format": {"-o", "prometheus=" + notes},
		"--record " + notes:           {"--record", notes, "--body", "@" + notes},
		"give a URL":                  {"--pushgateway", "user:secret@gateway:9091"},
	} {
		got := plugin(t, append([]string{"load", "http://127.0.0.1:1/"}, args...)...)
		assert.Equal(t, api.ExitError, got.exit)
		assert.Contains(t, got.stderr, want)
		assert.NotContains(t, got.stderr, "Sending")
		assert.NotContains(t, got.stderr, "secret")
	}
	assert.Equal(t, textOf(t, passRun), textOf(t, kept))
	assert.Equal(t, "my notes\n", textOf(t, notes))
}

func TestALogOfBothStreamsHasAnErrorOnce(t *testing.T) {
	const reason = "The trial request failed"
	args := []string{"load", "http://127.0.0.1:1/"}
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	require.NoError(t, err)
	defer log.Close()
	Execute(t.Context(), genericiooptions.IOStreams{Out: log, ErrOut: log}, args)
	assert.Equal(t, 1, strings.Count(textOf(t, log.Name()), reason))
	assert.Contains(t, plugin(t, args...).stderr, reason, "the result has gone elsewhere")
}
