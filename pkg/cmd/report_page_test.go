package cmd

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/html"

	"github.com/scale-sentry/kubectl-scale-sentry/test/servers"
)

// markup would be an element, a link, a mention, a table cell and a colour where it was taken for more than text.
const markup = `<i>x</i>&[a](b)@team|\"\u001b[31m`

// markedUp is the slow run with markup in the names of its workload, pods, metric and context.
func markedUp(t *testing.T) string {
	return strings.NewReplacer("billing", "billing"+markup, `"resource":"cpu"`, `"resource":"cpu`+markup+`"`, "@kubernetes", markup).Replace(textOf(t, slowRun))
}

func TestNamesStayTextInEveryFormat(t *testing.T) {
	report := func(format string) string { return pluginReading(t, markedUp(t), "report", "-", "-o", format).stdout }
	for _, format := range []string{"table", "wide", "html", "junit", "markdown"} {
		assert.NotContains(t, report(format), "\x1b", format)
	}
	assert.Equal(t, "failure", junitOutcomes(t, report("junit"))["scale-up"])
	assert.Equal(t, 1.0, valuesIn(t, report("prometheus"))("runs_total"))
	assert.Contains(t, report("markdown"), `billing\<i\>x\</i\>\&\[a\](b)\@team\|"`)
}

func TestChromiumShowsThePageAndLoadsNothingElse(t *testing.T) {
	chromium := servers.Program(t, "chromium")
	page := pluginReading(t, markedUp(t), "report", "-", "-o", "html").stdout
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "/", r.URL.Path)
		_, _ = w.Write([]byte(page))
	}))
	defer server.Close()

	// Chromium's helpers may still be writing there when it has exited, which t.TempDir would fail on.
	profile, err := os.MkdirTemp("", "chromium")
	require.NoError(t, err)
	defer os.RemoveAll(profile)
	args := strings.Fields("--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync --dump-dom")
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	shown, err := exec.CommandContext(ctx, chromium, append(args, "--user-data-dir="+profile, server.URL)...).Output()
	require.NoError(t, err)
	document, err := html.Parse(strings.NewReader(string(shown)))
	require.NoError(t, err)

	var words []string
	charts := 0
	for node := range document.Descendants() {
		if node.Type == html.TextNode && node.Parent.Data != "style" && node.Parent.Data != "title" {
			words = append(words, strings.Fields(node.Data)...)
		}
		if node.Type != html.ElementNode {
			continue
		}
		assert.NotContains(t, []string{"i", "a", "script", "img"}, node.Data)
		if node.Data == "svg" && node.Parent.Data == "div" {
			charts++
		}
		for _, attribute := range node.Attr {
			if attribute.Key == "src" || attribute.Key == "href" {
				assert.Equal(t, "data:,", attribute.Val)
			}
		}
	}
	require.NotEmpty(t, words)
	assert.Equal(t, "Fail", words[0])
	assert.Equal(t, 5, charts, "rate, latency, metric, pods, and the new pods' stages")
	for _, want := range []string{"billing<i>x</i>&[a](b)", "warm-up", "1 to 3 pods", "SLA 45s", "pod deleted", "Errors: none", "SlowReadiness", "What was run where"} {
		assert.Contains(t, strings.Join(words, " "), want)
	}
}
