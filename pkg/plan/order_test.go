package plan

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

func ordered(t *testing.T, identifier string) *Order {
	order, err := shipped(t).Order(identifier)
	require.NoError(t, err)
	return order
}

func compiled(t *testing.T, order *Order) *Compiled {
	c, err := order.Compile(load.Spec{Protocol: load.HTTP1})
	require.NoError(t, err)
	return c
}

func TestARehearsalKeepsTheRates(t *testing.T) {
	order := ordered(t, "cap-find-knee-30m")
	whole := compiled(t, order)
	order.TimeScale = 0.03
	short := compiled(t, order)
	assert.Equal(t, 54*time.Second, short.Program.Length())
	assert.InDelta(t, 8500.0/3, short.Program.Shape().PeakRPS(), 1e-9)
	assert.Equal(t, whole.Header.Hash, short.Header.Hash)
	assert.Equal(t, []bool{false, true, true}, []bool{whole.Header.Adapted, short.Header.Adapted, short.Header.Rehearsal})
}

func TestPlansThatAreRelativeToCapacity(t *testing.T) {
	for identifier, peak := range map[string]float64{"CAP-MAX-1H": 900, "STR-OVERLOAD-15M": 2000, "SOAK-ENDURANCE-24H": 700, "SOAK-WEEKEND-72H": 700} {
		order := ordered(t, identifier)
		_, err := order.Compile(load.Spec{})
		require.ErrorContains(t, err, "pass --knee")
		order.KneeRPS = 1000
		assert.InDelta(t, peak, compiled(t, order).Program.Shape().PeakRPS(), 1e-6)
	}
}

func TestStrategiesWeighThePersonas(t *testing.T) {
	var personas []Persona
	for _, kind := range []Kind{Skin, Skin, Mock, HAR, Cloned, RealApp, RealApp} {
		personas = append(personas, Persona{Kind: kind})
	}
	personas[3].Offsets = []time.Duration{0}
	synthetic := PersonaMix{Archetypes: Archetypes{0.4, 0.3, 0.2, 0.1}, SyntheticWeight: 1}
	for strategy, want := range map[Strategy][]float64{
		RoundRobinAll:    {0.2, 0.2, 0.3, 0.2, 0.05, 0.05},
		RoundRobinFirst5: {0.2, 0.2, 0.3, 0.2, 0.1},
		WeightedTop10:    {0.2, 0.1, 0.1, 0.05, 0.01, 0.05 / 6},
		WeightedCloned:   {0.06, 0.06, 0.09, 0.06, 0.7, 0.015, 0.015},
		PinnedFirst5:     {1, 1, 1, 1, 1},
		ReplayOnly:       {1},
	} {
		plan := Load{Strategy: strategy, PersonaMix: synthetic}
		if strategy == WeightedCloned {
			plan.PersonaMix.SyntheticWeight, plan.PersonaMix.ClonedWeight = 0.3, 0.7
		}
		_, weights := plan.cast(personas)
		require.Len(t, weights, len(want), strategy)
		assert.InDeltaSlice(t, want, weights, 1e-9, strategy)
	}
}

func TestAPlanSaysWhatItNeeds(t *testing.T) {
	for identifier, want := range map[string]string{
		"MIX-FULL-ARCHETYPES-1H":  "a persona of archetype mock, a persona of archetype har, a persona of archetype real_app",
		"REPLAY-REAL-CUSTOMER-1H": "pass --har FILE",
	} {
		order := ordered(t, identifier)
		order.Personas = []Persona{{Kind: Skin, Requests: []load.Request{{}}}}
		_, err := order.Compile(load.Spec{})
		assert.ErrorContains(t, err, want)
	}
}

func TestLongLivedConnectionsAreNeverRenewed(t *testing.T) {
	assert.Equal(t, load.RenewNever, compiled(t, ordered(t, "H2-LONGLIVED-CONN-30M")).Spec.Renewal)
}
