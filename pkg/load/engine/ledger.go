package engine

import (
	"errors"
	"slices"
	"time"

	hdrhistogram "github.com/HdrHistogram/hdrhistogram-go"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/pace"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/wire"
)

// reportBacklog is how many intervals may wait for a slow report. After that, intervals get longer.
const reportBacklog = 120

// ledger counts the fates of a run's requests, and reports them as intervals.
type ledger struct {
	open              load.Interval
	latency, lateness *hdrhistogram.Histogram
	every, nextCut    time.Duration
	err               error
	// parts is nil unless the load is a program.
	parts *parts

	report   func(load.Interval)
	outbox   chan load.Interval
	reported chan struct{}
}

func newLedger(report func(load.Interval)) *ledger {
	return &ledger{
		latency: load.NewHistogram(), lateness: load.NewHistogram(), every: time.Second, nextCut: time.Second,
		report: report, outbox: make(chan load.Interval, reportBacklog), reported: make(chan struct{}),
	}
}

func (l *ledger) start() {
	go func() {
		defer close(l.reported)
		for interval := range l.outbox {
			l.report(interval)
		}
	}()
}

func (l *ledger) counts(arrival pace.Arrival) *load.Counts {
	if arrival.Warmup {
		return &l.open.Warmup
	}
	return &l.open.Totals
}

func (l *ledger) ended(f *flight, outcome wire.Outcome, now time.Duration) {
	if outcome.Limit != "" {
		l.unsent(f.Arrival, outcome.Limit)
		return
	}
	if outcome.Class == "" {
		l.counts(f.Arrival).Succeeded++
	} else {
		l.counts(f.Arrival).Failed++
	}
	if f.lateness > load.LateAfter {
		l.limited(f.Arrival, load.LimitCPU)
	}
	if f.Warmup {
		return
	}
	if l.parts != nil {
		l.parts.ended(f, outcome.Class != "", now)
	}
	l.open.Slowest = max(l.open.Slowest, now-f.started)
	record(l.latency, now-f.Due)
	record(l.lateness, f.lateness)
	if outcome.Class != "" {
		l.failed(load.Failure{At: now.Truncate(load.FailureTick), Class: outcome.Class, Code: outcome.Code})
	}
}

func record(histogram *hdrhistogram.Histogram, value time.Duration) {
	// Only a value out of range is refused.
	_ = histogram.RecordValue(min(value.Microseconds(), histogram.HighestTrackableValue()))
}

func (l *ledger) unsent(arrival pace.Arrival, cause load.LimitCause) {
	l.counts(arrival).Unsent++
	l.limited(arrival, cause)
	if l.parts != nil {
		l.parts.unsent(arrival, cause)
	}
}

func (l *ledger) failed(failure load.Failure) {
	failures := l.open.Failures
	for i := len(failures) - 1; i >= 0 && failures[i].At == failure.At; i-- {
		if failures[i].Class == failure.Class && failures[i].Code == failure.Code {
			failures[i].Count++
			return
		}
	}
	failure.Count = 1
	l.open.Failures = append(failures, failure)
}

func (l *ledger) limited(arrival pace.Arrival, cause load.LimitCause) {
	if arrival.Warmup {
		return
	}
	i := slices.IndexFunc(l.open.Limits, func(limit load.Limit) bool { return limit.Cause == cause })
	if i < 0 {
		i, l.open.Limits = len(l.open.Limits), append(l.open.Limits, load.Limit{Cause: cause})
	}
	l.open.Limits[i].Count++
}

func (l *ledger) poll(now time.Duration, inFlight int, activity load.Activity) time.Duration {
	if now >= l.nextCut {
		l.nextCut = now.Truncate(l.every) + l.every
		if len(l.outbox) < cap(l.outbox) {
			l.cut(now, inFlight, activity)
		}
	}
	return l.nextCut
}

func (l *ledger) cut(now time.Duration, inFlight int, activity load.Activity) {
	interval := l.open
	interval.End, interval.InFlight, interval.Activity = now, int64(inFlight), activity
	var errLatency, errLateness, errParts error
	if l.parts != nil {
		interval.Parts, errParts = l.parts.cut()
	}
	interval.Latency, errLatency = load.EncodeHistogram(l.latency)
	interval.Lateness, errLateness = load.EncodeHistogram(l.lateness)
	l.err = errors.Join(l.err, errLatency, errLateness, errParts)
	l.latency.Reset()
	l.lateness.Reset()
	l.open.Failures, l.open.Limits = nil, nil
	l.outbox <- interval
}

// close reports the last interval, and returns once every report has.
func (l *ledger) close(now time.Duration, activity load.Activity) error {
	l.cut(now, 0, activity)
	close(l.outbox)
	<-l.reported
	return l.err
}
