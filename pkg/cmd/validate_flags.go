package cmd

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api/scalevalidation"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/run"
)

// validateFlags describe a validation, but for its workload.
type validateFlags struct {
	command *cobra.Command
	// given holds the flags that need no conversion.
	given       run.Validation
	traffic     trafficFlags
	pods        podFlags
	destination destinationFlags
	disruption  disruptionFlags
	trafficOnly bool
	// schedule and timeZone are flags of the schedule commands only.
	schedule, timeZone string
	// material is what the flags' files held, by protocol. A pipe can be read only once.
	material map[load.Protocol]*material
}

func (f *validateFlags) add(command *cobra.Command) {
	f.command = command
	f.traffic.add(command)
	f.pods.add(command)
	f.destination.add(command)
	f.disruption.add(command)
	flags := command.Flags()
	flags.DurationVar(&f.given.SLA, "sla", run.DefaultSLA, "How long the scale-up may take, until its pods are Ready")
	flags.BoolVar(&f.trafficOnly, "traffic-only", false, "Judge the traffic alone, with no scale-up to wait for")
	flags.Float64Var(&f.given.MaxRPS, "max-rps", run.DefaultMaxRPS, "Highest `rate` that calibration may choose")
	flags.BoolVar(&f.given.Recalibrate, "recalibrate", false, "Find the rate anew, though an earlier run stored one")
	flags.DurationVar(&f.given.SettleTimeout, "settle-timeout", run.DefaultSettleTimeout, "How long to wait for a workload that is still scaling; 0 starts at once")
	flags.IntVar(&f.given.Generators, "generators", 0, "How many pods share the load (default: chosen from its peak rate)")
	flags.BoolVar(&f.given.KeepGoing, "keep-going", false, "Do not stop when 10% of requests have failed for 10 s")
}

func (f *validateFlags) addSchedule() {
	f.command.Flags().StringVar(&f.schedule, "schedule", "", "When to run: five-field `cron`, a descriptor such as @daily, or '@every 6h'")
	f.command.Flags().StringVar(&f.timeZone, "time-zone", "", "IANA time `zone` of the schedule (default UTC)")
}

// planAlone reports whether a plan or a trace is judged with no scale-up, which it is unless --sla asks for one.
func (f *validateFlags) planAlone() bool {
	return f.traffic.plan.given("plan har") != "" && !f.command.Flags().Changed("sla")
}

// check refuses the flags that need no manifest to be wrong.
func (f *validateFlags) check() error {
	switch given := f.given; {
	case given.SLA <= 0 || given.SLA > scalevalidation.MaxSLA:
		return fmt.Errorf("--sla must be above 0 and at most %s, not %s", scalevalidation.MaxSLA, given.SLA)
	case f.trafficOnly && f.command.Flags().Changed("sla"):
		return errors.New("--sla times a scale-up, which --traffic-only leaves out")
	case !(given.MaxRPS > 0 && given.MaxRPS <= load.MaxRPS):
		return fmt.Errorf("--max-rps must be above 0 and at most %d, not %g", load.MaxRPS, given.MaxRPS)
	case given.SettleTimeout < 0:
		return fmt.Errorf("--settle-timeout must not be negative, as %s is", given.SettleTimeout)
	default:
		return nil
	}
}

// options resolves the flags that no manifest has a field for.
func (f *validateFlags) options() (options run.Options, err error) {
	if err := f.check(); err != nil {
		return options, err
	}
	options.Pods, err = f.pods.resolve()
	return options, err
}

// resolve is the validation that the flags describe by themselves.
func (f *validateFlags) resolve() (validation run.Validation, err error) {
	validation = f.given
	if validation.Options, err = f.options(); err != nil {
		return validation, err
	}
	if f.trafficOnly || f.planAlone() {
		validation.SLA = 0
	}
	validation.Destination = f.destination.resolve()
	if validation.Traffic, err = f.traffic.resolve(); err != nil {
		return validation, err
	}
	validation.KeepGoing = f.given.KeepGoing
	validation.Disruption, err = f.disruption.resolve()
	return validation, err
}
