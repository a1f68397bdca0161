package engine

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/loop"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/pace"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/wire"
)

// Trial sends the first request of the mix, once, on a connection of its own.
func (e *Engine) Trial(ctx context.Context) load.Trial {
	if trial, ok := e.prepare(ctx); !ok {
		return trial
	}
	return e.sendOne(ctx, e.protocol).trial()
}

// sendOne sends the first request that protocol has. Unlike a load, it gives up when ctx is cancelled.
func (e *Engine) sendOne(ctx context.Context, protocol wire.Protocol) *single {
	one := &single{outcome: wire.Outcome{Class: load.Timeout, Err: context.Canceled}}
	run, err := e.newRun(e.spec, []wire.Protocol{protocol}, one, one)
	if err != nil {
		one.outcome = wire.Broken(err)
		return one
	}
	defer context.AfterFunc(ctx, func() { run.events.Post(func() { run.expire(never) }) })()
	run.execute(ctx)
	one.connected = run.activity.Connections > 0
	return one
}

// single is the source and the accounts of a run of one request.
type single struct {
	taken     bool
	outcome   wire.Outcome
	connected bool
	latency   time.Duration
}

func (s *single) Next() (pace.Arrival, bool) {
	more := !s.taken
	s.taken = true
	return pace.Arrival{}, more
}

func (s *single) ended(f *flight, outcome wire.Outcome, now time.Duration) {
	s.outcome = outcome
	if f.sent {
		s.latency = now - f.sentAt
	}
}

func (s *single) unsent(_ pace.Arrival, cause load.LimitCause) {
	s.outcome = wire.Outcome{Limit: cause, Err: errors.New("the request could not be started")}
}

func (s *single) poll(time.Duration, int, load.Activity) time.Duration { return never }

func (s *single) trial() load.Trial {
	outcome := s.outcome
	trial := load.Trial{Class: outcome.Class, Code: outcome.Code, Latency: s.latency}
	trial.Connected = s.connected || errors.Is(outcome.Err, loop.ErrHandshake)
	if outcome.Err != nil {
		trial.Detail = outcome.Err.Error()
	}
	if outcome.Limit != "" {
		trial.Class = load.Unreachable
		trial.Detail = fmt.Sprintf("the generator is short of %s: %s", outcome.Limit, trial.Detail)
	}
	if location, err := url.Parse(outcome.Location); err == nil {
		trial.Location = (&url.URL{Scheme: location.Scheme, Host: location.Host, Path: location.Path}).String()
	}
	return trial
}
