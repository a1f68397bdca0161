package load

import "time"

// Pattern is how the rate moves over time.
type Pattern string

// The patterns.
const (
	Constant Pattern = "Constant"
	Poisson  Pattern = "Poisson"
	Ramp     Pattern = "Ramp"
	Step     Pattern = "Step"
	Spike    Pattern = "Spike"
)

// Shape says when requests are due. It holds no secrets, and is recorded.
type Shape struct {
	Pattern Pattern `json:"pattern"`
	// RPS is the rate of the warm-up and the starting rate.
	RPS float64 `json:"rps"`
	// Warmup comes before Duration, and its requests never count toward traffic figures.
	Warmup   time.Duration `json:"warmup,omitempty"`
	Duration time.Duration `json:"duration"`

	// ClosedLoop sends each request as soon as another has ended, and ignores RPS.
	ClosedLoop bool `json:"closedLoop,omitempty"`

	// Seed fixes the arrivals of Poisson.
	Seed uint64 `json:"seed,omitempty"`
	// EndRPS is where a Ramp ends.
	EndRPS float64 `json:"endRps,omitempty"`
	// StepRPS is added by Step every StepDuration.
	StepRPS      float64       `json:"stepRps,omitempty"`
	StepDuration time.Duration `json:"stepDuration,omitempty"`
	// Spikes are in order and do not overlap.
	Spikes []SpikeWindow `json:"spikes,omitempty"`
}

// SpikeWindow holds the rate at RPS for Duration, from At after the warm-up.
type SpikeWindow struct {
	At       time.Duration `json:"at"`
	Duration time.Duration `json:"duration"`
	RPS      float64       `json:"rps"`
}

// Flat reports whether the mean rate never changes.
func (s Shape) Flat() bool { return s.Pattern == Constant || s.Pattern == Poisson }

// PeakRPS is the highest rate that the shape reaches.
func (s Shape) PeakRPS() float64 {
	peak := s.RPS
	switch s.Pattern {
	case Ramp:
		peak = max(peak, s.EndRPS)
	case Step:
		if s.StepDuration > 0 && s.Duration > 0 {
			peak += s.StepRPS * float64((s.Duration-1)/s.StepDuration)
		}
	case Spike:
		for _, spike := range s.Spikes {
			peak = max(peak, spike.RPS)
		}
	}
	return peak
}
