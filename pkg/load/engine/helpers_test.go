package engine

import (
	"context"
	"maps"
	"net"
	"sync"
	"testing"
	"time"

	hdrhistogram "github.com/HdrHistogram/hdrhistogram-go"
	"github.com/stretchr/testify/require"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/test/servers"
)

// patience is a timeout that a busy machine does not reach.
const patience = 30 * time.Second

// outcome sums the intervals of a run.
type outcome struct {
	load.Interval
	latency   *hdrhistogram.Histogram
	failures  map[load.FailureClass]int64
	limits    map[load.LimitCause]int64
	intervals int
}

func start(t *testing.T, spec load.Spec) *Engine {
	if spec.Timeout == 0 {
		spec.Timeout = patience
	}
	engine, err := New(spec)
	require.NoError(t, err)
	t.Cleanup(engine.Close)
	return engine
}

func try(t *testing.T, spec load.Spec) load.Trial { return start(t, spec).Trial(t.Context()) }

func send(t *testing.T, spec load.Spec, shape load.Shape) outcome {
	return sendWith(t.Context(), t, start(t, spec), shape)
}

func sendWith(ctx context.Context, t *testing.T, engine *Engine, shape load.Shape) outcome {
	var intervals []load.Interval
	require.NoError(t, engine.Run(ctx, shape, func(interval load.Interval) { intervals = append(intervals, interval) }))
	sum := outcome{latency: load.NewHistogram(), failures: map[load.FailureClass]int64{}, limits: map[load.LimitCause]int64{}, intervals: len(intervals)}
	var failed int64
	for _, sum.Interval = range intervals {
		require.NoError(t, sum.Latency.AddTo(sum.latency))
		for _, failure := range sum.Failures {
			sum.failures[failure.Class] += failure.Count
			failed += failure.Count
		}
		for _, limit := range sum.Limits {
			sum.limits[limit.Cause] += limit.Count
		}
	}
	require.Equal(t, sum.Totals.Failed, failed, "every failure is classed")
	require.Equal(t, sum.Totals.Succeeded+sum.Totals.Failed, sum.latency.TotalCount(), "every sent request is timed")
	require.Zero(t, sum.InFlight)
	return sum
}

// steady is count requests over length.
func steady(count int, length time.Duration) load.Shape {
	return load.Shape{Pattern: load.Constant, RPS: float64(count) / length.Seconds(), Duration: length}
}

func eachKind(t *testing.T, kinds []servers.Kind, test func(*testing.T, servers.Kind)) {
	t.Parallel()
	for _, kind := range kinds {
		t.Run(kind.String(), func(t *testing.T) {
			t.Parallel()
			test(t, kind)
		})
	}
}

// tally counts by key, from any goroutine.
type tally struct {
	sync.Mutex
	counts map[string]int
}

func (t *tally) add(key string) {
	t.Lock()
	defer t.Unlock()
	if t.counts == nil {
		t.counts = map[string]int{}
	}
	t.counts[key]++
}

func (t *tally) read() map[string]int {
	t.Lock()
	defer t.Unlock()
	return maps.Clone(t.counts)
}

func (t *tally) clients(_ context.Context, _ int64, from string) bool {
	t.add(from)
	return true
}

// serveRaw runs handle for each TCP connection, and returns the spec that reaches it.
func serveRaw(t *testing.T, protocol load.Protocol, handle func(net.Conn)) load.Spec {
	listener := servers.Listen(t)
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				handle(conn)
			}()
		}
	}()
	return load.Spec{URL: "http://" + listener.Addr().String(), Protocol: protocol}
}
