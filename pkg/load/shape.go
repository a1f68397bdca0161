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
	// Planned follows a Program.
	Planned Pattern = "Plan"
)

// Shape says when requests are due. It holds no secrets, and is recorded.
type Shape struct {
	Pattern Pattern `json:"pattern"`
	// RPS is the rate of the warm-up and the starting rate.
	RPS float64 `json:"rps"`
	// Warmup comes before Duration, and its requests never count toward traffic figures.
	Warmup   time.Duration `json:"warmup,omitempty"`
	Duration time.Duration `json:"duration"`

	// Hold is the last part of Duration, in which a Ramp or Step stays at the rate that it has reached.
	Hold time.Duration `json:"hold,omitempty"`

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
	Spikes  []SpikeWindow `json:"spikes,omitempty"`
	Program *Program      `json:"program,omitempty"`

	// Share is set for each of several generators. The rates are those of the whole load.
	Share Share `json:"share,omitzero"`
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
	rate, _ := s.peak()
	return rate
}

// PeakAt is how long after the warm-up it first does.
func (s Shape) PeakAt() time.Duration {
	_, at := s.peak()
	return at
}

func (s Shape) peak() (rate float64, at time.Duration) {
	rate = s.RPS
	switch moving := s.Duration - s.Hold; {
	case s.Program != nil:
		return s.Program.peak()
	case s.Pattern == Ramp && s.EndRPS > rate:
		return s.EndRPS, moving
	case s.Pattern == Step && s.StepDuration > 0 && moving > 0:
		steps := (moving - 1) / s.StepDuration
		return rate + s.StepRPS*float64(steps), steps * s.StepDuration
	case s.Pattern == Spike:
		for _, spike := range s.Spikes {
			if spike.RPS > rate {
				rate, at = spike.RPS, spike.At
			}
		}
	}
	return rate, at
}
