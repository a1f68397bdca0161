package har

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

const archive = "\uFEFF" + `{"log": {"entries": [
 {"startedDateTime": "2026-01-01 01:00:02.000+0100", "request": {"method": "POST", "url": "https://user:pw@shop.example/login",
  "postData": {"mimeType": "application/x-www-form-urlencoded", "params": [{"name": "z", "value": "a b"}, {"name": "a", "value": "&"}]}}},
 {"startedDateTime": "2026-01-01T00:00:00Z", "request": {"method": "GET", "url": "https://shop.example/a%2Fb?q=1&api_key=k#top",
  "cookies": [{"name": "s", "value": "1"}],
  "headers": [{"name": ":authority", "value": "shop.example"}, {"name": "Host", "value": "shop.example"}, {"name": "Accept", "value": "*/*"},
   {"name": "authorization", "value": "Bearer t"}, {"name": "X-CSRFToken", "value": "t"}, {"name": "Referer", "value": "https://shop.example/?token=t"}]}},
 {"startedDateTime": "2026-01-01T00:00:01Z", "request": {"method": "GET", "url": "data:image/png;base64,%%"}},
 {"startedDateTime": "2026-01-01T00:00:01Z", "request": {"method": "GET", "url": "wss://shop.example/live"}},
 {"startedDateTime": "2026-01-01T00:00:02Z", "request": {"method": "PUT", "url": "http://cdn.example", "postData": {"text": "AAE=", "encoding": "base64"}}}]}}`

func TestATraceKeepsOrderTimingAndBodiesButNoHostOrCredential(t *testing.T) {
	trace, err := Read(strings.NewReader(archive), false)
	require.NoError(t, err)
	assert.Equal(t, &Trace{Skipped: 2, Dropped: 5, Offsets: []time.Duration{0, 2 * time.Second, 2 * time.Second}, Requests: []load.Request{
		{Method: "GET", Path: "/a%2Fb?q=1", Headers: []load.Header{{Name: "Accept", Value: "*/*"}, {Name: "Referer", Value: "https://shop.example/"}}},
		{Method: "POST", Path: "/login", Headers: []load.Header{{Name: "Content-Type", Value: "application/x-www-form-urlencoded"}}, Body: []byte("z=a+b&a=%26")},
		{Method: "PUT", Path: "/", Body: []byte{0, 1}},
	}}, trace)
}

func TestCredentialsAreKeptWhenAsked(t *testing.T) {
	trace, err := Read(strings.NewReader(archive), true)
	require.NoError(t, err)
	assert.Equal(t, "/a%2Fb?q=1&api_key=k", trace.Requests[0].Path)
	assert.Subset(t, trace.Requests[0].Headers, []load.Header{{Name: "Cookie", Value: "s=1"}, {Name: "authorization", Value: "Bearer t"}})
}

func TestBadArchivesAreRefusedWithTheCause(t *testing.T) {
	entry := func(started, url string) string {
		return fmt.Sprintf(`{"log": {"entries": [{"startedDateTime": %q, "request": {"url": %q}}]}}`, started, url)
	}
	for text, want := range map[string]string{
		"":                                      "not a HAR file",
		`{"log": {"entries": 3}}`:               "log.entries",
		`{"log": {}}`:                           "holds 0 HTTP requests",
		entry("yesterday", "http://a.example/"): "entry 1: startedDateTime",
		entry("2026-01-01T00:00:00Z", "http://a.example/%secret"): "entry 1: request.url",
	} {
		_, err := Read(strings.NewReader(text), false)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "secret")
	}
}

func TestArchivesOfRealTools(t *testing.T) {
	for name, requests := range map[string]int{"charles": 1, "chrome-devtools-post-bom": 1, "chrome-har-redirects": 22, "firefox": 14} {
		text, err := os.ReadFile(filepath.Join("..", "..", "..", "shared", "samples", "har", name+".har"))
		if err != nil {
			t.Skip("the samples are absent")
		}
		trace, err := Read(strings.NewReader(string(text)), false)
		require.NoError(t, err, name)
		assert.Len(t, trace.Requests, requests, name)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(archive)
	f.Fuzz(func(t *testing.T, text string) {
		if trace, err := Read(strings.NewReader(text), false); err == nil {
			assert.True(t, slices.IsSorted(trace.Offsets))
			for _, request := range trace.Requests {
				assert.True(t, strings.HasPrefix(request.Path, "/"))
				assert.False(t, slices.ContainsFunc(request.Headers, func(h load.Header) bool { return h.Is("Host") || h.Is("Cookie") }))
			}
		}
	})
}

func TestAnArchiveReadsAsItsTrace(t *testing.T) {
	texts := []string{archive}
	samples, _ := filepath.Glob("../../../shared/samples/har/*.har")
	for _, path := range samples {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		texts = append(texts, string(text))
	}
	for _, text := range texts {
		for _, keep := range []bool{false, true} {
			trace, err := Read(strings.NewReader(text), keep)
			require.NoError(t, err)
			again, err := Read(strings.NewReader(string(trace.Archive())), keep)
			require.NoError(t, err)
			assert.Equal(t, &Trace{Requests: trace.Requests, Offsets: trace.Offsets}, again)
		}
	}
}
