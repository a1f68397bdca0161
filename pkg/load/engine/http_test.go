package engine

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/test/servers"
)

func TestRequestsArriveAsGivenAndInProportion(t *testing.T) {
	eachKind(t, servers.HTTPKinds(), func(t *testing.T, kind servers.Kind) {
		var seen tally
		spec := servers.StartHTTP(t, kind, func(_ http.ResponseWriter, request *http.Request) {
			body, _ := io.ReadAll(request.Body)
			seen.add(fmt.Sprint(request.Method, " ", request.RequestURI, " ", request.Header["X-Tag"], " ", request.Header["Authorization"], " ", string(body)))
		}, servers.Options{}).Spec
		spec.URL = strings.Replace(spec.URL, "//", "//ann:pw@", 1) + "/base?q=a b"
		spec.Requests = []load.Request{
			{Weight: 3},
			{Method: "PURGE", Path: "/é/%2F//..", Body: []byte("text"), Headers: []load.Header{
				{Name: "X-Tag", Value: "a"}, {Name: "x-tag", Value: "b"}, {Name: "authorization", Value: "own"}, {Name: "Connection", Value: "keep-alive"},
			}},
		}
		send(t, spec, steady(200, 100*time.Millisecond))
		assert.InDeltaMapValues(t, map[string]int{
			"GET /base?q=a%20b [] [Basic YW5uOnB3] ": 150,
			"PURGE /%C3%A9/%2F//.. [a b] [own] text": 50,
		}, seen.read(), 2)
	})
}

func TestReplies(t *testing.T) {
	large := bytes.Repeat([]byte("x"), 20<<20)
	long := strings.Repeat("~", 40<<10)
	handler := func(writer http.ResponseWriter, request *http.Request) {
		switch request.URL.Path {
		case "/chunked":
			writer.Header().Set("Trailer", "X-Sum")
			for range 3 {
				fmt.Fprint(writer, "piece")
				writer.(http.Flusher).Flush()
			}
			writer.Header().Set("X-Sum", "3")
		case "/large":
			_, _ = writer.Write(large)
		case "/file":
			http.ServeContent(writer, request, "", time.Time{}, bytes.NewReader(large[:300<<10]))
		case "/declared":
			writer.Header().Set("Content-Length", "5")
			fmt.Fprint(writer, "hello")
		case "/short":
			writer.Header().Set("Content-Length", "50")
			fmt.Fprint(writer, "hello")
		case "/hints":
			writer.WriteHeader(http.StatusEarlyHints)
			writer.WriteHeader(http.StatusNoContent)
		case "/close":
			writer.Header().Set("Connection", "close")
		case "/headers":
			writer.Header().Set("X-Long", request.Header.Get("X-Long"))
			assert.Len(t, request.Header.Get("X-Long"), len(long))
		case "/upload":
			size, _ := io.Copy(io.Discard, request.Body)
			assert.EqualValues(t, 3<<20, size)
		case "/busy":
			writer.WriteHeader(http.StatusServiceUnavailable)
		}
	}
	eachKind(t, servers.HTTPKinds(), func(t *testing.T, kind servers.Kind) {
		server := servers.StartHTTP(t, kind, handler, servers.Options{})
		spec := server.Spec
		spec.Connections, spec.Concurrency, spec.Renewal = 1, 1, load.RenewNever
		for _, test := range []struct {
			request       load.Request
			fails, closes bool
		}{
			{request: load.Request{Path: "/empty"}},
			{request: load.Request{Path: "/chunked"}},
			{request: load.Request{Path: "/large"}},
			{request: load.Request{Path: "/file"}},
			{request: load.Request{Path: "/declared", Method: "HEAD"}},
			{request: load.Request{Path: "/hints"}},
			{request: load.Request{Path: "/close"}, closes: true},
			{request: load.Request{Path: "/headers", Headers: []load.Header{{Name: "X-Long", Value: long}}}},
			{request: load.Request{Path: "/upload", Method: "PUT", Body: large[:3<<20], Headers: []load.Header{{Name: "Expect", Value: "100-continue"}}}},
			{request: load.Request{Path: "/busy"}, fails: true},
			{request: load.Request{Path: "/short"}, fails: true, closes: true},
		} {
			spec.Requests = []load.Request{test.request}
			got, want := send(t, spec, steady(2, 2*time.Millisecond)), load.Counts{Succeeded: 2}
			if test.fails {
				want = load.Counts{Failed: 2}
			}
			assert.Equal(t, want, got.Totals, "%s %v", test.request.Path, got.failures)
			if !test.closes {
				assert.EqualValues(t, 1, got.Activity.Connections, test.request.Path)
			}
		}
	})
}

