package engine

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/test/servers"
)

func TestRenewalPolicies(t *testing.T) {
	eachKind(t, servers.Kinds(), func(t *testing.T, kind servers.Kind) {
		connections := func(renewal load.Renewal) int {
			var clients tally
			spec := servers.Start(t, kind, clients.clients, servers.Options{}).Spec
			spec.Connections, spec.Renewal, spec.Lifetime = 3, renewal, load.MinLifetime
			got := send(t, spec, steady(40, 400*time.Millisecond))
			assert.Equal(t, load.Counts{Succeeded: 40}, got.Totals, got.failures)
			assert.EqualValues(t, len(clients.read()), got.Activity.Connections)
			return len(clients.read())
		}
		assert.Equal(t, 3, connections(load.RenewNever))
		assert.Greater(t, connections(load.RenewStaggered), 3)
		assert.Equal(t, 40, connections(load.RenewPerRequest))
	})
}

func TestLowRateStillUsesTheLeastNumberOfConnections(t *testing.T) {
	eachKind(t, servers.Kinds(), func(t *testing.T, kind servers.Kind) {
		var clients tally
		spec := servers.Start(t, kind, clients.clients, servers.Options{}).Spec
		spec.MinConnections = 12
		send(t, spec, steady(36, 360*time.Millisecond))
		assert.GreaterOrEqual(t, len(clients.read()), 12)
	})
}

func TestRenewalStaysUnderThePortLimit(t *testing.T) {
	t.Parallel()
	spec := servers.Start(t, servers.Kinds()[0], nil, servers.Options{}).Spec
	spec.Connections, spec.Lifetime = 200, load.MinLifetime
	got := send(t, spec, steady(2000, time.Second))
	assert.LessOrEqual(t, float64(got.Activity.Connections-200), 25+200*got.End.Seconds())

	spec.Renewal = load.RenewPerRequest
	assert.ErrorContains(t, start(t, spec).Run(t.Context(), steady(60_000, time.Minute), nil), "use up the ports above 467")
}

func TestStreamLimitOpensMoreConnections(t *testing.T) {
	eachKind(t, servers.Kinds(), func(t *testing.T, kind servers.Kind) {
		// No request is answered until all are in flight together.
		var together sync.WaitGroup
		together.Add(30)
		spec := servers.Start(t, kind, func(context.Context, int64, string) bool {
			together.Done()
			together.Wait()
			return true
		}, servers.Options{MaxStreams: 3}).Spec
		spec.MinConnections = 1
		got := send(t, spec, steady(30, 10*time.Millisecond))
		assert.Equal(t, load.Counts{Succeeded: 30}, got.Totals, got.failures)
		assert.GreaterOrEqual(t, got.Activity.Connections, int64(10))
		assert.Zero(t, got.Activity.Resent)
	})
}

func TestOneConnectionWaitsAtTheStreamLimit(t *testing.T) {
	eachKind(t, servers.Kinds(), func(t *testing.T, kind servers.Kind) {
		spec := servers.Start(t, kind, servers.Delay(5*time.Millisecond), servers.Options{MaxStreams: 2}).Spec
		spec.Connections, spec.Renewal = 1, load.RenewNever
		got := send(t, spec, steady(30, 10*time.Millisecond))
		assert.Equal(t, load.Counts{Succeeded: 30}, got.Totals, got.failures)
		assert.EqualValues(t, 1, got.Activity.Connections)
	})
}

func TestConnectionClosedWhileIdleIsNoFailure(t *testing.T) {
	eachKind(t, servers.HTTPKinds()[:4], func(t *testing.T, kind servers.Kind) {
		server := servers.Start(t, kind, nil, servers.Options{HTTP: func(server *http.Server) {
			server.IdleTimeout = 250 * time.Millisecond
		}})
		server.Spec.Connections = 1
		got := send(t, server.Spec, steady(3, 1500*time.Millisecond))
		assert.Equal(t, load.Counts{Succeeded: 3}, got.Totals, got.failures)
		assert.EqualValues(t, 3, server.Seen.Load())
		assert.Greater(t, got.Activity.Connections, int64(1))
	})
}

func TestGracefulShutdownLetsRequestsFinish(t *testing.T) {
	eachKind(t, servers.Kinds(), func(t *testing.T, kind servers.Kind) {
		server := servers.Start(t, kind, servers.Delay(300*time.Millisecond), servers.Options{})
		go func() {
			assert.Eventually(t, func() bool { return server.Seen.Load() == 10 }, patience, time.Millisecond)
			server.Shutdown()
		}()
		got := send(t, server.Spec, steady(10, 10*time.Millisecond))
		assert.Equal(t, load.Counts{Succeeded: 10}, got.Totals, got.failures)
	})
}

func TestAddressesOfANameAreUsedInTurnAndKeptFresh(t *testing.T) {
	t.Parallel()
	found, failure := []string{"10.0.0.2", "10.0.0.1"}, error(nil)
	pods := newAddresses("pods.test:80")
	pods.lookup = func(_ context.Context, network, host string) (list []netip.Addr, err error) {
		assert.Equal(t, "ip4 pods.test", network+" "+host)
		for _, address := range found {
			list = append(list, netip.MustParseAddr(address))
		}
		return list, failure
	}
	nextFour := func() []string {
		pods.lookups.Wait()
		pods.resolved = time.Time{}
		pods.keepFresh()
		pods.lookups.Wait()
		return []string{pods.next(), pods.next(), pods.next(), pods.next()}
	}
	require.Equal(t, "pods.test:80", pods.next())
	pods.answered(&net.TCPAddr{IP: net.IPv4(10, 0, 0, 1), Port: 80})
	assert.ElementsMatch(t, []string{"10.0.0.1:80", "10.0.0.2:80", "10.0.0.1:80", "10.0.0.2:80"}, nextFour())
	found = []string{"10.0.0.3"}
	assert.Contains(t, nextFour(), "10.0.0.3:80")
	found, failure = nil, &net.DNSError{IsTimeout: true}
	assert.Contains(t, nextFour(), "10.0.0.3:80")
	failure = &net.DNSError{IsNotFound: true}
	assert.Contains(t, nextFour(), "pods.test:80")
}
