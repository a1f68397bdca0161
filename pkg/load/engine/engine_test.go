package engine

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

func TestServerSeesWhatIsReported(t *testing.T) {
	var seen atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { seen.Add(1) }))
	defer server.Close()
	engine, err := New(load.Spec{URL: server.URL, Protocol: load.HTTP1})
	require.NoError(t, err)
	defer engine.Close()
	require.Equal(t, http.StatusOK, engine.Trial(t.Context()).Code)
	var last load.Interval
	shape := load.Shape{Pattern: load.Constant, RPS: 500, Duration: 1200 * time.Millisecond}
	require.NoError(t, engine.Run(t.Context(), shape, func(interval load.Interval) { last = interval }))
	require.Equal(t, load.Counts{Succeeded: 600}, last.Totals)
	require.EqualValues(t, 601, seen.Load())
}
