package loop

import (
	"io"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// probe is a socket on a loop of its own, and the other end of it.
type probe struct {
	events *Loop
	socket *Socket
	peer   net.Conn

	received int
	// arrived is when the latest data came, by the loop's account.
	arrived time.Time
	err     error
}

func (p *probe) Received(data []byte) {
	p.received, p.arrived = p.received+len(data), time.Now().Add(-p.events.Waited())
}
func (*probe) Wants() Appetite   { return Appetite{} }
func (*probe) Writable()         {}
func (p *probe) Ended(err error) { p.err = err }

func newProbe(t *testing.T) *probe {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	p := &probe{}
	p.events, err = New()
	require.NoError(t, err)
	t.Cleanup(p.events.Close)
	p.socket, err = Dial(t.Context(), listener.Addr().String(), nil)
	require.NoError(t, err)
	t.Cleanup(p.socket.Close)
	p.peer, err = listener.Accept()
	require.NoError(t, err)
	t.Cleanup(func() { _ = p.peer.Close() })
	require.NoError(t, p.socket.Start(p.events, p))
	return p
}

func TestCloseThatCrossedARequestIsToldFromOneThatFollowedIt(t *testing.T) {
	for _, crossed := range []bool{true, false} {
		p := newProbe(t)
		if crossed {
			require.NoError(t, p.peer.Close())
		}
		p.socket.Write([]byte("request"))
		if !crossed {
			_, err := io.ReadFull(p.peer, make([]byte, len("request")))
			require.NoError(t, err)
			require.NoError(t, p.peer.Close())
		}
		for p.err == nil {
			p.events.Wait(time.Second)
		}
		require.ErrorIs(t, p.err, io.EOF)
		require.Equal(t, crossed, p.socket.UnseenSince(0))
	}
}

func TestADozeIsNotAddedToTheTimeOfArrival(t *testing.T) {
	const doze = 20 * time.Millisecond
	p, stamped := newProbe(t), false
	// The kernel takes a moment to begin stamping, and a signal may cut a doze short.
	for try := 0; try < 500 && !stamped; try++ {
		written := time.Now()
		_, err := p.peer.Write([]byte{0})
		require.NoError(t, err)
		for p.received <= try {
			p.events.Doze(doze)
		}
		assert.False(t, p.arrived.Before(written))
		stamped = time.Since(p.arrived) > doze/4 && p.arrived.Sub(written) < doze/4
	}
	assert.True(t, stamped)
	assert.Zero(t, p.events.Waited(), "outside a handler")
}

func TestMoreThanOneBufferIsReadWithNoFurtherArrival(t *testing.T) {
	p := newProbe(t)
	require.NoError(t, unix.SetsockoptInt(p.socket.port.(*epollPort).fd, unix.SOL_SOCKET, unix.SO_RCVBUF, 4*readSize))
	const size = readSize + 1000
	_, err := p.peer.Write(make([]byte, size))
	require.NoError(t, err)
	for deadline := time.Now().Add(time.Minute); p.received < size && time.Now().Before(deadline); {
		time.Sleep(50 * time.Millisecond)
		p.events.Wait(0)
	}
	assert.Equal(t, size, p.received)
}
