package servers

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

// Nginx is one nginx process that serves HTTP/1.1 and HTTP/2, with and without TLS. Every path answers
// "ok", but /64k, which is a file of that size.
type Nginx struct {
	Specs map[Kind]load.Spec
	PID   int
	// Folder holds ca.pem and, if the directives turn it on, access.log.
	Folder string
}

const nginxConfig = `daemon off;
master_process off;
pid nginx.pid;
error_log stderr;
events { worker_connections 8192; }
http {
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  ssl_certificate cert.pem;
  ssl_certificate_key key.pem;
  ssl_protocols TLSv1.2 TLSv1.3;
  %s
  server {
    %s
    location / { return 200 "ok"; }
    location = /64k { root .; open_file_cache max=1; }
  }
}
`

// Program finds a program that Debian packages. Without it the test is skipped, except in CI.
func Program(t testing.TB, name string) string {
	path, err := exec.LookPath(name)
	if err != nil {
		path, err = exec.LookPath("/usr/sbin/" + name)
	}
	if err != nil && os.Getenv("CI") != "true" {
		t.Skipf("%s is not installed", name)
	}
	require.NoError(t, err)
	return path
}

// StartNginx runs nginx with directives in its http block.
func StartNginx(t testing.TB, directives string) *Nginx {
	program := Program(t, "nginx")
	nginx, identity := &Nginx{Specs: map[Kind]load.Spec{}, Folder: t.TempDir()}, NewIdentity(t)
	var listens, address string
	for _, kind := range []Kind{{load.HTTP1, false}, {load.HTTP1, true}, {load.HTTP2, false}, {load.HTTP2, true}} {
		address = FreeAddress(t)
		spec := load.Spec{URL: "http://" + address, Protocol: kind.Protocol}
		listens += "listen " + address + " backlog=4096"
		if kind.TLS {
			spec.URL, spec.TLS.CA = "https://"+address, identity.CA
			listens += " ssl"
		}
		if kind.Protocol == load.HTTP2 {
			listens += " http2"
		}
		listens += ";\n"
		nginx.Specs[kind] = spec
	}
	for name, content := range map[string][]byte{
		"nginx.conf": fmt.Appendf(nil, nginxConfig, directives, listens), "64k": bytes.Repeat([]byte("x"), 64<<10),
		"ca.pem": identity.CA, "cert.pem": identity.Cert, "key.pem": identity.Key,
	} {
		require.NoError(t, os.WriteFile(filepath.Join(nginx.Folder, name), content, 0o600))
	}
	command := exec.Command(program, "-e", "stderr", "-p", nginx.Folder, "-c", "nginx.conf")
	command.Dir = nginx.Folder
	nginx.PID = Launch(t, command, address)
	return nginx
}

// FreeAddress returns a TCP address on loopback where nothing listens.
func FreeAddress(t testing.TB) string {
	listener := Listen(t)
	require.NoError(t, listener.Close())
	return listener.Addr().String()
}

// Launch starts a server for the length of the test, waits until it listens at address and returns its PID.
func Launch(t testing.TB, command *exec.Cmd, address string) int {
	command.Stderr = os.Stderr
	require.NoError(t, command.Start())
	t.Cleanup(func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	})
	require.Eventually(t, func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	}, time.Minute, 10*time.Millisecond, "%s did not listen", command.Path)
	return command.Process.Pid
}
