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

func tallied(t *testing.T, source Source, into map[Arrival]int) (count int) {
	var last time.Duration
	for arrival, more := source.Next(); more; arrival, more = source.Next() {
		if arrival.Due < last {
			require.Fail(t, "arrivals are out of order")
		}
		last, count = arrival.Due, count+1
		into[arrival]++
	}
	return count
}

func TestCurvesSendTheAreaUnderThem(t *testing.T) {
	rise := 0.25 - 1/math.Expm1(4)
	for curve, mean := range map[load.Curve]float64{
		load.Linear: 0.5, load.Stepped: 1, load.Held: 1, load.Sinusoidal: 0.5, load.Exponential: rise, load.Decay: 1 - rise,
	} {
		program := &load.Program{Cycle: 2 * time.Second, PageRequests: 1, Lanes: []load.Lane{{Share: 1}}, Phases: []load.Phase{
			{Curve: curve, Duration: 100 * time.Second, Period: 25 * time.Second, To: load.Agents{Pages: 50, Singles: 150}},
		}}
		assert.InEpsilon(t, 10_000*mean, tallied(t, For(program.Shape(), load.Spec{}), map[Arrival]int{}), 0.001, curve)
		assert.InDelta(t, 100, program.Shape().PeakRPS(), 1e-9, curve)
	}
}

func TestSharesAddUpToTheWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	curves := []load.Curve{load.Linear, load.Exponential, load.Decay, load.Stepped, load.Sinusoidal}
	for round := range 40 {
		spec := load.Spec{Requests: make([]load.Request, 4), RandomPersonas: round%4 == 1, Personas: []load.Persona{
			{Weight: 1, Offsets: []time.Duration{0}}, {Weight: 2, First: 1, Offsets: []time.Duration{0, 0, 700 * time.Millisecond}},
		}}
		program := &load.Program{Cycle: time.Second, Lanes: []load.Lane{{Share: 0.3}, {Share: 0.7}}}
		agents := func() load.Agents {
			return load.Agents{Pages: float64(random.IntN(3) * 40), Singles: random.Float64() * 90}
		}
		for range 4 {
			program.Phases = append(program.Phases, load.Phase{
				Curve: curves[random.IntN(len(curves))], Duration: time.Duration(1+random.IntN(3000)) * time.Millisecond, Period: time.Second, From: agents(), To: agents(),
			})
		}
		shape := program.Shape()
		if round%2 == 0 {
			shape = load.Shape{Pattern: load.Poisson, RPS: 1 + 200*random.Float64(), Warmup: time.Second, Duration: 3 * time.Second}
		}
		whole, parts := map[Arrival]int{}, map[Arrival]int{}
		total := tallied(t, For(shape, spec), whole)
		for shape.Share.Of = 2 + random.IntN(5); shape.Share.Index < shape.Share.Of; shape.Share.Index++ {
			assert.InDelta(t, total/shape.Share.Of, tallied(t, For(shape, spec), parts), 10+0.15*float64(total))
		}
		require.Equal(t, whole, parts)
	}
}

func TestAProgramAllocatesNothingForARequest(t *testing.T) {
	program := &load.Program{Cycle: time.Second, Lanes: []load.Lane{{Share: 1}}, Phases: []load.Phase{{Curve: load.Held, Duration: time.Hour, To: load.Agents{Pages: 100}}}}
	source := For(program.Shape(), load.Spec{Personas: []load.Persona{{Weight: 1, Offsets: []time.Duration{0, time.Second}}}})
	assert.Zero(t, testing.AllocsPerRun(10_000, func() { source.Next() }))
}
