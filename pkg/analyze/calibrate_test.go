package analyze

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/record"
)

func TestCalibrationIsGentleAndThenEnough(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	between := func(low, high float64) float64 { return low * math.Pow(high/low, random.Float64()) }
	const ceiling = 2000
	for range 5000 {
		budget := Budget{target: record.ResourceTarget{PerPod: between(0.01, 4)}, pods: math.Round(between(1, 50)), tolerance: 0.1, idle: random.Float64() * 0.9}
		if random.IntN(2) == 0 {
			budget.target.Limit = budget.target.PerPod * between(1.4, 10)
		}
		cost := time.Duration(between(20e3, 200e6))
		ratioAt := func(rate float64) float64 {
			return budget.idle + rate*cost.Seconds()/(budget.target.PerPod*budget.pods)
		}

		gentle := budget.GentleRate(time.Duration(float64(cost) * between(1, 100)))
		require.Less(t, ratioAt(gentle), 1.0)
		measured, atMost := budget.Cost(gentle, ratioAt(gentle))
		require.InEpsilon(t, cost, measured, 0.001)
		require.Less(t, ratioAt(budget.GentleRate(atMost)), 1.0)

		rate, enough := budget.ScalingRate(measured, ceiling)
		if !enough {
			require.Less(t, ratioAt(ceiling), 1.26)
			continue
		}
		require.LessOrEqual(t, rate, float64(ceiling))
		require.Greater(t, ratioAt(rate), 1.0)
		require.Less(t, ratioAt(rate), 2.51)
		if limit := budget.target.Limit; limit > 0 {
			require.Less(t, ratioAt(rate)*budget.target.PerPod, 0.801*limit)
		}
	}
}

func TestRoundRate(t *testing.T) {
	for rate, want := range map[float64]float64{0.0667: 0.066, 0.29: 0.29, 1: 1, 29.9: 29, 100: 100, 1999: 1900, 123456: 120000} {
		assert.Equal(t, want, RoundRate(rate))
	}
}

func FuzzParseQuotaRefusal(f *testing.F) {
	f.Add("exceeded quota: team, requested: limits.cpu=500m,pods=1, used: limits.cpu=1,pods=2, limited: limits.cpu=1200m,pods=2")
	f.Fuzz(func(t *testing.T, message string) {
		if refusal, found := parseQuotaRefusal(message); found {
			assert.NotEmpty(t, refusal.resources)
			assert.Contains(t, message, refusal.text)
		}
	})
}
