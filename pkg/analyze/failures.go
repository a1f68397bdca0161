package analyze

import (
	"math"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

// span is a stretch of the measured load, counted from its first request.
type span struct{ from, to time.Duration }

func (s span) holds(at time.Duration) bool { return at >= s.from && at < s.to }

// spans may overlap.
type spans []span

func (s spans) hold(at time.Duration) bool {
	for _, each := range s {
		if each.holds(at) {
			return true
		}
	}
	return false
}

// tally is the failures at some times of the load, and the number of requests that ended at those times.
type tally struct {
	failures    []load.Failure
	failed      int64
	requests    float64
	first, last time.Duration
}

// tally takes the times that `within` accepts. It is asked about the middle of each tick.
func (s *segment) tally(within func(at time.Duration) bool) (t tally) {
	const ticksPerSecond = time.Second / load.FailureTick
	for second, ended := range s.endedIn {
		for tick := range ticksPerSecond {
			if within(time.Duration(second)*time.Second + tick*load.FailureTick + load.FailureTick/2) {
				t.requests += float64(ended) / float64(ticksPerSecond)
			}
		}
	}
	for _, failure := range s.timeline {
		if !within(failure.At + load.FailureTick/2) {
			continue
		}
		if t.failed == 0 || failure.At < t.first {
			t.first = failure.At
		}
		t.failures, t.failed, t.last = append(t.failures, failure), t.failed+failure.Count, max(t.last, failure.At+load.FailureTick)
	}
	return t
}

func (t tally) rate() float64 { return float64(t.failed) / max(t.requests, 1) }

// exceeds reports whether there are more failures than that rate explains. Where some are expected,
// it allows three standard deviations and one more, since they come whole.
func (t tally) exceeds(rate float64) bool {
	if rate == 0 {
		return t.failed > 0
	}
	expected := rate * t.requests
	return float64(t.failed) > expected+3*math.Sqrt(expected)+1
}

func (t tally) kinds() string {
	counts := map[failureKind]int64{}
	for _, failure := range t.failures {
		counts[failureKind{failure.Class, failure.Code}] += failure.Count
	}
	return countFailures(counts).String()
}
