package pace

import "github.com/scale-sentry/kubectl-scale-sentry/pkg/load"

// For returns the source of a valid shape that is not a closed loop: one generator's share of it.
func For(shape load.Shape, spec load.Spec) Source {
	if shape.Pattern == load.Planned {
		return NewPlanned(shape, spec)
	}
	whole := New(shape, NewMix(spec.Requests))
	if shape.Share.Of < 2 {
		return whole
	}
	return &shared{whole: whole, share: shape.Share}
}

// shared passes over the arrivals of the other generators.
type shared struct {
	whole *Schedule
	share load.Share
	taken int64
}

func (s *shared) Next() (Arrival, bool) {
	for {
		arrival, more := s.whole.Next()
		if s.taken++; !more || s.share.Has(s.taken-1) {
			return arrival, more
		}
	}
}
