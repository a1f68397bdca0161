package agent

import (
	"context"
	"errors"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/engine"
)

// Generator carries out commands with one engine, in a pod or in the plugin itself.
type Generator struct {
	engine *engine.Engine
	log    *Log
	// throttled reads the time that a CPU limit has withheld.
	throttled func() time.Duration
}

// NewGenerator sends nothing yet.
func NewGenerator(spec load.Spec, log *Log) (*Generator, error) {
	sender, err := engine.New(spec)
	if err != nil {
		return nil, err
	}
	return &Generator{engine: sender, log: log, throttled: func() time.Duration { return 0 }}, nil
}

// Close drops the engine's connections.
func (g *Generator) Close() { g.engine.Close() }

// Do runs the command's trial and load to their end. Cancel ctx with an Ending as its cause to end it sooner.
func (g *Generator) Do(ctx context.Context, command Command) error {
	if command.Probe != nil {
		line := g.probe(ctx, command.Probe)
		if line.Command = command.Number; ctx.Err() == nil {
			g.log.print(line)
		}
		return nil
	}
	if command.Trial {
		trial := g.engine.Trial(ctx)
		if ctx.Err() == nil {
			g.log.print(Line{Command: command.Number, Trial: &trial})
		}
		if trial.Class != "" {
			return nil
		}
	}
	if command.Shape == nil {
		return nil
	}

	select {
	case <-time.After(command.StartAt - time.Since(g.log.started)):
	case <-ctx.Done():
	}
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	breaker, throttledBefore := newBreaker(), g.throttled()
	g.log.print(Line{Command: command.Number, Started: true})
	err := g.engine.Run(ctx, *command.Shape, func(interval load.Interval) {
		g.log.print(Line{Command: command.Number, Interval: &interval, Throttled: g.throttled() - throttledBefore})
		sending := interval.End < command.Shape.Warmup+command.Shape.Duration
		if !command.KeepGoing && breaker.trips(interval) && sending {
			end(Tripped)
		}
	})
	if err != nil {
		return err
	}
	ending := Completed
	if ctx.Err() != nil && !errors.As(context.Cause(ctx), &ending) {
		ending = Terminated
	}
	g.log.print(Line{Command: command.Number, Ended: ending})
	return nil
}
