package loop

import (
	"io"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

type ending struct{ err error }

func (*ending) Received([]byte)   {}
func (*ending) Writable()         {}
func (e *ending) Ended(err error) { e.err = err }

func TestCloseThatCrossedARequestIsToldFromOneThatFollowedIt(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	events, err := New()
	require.NoError(t, err)
	defer events.Close()
	for _, crossed := range []bool{true, false} {
		socket, err := Dial(t.Context(), listener.Addr().String(), nil)
		require.NoError(t, err)
		peer, err := listener.Accept()
		require.NoError(t, err)
		var handler ending
		require.NoError(t, socket.Start(events, &handler))

		if crossed {
			require.NoError(t, peer.Close())
		}
		socket.Write([]byte("request"))
		if !crossed {
			_, err := io.ReadFull(peer, make([]byte, len("request")))
			require.NoError(t, err)
			require.NoError(t, peer.Close())
		}
		for handler.err == nil {
			events.Wait(time.Second)
		}
		require.ErrorIs(t, handler.err, io.EOF)
		require.Equal(t, crossed, socket.UnseenSince(0))
		socket.Close()
	}
}
