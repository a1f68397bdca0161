package agent

import (
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

// A load stops once BreakerPercent of its requests have failed over BreakerWindow.
// The generator decides this itself, so that it holds when the plugin is gone.
const (
	BreakerPercent = 10
	BreakerWindow  = 10 * time.Second
)

type breaker struct {
	// marks are the running totals at the ends of recent intervals, the oldest at least a window ago.
	marks []mark
}

type mark struct {
	at     time.Duration
	counts load.Counts
}

func newBreaker() *breaker { return &breaker{marks: []mark{{}}} }

// trips takes the next interval. The warm-up counts too: it hurts the workload as much.
func (b *breaker) trips(interval load.Interval) bool {
	now := mark{interval.End, interval.Totals.Plus(interval.Warmup)}
	b.marks = append(b.marks, now)
	for now.at-b.marks[1].at >= BreakerWindow {
		b.marks = b.marks[1:]
	}
	then := b.marks[0]
	failed := now.counts.Failed - then.counts.Failed
	ended := failed + now.counts.Succeeded - then.counts.Succeeded
	return now.at-then.at >= BreakerWindow && failed > 0 && failed*100 >= ended*BreakerPercent
}
