package report

import (
	"bytes"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

func TestAPrintedFixMeansTheSameToAShell(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("no shell")
	}
	run := func(script string) string {
		out, err := exec.Command("sh", "-c", `kubectl() { printf '[%s]' "$@"; cat; }`+"\n"+script).CombinedOutput()
		require.NoError(t, err, script)
		return string(out)
	}
	long := strings.Repeat("a", 40)
	for _, fix := range []string{
		"kubectl patch deployment/" + long + " -n " + long + ` --type merge -p '{"a": " - ` + long + ` -b"}'`,
		"kubectl describe pod/" + long + long + " -n shop",
		"kubectl create -f - <<'EOF'\nspec:\n  a: 1\nEOF",
	} {
		var text bytes.Buffer
		p := newPage(&text)
		p.fix(fix)
		require.NoError(t, p.flush())
		assert.Equal(t, run(fix), run(strings.TrimPrefix(text.String(), "  Fix:\n")))
	}
}

func TestMarkdownTextStaysText(t *testing.T) {
	for text, want := range map[string]string{
		"22.1 s, p99 (fine)":    "22.1 s, p99 (fine)",
		"1. no list":            `1\. no list`,
		"- nor\n# this":         "\\- nor `#` this",
		"**a** <b> ![c](d) |":   `\*\*a\*\* \<b\> !\[c\](d) \|`,
		"@team http://x :tada:": "`@team` `http://x` `:tada:`",
	} {
		assert.Equal(t, want, markdownText(text))
	}
	var out strings.Builder
	fenced(&out, "```\nrm")
	assert.Equal(t, "````\n```\nrm\n````\n\n", out.String())
}

func TestTheLiveViewSaysWhatIsLeft(t *testing.T) {
	status := api.Status{Phase: "load", Elapsed: 12500 * time.Millisecond, RPS: 60, P99: 12 * time.Millisecond, Metric: "cpu 212%/50%", Ready: 1, Replicas: 3}
	status.SLALeft = 107500 * time.Millisecond
	assert.Equal(t, "load 12s (SLA in 1m48s)  60/s  p99 12.0 ms  0 failed  cpu 212%/50%  1/3 Ready", statusLine(&status))
	status.Of = 30 * time.Second
	assert.Contains(t, statusLine(&status), "load 12s (18s left)")
}

func TestARunLeftToTheClusterIsNoErrorInJUnit(t *testing.T) {
	assert.Nil(t, verdictCase(&api.Result{Detached: &api.Detached{}}).Error)
}

func TestAMarkdownCellStaysOneCell(t *testing.T) {
	long := strings.TrimSpace(strings.Repeat("word ", 100))
	var text strings.Builder
	markdownTable(&text, [][]string{{"in_name", "more"}, {"a|b\nc", long}})
	lines := strings.Split(strings.TrimSpace(text.String()), "\n")
	require.Len(t, lines, 3)
	assert.Regexp(t, `^\| in\\_name +\| more +\|$`, lines[0])
	assert.Regexp(t, `^\| a\\\|b c +\| `+long+` \|$`, lines[2])
}
