//go:build bench && linux

package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/test/servers"
)

func TestMemory(t *testing.T) {
	table := newTable("Server", "Protocol", "Rate", "Length", "Agent's peak MiB", "Succeeded", "Failed", "Unsent")
	row := func(server string, kind servers.Kind, rate int, length time.Duration, start func(*testing.T) load.Spec) {
		t.Run(fmt.Sprint(server, "-", kind, "-", length), func(t *testing.T) {
			cost, counts := driveAgent(t, start(t), rate, length)
			require.NoError(t, table.Append(server, kind.String(), rate, length.String(), fmt.Sprintf("%.1f", cost.peakMiB), counts.Succeeded, counts.Failed, counts.Unsent))
		})
	}
	http1 := servers.Kind{Protocol: load.HTTP1}
	for _, length := range []time.Duration{20 * time.Second, 3 * time.Minute} {
		row("nginx, 64 connections", http1, 10_000, length, func(t *testing.T) load.Spec {
			// With the pool fixed, growth is a leak and not the answer to a stall of the machine.
			spec := serve(t, http1)
			spec.Connections = 64
			return spec
		})
	}
	for _, kind := range []servers.Kind{http1, {Protocol: load.HTTP1, TLS: true}, {Protocol: load.HTTP2}, {Protocol: load.HTTP3, TLS: true}} {
		row("never answers", kind, 10_000, 10*time.Second, func(t *testing.T) load.Spec {
			return servers.Start(t, kind, servers.NeverAnswer, servers.Options{}).Spec
		})
		row("never ends a body", kind, 20, 10*time.Second, func(t *testing.T) load.Spec {
			return servers.StartHTTP(t, kind, servers.NeverEnd, servers.Options{}).Spec
		})
	}
	require.NoError(t, table.Render())
}
