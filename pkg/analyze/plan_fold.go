package analyze

import (
	"errors"
	"time"

	hdrhistogram "github.com/HdrHistogram/hdrhistogram-go"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/plan"
)

// planFold merges the reports of all generators by phase, lane and time. Its size follows from the
// program, and not from the number of reports.
type planFold struct {
	program *load.Program
	purpose plan.Purpose
	timeout time.Duration

	phases, lanes []slice
	// seen holds the running totals that are in those already.
	seen map[partKey]load.Tally
	// throttled is by phase, and summed over the generators.
	throttled []time.Duration

	// ticks are each as long as a report.
	ticks []tick
	// recovered is the p99 that counts as recovered, once the burst is over.
	recovered time.Duration
	// early and late are the two ends of a soak.
	early, late slice
	scratch     *hdrhistogram.Histogram
}

type partKey struct {
	generator   *generator
	phase, lane int
}

// slice is some of a plan's requests.
type slice struct {
	load.Tally
	latency *hdrhistogram.Histogram
}

type tick struct {
	// succeeded counts requests by when they ended.
	succeeded float64
	// troubled means that, after a burst, requests failed or were slow.
	troubled bool
}

func newPlanFold(program *load.Program, purpose plan.Purpose, timeout time.Duration) (*planFold, error) {
	if err := errors.Join(program.Shape().Validate(), purpose.Check(len(program.Phases))); err != nil {
		return nil, err
	}
	return &planFold{
		program: program, purpose: purpose, timeout: timeout, seen: map[partKey]load.Tally{}, scratch: load.NewHistogram(),
		phases: make([]slice, len(program.Phases)), lanes: make([]slice, len(program.Lanes)), throttled: make([]time.Duration, len(program.Phases)),
		ticks: make([]tick, (program.Length()-1)/program.ReportEvery()+1),
	}, nil
}

func (s *slice) add(tally load.Tally, latency load.Histogram) error {
	if s.Tally = s.Plus(tally); s.latency == nil {
		s.latency = load.NewHistogram()
	}
	return latency.AddTo(s.latency)
}

func (s *slice) p99() time.Duration { return s.percentile(99) }

func (s *slice) percentile(rank float64) time.Duration {
	if s.latency == nil {
		return 0
	}
	return time.Duration(s.latency.ValueAtPercentile(rank)) * time.Microsecond
}

// add takes the last interval of a share, during which its CPU limit withheld that much.
func (f *planFold) add(from *share, throttled time.Duration) error {
	previous, interval := from.previous, from.last
	for _, part := range interval.Parts {
		if part.Phase < 0 || part.Phase >= len(f.phases) || part.Lane < 0 || part.Lane >= len(f.lanes) {
			return errors.New("a report names a phase or protocol that the plan lacks")
		}
		key := partKey{from.generator, part.Phase, part.Lane}
		news := part.Minus(f.seen[key])
		f.seen[key] = part.Tally
		if err := errors.Join(f.phases[part.Phase].add(news, part.Latency), f.lanes[part.Lane].add(news, part.Latency)); err != nil {
			return err
		}
	}
	middle := (previous.End + interval.End) / 2
	news := load.Tally{Counts: interval.Totals}.Minus(load.Tally{Counts: previous.Totals})
	f.throttled[f.program.PhaseAt(middle)] += throttled

	width := f.program.ReportEvery()
	for i := previous.End / width; i*width < interval.End && int(i) < len(f.ticks); i++ {
		overlap := min(interval.End, (i+1)*width) - max(previous.End, i*width)
		f.ticks[i].succeeded += float64(news.Succeeded) * float64(overlap) / float64(max(1, interval.End-previous.End))
	}
	return errors.Join(f.addRecovery(middle, news, interval), f.addDrift(middle, news, interval.Latency))
}

func (f *planFold) spanOf(phase int) span {
	return span{f.program.Start(phase), f.program.Start(phase + 1)}
}

// reached is how much of a span a load of that length covered.
func (s span) reached(length time.Duration) time.Duration { return max(0, min(s.to, length)-s.from) }
