package h3

import (
	"context"
	"errors"
	"net"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/loop"
)

// socket is a connected UDP socket as quic-go wants one. Being connected, it learns at once that
// nothing listens on a port, which quic-go's own socket would take for a slow handshake.
type socket struct {
	conn   *net.UDPConn
	remote net.Addr
	// heard is set by the server's first packet. From then on, an ICMP error is ignored: the system
	// reports it ahead of replies that came before it.
	heard atomic.Bool
}

// dialSocket prefers IPv4, as a family where nothing listens cannot be tried and dropped as in TCP.
func dialSocket(ctx context.Context, address string) (*socket, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	found, err := net.DefaultResolver.LookupIPAddr(ctx, host)
	if err != nil {
		return nil, err
	}
	first := max(0, slices.IndexFunc(found, func(ip net.IPAddr) bool { return ip.IP.To4() != nil }))
	conn, err := net.Dial("udp", net.JoinHostPort(found[first].String(), port))
	if err != nil {
		return nil, err
	}
	return &socket{conn: conn.(*net.UDPConn), remote: conn.RemoteAddr()}, nil
}

func (s *socket) ReadFrom(packet []byte) (int, net.Addr, error) {
	for {
		n, err := loop.ReadPacket(s.conn, packet)
		if err == nil {
			s.heard.Store(true)
		}
		if !s.ignores(err) {
			return n, s.remote, err
		}
	}
}

func (s *socket) WriteTo(packet []byte, _ net.Addr) (int, error) {
	if _, err := loop.WritePacket(s.conn, packet); err != nil && !s.ignores(err) {
		return 0, err
	}
	return len(packet), nil
}

func (s *socket) ignores(err error) bool {
	return err != nil && s.heard.Load() && errors.As(err, new(*os.SyscallError))
}

func (s *socket) Close() error                        { return s.conn.Close() }
func (s *socket) LocalAddr() net.Addr                 { return s.conn.LocalAddr() }
func (s *socket) SetDeadline(at time.Time) error      { return s.conn.SetDeadline(at) }
func (s *socket) SetReadDeadline(at time.Time) error  { return s.conn.SetReadDeadline(at) }
func (s *socket) SetWriteDeadline(at time.Time) error { return s.conn.SetWriteDeadline(at) }

// SetReadBuffer and SetWriteBuffer take what the system allows. Without them, or if they fail, quic-go
// advises the user on stderr to tune the kernel.
func (s *socket) SetReadBuffer(size int) error {
	_ = s.conn.SetReadBuffer(size)
	return nil
}

func (s *socket) SetWriteBuffer(size int) error {
	_ = s.conn.SetWriteBuffer(size)
	return nil
}
