//go:build e2e

package e2e

import (
	"bufio"
	"io"
	"net/http"
	"net/http/httputil"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

// aheadBy moves every time in the cluster's replies, which is how they look to a laptop whose clock is behind.
func aheadBy(skew time.Duration) func(*httputil.ReverseProxy) {
	const layout = "2006-01-02T15:04:05"
	stamp := regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d`)
	return func(relay *httputil.ReverseProxy) {
		relay.FlushInterval = -1
		relay.ModifyResponse = func(response *http.Response) error {
			response.Header.Set("Date", time.Now().Add(skew).UTC().Format(http.TimeFormat))
			if response.StatusCode == http.StatusSwitchingProtocols {
				return nil
			}
			original := response.Body
			reader, writer := io.Pipe()
			response.Body = reader
			go func() {
				defer original.Close()
				for lines := bufio.NewReader(original); ; {
					line, err := lines.ReadString('\n')
					_, _ = io.WriteString(writer, stamp.ReplaceAllStringFunc(line, func(text string) string {
						at, _ := time.Parse(layout, text)
						return at.Add(skew).Format(layout)
					}))
					if err != nil {
						writer.CloseWithError(err)
						return
					}
				}
			}()
			return nil
		}
	}
}

func TestALaptopClockThatIsMinutesOff(t *testing.T) {
	t.Parallel()
	const skew = 7 * time.Minute
	n := newNamespace(t)
	n.deploy(app{})
	kubeconfig := n.intercept(func(r *http.Request, forward func() int) {
		if accept := r.Header.Get("Accept"); strings.Contains(accept, "protobuf") {
			r.Header.Set("Accept", "application/json")
		}
		r.Header.Del("Accept-Encoding")
		forward()
	}, aheadBy(skew))

	// Calibration and the new pod's traffic both rest on placing the cluster's timestamps.
	result := n.validate(kubeconfig).wait().result(0, api.Pass)
	assert.Equal(t, new(true), result.ScaleUp.Pods[0].TookTraffic)
	assert.InDelta(t, 18, result.Run.Load.RPS, 12)
	assert.WithinDuration(t, time.Now().Add(skew), n.lastResult("deploy/billing").FinishedAt, time.Minute)
}

const expireHeader = "E2e-Expire"

// expireMarked ends a marked watch as the server ends an expired one. A young cluster may still
// have every version, so asking for an old one does not always do it.
func expireMarked(relay *httputil.ReverseProxy) {
	relay.ModifyResponse = func(response *http.Response) error {
		if response.Request.Header.Get(expireHeader) == "" {
			return nil
		}
		original := response.Body
		response.Header.Set("Content-Type", "application/json")
		response.Body = io.NopCloser(strings.NewReader(
			`{"type":"ERROR","object":{"kind":"Status","apiVersion":"v1","status":"Failure","message":"too old resource version","reason":"Expired","code":410}}` + "\n"))
		return original.Close()
	}
}

func TestAnExpiredWatchIsRelisted(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	n.deploy(app{Args: []string{"-ready-after=5s"}})
	var watches, lists atomic.Int32
	kubeconfig := n.intercept(func(r *http.Request, forward func() int) {
		query := r.URL.Query()
		// The audit lists the same pods, in pages.
		if query.Has("limit") || r.URL.Path != "/api/v1/namespaces/"+n.name+"/pods" || query.Get("labelSelector") != "app=billing" {
			forward()
			return
		}
		switch {
		case query.Get("watch") == "" && watches.Load() > 0:
			lists.Add(1)
		case query.Get("watch") == "":
		case watches.Add(1) == 1:
			query.Set("timeoutSeconds", "1")
		case watches.Load() == 2:
			r.Header.Set(expireHeader, "true")
		}
		r.URL.RawQuery = query.Encode()
		forward()
	}, expireMarked)
	result := n.validate(kubeconfig, scalingRate).wait()
	assert.Equal(t, int32(1), lists.Load())
	assert.Equal(t, int32(2), result.result(0, api.Pass).ScaleUp.ReadyReplicas)
}
