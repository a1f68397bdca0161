//go:build linux

package honesty

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/quic-go/quic-go/http3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/cmd"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/test/servers"
	"github.com/scale-sentry/kubectl-scale-sentry/test/workers"
)

func judged(t *testing.T, format string, args ...any) (result api.Result) {
	var stdout, stderr bytes.Buffer
	code := cmd.Execute(t.Context(), genericiooptions.IOStreams{Out: &stdout, ErrOut: &stderr}, strings.Fields(fmt.Sprintf(format, args...)+" -o json"))
	require.NoError(t, json.Unmarshal(stdout.Bytes(), &result), stderr.String())
	require.Equal(t, result.Verdict.ExitCode(false), code)
	return result
}

func written(t *testing.T, name string, content []byte) string {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, content, 0o600))
	return path
}

func TestTheKneeOfAServerOfKnownCapacity(t *testing.T) {
	t.Parallel()
	// At this scale the stages are at 20, 42, 100, 192 and 283 requests a second, and the capacity is 120.
	server := servers.StartHTTP(t, servers.Kind{Protocol: load.HTTP2}, workers.Serve(3, 25*time.Millisecond), servers.Options{})
	recording := filepath.Join(t.TempDir(), "run.jsonl")
	result := judged(t, "load %s --plan CAP-FIND-KNEE-30M --adapt --time-scale 0.012 --rate-scale 0.1 --max-p99 1s --target-timeout 3s --record %s", server.Spec.URL, recording)
	found := result.Plan
	require.NotNil(t, found.Knee, "%s %+v", found.NoKnee, found.Phases)
	t.Logf("%+v", found.Knee)
	assert.InEpsilon(t, 120, found.Knee.RPS, 0.15)
	assert.InEpsilon(t, 360, found.Knee.Agents, 0.15)
	assert.True(t, found.Adapted && found.Rehearsal)
	assert.EqualValues(t, 288, found.Phases[3].Scheduled)
	assert.Equal(t, found, judged(t, "report %s", recording).Plan)
}

func TestACeilingOfTheGeneratorIsNoKnee(t *testing.T) {
	t.Parallel()
	server := servers.StartHTTP(t, servers.Kind{Protocol: load.HTTP2}, workers.Serve(1000, 25*time.Millisecond), servers.Options{})
	result := judged(t, "load %s --plan CAP-FIND-KNEE-30M --adapt --time-scale 0.005 --rate-scale 0.1 --concurrency 2 --max-p99 1s --target-timeout 2s", server.Spec.URL)
	assert.Nil(t, result.Plan.Knee)
	assert.Contains(t, result.Plan.NoKnee, "the generator reached its own limit")
	assert.Equal(t, api.Inconclusive, result.Verdict)
}

// bothProtocols serves HTTP/2 and HTTP/3 on one port, and counts their requests by major version.
func bothProtocols(t *testing.T) (*servers.Server, *[4]atomic.Int64) {
	seen := &[4]atomic.Int64{}
	handler := http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) { seen[request.ProtoMajor].Add(1) })
	for {
		server := servers.StartHTTP(t, servers.Kind{Protocol: load.HTTP2, TLS: true}, handler, servers.Options{})
		// The same number may be in use for UDP.
		if socket, err := net.ListenPacket("udp", strings.TrimPrefix(server.Spec.URL, "https://")); err == nil {
			quic := &http3.Server{Handler: handler, TLSConfig: server.Identity.ServerConfig(t)}
			t.Cleanup(func() { _, _ = quic.Close(), socket.Close() })
			go func() { _ = quic.Serve(socket) }()
			return server, seen
		}
	}
}

func TestAPlanRunsOnlyOnThePathThatItNames(t *testing.T) {
	t.Parallel()
	server, seen := bothProtocols(t)
	shown, other := written(t, "shown.pem", server.Identity.CA), written(t, "other.pem", servers.NewIdentity(t).CA)
	leaf, _ := pem.Decode(server.Identity.Cert)
	run := fmt.Sprintf("load %s --target-ca %s --target-timeout 30s --plan CAP-FIND-KNEE-30M --time-scale 0.001 --rate-scale 0.1", server.Spec.URL, shown)
	for flags, want := range map[string]string{
		"":                     "the state is unknown",
		"--origin-ca " + shown: "the path is decrypt-off",
		fmt.Sprintf("--origin-fingerprint %X", sha256.Sum256(leaf.Bytes)): "the path is decrypt-off",
	} {
		result := judged(t, "%s %s", run, flags)
		assert.Equal(t, api.Error, result.Verdict)
		assert.Contains(t, result.Reason, want)
		assert.Contains(t, result.Reason, "--adapt")
	}
	require.EqualValues(t, 6, seen[2].Swap(0)+seen[3].Swap(0), "only the probes were sent")

	result := judged(t, "%s --origin-ca %s", run, other)
	assert.Equal(t, "decrypt-on", result.Plan.DecryptState)
	h2, h3 := result.Plan.Protocols[0], result.Plan.Protocols[1]
	assert.Equal(t, []int64{seen[2].Load() - 1, seen[3].Load() - 1}, []int64{h2.Succeeded, h3.Succeeded})
	assert.InDelta(t, 0.7, float64(h3.Scheduled)/float64(result.Traffic.Scheduled), 0.02)
}

