// Package pace says when each request is due. It has no clock and knows nothing of replies.
package pace

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

// slack keeps rounding from fitting one more request into the very end of a segment.
const slack = 1e-6

// Arrival is one request of a schedule.
type Arrival struct {
	// Due counts from the start of the run.
	Due time.Duration
	// Request is an index into the mix.
	Request int
	Warmup  bool
	// Lane and Phase are indexes into those of a Program.
	Lane  uint8
	Phase uint16
}

// Source gives arrivals in order of their due times, and false once there are no more.
type Source interface {
	Next() (Arrival, bool)
}

// Schedule is the Source that a Shape describes.
type Schedule struct {
	shape load.Shape
	mix   *Mix
	// gaps is nil unless arrivals are random.
	gaps *rand.Rand

	segment segment
	// position is the area under the rate, from the segment's start, at which the next request is due.
	position float64
	spike    int
}

// New returns the schedule of a valid shape that is not a closed loop.
func New(shape load.Shape, mix *Mix) *Schedule {
	schedule := &Schedule{shape: shape, mix: mix}
	schedule.segment = segment{end: shape.Warmup, from: shape.RPS, to: shape.RPS}
	if shape.Pattern == load.Poisson {
		schedule.gaps = rand.New(rand.NewPCG(shape.Seed, 0))
	}
	return schedule
}

// Next returns the next arrival.
func (s *Schedule) Next() (Arrival, bool) {
	for s.position >= s.segment.area()-slack {
		if s.segment.end >= s.shape.Warmup+s.shape.Duration {
			return Arrival{}, false
		}
		s.position = max(0, s.position-s.segment.area())
		if s.segment.end == s.shape.Warmup {
			s.position = 0
		}
		s.segment = s.segmentFrom(s.segment.end)
	}
	due := s.segment.timeAt(s.position)
	warmup := due < s.shape.Warmup
	if s.gaps != nil && !warmup {
		s.position += s.gaps.ExpFloat64()
	} else {
		s.position++
	}
	return Arrival{Due: due, Request: s.mix.Next(), Warmup: warmup}, true
}

// segmentFrom returns the stretch of the pattern that begins at start.
func (s *Schedule) segmentFrom(start time.Duration) segment {
	shape := s.shape
	elapsed := start - shape.Warmup
	length, rate := shape.Duration-elapsed, shape.RPS
	switch moving := length - shape.Hold; {
	case moving <= 0 && (shape.Pattern == load.Ramp || shape.Pattern == load.Step):
		rate = s.segment.to
	case shape.Pattern == load.Ramp:
		return segment{start: start, end: start + moving, from: rate, to: shape.EndRPS}
	case shape.Pattern == load.Step:
		length = min(moving, shape.StepDuration)
		rate += shape.StepRPS * float64(elapsed/shape.StepDuration)
	case shape.Pattern == load.Spike:
		if s.spike == len(shape.Spikes) {
			break
		}
		if spike := shape.Spikes[s.spike]; elapsed < spike.At {
			length = spike.At - elapsed
		} else {
			length, rate = spike.Duration, spike.RPS
			s.spike++
		}
	}
	return segment{start: start, end: start + length, from: rate, to: rate}
}

// segment is a stretch of time over which the rate moves in a straight line.
type segment struct {
	start, end time.Duration
	from, to   float64
}

// area is the number of requests in the segment.
func (s segment) area() float64 { return (s.from + s.to) / 2 * (s.end - s.start).Seconds() }

// timeAt is when the area under the rate reaches position.
func (s segment) timeAt(position float64) time.Duration {
	rate := s.from
	if s.to != s.from {
		slope := (s.to - s.from) / (s.end - s.start).Seconds()
		rate = (s.from + math.Sqrt(max(0, s.from*s.from+2*slope*position))) / 2
	}
	return min(s.start+time.Duration(math.Round(position/rate*float64(time.Second))), s.end-1)
}
