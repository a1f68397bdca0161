package cmd

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/run"
)

// trafficFlags are the load, how its traffic is judged and where it is recorded.
type trafficFlags struct {
	load   loadFlags
	plan   planFlags
	maxP99 time.Duration
	record string
}

func (f *trafficFlags) add(command *cobra.Command) {
	f.load.add(command)
	f.plan.add(command)
	command.Flags().DurationVar(&f.maxP99, "max-p99", 0, "Fail if the 99th percentile of latency is above this")
	command.Flags().StringVar(&f.record, "record", "", "Write the run to this `file`, for the report command")
}

func (f *trafficFlags) resolve() (traffic run.Traffic, err error) {
	if f.maxP99 < 0 {
		return traffic, fmt.Errorf("--max-p99 must not be negative, as %s is", f.maxP99)
	}
	traffic.MaxP99 = f.maxP99
	if traffic.Plan, err = f.plan.resolve(&f.load); err != nil {
		return traffic, err
	}
	traffic.Spec, traffic.Shape, err = f.load.resolve()
	return traffic, err
}
