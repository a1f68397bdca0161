package analyze

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	hdrhistogram "github.com/HdrHistogram/hdrhistogram-go"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/agent"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

// maxFailedPercent is the share of requests that may fail in traffic that passes.
const maxFailedPercent = 1

// judgeTraffic blames the target only for what it did itself, even if the generators were not sound.
func (a *Analysis) judgeTraffic(result *api.Result, sound bool) {
	segment, traffic := a.measured(), a.describeTraffic()
	result.Traffic = traffic
	tooMany := traffic.Failed*100 > traffic.Sent*maxFailedPercent
	switch {
	case sound:
	case a.leftUnsent() && !a.starved() && a.lostGenerator() == nil:
		// A target that stops answering fills any generator, and the timeouts are still its own.
		tooMany = traffic.Failed*100 > traffic.Scheduled*maxFailedPercent
	default:
		tooMany = segment.rejections()*100 > traffic.Sent*maxFailedPercent
	}

	switch {
	case segment.endedBy(agent.Tripped) && (sound || tooMany):
		a.conclude(result, api.Fail, "The load was stopped because too many requests failed.", api.Finding{
			Code: TrafficFailed,
			Message: fmt.Sprintf("At least %d%% of requests failed for %s, so the load was stopped after %s to spare the target. %s",
				agent.BreakerPercent, agent.BreakerWindow, spoken(a.loadLength()), describeFailures(traffic)),
			Fix: "--keep-going   # to see whether it recovers",
		})
	case tooMany:
		a.conclude(result, api.Fail, fmt.Sprintf("%s of requests failed; at most %d%% may.", percent(traffic.Failed, traffic.Sent), maxFailedPercent),
			api.Finding{Code: TrafficFailed, Message: describeFailures(traffic)})
	case traffic.Sent == 0:
		result.Judge(api.Inconclusive, "No request was sent outside the warm-up.")
	}

	if sound && a.sawAll() { // Lost lines take their latencies with them.
		a.judgeLatency(result)
	}
	if a.run.SLA == 0 && traffic.Sent > 0 {
		result.Judge(api.Pass, fmt.Sprintf("%d of %d requests succeeded.", traffic.Succeeded, traffic.Sent))
	}
}

// sentRate is the requests a second that went out after the warm-up.
func (a *Analysis) sentRate() float64 {
	counts, length := a.measured().totals(), a.loadLength()-a.load.Shape.Warmup
	if length <= 0 {
		return 0
	}
	return float64(counts.Succeeded+counts.Failed) / length.Seconds()
}

func (a *Analysis) describeTraffic() *api.Traffic {
	traffic := a.measured().describe()
	traffic.RPS = math.Round(a.sentRate()*10) / 10
	if traffic.ClosedLoop = a.load.Shape.ClosedLoop; traffic.ClosedLoop {
		traffic.LatenessMs = nil
	}
	return traffic
}

func (s *segment) describe() *api.Traffic {
	counts := s.totals()
	traffic := &api.Traffic{
		Scheduled: counts.Scheduled(), Sent: counts.Succeeded + counts.Failed,
		Succeeded: counts.Succeeded, Failed: counts.Failed, Unsent: counts.Unsent,
		LatencyMs: percentiles(s.latency), LatenessMs: percentiles(s.lateness),
	}
	var activity load.Activity
	for _, part := range s.shares {
		activity = activity.Plus(part.last.Activity)
	}
	traffic.Connections, traffic.Resent, traffic.Queued = activity.Connections, activity.Resent, activity.Queued
	traffic.Failures = countFailures(s.failures)
	return traffic
}

// rejections are the failures that no trouble of a generator can cause.
func (s *segment) rejections() (count int64) {
	for kind, n := range s.failures {
		if slices.Contains([]load.FailureClass{load.Status, load.GRPCStatus, load.NotServing, load.Refused}, kind.class) {
			count += n
		}
	}
	return count
}

func describeFailures(traffic *api.Traffic) string {
	if traffic.Failed == 0 {
		return "The failures were in the warm-up."
	}
	return fmt.Sprintf("%d of %d requests failed (%s): %s.", traffic.Failed, traffic.Sent, percent(traffic.Failed, traffic.Sent), traffic.Failures)
}

// countFailures puts the commonest kind first.
func countFailures(kinds map[failureKind]int64) (counts api.Failures) {
	for kind, count := range kinds {
		counts = append(counts, api.FailureCount{Class: string(kind.class), Code: kind.code, Count: count})
	}
	slices.SortFunc(counts, func(x, y api.FailureCount) int {
		return cmp.Or(cmp.Compare(y.Count, x.Count), cmp.Compare(x.Class, y.Class), cmp.Compare(x.Code, y.Code))
	})
	return counts
}

func percentiles(histogram *hdrhistogram.Histogram) *api.Percentiles {
	if histogram.TotalCount() == 0 {
		return nil
	}
	at := func(percentile float64) float64 { return float64(histogram.ValueAtPercentile(percentile)) / 1000 }
	return &api.Percentiles{P50: at(50), P90: at(90), P99: at(99), Max: at(100)}
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

func percent(part, whole int64) string {
	return fmt.Sprintf("%.2f%%", 100*float64(part)/float64(max(whole, 1)))
}
