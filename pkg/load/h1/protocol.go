// Package h1 speaks HTTP/1.1.
package h1

import (
	"context"
	"crypto/tls"
	"fmt"

	"golang.org/x/net/http/httpguts"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/loop"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/wire"
)

// Protocol holds the requests of a mix as the bytes that are sent.
type Protocol struct {
	tls      *tls.Config
	requests []request
	heads    *headParser
}

type request struct {
	wire.Request
	text []byte
	// last is set if the connection ends with it.
	last bool
}

// New returns HTTP/1.1, over TLS if config is not nil.
func New(requests []wire.Request, config *tls.Config) *Protocol {
	protocol := &Protocol{tls: wire.WithALPN(config, "http/1.1"), heads: newHeadParser()}
	for _, source := range requests {
		protocol.requests = append(protocol.requests, encode(source))
	}
	return protocol
}

// encode writes the headers as they were given, in their order and letter case, and adds none.
func encode(source wire.Request) request {
	encoded := request{Request: source}
	text := fmt.Appendf(nil, "%s %s HTTP/1.1\r\nHost: %s\r\n", source.Method, source.Path, source.Authority)
	for _, header := range source.Headers {
		text = fmt.Appendf(text, "%s: %s\r\n", header.Name, header.Value)
		if header.Is("Connection") && httpguts.HeaderValuesContainsToken([]string{header.Value}, "close") {
			encoded.last = true
		}
	}
	if source.HasLength() {
		text = fmt.Appendf(text, "Content-Length: %d\r\n", len(source.Body))
	}
	encoded.text = append(append(text, "\r\n"...), source.Body...)
	return encoded
}

// Traits implements wire.Protocol.
func (p *Protocol) Traits() wire.Traits {
	traits := wire.Traits{Streams: 1, ConnBytes: wire.SocketBytes(p.tls != nil)}
	for _, request := range p.requests {
		traits.CallBytes = max(traits.CallBytes, int64(len(request.text)))
	}
	return traits
}

// Dial implements wire.Protocol.
func (p *Protocol) Dial(ctx context.Context, address string) (wire.Conn, error) {
	socket, err := loop.Dial(ctx, address, p.tls)
	if err != nil {
		return nil, err
	}
	return &conn{protocol: p, socket: socket}, nil
}
