package engine

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/loop"
	"github.com/scale-sentry/kubectl-scale-sentry/test/servers"
)

func TestCutRequestsAreTheFailures(t *testing.T) {
	eachKind(t, servers.Kinds(), func(t *testing.T, kind servers.Kind) {
		for _, newLoop := range []func() (*loop.Loop, error){loop.New, func() (*loop.Loop, error) { return loop.NewPortable(), nil }} {
			server := servers.Start(t, kind, servers.CutEvery(25), servers.Options{})
			engine := start(t, server.Spec)
			engine.newLoop = newLoop
			got := sendWith(t.Context(), t, engine, steady(500, 250*time.Millisecond))
			assert.Equal(t, load.Counts{Succeeded: 480, Failed: 20}, got.Totals, got.failures)
			assert.EqualValues(t, 500, server.Seen.Load())
			assert.Zero(t, got.Activity.Resent)
		}
	})
}

func TestBatchingNeverShortensALatency(t *testing.T) {
	eachKind(t, servers.Kinds(), func(t *testing.T, kind servers.Kind) {
		shape := steady(600, 250*time.Millisecond)
		shape.Pattern = load.Poisson
		got := send(t, servers.Start(t, kind, servers.Delay(2*time.Millisecond), servers.Options{}).Spec, shape)
		assert.GreaterOrEqual(t, got.latency.Min(), int64(2000))
	})
}

func TestWarmupIsCountedApartAndRunsStartAtZero(t *testing.T) {
	t.Parallel()
	server := servers.Start(t, servers.Kinds()[0], func(_ context.Context, n int64, _ string) bool { return n > 1 }, servers.Options{})
	server.Spec.Connections = 1
	engine := start(t, server.Spec)
	shape := steady(110, 1100*time.Millisecond)
	shape.Warmup = 200 * time.Millisecond
	got := sendWith(t.Context(), t, engine, shape)
	assert.Equal(t, load.Counts{Succeeded: 19, Failed: 1}, got.Warmup)
	assert.Equal(t, load.Counts{Succeeded: 110}, got.Totals)
	assert.GreaterOrEqual(t, got.End, 1300*time.Millisecond)
	assert.Equal(t, load.Counts{Succeeded: 5}, sendWith(t.Context(), t, engine, steady(5, 50*time.Millisecond)).Totals)
}

func TestCancellingAwaitsRequestsInFlight(t *testing.T) {
	eachKind(t, servers.Kinds(), func(t *testing.T, kind servers.Kind) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		server := servers.Start(t, kind, func(_ context.Context, n int64, _ string) bool {
			if n == 10 {
				cancel()
			}
			time.Sleep(200 * time.Millisecond)
			return true
		}, servers.Options{})
		got := sendWith(ctx, t, start(t, server.Spec), steady(360_000, time.Hour))
		assert.Equal(t, server.Seen.Load(), got.Totals.Succeeded)
		assert.Zero(t, got.Totals.Failed)
	})
}

func TestSlowReportDoesNotStallTheLoad(t *testing.T) {
	t.Parallel()
	server := servers.Start(t, servers.Kinds()[0], nil, servers.Options{})
	require.NoError(t, start(t, server.Spec).Run(t.Context(), steady(120, 1200*time.Millisecond), func(load.Interval) {
		assert.Eventually(t, func() bool { return server.Seen.Load() == 120 }, patience, time.Millisecond)
	}))
}

func TestServerThatNeverAnswersTimesOut(t *testing.T) {
	eachKind(t, servers.Kinds(), func(t *testing.T, kind servers.Kind) {
		spec := servers.Start(t, kind, servers.NeverAnswer, servers.Options{}).Spec
		spec.Timeout = 500 * time.Millisecond
		got := send(t, spec, steady(20, 100*time.Millisecond))
		assert.Equal(t, map[load.FailureClass]int64{load.Timeout: 20 - got.Totals.Unsent}, got.failures)
		assert.GreaterOrEqual(t, got.latency.Min(), int64(499_000))
	})
}

