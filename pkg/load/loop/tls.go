package loop

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
)

// maxRecord is the most plaintext in one TLS record.
const maxRecord = 16 << 10

// ErrHandshake marks a failure that came after TCP had connected.
var ErrHandshake = errors.New("TLS handshake")

// tlsLayer is the net.Conn under a tls.Conn. It blocks for the handshake; once the socket has
// started, it reads what the loop delivered and writes through the socket.
type tlsLayer struct {
	net.Conn
	socket     *Socket
	client     *tls.Conn
	ciphertext []byte
}

func shakeHands(ctx context.Context, socket *Socket, config *tls.Config) (*tlsLayer, error) {
	layer := &tlsLayer{Conn: socket.conn, socket: socket}
	layer.client = tls.Client(layer, config)
	if err := layer.client.HandshakeContext(ctx); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrHandshake, err)
	}
	// HTTP/1.1 is what a server speaks when it knows nothing of ALPN.
	if slices.Contains(config.NextProtos, "h2") && layer.client.ConnectionState().NegotiatedProtocol != "h2" {
		return nil, fmt.Errorf("%w: the server does not offer HTTP/2", ErrHandshake)
	}
	return layer, nil
}

func (t *tlsLayer) Read(into []byte) (int, error) {
	if t.socket.port == nil {
		return t.Conn.Read(into)
	}
	if len(t.ciphertext) == 0 {
		// A timeout is the one error after which a tls.Conn reads on, with any part of a record kept.
		return 0, os.ErrDeadlineExceeded
	}
	// A tls.Conn grows its buffer to hold all that it is given.
	n := copy(into, t.ciphertext[:min(len(t.ciphertext), maxRecord)])
	t.ciphertext = t.ciphertext[n:]
	return n, nil
}

func (t *tlsLayer) Write(data []byte) (int, error) {
	if t.socket.port == nil {
		return t.Conn.Write(data)
	}
	t.socket.writeRaw(data)
	return len(data), nil
}

func (t *tlsLayer) decrypt(ciphertext []byte) {
	socket := t.socket
	if socket.loop.plaintext == nil {
		socket.loop.plaintext = make([]byte, maxRecord)
	}
	t.ciphertext = ciphertext
	for !socket.closed {
		n, err := t.client.Read(socket.loop.plaintext)
		if n > 0 {
			socket.handler.Received(socket.loop.plaintext[:n])
		}
		if err != nil {
			if !errors.Is(err, os.ErrDeadlineExceeded) {
				socket.ended(err)
			}
			return
		}
	}
}

// write and sayGoodbye fail only after an alert, which decrypt reports.
func (t *tlsLayer) write(plaintext []byte) { _, _ = t.client.Write(plaintext) }
func (t *tlsLayer) sayGoodbye()            { _ = t.client.CloseWrite() }
