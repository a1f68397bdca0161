//go:build bench && linux

package bench

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/agent"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

// runPlugin measures the whole command: its start, the trial request, the analysis and the report.
func runPlugin(t *testing.T, j job) sample {
	args := words("load %s -o json --protocol %s --duration %s", j.url(), j.kind.Protocol, *length)
	if j.rate > 0 {
		args = append(args, words("--rps %d", j.rate)...)
	} else {
		connections, concurrency := j.width()
		args = append(args, words("--rps max --connections %d --concurrency %d", connections, concurrency)...)
	}
	if j.kind.TLS {
		args = append(args, "--target-insecure")
	}
	cost, output := measure(t, pinned(bin+"kubectl-scale_sentry", args...), io.Discard)
	var result api.Result
	require.NoError(t, json.Unmarshal(output, &result))
	require.Zero(t, result.Traffic.Failed, "%s", output)
	cost.requests = result.Traffic.Succeeded
	if j.rate > 0 {
		cost.latenessMs = result.Traffic.LatenessMs.P50
	}
	return cost
}

func runAgent(t *testing.T, j job) sample {
	j.spec.URL = j.url()
	cost, counts := driveAgent(t, j.spec, j.rate, *length)
	require.Zero(t, counts.Failed)
	return cost
}

// driveAgent plays the plugin's part: it answers the agent's hello with one command, and reads its log.
func driveAgent(t *testing.T, spec load.Spec, rate int, length time.Duration) (sample, load.Counts) {
	commandFile := filepath.Join(t.TempDir(), "command")
	log, printed := io.Pipe()
	totals := make(chan load.Counts)
	go func() {
		var counts load.Counts
		for lines := json.NewDecoder(log); ; {
			var line agent.Line
			switch err := lines.Decode(&line); {
			case err != nil:
				totals <- counts
				return
			case line.Hello != nil:
				shape := load.Shape{Pattern: load.Constant, RPS: float64(rate), Duration: length}
				assert.NoError(t, writeCommand(commandFile, spec, shape, line.Hello.PublicKey))
			case line.Interval != nil:
				counts = line.Interval.Totals
			}
		}
	}()
	cost, _ := measure(t, pinned(bin+"scale-sentry-agent-linux-"+runtime.GOARCH, "generate", commandFile), printed)
	require.NoError(t, printed.Close())
	counts := <-totals
	cost.requests = counts.Succeeded
	return cost, counts
}

func writeCommand(path string, spec load.Spec, shape load.Shape, key []byte) error {
	sealed, err := agent.Seal(spec, key)
	if err != nil {
		return err
	}
	command, err := json.Marshal(agent.Command{Number: 1, SpecPart: sealed, Shape: &shape, KeepGoing: true})
	if err != nil {
		return err
	}
	if err := os.WriteFile(path+".new", command, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
