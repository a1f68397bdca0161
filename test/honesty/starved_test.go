//go:build linux

package honesty

import (
	"context"
	"os"
	"os/exec"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/analyze"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/test/servers"
)

func assertLimited(t *testing.T, result api.Result, shortOf string) {
	assert.Equal(t, api.Inconclusive, result.Verdict)
	assert.Zero(t, result.Traffic.Failed)
	require.Len(t, result.Findings, 1)
	assert.EqualValues(t, analyze.GeneratorLimited, result.Findings[0].Code)
	assert.Contains(t, result.Findings[0].Message, shortOf)
}

func slowServer(t *testing.T) *servers.Server {
	return servers.Start(t, servers.Kinds()[0], servers.Delay(500*time.Millisecond), servers.Options{})
}

// The freeze outlasts the timeout, and the reply to the request that caused it waits unread all that time.
func TestFrozenGeneratorDoesNotBlameTheServer(t *testing.T) {
	t.Parallel()
	eachProtocol(t, func(t *testing.T, kind servers.Kind) {
		var pid atomic.Int64
		server := servers.Start(t, kind, func(_ context.Context, n int64, _ string) bool {
			if n == 50 {
				assert.NoError(t, syscall.Kill(int(pid.Load()), syscall.SIGSTOP))
				time.AfterFunc(3*time.Second, func() { _ = syscall.Kill(int(pid.Load()), syscall.SIGCONT) })
			}
			return true
		}, servers.Options{})
		command := plugin(t, server, "--rps 100 --duration 4s --target-timeout 2s --max-p99 1s")
		result := report(t, server, command, func() { pid.Store(int64(command.Process.Pid)) })
		assertLimited(t, result, "CPU")
		assert.Positive(t, result.Traffic.Unsent)
	})
}

func TestGeneratorShortOfFiles(t *testing.T) {
	t.Parallel()
	server := slowServer(t)
	limited := exec.Command("sh", append([]string{"-c", `ulimit -n 40 && exec "$@"`, "sh"}, plugin(t, server, "--rps 200 --duration 1s").Args...)...)
	assertLimited(t, report(t, server, limited), "files")
}

// The test runs itself again in a network namespace of its own, where it may narrow the range of ports.
func TestGeneratorShortOfPorts(t *testing.T) {
	t.Parallel()
	const inside = "HONESTY_IN_NAMESPACE"
	if os.Getenv(inside) == "" {
		again := exec.Command(os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
		again.Env = append(os.Environ(), inside+"=true")
		again.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
		output, err := again.CombinedOutput()
		if again.ProcessState == nil {
			t.Skipf("a network namespace needs root: %v", err)
		}
		require.NoError(t, err, "%s", output)
		return
	}
	raiseLoopback(t)
	server := slowServer(t)
	require.NoError(t, os.WriteFile("/proc/sys/net/ipv4/ip_local_port_range", []byte("20000 20019"), 0))
	assertLimited(t, report(t, server, plugin(t, server, "--rps 200 --duration 1s")), "ports")
}

func raiseLoopback(t *testing.T) {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	require.NoError(t, err)
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	require.NoError(t, err)
	request.SetUint16(unix.IFF_UP)
	require.NoError(t, unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request))
}

func TestWaitBehindACeilingIsNotHeldAgainstTheServer(t *testing.T) {
	t.Parallel()
	server := servers.Start(t, servers.Kinds()[0], servers.Delay(50*time.Millisecond), servers.Options{})
	result := report(t, server, plugin(t, server, "--rps 100 --duration 500ms --connections 1 --max-p99 1s"))
	assertLimited(t, result, "--connections")
	assert.Positive(t, result.Traffic.Queued)
}
