package pace

import (
	"cmp"
	"math"
	"slices"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

// Mix picks requests in proportion to their weights. It steps by the golden ratio, so that even a
// short stretch holds the proportions, and the order never falls into step with a pool of connections.
type Mix struct {
	// bounds are the running sums of the weights.
	bounds []float64
	point  float64
}

// NewMix returns the mix of requests, in which a weight of zero stands for 1.
func NewMix(requests []load.Request) *Mix {
	mix := &Mix{}
	for _, request := range requests {
		mix.add(cmp.Or(request.Weight, 1))
	}
	return mix
}

func (m *Mix) add(weight float64) {
	if len(m.bounds) > 0 {
		weight += m.bounds[len(m.bounds)-1]
	}
	m.bounds = append(m.bounds, weight)
}

// Next returns the index of the next request.
func (m *Mix) Next() int {
	if len(m.bounds) < 2 {
		return 0
	}
	index, _ := slices.BinarySearch(m.bounds, m.point*m.bounds[len(m.bounds)-1])
	_, m.point = math.Modf(m.point + math.Phi)
	return index
}