func TestBodyThatNeverEndsTimesOut(t *testing.T) {
	eachKind(t, servers.HTTPKinds(), func(t *testing.T, kind servers.Kind) {
		spec := servers.StartHTTP(t, kind, servers.NeverEnd, servers.Options{}).Spec
		spec.Timeout = 200 * time.Millisecond
		assert.Equal(t, load.Timeout, try(t, spec).Class)
	})
}

func TestMemoryBoundLeavesRequestsUnsent(t *testing.T) {
	eachKind(t, servers.Kinds(), func(t *testing.T, kind servers.Kind) {
		spec := servers.Start(t, kind, servers.NeverAnswer, servers.Options{}).Spec
		spec.Timeout, spec.MemoryBound = time.Second, 32<<10
		got := send(t, spec, steady(1000, 100*time.Millisecond))
		assert.EqualValues(t, 1000, got.Totals.Scheduled())
		assert.Greater(t, got.Totals.Unsent, int64(700))
		assert.Positive(t, got.limits[load.LimitMemory])
	})
}

func TestCeilingQueuesRequestsAndCountsTheWait(t *testing.T) {
	eachKind(t, servers.Kinds(), func(t *testing.T, kind servers.Kind) {
		var inside, over atomic.Int64
		server := servers.Start(t, kind, func(context.Context, int64, string) bool {
			if inside.Add(1) > 2 {
				over.Add(1)
			}
			time.Sleep(50 * time.Millisecond)
			inside.Add(-1)
			return true
		}, servers.Options{})
		server.Spec.Concurrency = 2
		got := send(t, server.Spec, steady(12, 12*time.Millisecond))
		assert.Equal(t, load.Counts{Succeeded: 12}, got.Totals)
		assert.Zero(t, over.Load())
		assert.Positive(t, got.Activity.Queued)
		assert.Greater(t, got.latency.Max(), int64(280_000))
	})
}

func TestClosedLoopKeepsItsRequestsInFlight(t *testing.T) {
	eachKind(t, servers.Kinds(), func(t *testing.T, kind servers.Kind) {
		var clients tally
		server := servers.Start(t, kind, clients.clients, servers.Options{})
		server.Spec.Connections, server.Spec.Concurrency, server.Spec.Renewal = 4, 32, load.RenewNever
		got := send(t, server.Spec, load.Shape{Pattern: load.Constant, ClosedLoop: true, Duration: 200 * time.Millisecond})
		assert.Equal(t, load.Counts{Succeeded: server.Seen.Load()}, got.Totals)
		assert.Len(t, clients.read(), 4)
	})
}

func TestRefusedConnectionsAreFailures(t *testing.T) {
	t.Parallel()
	for _, protocol := range []load.Protocol{load.HTTP1, load.HTTP2, load.GRPC, load.HTTP3} {
		spec := load.Spec{URL: "https://" + servers.FreeAddress(t) + "/?token=secret", Protocol: protocol}
		assert.Equal(t, map[load.FailureClass]int64{load.Refused: 50}, send(t, spec, steady(50, 50*time.Millisecond)).failures)
		trial := try(t, spec)
		assert.Equal(t, load.Refused, trial.Class)
		assert.False(t, trial.Connected)
		assert.NotContains(t, trial.Detail, "secret")
	}
}

func TestTrialGivesUpWhenCancelled(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	spec := servers.Start(t, servers.Kinds()[0], func(served context.Context, _ int64, _ string) bool {
		cancel()
		return servers.NeverAnswer(served, 0, "")
	}, servers.Options{}).Spec
	spec.Timeout = load.MaxTimeout
	trial := start(t, spec).Trial(ctx)
	assert.Equal(t, load.Timeout, trial.Class)
	assert.True(t, trial.Connected)
}
