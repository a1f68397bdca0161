//go:build bench && linux

package bench

import (
	"encoding/json"
	"io"
	"net"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/test/servers"
)

const (
	clientCore = "0"
	serverCore = "1"
	// serveVariable makes a copy of this program the server of the protocol that it names.
	serveVariable = "BENCH_SERVE"
)

// serve starts a server on its own core, in a process of its own.
func serve(t *testing.T, kind servers.Kind) load.Spec {
	if kind.Protocol == load.HTTP1 || kind.Protocol == load.HTTP2 {
		nginx := servers.StartNginx(t, "access_log off; keepalive_requests 1000000000;")
		require.NoError(t, exec.Command("taskset", "-pc", serverCore, strconv.Itoa(nginx.PID)).Run())
		return nginx.Specs[kind]
	}
	command := exec.Command("taskset", "-c", serverCore, os.Args[0], "-test.run=^TestServe$")
	command.Env = append(os.Environ(), serveVariable+"="+string(kind.Protocol))
	stdin, err := command.StdinPipe()
	require.NoError(t, err)
	stdout, err := command.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, command.Start())
	t.Cleanup(func() {
		_ = stdin.Close()
		_ = command.Wait()
	})
	var spec load.Spec
	require.NoError(t, json.NewDecoder(stdout).Decode(&spec))
	return spec
}

// TestServe prints how to reach it, and serves until its standard input ends.
func TestServe(t *testing.T) {
	var spec load.Spec
	switch load.Protocol(os.Getenv(serveVariable)) {
	case load.GRPC:
		spec = serveHealth(t, servers.Listen(t))
	case load.HTTP3:
		spec = servers.Start(t, servers.Kind{Protocol: load.HTTP3, TLS: true}, nil, servers.Options{}).Spec
	default:
		t.Skip("only TestSpeed starts this")
	}
	require.NoError(t, json.NewEncoder(os.Stdout).Encode(spec))
	_, _ = io.Copy(io.Discard, os.Stdin)
}

// serveHealth has none of the interceptors of package servers.
func serveHealth(t *testing.T, listener net.Listener) load.Spec {
	server := grpc.NewServer()
	grpc_health_v1.RegisterHealthServer(server, health.NewServer())
	t.Cleanup(server.Stop)
	go func() { _ = server.Serve(listener) }()
	return load.Spec{URL: "http://" + listener.Addr().String(), Protocol: load.GRPC}
}
