//go:build linux

package honesty

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/test/servers"
)

// A busy machine can only make latencies longer, so these tests set no upper bound on one.

func TestStallShowsInThePercentiles(t *testing.T) {
	eachProtocol(t, func(t *testing.T, kind servers.Kind) {
		var gate sync.RWMutex
		server := servers.Start(t, kind, func(_ context.Context, n int64, _ string) bool {
			if n == 4000 {
				gate.Lock()
				time.Sleep(2 * time.Second)
				gate.Unlock()
			}
			gate.RLock()
			defer gate.RUnlock()
			return true
		}, servers.Options{})
		traffic := report(t, server, plugin(t, server, "--rps 1000 --duration 10s --target-timeout 30s")).Traffic
		assert.EqualValues(t, 10_000, traffic.Succeeded)
		assert.Greater(t, traffic.LatencyMs.P90, 950.0)
		assert.Greater(t, traffic.LatencyMs.P99, 1850.0)
		assert.Less(t, traffic.LatencyMs.P50, traffic.LatencyMs.P90)
	})
}

func TestEveryCutRequestIsOneFailure(t *testing.T) {
	eachProtocol(t, func(t *testing.T, kind servers.Kind) {
		server := servers.Start(t, kind, servers.CutEvery(250), servers.Options{})
		traffic := report(t, server, plugin(t, server, "--rps 1000 --duration 2s --target-timeout 30s")).Traffic
		assert.EqualValues(t, 8, traffic.Failed)
		assert.EqualValues(t, 1992, traffic.Succeeded)
	})
}

func TestSlowRepliesDoNotLowerTheRate(t *testing.T) {
	eachProtocol(t, func(t *testing.T, kind servers.Kind) {
		server := servers.Start(t, kind, servers.Delay(700*time.Millisecond), servers.Options{})
		traffic := report(t, server, plugin(t, server, "--rps 2000 --duration 2s --target-timeout 30s")).Traffic
		assert.EqualValues(t, 4000, traffic.Succeeded)
		assert.Zero(t, traffic.Queued)
	})
}

func TestPatternsSendTheirNumberOfRequests(t *testing.T) {
	t.Parallel()
	for flags, want := range map[string]int64{
		"--pattern ramp --end-rps 300":                        100,
		"--pattern step --step-rps 100 --step-duration 200ms": 90,
		"--pattern spike --spike 100ms:100ms:1000":            140,
	} {
		server := servers.Start(t, servers.Kinds()[0], nil, servers.Options{})
		assert.Equal(t, want, report(t, server, plugin(t, server, "--rps 100 --duration 500ms "+flags)).Traffic.Succeeded, flags)
	}
}

func TestClosedLoopIsLabelled(t *testing.T) {
	t.Parallel()
	server := servers.Start(t, servers.Kinds()[0], nil, servers.Options{})
	result := report(t, server, plugin(t, server, "--rps max --connections 2 --duration 300ms"))
	assert.Equal(t, api.Pass, result.Verdict)
	assert.True(t, result.Traffic.ClosedLoop)
}

func TestLoadRefusesWhatItWouldIgnore(t *testing.T) {
	t.Parallel()
	server := servers.Start(t, servers.Kinds()[0], nil, servers.Options{})
	server.Spec.URL += "/shop.Cart/Get"
	for flags, want := range map[string]string{
		"--insecure-skip-tls-verify": "pass --target-insecure",
		"--protocol grpc":            "a gRPC URL has no path",
		"--target-sni shop.test":     "which has no TLS",
	} {
		command := plugin(t, server, flags)
		output, _ := command.CombinedOutput()
		assert.Contains(t, string(output), want)
		assert.Equal(t, api.ExitError, command.ProcessState.ExitCode())
	}
	assert.Zero(t, server.Seen.Load())
}
