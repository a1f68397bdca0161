package run

import (
	"context"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/agent"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/analyze"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/plan"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/record"
)

const (
	// DefaultRPS is the rate of a load that has no autoscaler to calibrate against.
	DefaultRPS = 10
	// DefaultDuration is the length of a load that has no scale-up to wait for.
	DefaultDuration = 30 * time.Second
)

// Traffic is a load and how its traffic is judged. A zero rate or duration is chosen by the run.
type Traffic struct {
	Spec   load.Spec
	Shape  load.Shape
	MaxP99 time.Duration
	// KeepGoing sends on however many requests fail.
	KeepGoing bool
	// Plan, if set, replaces the shape, and the requests and connection policy of the spec.
	Plan     *plan.Order
	compiled *plan.Compiled
}

// withDefaults completes the shape of a load that is judged on its traffic alone.
func (t Traffic) withDefaults() (load.Shape, api.RateSource) {
	shape, source := t.Shape, api.RateGiven
	if shape.RPS == 0 && !shape.ClosedLoop && shape.Program == nil {
		shape.RPS, source = DefaultRPS, api.RateDefault
	}
	if shape.Duration == 0 {
		shape.Duration = max(DefaultDuration, lastSpikeEnd(shape))
	}
	return shape, source
}

func lastSpikeEnd(shape load.Shape) time.Duration {
	if len(shape.Spikes) == 0 {
		return 0
	}
	last := shape.Spikes[len(shape.Spikes)-1]
	return last.At + last.Duration
}

func checkLoad(spec load.Spec, shape load.Shape) error {
	if err := shape.Validate(); err != nil {
		return err
	}
	return spec.ValidateWith(shape)
}

// Local sends a load from this machine.
func Local(ctx context.Context, env Env, traffic Traffic) (*api.Result, error) {
	if err := traffic.compilePlan(nil); err != nil {
		return nil, err
	}
	shape, source := traffic.withDefaults()
	if err := traffic.Spec.Validate(); err != nil {
		return nil, err
	}
	if err := checkLoad(traffic.Spec, shape); err != nil {
		return nil, err
	}
	j, err := openJournal(env, record.Run{Command: "load", MaxP99: traffic.MaxP99})
	if err != nil {
		return nil, err
	}
	route := routeOf(traffic.Spec)
	j.Add(route)
	traffic.recordPlan(j)
	env.Console.Say("Sending %s to %s.", describeShape(shape, false), route.URL)

	generator, err := agent.NewGenerator(traffic.Spec, agent.NewLog(j.zero, func(line agent.Line) {
		j.Add(&record.GeneratorLine{Generator: "local", Line: line})
	}))
	if err != nil {
		return j.close(ctx, err), nil
	}
	defer generator.Close()
	if err := traffic.probeLocally(ctx, j, generator); err != nil {
		return j.close(ctx, err), nil
	}
	j.Add(&record.Load{Command: 1, Shape: shape, Source: source})

	sending, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, func() { stop(agent.Stopped) })()
	watching, sent := context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		defer sent()
		err = generator.Do(sending, agent.Command{Number: 1, Trial: traffic.Plan == nil, Shape: &shape, KeepGoing: traffic.KeepGoing})
	}()
	j.await(watching, func(*analyze.Analysis) bool { return false })
	return j.close(ctx, err), nil
}
