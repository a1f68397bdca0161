package servers

import (
	"context"
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

// Kind is a protocol, with or without TLS.
type Kind struct {
	Protocol load.Protocol
	TLS      bool
}

func (k Kind) String() string {
	if k.TLS {
		return string(k.Protocol) + "-tls"
	}
	return string(k.Protocol)
}

// HTTPKinds are served by net/http and quic-go.
func HTTPKinds() []Kind {
	return []Kind{{load.HTTP1, false}, {load.HTTP1, true}, {load.HTTP2, false}, {load.HTTP2, true}, {load.HTTP3, true}}
}

// Kinds adds those that grpc-go serves.
func Kinds() []Kind { return append(HTTPKinds(), Kind{load.GRPC, false}, Kind{load.GRPC, true}) }

// Options change a server from its library's defaults.
type Options struct {
	MaxStreams int
	TLS        func(*tls.Config)
	HTTP       func(*http.Server)
	GRPC       []grpc.ServerOption
	// Register adds gRPC services to the health service.
	Register func(*grpc.Server, *health.Server)
}

// Server runs until its test ends.
type Server struct {
	// Spec reaches it and trusts it.
	Spec     load.Spec
	Identity Identity
	// Seen counts the requests that reached its handler.
	Seen atomic.Int64
	// Shutdown ends it gracefully.
	Shutdown func()
}

// Behaviour handles request number n, counted from 1, of the client at from. It returns false to cut it.
type Behaviour func(ctx context.Context, n int64, from string) bool

// Start serves any kind. A nil behaviour answers at once.
func Start(t testing.TB, kind Kind, behave Behaviour, options Options) *Server {
	server := &Server{}
	answer := func(ctx context.Context, from string) bool {
		n := server.Seen.Add(1)
		return behave == nil || behave(ctx, n, from)
	}
	if kind.Protocol == load.GRPC {
		server.serveGRPC(t, kind, answer, options)
		return server
	}
	server.serveHTTP(t, kind, func(_ http.ResponseWriter, request *http.Request) {
		if !answer(request.Context(), request.RemoteAddr) {
			panic(http.ErrAbortHandler)
		}
	}, options)
	return server
}

// StartHTTP serves one of HTTPKinds with handler.
func StartHTTP(t testing.TB, kind Kind, handler http.HandlerFunc, options Options) *Server {
	server := &Server{}
	server.serveHTTP(t, kind, func(writer http.ResponseWriter, request *http.Request) {
		server.Seen.Add(1)
		handler(writer, request)
	}, options)
	return server
}

// Listen returns a TCP listener on loopback that closes with the test.
func Listen(t testing.TB) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

// describe fills in the Spec, and returns the server's TLS configuration if it has one.
func (s *Server) describe(t testing.TB, kind Kind, address net.Addr, options Options) *tls.Config {
	s.Spec = load.Spec{URL: "http://" + address.String(), Protocol: kind.Protocol}
	if !kind.TLS {
		return nil
	}
	s.Identity = NewIdentity(t)
	s.Spec.URL, s.Spec.TLS.CA = "https://"+address.String(), s.Identity.CA
	config := s.Identity.ServerConfig(t)
	if options.TLS != nil {
		options.TLS(config)
	}
	return config
}

func (s *Server) serveHTTP(t testing.TB, kind Kind, handler http.HandlerFunc, options Options) {
	if kind.Protocol == load.HTTP3 {
		s.serveHTTP3(t, kind, handler, options)
		return
	}
	listener := Listen(t)
	server := &http.Server{
		Handler: handler, TLSConfig: s.describe(t, kind, listener.Addr(), options), ErrorLog: log.New(io.Discard, "", 0),
		Protocols: &http.Protocols{}, HTTP2: &http.HTTP2Config{MaxConcurrentStreams: options.MaxStreams},
	}
	server.Protocols.SetHTTP1(kind.Protocol == load.HTTP1)
	server.Protocols.SetHTTP2(kind.Protocol == load.HTTP2)
	server.Protocols.SetUnencryptedHTTP2(kind.Protocol == load.HTTP2 && !kind.TLS)
	if options.HTTP != nil {
		options.HTTP(server)
	}
	s.Shutdown = func() { _ = server.Shutdown(t.Context()) }
	t.Cleanup(func() { _ = server.Close() })
	go func() {
		if kind.TLS {
			_ = server.ServeTLS(listener, "", "")
		} else {
			_ = server.Serve(listener)
		}
	}()
}

func (s *Server) serveHTTP3(t testing.TB, kind Kind, handler http.HandlerFunc, options Options) {
	socket, err := net.ListenPacket("udp", "127.0.0.1:0")
	require.NoError(t, err)
	server := &http3.Server{
		Handler: handler, TLSConfig: s.describe(t, kind, socket.LocalAddr(), options),
		QUICConfig: &quic.Config{MaxIncomingStreams: int64(options.MaxStreams)},
	}
	s.Shutdown = func() { _ = server.Shutdown(t.Context()) }
	t.Cleanup(func() {
		_ = server.Close()
		_ = socket.Close()
	})
	go func() { _ = server.Serve(socket) }()
}

func (s *Server) serveGRPC(t testing.TB, kind Kind, answer func(context.Context, string) bool, options Options) {
	listener := Listen(t)
	settings := append(options.GRPC, grpc.MaxConcurrentStreams(uint32(options.MaxStreams)),
		grpc.ChainUnaryInterceptor(func(ctx context.Context, request any, _ *grpc.UnaryServerInfo, next grpc.UnaryHandler) (any, error) {
			if client, _ := peer.FromContext(ctx); !answer(ctx, client.Addr.String()) {
				return nil, status.Error(codes.Unavailable, "cut")
			}
			return next(ctx, request)
		}))
	if config := s.describe(t, kind, listener.Addr(), options); config != nil {
		settings = append(settings, grpc.Creds(credentials.NewTLS(config)))
	}
	server, checks := grpc.NewServer(settings...), health.NewServer()
	grpc_health_v1.RegisterHealthServer(server, checks)
	if options.Register != nil {
		options.Register(server, checks)
	}
	s.Shutdown = server.GracefulStop
	t.Cleanup(server.Stop)
	go func() { _ = server.Serve(listener) }()
}
