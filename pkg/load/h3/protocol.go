// Package h3 speaks HTTP/3 on quic-go's streams. It frames them itself, because quic-go's HTTP client
// waits in silence at the stream limit and does not say which requests a GOAWAY left unprocessed.
package h3

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"time"

	"github.com/quic-go/qpack"
	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/quicvarint"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/loop"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/wire"
)

// Numbers from RFC 9114.
const (
	frameData     = 0x0
	frameHeaders  = 0x1
	frameSettings = 0x4
	frameGoAway   = 0x7
	controlStream = 0x0

	codeNoError   = 0x100
	codeRejected  = 0x10b
	codeCancelled = 0x10c
)

const (
	// streams is the most that one connection carries: the least that RFC 9114 recommends a server to allow.
	streams   = 100
	connBytes = 256 << 10
	// callBytes is mostly the stack of the call's goroutine.
	callBytes = 12 << 10
	// keepAlive stops a slow reply from looking like an idle connection.
	keepAlive = 10 * time.Second
)

// Protocol is HTTP/3 for one mix of requests.
type Protocol struct {
	tls      *tls.Config
	requests []wire.Request
	// framed are the requests as they are sent. QPACK without a dynamic table has no state.
	framed [][]byte
}

// New returns HTTP/3.
func New(requests []wire.Request, config *tls.Config) *Protocol {
	protocol := &Protocol{tls: wire.WithALPN(config, "h3"), requests: requests}
	for _, request := range requests {
		var block bytes.Buffer
		encoder := qpack.NewEncoder(&block)
		for _, field := range request.Fields() {
			_ = encoder.WriteField(qpack.HeaderField(field)) // A bytes.Buffer takes every write.
		}
		framed := appendFrame(nil, frameHeaders, block.Bytes())
		if len(request.Body) > 0 {
			framed = appendFrame(framed, frameData, request.Body)
		}
		protocol.framed = append(protocol.framed, framed)
	}
	return protocol
}

func appendFrame(to []byte, kind uint64, payload []byte) []byte {
	return append(quicvarint.Append(quicvarint.Append(to, kind), uint64(len(payload))), payload...)
}

// Traits implements wire.Protocol.
func (p *Protocol) Traits() wire.Traits {
	return wire.Traits{Streams: streams, ConnBytes: connBytes, CallBytes: callBytes, OffLoop: true}
}

// Dial implements wire.Protocol. Each connection has a port of its own, by which balancers tell them apart.
func (p *Protocol) Dial(ctx context.Context, address string) (wire.Conn, error) {
	socket, err := dialSocket(ctx, address)
	if err != nil {
		return nil, err
	}
	// The engine's timeout ends a handshake that takes too long.
	session, err := quic.Dial(ctx, socket, socket.remote, p.tls, &quic.Config{
		HandshakeIdleTimeout: load.MaxTimeout, KeepAlivePeriod: keepAlive, MaxIncomingStreams: -1,
	})
	if err != nil {
		_ = socket.Close()
		return nil, explain(err)
	}
	opened := &conn{protocol: p, socket: socket, session: session, calls: map[uint32]*exchange{}}
	control, err := session.OpenUniStreamSync(ctx)
	if err == nil {
		_, err = control.Write(appendFrame([]byte{controlStream}, frameSettings, nil))
	}
	if err != nil {
		opened.Close()
		return nil, explain(err)
	}
	return opened, nil
}

// explain marks the errors that TLS caused, which QUIC carries as errors of its own.
func explain(err error) error {
	if transport := (*quic.TransportError)(nil); errors.As(err, &transport) && transport.ErrorCode.IsCryptoError() {
		return fmt.Errorf("%w: %w", loop.ErrHandshake, err)
	}
	return err
}
