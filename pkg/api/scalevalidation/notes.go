package scalevalidation

import "github.com/scale-sentry/kubectl-scale-sentry/pkg/load"

// Notes names the fields that are set and do nothing.
func (s Spec) Notes() (notes []string) {
	profile, pattern := s.Load.Profile, s.Shape().Pattern
	otherPattern := "the pattern is " + string(pattern)
	for _, field := range []struct {
		path string
		idle bool
		why  string
	}{
		{"load.concurrencyFactor", s.Load.ConcurrencyFactor != nil, "requests in flight grow as the rate needs, up to load.concurrency if that is set"},
		{"target.customPath", s.Target.CustomPath != "" && s.Target.mode() != CustomPath, "the mode is " + s.Target.mode()},
		{"target.grpc", s.Target.GRPC.Service != "" && s.Target.Protocol != GRPC && s.Target.mode() != AutoDiscoverProbe, "the protocol is not GRPC"},
		{"load.maxRps", s.Load.MaxRPS != nil && !s.Load.Calibrate, "the rate is not calibrated"},
		{"load.recalibrate", s.Load.Recalibrate && !s.Load.Calibrate, "the rate is not calibrated"},
		{"load.renewAfter", s.Load.RenewAfter.Duration != 0 && s.renewal() != load.RenewStaggered, "renew is not staggered"},
		{"load.profile.seed", profile.Seed != nil && pattern != load.Poisson, otherPattern},
		{"load.profile.endRps", profile.EndRPS != 0 && pattern != load.Ramp, otherPattern},
		{"load.profile.rampDuration", profile.RampDuration.Duration > 0 && pattern != load.Ramp, otherPattern},
		{"load.profile.stepRps", profile.StepRPS != 0 && pattern != load.Step, otherPattern},
		{"load.profile.stepDuration", profile.StepDuration.Duration != 0 && pattern != load.Step, otherPattern},
		{"load.profile.spikes", len(profile.Spikes) > 0 && pattern != load.Spike, otherPattern},
	} {
		if field.idle {
			notes = append(notes, "spec."+field.path+" does nothing: "+field.why+".")
		}
	}
	return notes
}
