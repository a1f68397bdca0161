//go:build e2e

package e2e

import (
	"io"
	"net"
	"path/filepath"
	"strings"
	"sync"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"
)

// apiProxy is one test's own way to the API server, which it can break while the cluster runs on.
type apiProxy struct {
	// kubeconfig is the flag that makes the plugin use it.
	kubeconfig string

	lock        sync.Mutex
	isCut       bool
	connections []net.Conn
	// flow is held for writing while the proxy stalls.
	flow sync.RWMutex
}

func (n *namespace) proxy() *apiProxy {
	n.t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(n.t, err)
	config := adminKubeconfig(n.t)
	cluster := config.Clusters[config.Contexts[config.CurrentContext].Cluster]
	server := strings.TrimPrefix(cluster.Server, "https://")
	cluster.Server = "https://" + listener.Addr().String()
	path := filepath.Join(n.t.TempDir(), "kubeconfig")
	require.NoError(n.t, clientcmd.WriteToFile(*config, path))

	p := &apiProxy{kubeconfig: "--kubeconfig=" + path}
	n.t.Cleanup(func() {
		_ = listener.Close()
		p.cut()
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			p.relay(client, server)
		}
	}()
	return p
}

func (p *apiProxy) relay(client net.Conn, server string) {
	p.lock.Lock()
	defer p.lock.Unlock()
	upstream, err := net.Dial("tcp", server)
	if err != nil {
		_ = client.Close()
		return
	}
	p.connections = append(p.connections, client, upstream)
	if p.isCut {
		p.closeAll()
	}
	for _, ends := range [][2]net.Conn{{client, upstream}, {upstream, client}} {
		go func() {
			_, _ = io.Copy(stallingWriter{ends[0], &p.flow}, ends[1])
			_ = ends[0].Close()
		}()
	}
}

// cut closes every connection, and each new one, until restore.
func (p *apiProxy) cut() {
	p.lock.Lock()
	defer p.lock.Unlock()
	p.isCut = true
	p.closeAll()
}

func (p *apiProxy) restore() {
	p.lock.Lock()
	defer p.lock.Unlock()
	p.isCut = false
}

// stall holds all data back and closes nothing, as a dropped VPN does, until resume is called.
func (p *apiProxy) stall() (resume func()) {
	p.flow.Lock()
	return p.flow.Unlock
}

func (p *apiProxy) closeAll() {
	for _, connection := range p.connections {
		_ = connection.Close()
	}
	p.connections = nil
}

type stallingWriter struct {
	to   io.Writer
	flow *sync.RWMutex
}

func (w stallingWriter) Write(data []byte) (int, error) {
	w.flow.RLock()
	defer w.flow.RUnlock()
	return w.to.Write(data)
}
