//go:build e2e

package e2e

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

// process is a running `kubectl scale-sentry`. kubectl execs the plugin, so signals reach it directly.
type process struct {
	t              *testing.T
	command        *exec.Cmd
	started        time.Time
	stdout, stderr lockedBuffer
	exited         chan struct{}
}

// outcome is what a user has once the plugin has ended.
type outcome struct {
	t              *testing.T
	exit           int
	stdout, stderr string
	took           time.Duration
}

// run runs the plugin in the namespace to its end.
func (n *namespace) run(args ...string) outcome {
	n.t.Helper()
	return n.start(args...).wait()
}

func (n *namespace) start(args ...string) *process {
	n.t.Helper()
	return startPlugin(n.t, append(args, "-n", n.name)...)
}

func startPlugin(t *testing.T, args ...string) *process {
	t.Helper()
	p := &process{t: t, command: exec.Command("kubectl", append([]string{"scale-sentry"}, args...)...), exited: make(chan struct{})}
	p.command.Env = append(os.Environ(), "XDG_STATE_HOME="+t.TempDir())
	p.command.Stdout, p.command.Stderr = &p.stdout, &p.stderr
	p.started = time.Now()
	require.NoError(t, p.command.Start())
	go func() {
		_ = p.command.Wait() // The exit code is read in wait.
		close(p.exited)
	}()
	t.Cleanup(func() {
		_ = p.command.Process.Kill()
		<-p.exited
		if t.Failed() {
			t.Logf("kubectl scale-sentry %s\n%s%s", strings.Join(args, " "), p.stderr.String(), p.stdout.String())
		}
	})
	return p
}

// await returns once the plugin's progress holds the text.
func (p *process) await(text string) {
	p.t.Helper()
	for !strings.Contains(p.stderr.String(), text) {
		select {
		case <-p.exited:
			require.Contains(p.t, p.stderr.String(), text, "the plugin ended first")
		case <-time.After(20 * time.Millisecond):
		}
	}
}

func (p *process) signal(signal os.Signal) {
	p.t.Helper()
	require.NoError(p.t, p.command.Process.Signal(signal))
}

func (p *process) wait() outcome {
	<-p.exited
	return outcome{p.t, p.command.ProcessState.ExitCode(), p.stdout.String(), p.stderr.String(), time.Since(p.started)}
}

// result requires the exit code and the verdict of a run with -o json, and returns its document.
func (o outcome) result(exit int, verdict api.Verdict) *api.Result {
	o.t.Helper()
	var result api.Result
	require.NoError(o.t, json.Unmarshal([]byte(o.stdout), &result), "stdout is one JSON document")
	require.Equal(o.t, verdict, result.Verdict, result.Reason)
	require.Equal(o.t, exit, o.exit)
	return &result
}

// requireFinding returns the first finding with that code.
func requireFinding(t *testing.T, result *api.Result, code api.Code) api.Finding {
	t.Helper()
	for _, finding := range result.Findings {
		if finding.Code == code {
			return finding
		}
	}
	require.Failf(t, "finding is absent", "want %s, got %v", code, findingCodes(result))
	return api.Finding{}
}

func findingCodes(result *api.Result) []api.Code {
	var codes []api.Code
	for _, finding := range result.Findings {
		codes = append(codes, finding.Code)
	}
	return codes
}

type lockedBuffer struct {
	lock   sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(data []byte) (int, error) {
	b.lock.Lock()
	defer b.lock.Unlock()
	return b.buffer.Write(data)
}

func (b *lockedBuffer) String() string {
	b.lock.Lock()
	defer b.lock.Unlock()
	return b.buffer.String()
}
