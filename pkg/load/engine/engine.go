// Package engine sends a load and accounts for every request of it. Scheduling, accounting and
// connection policy are here, once for all protocols, and run on one goroutine.
package engine

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net/url"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/loop"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/pace"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/wire"
)

// Engine sends the requests of one Spec. Its methods are called one at a time.
type Engine struct {
	spec   load.Spec
	target *url.URL
	// tls is nil for an http URL.
	tls       *tls.Config
	addresses *addresses
	// protocol is nil until prepare has succeeded.
	protocol wire.Protocol
	newLoop  func() (*loop.Loop, error)
}

// New checks spec. It does not touch the network.
func New(spec load.Spec) (*Engine, error) {
	engine, err := newUnbuilt(spec)
	if err == nil {
		err = engine.build()
	}
	if err != nil {
		return nil, err
	}
	return engine, nil
}

func newUnbuilt(spec load.Spec) (*Engine, error) {
	if err := spec.Validate(); err != nil {
		return nil, err
	}
	target, err := load.ParseURL(spec.URL)
	if err != nil {
		return nil, err
	}
	engine := &Engine{spec: withDefaults(spec), target: target, newLoop: loop.New}
	if target.Scheme == "https" {
		if engine.tls, err = spec.TLS.Config(); err != nil {
			return nil, err
		}
		named := url.URL{Host: authority(target, engine.spec.Requests[0])}
		engine.tls.ServerName = cmp.Or(engine.tls.ServerName, named.Hostname())
	}
	engine.addresses = newAddresses(cmp.Or(spec.Address, hostPort(target)))
	return engine, nil
}

func withDefaults(spec load.Spec) load.Spec {
	spec.Timeout = cmp.Or(spec.Timeout, load.DefaultTimeout)
	spec.MinConnections = cmp.Or(spec.MinConnections, load.DefaultMinConnections)
	spec.MemoryBound = cmp.Or(spec.MemoryBound, load.DefaultMemoryBound)
	spec.Renewal = cmp.Or(spec.Renewal, load.RenewStaggered)
	spec.Lifetime = cmp.Or(spec.Lifetime, load.DefaultLifetime)
	if len(spec.Requests) == 0 {
		spec.Requests = []load.Request{{}}
	}
	return spec
}

// Run sends the load that shape describes; its first request is due at once. It calls report from
// one goroutine, once a second and once more at the end. Cancelling ctx ends the load early and is
// no error: the requests in flight are still awaited.
func (e *Engine) Run(ctx context.Context, shape load.Shape, report func(load.Interval)) error {
	if err := shape.Validate(); err != nil {
		return err
	}
	if err := e.spec.ValidateWith(shape); err != nil {
		return err
	}
	if trial, ok := e.prepare(ctx); !ok {
		return fmt.Errorf("find the gRPC method: %s", cmp.Or(trial.Detail, string(trial.Class)))
	}
	lanes, err := e.lanes(shape.Program)
	if err != nil {
		return err
	}
	spec, source := e.spec, pace.For(shape, e.spec)
	var closed *closedLoop
	if shape.ClosedLoop {
		spec.Concurrency = cmp.Or(spec.Concurrency, spec.Connections, load.DefaultClosedLoop)
		closed = &closedLoop{shape: shape, mix: pace.NewMix(spec.Requests)}
		source = closed
	}
	ledger := newLedger(report)
	if program := shape.Program; program != nil {
		ledger.parts, ledger.every, ledger.nextCut = newParts(program), program.ReportEvery(), program.ReportEvery()
	}
	run, err := e.newRun(spec, lanes, source, ledger)
	if err != nil {
		return err
	}
	run.closedLoop = closed
	run.length = shape.Warmup + shape.Duration
	ledger.start()
	run.execute(ctx)
	return ledger.close(run.now(), run.activity)
}

// Close frees what the engine holds between runs.
func (e *Engine) Close() { e.addresses.close() }
