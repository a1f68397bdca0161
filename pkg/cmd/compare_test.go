package cmd

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/agent"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/analyze"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/compare"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/record"
)

// edited is a file with the result of a recording, after a change.
func edited(t *testing.T, recording string, edit func(*api.Result)) string {
	result := plugin(t, "report", recording, "-o", "json").document(t)
	edit(result)
	text, err := json.Marshal(result)
	require.NoError(t, err)
	return flagFile(t, string(text))
}

// delay makes a scale-up later from one stage on.
func delay(from api.StageName, seconds float64) func(*api.Result) {
	return func(r *api.Result) {
		*r.ScaleUp.Seconds += seconds
		late := false
		for i, stage := range r.ScaleUp.Steps[1].Stages {
			if late = late || stage.Name == from; late {
				r.ScaleUp.Steps[1].Stages[i].AtSeconds += seconds
			}
		}
	}
}

func neverReady(r *api.Result) {
	r.Verdict, r.ScaleUp.Seconds = api.Fail, nil
	r.Add(api.Finding{Code: analyze.HPAScaleLatency})
}

func slowReplies(r *api.Result) { r.Traffic.LatencyMs.P50, r.Traffic.LatencyRangeMs.Low.P50 = 15, 14 }

func TestCompareJudgesAChangeToARealRun(t *testing.T) {
	for name, c := range map[string]struct {
		edit func(*api.Result)
		exit int
		says string
	}{
		"the same":           {func(*api.Result) {}, 0, "no worse"},
		"another target":     {func(r *api.Result) { r.Run.Target.Name, r.Run.URL = "other", "http://other/" }, 0, "no worse"},
		"an unlucky HPA":     {delay(api.StageDecision, 30), 0, "no worse"},
		"a new calibration":  {func(r *api.Result) { r.Run.Load.RPS = 33 }, 0, "no worse"},
		"a late HPA":         {delay(api.StageDecision, 45), 1, "in: scale-up."},
		"slower pods":        {delay(api.StageReady, 10), 1, "in: decision to Ready."},
		"failed requests":    {func(r *api.Result) { r.Traffic.Failed = 20 }, 1, "in: failed requests."},
		"one failed request": {func(r *api.Result) { r.Traffic.Failed = 1 }, 0, "no worse"},
		"never Ready":        {neverReady, 1, "in: scale-up."},
		"slower replies":     {slowReplies, 1, "in: p50 latency."},
		"a busier machine":   {func(r *api.Result) { slowReplies(r); r.Traffic.LatenessMs.P99 = 45 }, 3, "a busier machine"},
		"no autoscaler":      {func(r *api.Result) { r.Verdict, r.ScaleUp, r.Traffic, r.Run.Load = api.Fail, nil, nil, nil }, 1, "B fails where A did not"},
		"another rate":       {func(r *api.Result) { r.Run.Load.RPS, r.Run.Load.RateSource = 33, api.RateGiven }, 3, "30/s until settled in A, Constant 33/s"},
		"another pattern":    {func(r *api.Result) { r.Run.Load.Pattern = "Poisson" }, 3, "Poisson"},
		"a plan":             {func(r *api.Result) { r.Plan = &api.Plan{Identifier: "SOAK"} }, 3, "plan differs: none in A, SOAK in B"},
		"cut short":          {func(r *api.Result) { r.Incomplete = true }, 3, "B is no sound measurement"},
		"a newer format":     {func(r *api.Result) { r.FormatVersion++ }, 2, "upgrade"},
		"no run":             {func(r *api.Result) { r.Run = nil }, 2, "neither a recording nor"},
	} {
		got := plugin(t, "compare", passRun, edited(t, passRun, c.edit), "-o", "json")
		assert.Equal(t, c.exit, got.exit, name)
		assert.Contains(t, got.document(t).Reason, c.says, name)
	}
}

