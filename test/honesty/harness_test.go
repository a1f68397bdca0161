//go:build linux

// Package honesty checks what the load command reports against what its server saw.
package honesty

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/cmd"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/test/sandbox"
	"github.com/scale-sentry/kubectl-scale-sentry/test/servers"
)

// TestMain is the plugin when called as one, so that a test can starve it without starving the server.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "load" {
		os.Exit(cmd.Execute(context.Background(), genericiooptions.IOStreams{In: os.Stdin, Out: os.Stdout, ErrOut: os.Stderr}, os.Args[1:]))
	}
	os.Exit(sandbox.Run(m))
}

// plugin is the command that loads server.
func plugin(t *testing.T, server *servers.Server, flags string) *exec.Cmd {
	args := append([]string{"load", server.Spec.URL, "-o", "json", "--protocol", string(server.Spec.Protocol)}, strings.Fields(flags)...)
	if ca := server.Spec.TLS.CA; ca != nil {
		path := filepath.Join(t.TempDir(), "ca.pem")
		require.NoError(t, os.WriteFile(path, ca, 0o600))
		args = append(args, "--target-ca", path)
	}
	return exec.Command(os.Args[0], args...)
}

// report runs command, and checks that the server saw the trial request and those that it says it sent.
func report(t *testing.T, server *servers.Server, command *exec.Cmd, onStart ...func()) api.Result {
	var output, stderr bytes.Buffer
	command.Stdout, command.Stderr = &output, &stderr
	require.NoError(t, command.Start())
	for _, started := range onStart {
		started()
	}
	_ = command.Wait() // The exit code is checked below.
	stdout := output.Bytes()
	var result api.Result
	require.NoError(t, json.Unmarshal(stdout, &result), stderr.String())
	require.NotNil(t, result.Traffic, "%s%s", stdout, &stderr)
	require.Equal(t, result.Verdict.ExitCode(false), command.ProcessState.ExitCode())
	traffic := result.Traffic
	require.Equal(t, traffic.Scheduled, traffic.Succeeded+traffic.Failed+traffic.Unsent)
	require.Equal(t, 1+traffic.Sent, server.Seen.Load(), "%s", stdout)
	t.Logf("%s: %d sent, %d failed, %d unsent, latency %+v", result.Verdict, traffic.Sent, traffic.Failed, traffic.Unsent, traffic.LatencyMs)
	return result
}

// eachProtocol runs all at once whatever -parallel says, since they spend their time waiting.
func eachProtocol(t *testing.T, test func(*testing.T, servers.Kind)) {
	var running sync.WaitGroup
	for _, kind := range []servers.Kind{{Protocol: load.HTTP1}, {Protocol: load.HTTP2}, {Protocol: load.GRPC}, {Protocol: load.HTTP3, TLS: true}} {
		running.Go(func() { t.Run(kind.String(), func(t *testing.T) { test(t, kind) }) })
	}
	running.Wait()
}
