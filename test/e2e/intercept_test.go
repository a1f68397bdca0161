//go:build e2e

package e2e

import (
	"bytes"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// intercept returns the --kubeconfig flag of a way to the API server on which around sees each request.
// Its forward returns the status of the reply.
func (n *namespace) intercept(around func(request *http.Request, forward func() int), adjust ...func(*httputil.ReverseProxy)) string {
	n.t.Helper()
	config, err := clientcmd.NewDefaultClientConfig(*adminKubeconfig(n.t), nil).ClientConfig()
	require.NoError(n.t, err)
	config.NextProtos = []string{"http/1.1"} // Exec needs it.
	server, err := url.Parse(config.Host)
	require.NoError(n.t, err)
	relay := httputil.NewSingleHostReverseProxy(server)
	relay.Transport, err = rest.TransportFor(config)
	require.NoError(n.t, err)
	relay.ErrorLog = log.New(io.Discard, "", 0)
	for _, each := range adjust {
		each(relay)
	}
	front := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// A reply that is flushed closes the request's body, which the relay may still be reading.
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		around(r, func() int {
			noting := &statusWriter{ResponseWriter: w}
			relay.ServeHTTP(noting, r)
			return noting.status
		})
	}))
	front.Config.ErrorLog = relay.ErrorLog
	front.StartTLS()
	n.t.Cleanup(func() {
		front.CloseClientConnections()
		front.Close()
	})

	path := filepath.Join(n.t.TempDir(), "kubeconfig")
	require.NoError(n.t, clientcmd.WriteToFile(clientcmdapi.Config{
		CurrentContext: "intercepted", Contexts: map[string]*clientcmdapi.Context{"intercepted": {Cluster: "front", AuthInfo: "anyone"}},
		Clusters:  map[string]*clientcmdapi.Cluster{"front": {Server: front.URL, InsecureSkipTLSVerify: true}},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{"anyone": {Token: "unused"}},
	}, path))
	return "--kubeconfig=" + path
}

// statusWriter notes the status of a reply. That of an upgraded connection stays zero.
type statusWriter struct {
	http.ResponseWriter
	status int
}

func (w *statusWriter) WriteHeader(status int) {
	w.status = status
	w.ResponseWriter.WriteHeader(status)
}

func (w *statusWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
