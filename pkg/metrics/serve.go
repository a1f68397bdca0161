package metrics

import (
	"bytes"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/common/expfmt"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
)

// Server shows the runs of a long-lived process at /metrics.
type Server struct {
	// Address is the one that it listens on.
	Address net.Addr

	http http.Server
	lock sync.Mutex
	set  *Set
}

// Serve listens on address until Close.
func Serve(address string) (*Server, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	s := &Server{Address: listener.Addr(), set: NewSet()}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /metrics", s.show)
	s.http.Handler, s.http.ReadHeaderTimeout = routes, 10*time.Second
	go func() { _ = s.http.Serve(listener) }() // It ends with Close.
	return s, nil
}

// Add counts a result.
func (s *Server) Add(result *api.Result) {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.set.Add(result)
}

// Close stops listening.
func (s *Server) Close() error { return s.http.Close() }

func (s *Server) show(w http.ResponseWriter, _ *http.Request) {
	var page bytes.Buffer // A slow reader must not hold up a run.
	s.lock.Lock()
	err := s.set.Write(&page)
	s.lock.Unlock()
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", string(expfmt.NewFormat(expfmt.TypeTextPlain)))
	_, _ = page.WriteTo(w)
}
