package analyze

import (
	"fmt"
	"slices"
	"time"

	hdrhistogram "github.com/HdrHistogram/hdrhistogram-go"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/agent"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/record"
)

// clockSettling is how long after a load's start a better estimate of the generator's clock still
// moves that start. Later ones follow the drift between the two clocks instead.
const clockSettling = time.Minute

// generators folds the lines of every generator.
type generators struct {
	all []*generator
	// segments holds the load of each command, by its number.
	segments map[int]*segment
	trial    *load.Trial
	trials   int
	offers   []load.Offer
	// plan is set if the load of planCommand is a program.
	plan        *planFold
	planCommand int
	// latest is the segment that started last.
	latest *segment
}

type generator struct {
	name     string
	lastLine int64
	// lostLines counts the numbers that never came.
	lostLines int64
	clock     record.GeneratorClock
	// gone is why no more lines will come, and failure the generator's own last words.
	gone, failure string
}

// segment is one load, over all generators.
type segment struct {
	shares            []*share
	latency, lateness *hdrhistogram.Histogram
	// recent is the latency of the last interval that came.
	recent   load.Histogram
	failures map[failureKind]int64
	limits   map[load.LimitCause]int64
	// timeline has the failures with their times, and endedIn the number of requests that ended in each second.
	timeline []load.Failure
	endedIn  []int64
	series   trafficSeries
}

// share is one generator's part of a segment.
type share struct {
	generator *generator
	// startedAt is on the generator's clock, which clock converts.
	startedAt      time.Duration
	clock          record.GeneratorClock
	last, previous load.Interval
	throttled      time.Duration
	ended          agent.Ending
}

type failureKind struct {
	class load.FailureClass
	code  int
}

func newGenerators() generators { return generators{segments: map[int]*segment{}} }

func (g *generators) named(name string) *generator {
	if i := slices.IndexFunc(g.all, func(each *generator) bool { return each.name == name }); i >= 0 {
		return g.all[i]
	}
	g.all = append(g.all, &generator{name: name})
	return g.all[len(g.all)-1]
}

func (g *generators) addClock(now time.Duration, clock *record.GeneratorClock) {
	source := g.named(clock.Generator)
	source.clock = *clock
	if share := g.latest.shareOf(source); share != nil && now-share.start() < clockSettling {
		share.clock = *clock
	}
}

func (g *generators) addLine(event *record.GeneratorLine) error {
	source, line := g.named(event.Generator), event.Line
	if line.Number <= source.lastLine {
		return nil
	}
	source.lostLines += line.Number - source.lastLine - 1
	source.lastLine = line.Number
	if line.Error != "" {
		source.failure = line.Error
	}
	if line.Trial != nil {
		if g.trials, g.offers = g.trials+1, append(g.offers, line.Offers...); g.trial == nil || g.trial.Class == "" {
			g.trial = line.Trial
		}
	}
	if !line.Started && line.Interval == nil && line.Ended == "" {
		return nil
	}

	segment := g.segments[line.Command]
	if segment == nil {
		segment = newSegment()
		g.segments[line.Command], g.latest = segment, segment
	}
	part := segment.shareOf(source)
	if part == nil {
		part = &share{generator: source, startedAt: line.At, clock: source.clock}
		if line.Interval != nil { // The line that said Started was lost.
			part.startedAt -= line.Interval.End
		}
		segment.shares = append(segment.shares, part)
	}
	part.ended = line.Ended
	if line.Interval == nil {
		return nil
	}
	throttled := line.Throttled - part.throttled
	part.previous, part.last, part.throttled = part.last, *line.Interval, line.Throttled
	if err := segment.add(part.previous, part.last); err != nil || g.plan == nil || line.Command != g.planCommand {
		return err
	}
	// No pod is deleted under a plan, and days of failures from many generators would fill any memory.
	segment.timeline = segment.timeline[:0]
	return g.plan.add(part, throttled)
}

func newSegment() *segment {
	return &segment{
		latency: load.NewHistogram(), lateness: load.NewHistogram(),
		failures: map[failureKind]int64{}, limits: map[load.LimitCause]int64{},
	}
}

func (s *segment) add(previous, interval load.Interval) error {
	if interval.End < previous.End || interval.End > 3*load.MaxDuration {
		return fmt.Errorf("an interval ends at %s, after one that ended at %s", interval.End, previous.End)
	}
	second := int((previous.End + interval.End) / 2 / time.Second)
	s.endedIn = append(s.endedIn, make([]int64, max(0, second+1-len(s.endedIn)))...)
	s.endedIn[second] += interval.Totals.Succeeded + interval.Totals.Failed - previous.Totals.Succeeded - previous.Totals.Failed
	s.timeline = append(s.timeline, interval.Failures...)
	for _, failure := range interval.Failures {
		s.failures[failureKind{failure.Class, failure.Code}] += failure.Count
	}
	for _, limit := range interval.Limits {
		s.limits[limit.Cause] += limit.Count
	}
	s.recent = interval.Latency
	if err := s.series.add(previous, interval, s.latency); err != nil {
		return err
	}
	return interval.Lateness.AddTo(s.lateness)
}

func (s *share) start() time.Duration { return s.startedAt + s.clock.Offset }

// A nil segment is a load that has not started.
func (s *segment) started() bool { return s != nil }

func (s *segment) shareOf(source *generator) *share {
	if s != nil {
		for _, part := range s.shares {
			if part.generator == source {
				return part
			}
		}
	}
	return nil
}

// start is when the first request was due.
func (s *segment) start() time.Duration {
	first := s.shares[0].start()
	for _, part := range s.shares {
		first = min(first, part.start())
	}
	return first
}

// length is how far the generators have reported.
func (s *segment) length() (length time.Duration) {
	for _, part := range s.shares {
		length = max(length, part.last.End)
	}
	return length
}

func (s *segment) totals() (sum load.Counts) {
	for _, part := range s.shares {
		sum = sum.Plus(part.last.Totals)
	}
	return sum
}

func (s *segment) endedBy(ending agent.Ending) bool {
	return s != nil && slices.ContainsFunc(s.shares, func(part *share) bool { return part.ended == ending })
}

// measured is the load whose traffic is judged.
func (a *Analysis) measured() *segment {
	if a.load == nil {
		return nil
	}
	return a.generators.segments[a.load.Command]
}

// loadLength leaves out the wait for the last replies.
func (a *Analysis) loadLength() time.Duration {
	return min(a.measured().length(), a.load.Shape.Warmup+a.load.Shape.Duration)
}

// loadEnd is when the measured load ended, or how far it has come.
func (a *Analysis) loadEnd() time.Duration { return a.measured().start() + a.loadLength() }

// lostGenerator returns one that went before its share of the load had ended in good order.
func (a *Analysis) lostGenerator() *generator {
	for _, source := range a.generators.all {
		part := a.measured().shareOf(source)
		switch {
		case part != nil && part.ended == agent.Terminated:
			return source
		case part != nil && part.ended != "":
		case source.gone != "" || source.failure != "":
			return source
		}
	}
	return nil
}

func (g *generator) fate() string {
	switch {
	case g.failure != "":
		return "failed: " + g.failure
	case g.gone != "":
		return g.gone
	default:
		return "was told to terminate"
	}
}
