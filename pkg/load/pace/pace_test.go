package pace

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

const ms = time.Millisecond

func dueTimes(t *testing.T, shape load.Shape) (times []time.Duration) {
	require.NoError(t, shape.Validate())
	schedule := New(shape, NewMix(nil))
	for arrival, more := schedule.Next(); more; arrival, more = schedule.Next() {
		if arrival.Warmup != (arrival.Due < shape.Warmup) {
			t.Fatalf("%+v is on the wrong side of the warm-up", arrival)
		}
		times = append(times, arrival.Due)
	}
	return times
}

func TestDueTimes(t *testing.T) {
	assert.Equal(t, []time.Duration{0, 100 * ms, 150 * ms, 250 * ms},
		dueTimes(t, load.Shape{Pattern: load.Constant, RPS: 10, Warmup: 150 * ms, Duration: 200 * ms}))
	assert.Equal(t, []time.Duration{0, 100 * ms, 200 * ms, 250 * ms},
		dueTimes(t, load.Shape{Pattern: load.Step, RPS: 10, StepRPS: 10, StepDuration: 200 * ms, Duration: 300 * ms}))
	assert.Equal(t, []time.Duration{0, 100 * ms, 110 * ms, 120 * ms},
		dueTimes(t, load.Shape{Pattern: load.Spike, RPS: 10, Duration: 200 * ms, Spikes: []load.SpikeWindow{{At: 100 * ms, Duration: 20 * ms, RPS: 100}}}))
}

// rateAt is the definition of each pattern.
func rateAt(shape load.Shape, at time.Duration) float64 {
	switch shape.Pattern {
	case load.Ramp:
		return shape.RPS + (shape.EndRPS-shape.RPS)*float64(at)/float64(shape.Duration)
	case load.Step:
		return shape.RPS + shape.StepRPS*float64(at/shape.StepDuration)
	case load.Spike:
		for _, spike := range shape.Spikes {
			if spike.At <= at && at < spike.At+spike.Duration {
				return spike.RPS
			}
		}
	}
	return shape.RPS
}

func TestRequestsSoFarFollowTheRate(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	span := func(most int) time.Duration { return time.Duration(1+random.IntN(most)) * ms }
	for range 200 {
		shape := load.Shape{
			Pattern: []load.Pattern{load.Constant, load.Ramp, load.Step, load.Spike}[random.IntN(4)],
			RPS:     0.1 + random.Float64()*500, EndRPS: 0.1 + random.Float64()*500, StepRPS: 0.1 + random.Float64()*20,
			Warmup: span(3) - ms + span(500)*time.Duration(random.IntN(2)), Duration: 2*time.Second + span(3000), StepDuration: span(2000),
			Spikes: []load.SpikeWindow{{At: span(500) - ms, Duration: span(500), RPS: 700}, {At: time.Second, Duration: span(1000), RPS: 900}},
		}
		times := dueTimes(t, shape)
		require.IsNonDecreasing(t, times)
		require.Less(t, times[len(times)-1], shape.Warmup+shape.Duration)
		for times[0] < shape.Warmup {
			times = times[1:]
		}
		area, count := 0.0, 0
		for at := ms; at <= shape.Duration; at += ms {
			area += rateAt(shape, at-ms/2) * ms.Seconds()
			for count < len(times) && times[count] < shape.Warmup+at {
				count++
			}
			if math.Abs(float64(count)-area) > 1.001 {
				t.Fatalf("%d requests by %s, not %.2f, in %+v", count, at, area, shape)
			}
		}
	}
}

func TestPoissonIsSeededAndExponential(t *testing.T) {
	shape := load.Shape{Pattern: load.Poisson, RPS: 1000, Duration: 100 * time.Second, Seed: 7}
	times := dueTimes(t, shape)
	assert.Equal(t, times, dueTimes(t, shape))
	assert.InDelta(t, 100_000, len(times), 1000)
	longer := 0.0
	for i := 1; i < len(times); i++ {
		if times[i]-times[i-1] > ms {
			longer++
		}
	}
	assert.InDelta(t, 1/math.E, longer/float64(len(times)), 0.01)
	shape.Seed++
	assert.NotEqual(t, times[1], dueTimes(t, shape)[1])
}

func TestMixHoldsItsProportionsInAShortStretch(t *testing.T) {
	mix, counts := NewMix([]load.Request{{Weight: 7}, {Weight: 2}, {}}), make([]int, 3)
	for range 100 {
		counts[mix.Next()]++
	}
	assert.InDeltaSlice(t, []int{70, 20, 10}, counts, 2)
}
