//go:build bench && linux

package bench

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/test/servers"
)

// bin is where make puts the plugin, the agent and vegeta.
const bin = "../../bin/"

func words(format string, values ...any) []string {
	return strings.Fields(fmt.Sprintf(format, values...))
}

func runWrk(t *testing.T, j job) sample {
	connections, _ := j.width()
	cost, output := measure(t, pinned(servers.Program(t, "wrk"), words("-t1 -c%d -d%.0f %s", connections, length.Seconds(), j.url())...), io.Discard)
	cost.requests = number(output, `(\d+) requests in`) - number(output, `Non-2xx or 3xx responses: (\d+)`)
	require.Positive(t, cost.requests, "%s", output)
	return cost
}

func runH2load(t *testing.T, j job) sample {
	connections, concurrency := j.width()
	args := words("-t1 -c%d -m%d -D%.0f", connections, concurrency/connections, length.Seconds())
	if j.kind.Protocol == load.GRPC {
		emptyMessage := filepath.Join(t.TempDir(), "message")
		require.NoError(t, os.WriteFile(emptyMessage, make([]byte, 5), 0o600))
		args = append(args, "-d", emptyMessage, "-H", "content-type: application/grpc", "-H", "te: trailers")
		j.path = "/grpc.health.v1.Health/Check"
	}
	cost, output := measure(t, pinned(servers.Program(t, "h2load"), append(args, j.url())...), io.Discard)
	cost.requests = number(output, `(\d+) succeeded`)
	require.Positive(t, cost.requests, "%s", output)
	return cost
}

// runVegeta measures only the attack, which keeps no bodies. Its report is made afterwards.
func runVegeta(t *testing.T, j job) sample {
	results := filepath.Join(t.TempDir(), "results")
	args := append(words("attack -insecure -max-body 0 -duration %s -rate %d -output", *length, j.rate), results)
	if j.rate == 0 {
		_, concurrency := j.width()
		args = append(args, words("-workers %[1]d -max-workers %[1]d", concurrency)...)
	}
	if j.kind == (servers.Kind{Protocol: load.HTTP2}) {
		args = append(args, "-h2c")
	}
	command := pinned(bin+"vegeta", args...)
	command.Stdin = strings.NewReader("GET " + j.url() + "\n")
	cost, _ := measure(t, command, io.Discard)
	report, err := exec.Command(bin+"vegeta", "report", "-type", "json", results).Output()
	require.NoError(t, err)
	cost.requests = number(report, `"200":(\d+)`)
	require.Positive(t, cost.requests, "%s", report)
	return cost
}
