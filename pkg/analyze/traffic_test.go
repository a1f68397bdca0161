package analyze_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/agent"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/analyze"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/record"
)

// TestWhoIsBlamedForTraffic judges 1,000 requests a second for 10 s, with --max-p99 100ms.
func TestWhoIsBlamedForTraffic(t *testing.T) {
	const ms = time.Millisecond
	all := func(value time.Duration) load.Histogram { return histogramOf(t, value) }
	limits := func(cause load.LimitCause, count int64) []load.Limit {
		return []load.Limit{{Cause: cause, Count: count}}
	}
	failures := func(class load.FailureClass, count int64) []load.Failure {
		return []load.Failure{{Class: class, Count: count}}
	}
	queued := load.Activity{Queued: 2000}

	for name, test := range map[string]struct {
		interval load.Interval
		want     api.Verdict
	}{
		"1% fail":               {load.Interval{Failures: failures(load.Reset, 100)}, api.Pass},
		"more fail":             {load.Interval{Failures: failures(load.Reset, 101)}, api.Fail},
		"a hiccup":              {load.Interval{Limits: limits(load.LimitCPU, 400)}, api.Pass},
		"starved":               {load.Interval{Limits: limits(load.LimitCPU, 600)}, api.Inconclusive},
		"timeouts when starved": {load.Interval{Limits: limits(load.LimitCPU, 3000), Failures: failures(load.Timeout, 3000)}, api.Inconclusive},
		"errors when starved":   {load.Interval{Limits: limits(load.LimitCPU, 3000), Failures: failures(load.Status, 3000)}, api.Fail},
		"out of ports":          {load.Interval{Totals: load.Counts{Unsent: 101}, Limits: limits(load.LimitPorts, 101)}, api.Inconclusive},
		"filled by a dead server": {
			load.Interval{Totals: load.Counts{Unsent: 7000}, Limits: limits(load.LimitMemory, 7000), Failures: failures(load.Timeout, 3000)}, api.Fail,
		},
		"slow":                     {load.Interval{Latency: all(120 * ms), Lateness: all(ms)}, api.Fail},
		"slow by the lateness":     {load.Interval{Latency: all(120 * ms), Lateness: all(30 * ms)}, api.Inconclusive},
		"queued behind a stall":    {load.Interval{Latency: all(1900 * ms), Activity: queued, Slowest: 2000 * ms}, api.Fail},
		"queued behind quick ones": {load.Interval{Latency: all(1900 * ms), Activity: queued, Slowest: 20 * ms}, api.Inconclusive},
	} {
		interval := test.interval
		interval.End = 10 * time.Second
		for _, failure := range interval.Failures {
			interval.Totals.Failed += failure.Count
		}
		interval.Totals.Succeeded = 10_000 - interval.Totals.Scheduled()
		analysis := analysisOf(t, interval, 0, 100*ms)
		assert.Equal(t, test.want, analysis.Result().Verdict, name)

		if name == "slow" {
			require.NoError(t, analysis.Add(record.Entry{Event: &record.GeneratorLine{Line: agent.Line{Number: 9}}}))
			assert.Equal(t, api.Inconclusive, analysis.Result().Verdict, "the lines that were lost may have held the quick requests")
		}
	}
}

func TestSlightLatenessSpoilsOnlyARunWithATightLimit(t *testing.T) {
	const ms = time.Millisecond
	for _, c := range []struct {
		late                      int64
		lateness, timeout, maxP99 time.Duration
		want                      api.Verdict
	}{
		{late: 20, lateness: 160 * ms, want: api.Pass},
		{late: 51, lateness: 160 * ms, want: api.Inconclusive},
		{late: 20, lateness: 600 * ms, want: api.Inconclusive},
		{late: 20, lateness: 160 * ms, timeout: time.Second, want: api.Inconclusive},
		{late: 20, lateness: 160 * ms, maxP99: time.Second, want: api.Inconclusive},
	} {
		interval := load.Interval{
			End: time.Minute, Totals: load.Counts{Succeeded: 1000}, Lateness: histogramOf(t, c.lateness), Limits: []load.Limit{{Cause: load.LimitCPU, Count: c.late}},
		}
		assert.Equal(t, c.want, analysisOf(t, interval, c.timeout, c.maxP99).Result().Verdict, "%+v", c)
	}
}

func TestThrottlingOnSeveralCPUsIsNoLongerThanTheLoad(t *testing.T) {
	interval := load.Interval{End: 10 * time.Second, Totals: load.Counts{Succeeded: 10_000}}
	analysis := analysisOf(t, interval, 0, 0)
	require.NoError(t, analysis.Add(record.Entry{Event: &record.GeneratorLine{Line: agent.Line{Number: 2, Command: 1, Interval: &interval, Throttled: 17 * time.Second}}}))
	assert.Contains(t, analysis.Result().Findings[0].Message, "held it back for 10.0 s of 10.0 s")
}

func histogramOf(t *testing.T, value time.Duration) load.Histogram {
	histogram := load.NewHistogram()
	require.NoError(t, histogram.RecordValue(value.Microseconds()))
	encoded, err := load.EncodeHistogram(histogram)
	require.NoError(t, err)
	return encoded
}

// analysisOf is a whole load of one interval.
func analysisOf(t *testing.T, interval load.Interval, timeout, maxP99 time.Duration) *analyze.Analysis {
	analysis := analyze.New()
	for _, event := range []record.Event{
		&record.Run{Command: "load", MaxP99: maxP99}, &record.Route{Timeout: timeout},
		&record.Load{Command: 1, Shape: load.Shape{Pattern: load.Constant, RPS: 1000, Duration: interval.End}},
		&record.GeneratorLine{Line: agent.Line{Number: 1, Command: 1, Interval: &interval, Ended: agent.Completed}},
		&record.End{},
	} {
		require.NoError(t, analysis.Add(record.Entry{Event: event}))
	}
	return analysis
}
