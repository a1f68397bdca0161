package cmd

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

// shapeFlags say when requests are due.
type shapeFlags struct {
	rps     string
	pattern *choice
	spikes  []string
	// given holds the flags that need no conversion.
	given load.Shape
}

func (f *shapeFlags) add(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.rps, "rps", "", "Requests a second: the `rate` of the warm-up, and where a pattern starts")
	flags.DurationVar(&f.given.Duration, "duration", 0, "How long the load lasts after the warm-up")
	flags.DurationVar(&f.given.Warmup, "warmup", 0, "How long to send requests that do not count, before the load")
	f.pattern = newChoice(string(load.Constant), string(load.Poisson), string(load.Ramp), string(load.Step), string(load.Spike))
	f.pattern.add(command, "pattern", "", "How the rate moves")
	flags.Uint64Var(&f.given.Seed, "seed", 1, "Poisson: the same seed gives the same arrivals")
	flags.Float64Var(&f.given.EndRPS, "end-rps", 0, "Ramp: the `rate` at the end")
	flags.Float64Var(&f.given.StepRPS, "step-rps", 0, "Step: the `rate` that each step adds")
	flags.DurationVar(&f.given.StepDuration, "step-duration", 0, "Step: how long each step lasts")
	flags.StringSliceVar(&f.spikes, "spike", nil, "Spike: `AT:DURATION:RPS`, such as 30s:10s:500; repeat for more")
}

func (f *shapeFlags) resolve(flags *pflag.FlagSet) (load.Shape, error) {
	shape := f.given
	shape.Pattern = load.Pattern(f.pattern.value)
	if err := checkPatternFlags(flags, shape.Pattern); err != nil {
		return shape, err
	}
	if shape.Pattern != load.Poisson {
		shape.Seed = 0
	}
	if flags.Changed("duration") && shape.Duration <= 0 {
		return shape, fmt.Errorf("--duration must be above 0, not %s", shape.Duration)
	}
	if shape.ClosedLoop = strings.EqualFold(f.rps, "max"); !shape.ClosedLoop && flags.Changed("rps") {
		var err error
		if shape.RPS, err = strconv.ParseFloat(f.rps, 64); err != nil || shape.RPS <= 0 {
			return shape, fmt.Errorf("--rps must be a number above 0, not %q", f.rps)
		}
	}
	for _, text := range f.spikes {
		spike, err := parseSpike(text)
		if err != nil {
			return shape, fmt.Errorf("--spike %q: %w", text, err)
		}
		shape.Spikes = append(shape.Spikes, spike)
	}
	return shape, nil
}

// checkPatternFlags refuses a flag that would be ignored, and a pattern that lacks one.
func checkPatternFlags(flags *pflag.FlagSet, pattern load.Pattern) error {
	for _, flag := range []struct {
		name     string
		of       load.Pattern
		required bool
	}{
		{"seed", load.Poisson, false},
		{"end-rps", load.Ramp, true},
		{"step-rps", load.Step, true},
		{"step-duration", load.Step, true},
		{"spike", load.Spike, true},
	} {
		switch given := flags.Changed(flag.name); {
		case given && flag.of != pattern:
			return fmt.Errorf("--%s needs --pattern %s", flag.name, flag.of)
		case !given && flag.of == pattern && flag.required:
			return fmt.Errorf("--pattern %s needs --%s", pattern, flag.name)
		}
	}
	return nil
}

func parseSpike(text string) (load.SpikeWindow, error) {
	if parts := strings.Split(strings.TrimSpace(text), ":"); len(parts) == 3 {
		at, errAt := time.ParseDuration(parts[0])
		duration, errDuration := time.ParseDuration(parts[1])
		rps, errRPS := strconv.ParseFloat(parts[2], 64)
		if errors.Join(errAt, errDuration, errRPS) == nil {
			return load.SpikeWindow{At: at, Duration: duration, RPS: rps}, nil
		}
	}
	return load.SpikeWindow{}, errors.New("write it as AT:DURATION:RPS, such as 30s:10s:500")
}
