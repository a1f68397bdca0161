//go:build bench && linux

package bench

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

type tool struct {
	name string
	run  func(*testing.T, job) sample
}

// sample is one run of one tool. Only requests that succeeded count.
type sample struct {
	requests            int64
	cpu                 time.Duration
	peakMiB, latenessMs float64
}

func (s sample) perCPUSecond() float64 { return float64(s.requests) / s.cpu.Seconds() }

func pinned(program string, args ...string) *exec.Cmd {
	return exec.Command("taskset", append([]string{"-c", clientCore, program}, args...)...)
}

// measure runs a client to its end, and returns what it cost and what it printed.
// follower gets that as it comes.
func measure(t *testing.T, command *exec.Cmd, follower io.Writer) (sample, []byte) {
	var stdout, stderr bytes.Buffer
	command.Stdout, command.Stderr = io.MultiWriter(&stdout, follower), &stderr
	require.NoError(t, command.Start())
	ended := make(chan error)
	go func() { ended <- command.Wait() }()
	var cost sample
	for ticks := time.Tick(200 * time.Millisecond); ; {
		select {
		case <-ticks:
			// The peak in a process's resource usage includes that of its parent before exec.
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", command.Process.Pid))
			cost.peakMiB = max(cost.peakMiB, float64(number(status, `VmHWM:\s+(\d+) kB`))/1024)
		case err := <-ended:
			// A busy machine may make a run inconclusive, but its requests and their cost still stand.
			if command.ProcessState.ExitCode() != api.Inconclusive.ExitCode(false) {
				require.NoError(t, err, "%s\n%s", &stdout, &stderr)
			}
			cost.cpu = command.ProcessState.UserTime() + command.ProcessState.SystemTime()
			return cost, stdout.Bytes()
		}
	}
}

// number returns what the one group of pattern matches in text, or 0.
func number(text []byte, pattern string) (found int64) {
	if match := regexp.MustCompile(pattern).FindSubmatch(text); match != nil {
		found, _ = strconv.ParseInt(string(match[1]), 10, 64)
	}
	return found
}
