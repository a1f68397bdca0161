package engine

import (
	"context"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/h1"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/h2"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/h3"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/rpc"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/wire"
)

// build encodes the mix in the spec's protocol. It leaves e.protocol nil if that takes reflection.
func (e *Engine) build() error {
	switch e.spec.Protocol {
	case load.HTTP1:
		e.protocol = h1.New(e.requests(), e.tls)
	case load.HTTP2:
		e.protocol = h2.New(e.requests(), e.tls, nil)
	case load.HTTP3:
		e.protocol = h3.New(e.requests(), e.tls)
	case load.GRPC:
		if len(e.spec.GRPC.Descriptors) == 0 {
			return nil
		}
		schema, err := rpc.ParseSchema(e.spec.GRPC.Descriptors)
		if err != nil {
			return err
		}
		return e.buildGRPC(schema)
	}
	return nil
}

func (e *Engine) buildGRPC(schema *rpc.Schema) error {
	mix, err := rpc.NewMix(e.spec, e.requests(), schema)
	if err == nil {
		e.protocol = h2.New(mix.Calls, e.tls, mix)
	}
	return err
}

// prepare finishes what build could not do without the network, or returns the trial that says why not.
func (e *Engine) prepare(ctx context.Context) (load.Trial, bool) {
	if e.protocol != nil {
		return load.Trial{}, true
	}
	latest := &single{}
	schema, outcome := rpc.Reflect(e.spec.Requests, e.resolve(e.spec.Requests[0]), func(call wire.Request, judge h2.Judge) wire.Outcome {
		latest = e.sendOne(ctx, h2.New([]wire.Request{call}, e.tls, judge))
		return latest.outcome
	})
	if !outcome.Failed() {
		if err := e.buildGRPC(schema); err != nil {
			outcome = wire.Outcome{Class: load.BadRequest, Err: err}
		}
	}
	latest.outcome = outcome
	return latest.trial(), !outcome.Failed()
}