func TestEarlyReplyToALargeUpload(t *testing.T) {
	eachKind(t, servers.HTTPKinds(), func(t *testing.T, kind servers.Kind) {
		spec := servers.StartHTTP(t, kind, func(writer http.ResponseWriter, _ *http.Request) {
			writer.WriteHeader(http.StatusRequestEntityTooLarge)
		}, servers.Options{}).Spec
		spec.Connections, spec.Requests = 1, []load.Request{{Method: "POST", Body: make([]byte, 15<<20)}}
		assert.Equal(t, map[load.FailureClass]int64{load.Status: 3}, send(t, spec, steady(3, 3*time.Millisecond)).failures)
	})
}

func TestRedirectIsReportedAndNotFollowed(t *testing.T) {
	eachKind(t, servers.HTTPKinds(), func(t *testing.T, kind servers.Kind) {
		server := servers.StartHTTP(t, kind, func(writer http.ResponseWriter, request *http.Request) {
			http.Redirect(writer, request, "https://ann:pw@login.test/in?token=secret#top", http.StatusFound)
		}, servers.Options{})
		trial := try(t, server.Spec)
		assert.Equal(t, load.Trial{Code: 302, Connected: true, Location: "https://login.test/in", Latency: trial.Latency}, trial)
		assert.Positive(t, trial.Latency)
		assert.EqualValues(t, 1, server.Seen.Load())
	})
}

func TestHTTP1RepliesThatEndWithTheConnection(t *testing.T) {
	t.Parallel()
	for reply, want := range map[string]load.FailureClass{
		"HTTP/1.0 200 OK\r\n\r\nuntil the end":                            "",
		"HTTP/1.1 200 OK\r\n\r\n":                                         "",
		"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nhel":   load.Reset,
		"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nnonsense\n": load.Malformed,
		"HTTP/1.1 200 OK\r\nContent-":                                     load.Reset,
		"SSH-2.0-OpenSSH\r\n":                                             load.Malformed,
		"HTTP/1.1 200 OK\r\nX: " + strings.Repeat("x", 1<<20):             load.Malformed,
	} {
		spec := serveRaw(t, load.HTTP1, func(conn net.Conn) {
			_, _ = http.ReadRequest(bufio.NewReader(conn))
			fmt.Fprint(conn, reply)
		})
		assert.Equal(t, want, try(t, spec).Class, "%.60q", reply)
	}
}

func TestWrongProtocolIsNamed(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		server, client servers.Kind
		class          load.FailureClass
		detail         string
	}{
		{servers.Kind{Protocol: load.HTTP1}, servers.Kind{Protocol: load.HTTP1, TLS: true}, load.TLSFailed, "does not look like a TLS handshake"},
		{servers.Kind{Protocol: load.GRPC}, servers.Kind{Protocol: load.HTTP1}, load.Malformed, "not HTTP/1.1"},
		{servers.Kind{Protocol: load.HTTP2}, servers.Kind{Protocol: load.GRPC}, load.Malformed, "has no gRPC status"},
		{servers.Kind{Protocol: load.HTTP1}, servers.Kind{Protocol: load.HTTP2}, load.Malformed, "not HTTP/2"},
		{servers.Kind{Protocol: load.HTTP1, TLS: true}, servers.Kind{Protocol: load.HTTP2, TLS: true}, load.TLSFailed, "application protocol"},
	} {
		spec := servers.Start(t, test.server, nil, servers.Options{}).Spec
		if spec.Protocol = test.client.Protocol; test.client.TLS {
			spec.URL = strings.Replace(spec.URL, "http:", "https:", 1)
		}
		trial := try(t, spec)
		assert.Equal(t, test.class, trial.Class, "%v", test)
		assert.Contains(t, trial.Detail, test.detail)
	}
}

// nginx ends each connection after keepalive_requests: by Connection: close, or by a GOAWAY that
// leaves streams unprocessed.
func TestNginxSeesEachRequestOnce(t *testing.T) {
	eachKind(t, servers.HTTPKinds()[:4], func(t *testing.T, kind servers.Kind) {
		nginx := servers.StartNginx(t, "keepalive_requests 7; access_log access.log;")
		spec := nginx.Specs[kind]
		spec.Connections = 2
		spec.Requests = []load.Request{{Weight: 5}, {Path: "/64k"}, {Path: "/64k", Method: "HEAD"}, {Method: "POST", Body: []byte("text")}}
		got := send(t, spec, steady(500, 20*time.Millisecond))
		assert.Equal(t, load.Counts{Succeeded: 500}, got.Totals, got.failures)
		assert.Equal(t, kind.Protocol == load.HTTP2, got.Activity.Resent > 0)
		assert.EventuallyWithT(t, func(t *assert.CollectT) {
			log, _ := os.ReadFile(filepath.Join(nginx.Folder, "access.log"))
			assert.Equal(t, 500, bytes.Count(log, []byte("\n")))
		}, 5*time.Second, 10*time.Millisecond)
	})
}
