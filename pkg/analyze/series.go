package analyze

import (
	"math"
	"slices"
	"time"

	hdrhistogram "github.com/HdrHistogram/hdrhistogram-go"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

const (
	// mostPoints bounds a series, however long the run: beyond it, neighbours are merged.
	mostPoints = 600
	// longestReport is the period of a soak's intervals. A first one that is longer stands for lines that were lost.
	longestReport = 10 * time.Second
	// binsPerDoubling gives a charted latency to about 3%, and latencyBins reach beyond an hour.
	binsPerDoubling = 16
	latencyBins     = 33 * binsPerDoubling

	// The classes of the requests that have none of their own.
	unsentClass = "unsent"
	warmupClass = "failed in warm-up"
)

// trafficSeries folds one load into buckets of equal width, counted from its start.
type trafficSeries struct {
	width, end time.Duration
	buckets    []*bucket
}

type bucket struct {
	offered, succeeded float64
	errors             map[string]float64
	// latency counts microseconds in fixed bins, so that buckets merge exactly.
	latency [latencyBins]int64
	slowest int64
}

// add also adds the latencies to all, so that they are decoded once.
func (s *trafficSeries) add(previous, interval load.Interval, all *hdrhistogram.Histogram) error {
	if s.width == 0 { // No bucket is narrower than the generator's reports.
		s.width = min(max(interval.End.Truncate(time.Second), time.Second), longestReport)
	}
	s.reach(interval.End)
	now, then := interval.Totals.Plus(interval.Warmup), previous.Totals.Plus(previous.Warmup)
	offered := float64(now.Scheduled() + interval.InFlight - then.Scheduled() - previous.InFlight)
	// An interval ends a little off the second, and spans many where lines were lost.
	for i := previous.End / s.width; i <= interval.End/s.width; i++ {
		part := 1.0
		if length := interval.End - previous.End; length > 0 {
			part = float64(min(interval.End, (i+1)*s.width)-max(previous.End, i*s.width)) / float64(length)
		}
		s.buckets[i].offered += part * offered
		s.buckets[i].succeeded += part * float64(now.Succeeded-then.Succeeded)
	}

	for _, failure := range interval.Failures {
		s.at(failure.At).fail(string(failure.Class), failure.Count)
	}
	last := s.at(max((previous.End+interval.End)/2, interval.End-time.Second/2))
	last.fail(unsentClass, now.Unsent-then.Unsent)
	last.fail(warmupClass, interval.Warmup.Failed-previous.Warmup.Failed)
	return interval.Latency.Each(func(microseconds, count int64) {
		_ = all.RecordValues(microseconds, count) // Each gives no value beyond its range.
		last.latency[binOf(microseconds)] += count
		last.slowest = max(last.slowest, microseconds)
	})
}

// binOf splits each doubling evenly.
func binOf(microseconds int64) int {
	fraction, exponent := math.Frexp(float64(max(microseconds, 1)))
	return min(latencyBins-1, (exponent-1)*binsPerDoubling+int((2*fraction-1)*binsPerDoubling))
}

func middleOf(bin int) (microseconds float64) {
	return math.Ldexp(1+(float64(bin%binsPerDoubling)+0.5)/binsPerDoubling, bin/binsPerDoubling)
}

func (s *trafficSeries) at(at time.Duration) *bucket {
	return s.buckets[min(max(at, 0), s.end)/s.width]
}

// reach makes room up to end, doubling the width as often as that takes.
func (s *trafficSeries) reach(end time.Duration) {
	s.end = max(s.end, end)
	for ; s.end/s.width >= mostPoints; s.width *= 2 {
		var merged []*bucket
		for pair := range slices.Chunk(s.buckets, 2) {
			merged = append(merged, sumOf(pair))
		}
		s.buckets = merged
	}
	for len(s.buckets) <= int(s.end/s.width) {
		s.buckets = append(s.buckets, sumOf(nil))
	}
}

func (b *bucket) fail(class string, count int64) {
	if count > 0 {
		b.errors[class] += float64(count)
	}
}

func sumOf(buckets []*bucket) *bucket {
	sum := &bucket{errors: map[string]float64{}}
	for _, b := range buckets {
		sum.offered, sum.succeeded, sum.slowest = sum.offered+b.offered, sum.succeeded+b.succeeded, max(sum.slowest, b.slowest)
		for class, count := range b.errors {
			sum.errors[class] += count
		}
		for bin, count := range b.latency {
			sum.latency[bin] += count
		}
	}
	return sum
}

// points lays the buckets out from start. A last one that is mostly empty joins the one before.
func (s *trafficSeries) points(start time.Duration) (points []api.TrafficPoint) {
	for i := 0; i < len(s.buckets) && s.end > 0; i++ {
		from := time.Duration(i) * s.width
		b, to := s.buckets[i], min(from+s.width, s.end)
		if s.end-to < s.width/2 {
			b, to, i = sumOf(s.buckets[i:]), s.end, len(s.buckets)
		}
		length := (to - from).Seconds()
		point := api.TrafficPoint{
			From: seconds(start + from), To: seconds(start + to), Offered: max(0, b.offered/length), Succeeded: max(0, b.succeeded/length),
			Errors: map[string]float64{}, LatencyMs: b.percentiles(),
		}
		for class, count := range b.errors {
			point.Errors[class] = count / length
		}
		points = append(points, point)
	}
	return points
}

func (b *bucket) percentiles() *api.Percentiles {
	var total int64
	for _, count := range b.latency {
		total += count
	}
	if total <= 0 {
		return nil
	}
	at := func(share float64) float64 {
		bin := 0
		for left := int64(math.Ceil(share*float64(total))) - b.latency[0]; left > 0 && bin < latencyBins-1; left -= b.latency[bin] {
			bin++
		}
		return min(middleOf(bin), float64(b.slowest)) / 1000
	}
	return &api.Percentiles{P50: at(0.5), P90: at(0.9), P99: at(0.99), Max: float64(b.slowest) / 1000}
}