func TestCompareFailsAFailureThatNoMeasureJudges(t *testing.T) {
	overload := func(r *api.Result) { r.Plan = &api.Plan{Phases: []api.PlanPhase{{Overload: true}}} }
	fail := func(r *api.Result) { r.Verdict, r.Findings = api.Fail, []api.Finding{{Code: analyze.TrafficFailed}} }
	for name, runs := range map[string][2]string{
		"after an outage":     {scaleZeroRun, edited(t, scaleZeroRun, fail)},
		"outside an overload": {edited(t, passRun, overload), edited(t, passRun, func(r *api.Result) { overload(r); fail(r) })},
		"in calibration":      {passRun, edited(t, passRun, func(r *api.Result) { fail(r); r.ScaleUp, r.Traffic, r.Run.Load = nil, nil, nil })},
	} {
		assert.Equal(t, api.ExitFail, plugin(t, "compare", runs[0], runs[1]).exit, name)
	}
}

func TestCompareHoldsPlansToTheirHashAndKnee(t *testing.T) {
	planned := func(hash string, knee float64) string {
		return edited(t, passRun, func(r *api.Result) { r.Plan = &api.Plan{Identifier: "KNEE", Hash: hash, Knee: &api.Knee{RPS: knee}} })
	}
	baseline := planned("sha256:1", 1000)
	assert.Equal(t, api.ExitOK, plugin(t, "compare", baseline, planned("sha256:1", 900)).exit)
	assert.Equal(t, api.ExitFail, plugin(t, "compare", baseline, planned("sha256:1", 900), "--tolerance=5").exit)
	assert.Equal(t, "failure", junitOutcomes(t, plugin(t, "compare", baseline, planned("sha256:1", 700), "-o", "junit").stdout)["knee"])
	got := plugin(t, "compare", baseline, planned("sha256:2", 700), "-o", "markdown")
	assert.Equal(t, api.ExitInconclusive, got.exit)
	assert.Contains(t, got.stdout, "hash differs: sha256:1 in A, sha256:2 in B")
	for line := range strings.Lines(plugin(t, "compare", passRun, passRun).stdout) {
		assert.LessOrEqual(t, len(line), 81, line)
	}
}

// sampled is a load of 30 s whose latencies are drawn from a long-tailed distribution around a median.
func sampled(t *testing.T, random *rand.Rand, requests int64, medianMs float64) compare.Side {
	histogram, interval := load.NewHistogram(), &load.Interval{End: 30 * time.Second}
	for range requests {
		require.NoError(t, histogram.RecordValue(int64(1000*medianMs*math.Exp(random.NormFloat64()))))
		if random.IntN(300) == 0 {
			interval.Totals.Failed++
		}
	}
	var err error
	interval.Totals.Succeeded = requests - interval.Totals.Failed
	interval.Latency, err = load.EncodeHistogram(histogram)
	require.NoError(t, err)
	analysis := analyze.New()
	for _, event := range []record.Event{
		&record.Run{Command: "load"}, &record.Load{Command: 1, Shape: load.Shape{Pattern: load.Constant, RPS: float64(requests) / 30, Duration: interval.End}},
		&record.GeneratorLine{Line: agent.Line{Number: 1, Command: 1, Interval: interval, Ended: agent.Completed}}, &record.End{},
	} {
		require.NoError(t, analysis.Add(record.Entry{Event: event}))
	}
	return compare.Side{Result: analysis.Result()}
}

func TestChanceFailsNoRerunAndHidesNoDoubling(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, requests := range []int64{10, 30, 300, 3000} {
		for range 100 {
			baseline := sampled(t, random, requests, 100)
			rerun := compare.Runs(baseline, sampled(t, random, requests, 100), 0.25)
			require.Equal(t, api.ExitOK, rerun.ExitCode(), "%d requests: %s", requests, rerun.Reason)
			if requests == 3000 {
				require.Equal(t, api.Fail, compare.Runs(baseline, sampled(t, random, requests, 200), 0.25).Verdict)
			}
		}
	}
}
