// Package wire is the contract between the engine and its protocols.
package wire

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/loop"
)

// MaxReplyHeader is the most bytes of headers that a reply may have.
const MaxReplyHeader = 256 << 10

// Request is an entry of the mix with nothing left to default.
type Request struct {
	Method, Scheme, Authority, Path string
	// Headers hold neither Host nor Content-Length.
	Headers []load.Header
	Body    []byte
	// Streamed leaves the length of Body undeclared.
	Streamed bool
}

// HasLength reports whether the request declares the length of its body.
func (r Request) HasLength() bool {
	return !r.Streamed && (len(r.Body) > 0 || r.Method == http.MethodPost || r.Method == http.MethodPut || r.Method == http.MethodPatch)
}

// Bodiless reports whether a reply with status has no body, whatever its headers say.
func (r *Request) Bodiless(status int) bool {
	return r.Method == http.MethodHead || status == http.StatusNoContent || status == http.StatusNotModified
}

// WithALPN returns config, which may be nil, offering only protocol.
func WithALPN(config *tls.Config, protocol string) *tls.Config {
	if config = config.Clone(); config != nil {
		config.NextProtos = []string{protocol}
	}
	return config
}

// Protocol makes connections that can send any request of one mix.
type Protocol interface {
	// Dial blocks, so it is called off the loop.
	Dial(ctx context.Context, address string) (Conn, error)
	Traits() Traits
}

// Traits are what the connection policy needs to know of a protocol.
type Traits struct {
	// Streams is how many calls a connection is expected to take until it says otherwise.
	Streams int
	// ConnBytes and CallBytes are about how much memory each holds while it waits for a reply.
	ConnBytes, CallBytes int64
	// OffLoop is set if goroutines other than the loop's do the reading and writing.
	OffLoop bool
}

// Conn is one connection. Once it has been dialled, it is used only on the loop.
type Conn interface {
	RemoteAddr() net.Addr
	Start(events *loop.Loop, owner Owner) error
	// Send returns the number by which to cancel the call. It calls nothing back but Owner.Full.
	Send(call Call) uint32
	// Cancel gives up on a call, which is then never finished.
	Cancel(stream uint32)
	// Close may be called at any time, also before Start and more than once. It finishes no call.
	Close()
}

// Owner is told what becomes of a connection.
type Owner interface {
	// Allow says how many calls the connection takes at once. Until then, it takes none.
	Allow(calls int)
	// Full says that it takes no more calls until the next Allow.
	Full()
	// Drain says that it takes no more calls, though it will finish those that it has.
	Drain()
	// Lost says that it is over. Calls that it has not finished end with outcome.
	Lost(outcome Outcome)
}

// Call is one request in flight.
type Call interface {
	// Request is an index into the mix.
	Request() int
	Finish(outcome Outcome)
}

// SocketBytes is about how much memory an open TCP connection holds, in the kernel and here.
func SocketBytes(encrypted bool) int64 {
	if encrypted {
		return 32 << 10
	}
	return 8 << 10
}
