// Package h2 speaks HTTP/2, by ALPN over TLS and by prior knowledge without it.
package h2

import (
	"context"
	"crypto/tls"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/loop"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/wire"
)

const (
	// usualStreams is the least that RFC 9113 recommends a server to allow.
	usualStreams = 100
	// maxStreams is the most that one connection carries, even if its server sets no limit.
	maxStreams = 1000
	// codecBytes is about what the frame buffers and header tables of a connection hold.
	codecBytes  = 56 << 10
	streamBytes = 256
)

// Judge lets a protocol on top of HTTP/2 decide what a reply means.
type Judge interface {
	// Keep is how much of the start of a body Outcome needs.
	Keep() int
	// Outcome must not keep reply or body.
	Outcome(request int, reply *wire.Reply, body []byte) wire.Outcome
}

// Protocol is HTTP/2 for one mix of requests.
type Protocol struct {
	tls      *tls.Config
	requests []wire.Request
	fields   [][]hpack.HeaderField
	judge    Judge
	keep     int
	// spare streams are shared by the connections, which are all on one loop.
	spare []*stream
}

// New returns HTTP/2, over TLS if config is not nil. With no judge, the status decides.
func New(requests []wire.Request, config *tls.Config, judge Judge) *Protocol {
	protocol := &Protocol{tls: wire.WithALPN(config, http2.NextProtoTLS), requests: requests, judge: judge}
	if judge != nil {
		protocol.keep = judge.Keep()
	}
	for _, request := range requests {
		var fields []hpack.HeaderField
		for _, field := range request.Fields() {
			fields = append(fields, hpack.HeaderField{Name: field.Name, Value: field.Value})
		}
		protocol.fields = append(protocol.fields, fields)
	}
	return protocol
}

// Traits implements wire.Protocol.
func (p *Protocol) Traits() wire.Traits {
	return wire.Traits{Streams: usualStreams, ConnBytes: wire.SocketBytes(p.tls != nil) + codecBytes, CallBytes: streamBytes}
}

// Dial implements wire.Protocol.
func (p *Protocol) Dial(ctx context.Context, address string) (wire.Conn, error) {
	socket, err := loop.Dial(ctx, address, p.tls)
	if err != nil {
		return nil, err
	}
	return newConn(p, socket), nil
}

func (p *Protocol) newStream() *stream {
	last := len(p.spare) - 1
	if last < 0 {
		return new(stream)
	}
	spare := p.spare[last]
	p.spare = p.spare[:last]
	return spare
}

func (p *Protocol) outcome(s *stream) wire.Outcome {
	request := s.call.Request()
	if p.judge != nil && s.reply.Status != 0 {
		return p.judge.Outcome(request, &s.reply, s.body)
	}
	return s.reply.Outcome(&p.requests[request])
}
