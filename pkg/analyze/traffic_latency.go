package analyze

import (
	"fmt"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

// judgeLatency fails a p99 above the limit, unless the generator's own part of it may be what put it there.
func (a *Analysis) judgeLatency(result *api.Result) {
	traffic, limit := result.Traffic, a.run.MaxP99
	if limit == 0 || traffic.LatencyMs == nil || traffic.LatencyMs.P99 <= milliseconds(limit) {
		return
	}
	p99 := traffic.LatencyMs.P99
	var slowest time.Duration
	for _, part := range a.measured().shares {
		slowest = max(slowest, part.last.Slowest)
	}
	excuse := func(cause load.LimitCause, why string) {
		a.conclude(result, api.Inconclusive, "The p99 latency was above the limit, but the generator may be the cause.", api.Finding{
			Code:    GeneratorLimited,
			Message: fmt.Sprintf("The p99 was %g ms against a limit of %s, but %s.", p99, limit, why),
			Fix:     a.limitFix(cause),
		})
	}
	switch {
	case traffic.Queued > 0 && slowest <= limit:
		excuse(load.LimitConcurrency, fmt.Sprintf("no request took longer than %.1f ms once started, and %d waited for a ceiling such as --connections",
			milliseconds(slowest), traffic.Queued))
	case traffic.LatenessMs != nil && p99-traffic.LatenessMs.P99 <= milliseconds(limit):
		excuse(load.LimitCPU, fmt.Sprintf("the p99 of the generator's own lateness was %g ms", traffic.LatenessMs.P99))
	default:
		a.conclude(result, api.Fail, fmt.Sprintf("The p99 latency was %g ms; at most %s is allowed.", p99, limit), api.Finding{
			Code:    LatencyExceeded,
			Message: fmt.Sprintf("Over %d requests, p50 was %g ms and p99 %g ms, against a limit of %s.", traffic.Sent, traffic.LatencyMs.P50, p99, limit),
		})
	}
}
