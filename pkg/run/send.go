package run

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/agent"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/analyze"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/fleet"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/record"
)

const (
	// outageLimit is how long after a load's end its logs are still there to be read.
	outageLimit = fleet.TTL
	// interruptLimit is how long Ctrl-C waits for the last requests before the generator is just deleted.
	interruptLimit = 8 * time.Second
)

// errTrialFailed ends a run whose recording already says why.
var errTrialFailed = &refusal{}

// send returns once the generators have the command.
func (v *validation) send(ctx context.Context, command agent.Command) error {
	v.sentLoad = v.sentLoad || command.Shape != nil && !command.Trial
	ctx, cancel := context.WithTimeout(ctx, agent.IdleLimit)
	defer cancel()
	if err := v.fleet.Send(ctx, command); err != nil {
		return cmp.Or(v.broken(), err)
	}
	return nil
}

// trial sends a command that begins with the trial request, and returns once that has succeeded.
func (v *validation) trial(ctx context.Context, command agent.Command) (*load.Trial, error) {
	if err := v.send(ctx, command); err != nil {
		return nil, err
	}
	v.awaitFor(ctx, v.Spec.Timeout+outageLimit, func(a *analyze.Analysis) bool { return a.Trial() != nil || a.Broken() != "" })
	switch trial := ask(v.journal, (*analyze.Analysis).Trial); {
	case trial == nil:
		return nil, cmp.Or(v.broken(), ctx.Err(), errors.New("the generator did not report its trial request"))
	case trial.Class != "":
		return nil, errTrialFailed
	default:
		return trial, nil
	}
}

// sendLoad runs the load that is judged, and watches until what it set off has played out.
func (v *validation) sendLoad(ctx context.Context) error {
	if err := v.tryEach(ctx); err != nil {
		return err
	}
	shape := v.shape()
	if err := checkLoad(v.Spec, shape); err != nil {
		return err
	}
	command := agent.Command{Number: v.fleet.Next(), Shape: &shape, KeepGoing: v.KeepGoing, Trial: ask(v.journal, (*analyze.Analysis).Trial) == nil}
	v.Add(&record.Load{Command: command.Number, Shape: shape, Source: v.rate.source, UntilSettled: v.untilSettled()})
	v.planDisruption(shape)
	_, err := v.trial(ctx, command)
	if v.sentLoad = v.sentLoad || !errors.Is(err, errTrialFailed); err != nil {
		return err
	}
	v.console.Say("Sending %s.", describeShape(shape, v.untilSettled()))

	defer v.measureThrottling(ctx)()

	sending, cancel := context.WithTimeout(ctx, shape.Warmup+shape.Duration+v.Spec.Timeout+outageLimit)
	defer cancel()
	over := func(a *analyze.Analysis) bool { return a.Enough() || a.LoadEnded() }
	for v.await(sending, func(a *analyze.Analysis) bool { return over(a) || a.DeletionDue() }) && !ask(v.journal, over) {
		v.deletePod(sending)
	}
	v.stopLoad(ctx)
	v.awaitFor(ctx, max(v.SLA, outageLimit), func(a *analyze.Analysis) bool { return !a.Unfolding() })
	return nil
}

// stopLoad waits for the generators' last lines, without which the totals would be short.
// The analysis knows if they never came.
func (v *validation) stopLoad(ctx context.Context) {
	if ask(v.journal, (*analyze.Analysis).LoadEnded) {
		return
	}
	stopping, cancel := context.WithTimeout(context.WithoutCancel(ctx), v.Spec.Timeout+outageLimit)
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(interruptLimit, cancel) })()
	if ctx.Err() != nil {
		v.console.Say("Interrupted: stopping the load and cleaning up.")
	}
	if err := v.fleet.Send(stopping, agent.Command{Number: v.fleet.Next(), Stop: true}); err == nil {
		v.await(stopping, (*analyze.Analysis).LoadEnded)
	}
}
