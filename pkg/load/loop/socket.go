package loop

import (
	"context"
	"crypto/tls"
	"net"
)

// WriteSize is the most that a handler should write before it looks at Congested again.
const WriteSize = 64 << 10

// Appetite lets a handler spare the copying of bytes that it would only count. The zero value takes all.
type Appetite struct {
	// Size, unless zero, is the most that one read should deliver.
	Size int64
	// Blind allows the data to have the right length and any content.
	Blind bool
}

// Handler is the protocol on a socket. The loop calls it; no method of Socket does.
type Handler interface {
	// Wants says how the next bytes are best read. It need not be heeded.
	Wants() Appetite
	// Received must not keep data.
	Received(data []byte)
	// Writable follows WantWrite, and the end of congestion.
	Writable()
	// Ended says that the peer closed the socket (io.EOF) or that it broke. Close is still needed.
	Ended(err error)
}

// Socket is a TCP connection, with or without TLS, that never blocks.
type Socket struct {
	conn    *net.TCPConn
	tls     *tlsLayer
	loop    *Loop
	port    port
	handler Handler
	// backlog is what the port has not taken yet.
	backlog []byte
	written int64
	wanting bool
	closed  bool
}

// Dial connects, and shakes hands if config is not nil. It blocks, so it is called off the loop.
func Dial(ctx context.Context, address string, config *tls.Config) (*Socket, error) {
	dialer := net.Dialer{KeepAlive: -1}
	conn, err := dialer.DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	socket := &Socket{conn: conn.(*net.TCPConn)}
	if config != nil {
		if socket.tls, err = shakeHands(ctx, socket, config); err != nil {
			_ = conn.Close()
			return nil, err
		}
	}
	return socket, nil
}

// RemoteAddr is the address that was reached.
func (s *Socket) RemoteAddr() net.Addr { return s.conn.RemoteAddr() }

// Start hands the socket to loop.
func (s *Socket) Start(loop *Loop, handler Handler) (err error) {
	s.loop, s.handler = loop, handler
	if s.port, err = loop.poller.adopt(s.conn, s); err != nil {
		return err
	}
	if s.tls != nil {
		// The handshake may have read past its own end.
		loop.Post(func() { s.arrived(nil) })
	}
	return nil
}

// Write sends data, and keeps a copy of what cannot go yet.
func (s *Socket) Write(data []byte) {
	switch {
	case s.closed:
	case s.tls != nil:
		s.tls.write(data)
	default:
		s.writeRaw(data)
	}
}

// Congested reports whether earlier writes are still waiting to go.
func (s *Socket) Congested() bool { return len(s.backlog) > 0 }

// WantWrite asks for one call of Writable at the next Flush, so that many messages share a write.
func (s *Socket) WantWrite() {
	if !s.wanting {
		s.wanting = true
		s.loop.wanting = append(s.loop.wanting, s)
	}
}

// Mark returns the present place in what has been written.
func (s *Socket) Mark() int64 { return s.written }

// UnseenSince reports whether the peer is known to have acknowledged nothing after mark.
func (s *Socket) UnseenSince(mark int64) bool {
	return s.written > mark && int64(s.port.unacknowledged()) >= s.written-mark
}

// Close ends the connection in good order.
func (s *Socket) Close() {
	if s.tls != nil && s.port != nil && !s.closed {
		s.tls.sayGoodbye()
	}
	s.close(false)
}

// Abort resets the connection, which frees its port at once.
func (s *Socket) Abort() { s.close(true) }

func (s *Socket) close(reset bool) {
	switch {
	case s.closed:
	case s.port == nil:
		_ = s.conn.Close()
	default:
		s.port.close(reset)
	}
	s.closed, s.backlog = true, nil
}

func (s *Socket) writeRaw(data []byte) {
	if !s.Congested() {
		data = s.offer(data)
	}
	s.backlog = append(s.backlog, data...)
}

// offer returns what the port did not take.
func (s *Socket) offer(data []byte) []byte {
	taken := s.port.write(data)
	s.written += int64(taken)
	return data[taken:]
}

func (s *Socket) drained() {
	if s.closed {
		return
	}
	if s.Congested() {
		s.backlog = s.offer(s.backlog)
	}
	if !s.Congested() {
		s.backlog = nil
		s.handler.Writable()
	}
}

func (s *Socket) wants() Appetite {
	if s.tls != nil {
		return Appetite{}
	}
	return s.handler.Wants()
}

func (s *Socket) arrived(data []byte) {
	switch {
	case s.closed:
	case s.tls != nil:
		s.tls.decrypt(data)
	default:
		s.handler.Received(data)
	}
}

func (s *Socket) ended(err error) {
	if !s.closed {
		s.handler.Ended(err)
	}
}
