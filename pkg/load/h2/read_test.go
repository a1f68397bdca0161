package h2

import (
	"bytes"
	"net"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/net/http2"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/loop"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/wire"
)

// witness is both the owner of a connection and its calls.
type witness struct{ events []int }

func (w *witness) Allow(calls int)             { w.events = append(w.events, calls) }
func (w *witness) Full()                       {}
func (w *witness) Drain()                      { w.events = append(w.events, -1) }
func (w *witness) Lost(wire.Outcome)           { w.events = append(w.events, -2) }
func (w *witness) Request() int                { return 0 }
func (w *witness) Finish(outcome wire.Outcome) { w.events = append(w.events, outcome.Code) }

func FuzzFramesMeanTheSameHoweverTheyAreSplit(f *testing.F) {
	var seed bytes.Buffer
	framer := http2.NewFramer(&seed, nil)
	_ = framer.WriteSettings(http2.Setting{ID: http2.SettingMaxConcurrentStreams, Val: 3})
	_ = framer.WriteHeaders(http2.HeadersFrameParam{StreamID: 1})
	_ = framer.WriteContinuation(1, true, []byte{0x88})
	_ = framer.WriteDataPadded(1, true, []byte("ok"), make([]byte, 3))
	_ = framer.WritePing(false, [8]byte{})
	_ = framer.WriteWindowUpdate(3, 9)
	_ = framer.WriteRSTStream(3, http2.ErrCodeRefusedStream)
	_ = framer.WriteGoAway(1, http2.ErrCodeNo, nil)
	f.Add(seed.Bytes(), uint8(0))
	f.Add(seed.Bytes(), uint8(10))

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(f, err)
	defer listener.Close()
	feed := func(t *testing.T, frames []byte, size int) []int {
		events, seen := loop.NewPortable(), &witness{}
		defer events.Close()
		dialled, err := New([]wire.Request{{Body: []byte("text")}}, nil, nil).Dial(t.Context(), listener.Addr().String())
		require.NoError(t, err)
		peer, err := listener.Accept()
		require.NoError(t, err)
		defer peer.Close()
		c := dialled.(*conn)
		defer c.socket.Abort()
		require.NoError(t, c.Start(events, seen))
		for range 3 {
			c.Send(seen)
		}
		for piece := range slices.Chunk(frames, size) {
			c.Received(piece)
		}
		return seen.events
	}
	f.Fuzz(func(t *testing.T, frames []byte, size uint8) {
		require.Equal(t, feed(t, frames, len(frames)+1), feed(t, frames, int(size)+1))
	})
}
