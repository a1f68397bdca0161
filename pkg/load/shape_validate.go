package load

import (
	"errors"
	"fmt"
	"time"
)

// The limits of a Shape.
const (
	MinRPS      = 0.001
	MaxRPS      = 1_000_000
	MaxDuration = 7 * 24 * time.Hour
	MaxSpikes   = 1000
	MinStep     = time.Millisecond
)

// Validate reports the first reason why the shape cannot be run.
func (s Shape) Validate() error {
	switch {
	case s.Duration <= 0 || s.Duration > MaxDuration:
		return fmt.Errorf("the duration must be above 0 and at most %s, not %s", MaxDuration, s.Duration)
	case s.Warmup < 0 || s.Warmup > MaxDuration:
		return fmt.Errorf("the warm-up must be between 0 and %s, not %s", MaxDuration, s.Warmup)
	case s.Hold < 0 || s.Hold >= s.Duration:
		return fmt.Errorf("the hold must be shorter than the duration, not %s", s.Hold)
	case s.ClosedLoop && s.Pattern != Constant:
		return fmt.Errorf("a closed loop has no rate for the %s pattern to shape", s.Pattern)
	case s.ClosedLoop:
		return nil
	case s.Pattern == Planned:
		return s.Program.Validate()
	}
	if err := checkRate("the rate", s.RPS); err != nil {
		return err
	}
	switch s.Pattern {
	case Constant, Poisson:
		return nil
	case Ramp:
		return checkRate("the rate at the end of a Ramp", s.EndRPS)
	case Step:
		return s.checkSteps()
	case Spike:
		return s.checkSpikes()
	}
	return fmt.Errorf("unknown pattern %q: use Constant, Poisson, Ramp, Step or Spike", s.Pattern)
}

func checkRate(what string, rps float64) error {
	if rps >= MinRPS && rps <= MaxRPS {
		return nil
	}
	return fmt.Errorf("%s must be between %g and %d requests a second, not %.10g", what, MinRPS, MaxRPS, rps)
}

func (s Shape) checkSteps() error {
	if err := checkRate("the rate that each Step adds", s.StepRPS); err != nil {
		return err
	}
	if s.StepDuration < MinStep {
		return fmt.Errorf("each Step must last at least %s, not %s", MinStep, s.StepDuration)
	}
	return checkRate("the rate of the last Step", s.PeakRPS())
}

func (s Shape) checkSpikes() error {
	if len(s.Spikes) == 0 {
		return errors.New("the Spike pattern needs at least one spike")
	}
	if len(s.Spikes) > MaxSpikes {
		return fmt.Errorf("%d spikes are more than the limit of %d", len(s.Spikes), MaxSpikes)
	}
	var free time.Duration
	for i, spike := range s.Spikes {
		name := fmt.Sprintf("spike %d", i+1)
		switch {
		case spike.At < 0 || spike.Duration <= 0:
			return fmt.Errorf("%s must start at 0 or later and last longer than 0", name)
		case spike.At < free:
			return fmt.Errorf("%s starts at %s, before spike %d ends at %s", name, spike.At, i, free)
		case spike.Duration > s.Duration-spike.At:
			return fmt.Errorf("%s, from %s for %s, ends after the load's %s", name, spike.At, spike.Duration, s.Duration)
		case spike.RPS <= s.RPS:
			return fmt.Errorf("the rate of %s, %.10g, must be above the base rate of %.10g", name, spike.RPS, s.RPS)
		}
		if err := checkRate("the rate of "+name, spike.RPS); err != nil {
			return err
		}
		free = spike.At + spike.Duration
	}
	return nil
}