func TestAProtocolThatIsNotSpokenRefusesThePlan(t *testing.T) {
	t.Parallel()
	server := servers.Start(t, servers.Kind{Protocol: load.HTTP1}, nil, servers.Options{})
	const run = "load %s --plan H3-ONLY-SESSION-PRESSURE-30M --time-scale 0.0005 --rate-scale 0.1"
	refused := judged(t, run, server.Spec.URL)
	assert.Equal(t, api.Error, refused.Verdict)
	assert.Equal(t, api.Code("ProtocolNotOffered"), refused.Findings[0].Code)
	assert.Nil(t, refused.Traffic)

	adapted := judged(t, run+" --adapt", server.Spec.URL)
	assert.Contains(t, adapted.Plan.Adaptations, "h1 in place of h3")
	assert.Equal(t, adapted.Traffic.Sent, adapted.Traffic.Connections)
}

func TestAFloodResumesNoSession(t *testing.T) {
	t.Parallel()
	var resumed atomic.Int64
	server := servers.StartHTTP(t, servers.Kind{Protocol: load.HTTP1, TLS: true}, func(_ http.ResponseWriter, request *http.Request) {
		if request.TLS.DidResume {
			resumed.Add(1)
		}
	}, servers.Options{})
	traffic := judged(t, "load %s --target-insecure --target-timeout 30s --plan STR-CONNECTION-FLOOD-10M --time-scale 0.002 --rate-scale 0.1", server.Spec.URL).Traffic
	assert.EqualValues(t, 30, traffic.Connections)
	assert.EqualValues(t, 30, traffic.Succeeded)
	assert.Zero(t, resumed.Load())
}

func TestATraceGoesToTheTargetAsItWasRecorded(t *testing.T) {
	t.Parallel()
	recorded := servers.Start(t, servers.Kind{Protocol: load.HTTP1}, nil, servers.Options{})
	heard := make(chan string, 20)
	server := servers.StartHTTP(t, servers.Kind{Protocol: load.HTTP1}, func(_ http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		heard <- strings.TrimSpace(fmt.Sprintf("%s %s %s %s%s", request.Method, request.URL, request.Header.Get("X-Run"), body, request.Header.Get("Cookie")))
	}, servers.Options{})
	trace := written(t, "trace.har", fmt.Appendf(nil, `{"log": {"entries": [
		{"startedDateTime": "2026-01-01T00:00:01.5Z", "request": {"method": "POST", "url": "%[1]s/cart", "postData": {"text": "pear"}}},
		{"startedDateTime": "2026-01-01T00:00:00Z", "request": {"method": "GET", "url": "%[1]s/?a=1&access_token=x",
		 "headers": [{"name": "Cookie", "value": "s=1"}, {"name": "X-Run", "value": "old"}]}}]}}`, recorded.Spec.URL))
	result := judged(t, "load %s --har %s -H X-Run:new", server.Spec.URL, trace)
	require.EqualValues(t, 2, result.Traffic.Succeeded)
	assert.Equal(t, []string{"GET /?a=1 new", "GET /?a=1 new", "POST /cart new pear"}, []string{<-heard, <-heard, <-heard}, "the first is the trial")
	assert.Zero(t, recorded.Seen.Load())
}

func TestPersonasShareTheCycles(t *testing.T) {
	t.Parallel()
	var lock sync.Mutex
	seen := map[string]float64{}
	server := servers.StartHTTP(t, servers.Kind{Protocol: load.HTTP1}, func(_ http.ResponseWriter, request *http.Request) {
		lock.Lock()
		defer lock.Unlock()
		seen[request.URL.Path]++
	}, servers.Options{})
	const run = "load %s --plan MIX-CLONED-HEAVY-30M --time-scale 0.001"
	assert.Contains(t, judged(t, run, server.Spec.URL).Reason, "needs a cloned persona, a synthetic persona: pass --personas FILE")

	personas := written(t, "personas.yaml", []byte(`personas:
  - {name: shop, kind: cloned, requests: [{path: /shop}, {path: /shop.css}]}
  - {name: api, kind: mock, requests: [{path: /api}]}`))
	assert.Equal(t, []string{"shop", "api"}, judged(t, run+" --personas %s", server.Spec.URL, personas).Plan.Personas)
	lock.Lock()
	defer lock.Unlock()
	assert.InDelta(t, 0.7, seen["/shop"]/(seen["/shop"]+seen["/api"]), 0.02)
	assert.InDelta(t, 1.0/3, seen["/shop.css"]/seen["/shop"], 0.02, "a third of the agents load pages")
}
