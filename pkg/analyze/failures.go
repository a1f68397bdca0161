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

// instant is when a request ended, and when it was routed to a pod. Only of a timeout is it known
// that the two lie apart, and by then other pods may have come or gone.
type instant struct {
	routed, ended time.Duration
	// unreachable marks a request to an address that was gone, which takes a node seconds to find out.
	unreachable bool
}

// tally takes the times that `within` accepts. It is asked about the middle of each tick.
func (a *Analysis) tally(within func(instant) bool) (t tally) {
	const ticksPerSecond = time.Second / load.FailureTick
	for second, ended := range a.measured().endedIn {
		for tick := range ticksPerSecond {
			if at := time.Duration(second)*time.Second + tick*load.FailureTick + load.FailureTick/2; within(instant{routed: at, ended: at}) {
				t.requests += float64(ended) / float64(ticksPerSecond)
			}
		}
	}
	for _, failure := range a.measured().timeline {
		if !within(instant{a.routedAt(failure) + load.FailureTick/2, failure.At + load.FailureTick/2, failure.Class == load.Unreachable}) {
			continue
		}
		if t.failed == 0 || failure.At < t.first {
			t.first = failure.At
		}
		t.failures, t.failed, t.last = append(t.failures, failure), t.failed+failure.Count, max(t.last, failure.At+load.FailureTick)
	}
	return t
}

func (a *Analysis) routedAt(failure load.Failure) time.Duration {
	if failure.Class == load.Timeout {
		return failure.At - a.route.Timeout
	}
	return failure.At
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
