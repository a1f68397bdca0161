package engine

import (
	"io"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"golang.org/x/net/http2"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

// script is the server's side of one HTTP/2 connection, for what real servers do only by chance.
type script struct{ *http2.Framer }

func serveScript(t *testing.T, settings []http2.Setting, handle func(script, http2.Frame)) load.Spec {
	spec := serveRaw(t, load.HTTP2, func(conn net.Conn) {
		_, _ = io.CopyN(io.Discard, conn, int64(len(http2.ClientPreface)))
		server := script{http2.NewFramer(conn, conn)}
		_ = server.WriteSettings(settings...)
		for frame, err := server.ReadFrame(); err == nil; frame, err = server.ReadFrame() {
			handle(server, frame)
		}
	})
	spec.Connections, spec.Renewal = 1, load.RenewNever
	return spec
}

func (s script) answer(id uint32) {
	const status200 = 0x88
	_ = s.WriteHeaders(http2.HeadersFrameParam{StreamID: id, EndStream: true, PadLength: 3})
	_ = s.WriteContinuation(id, true, []byte{status200})
}

func onRequest(handle func(script, uint32)) func(script, http2.Frame) {
	return func(server script, frame http2.Frame) {
		if frame.Header().Type == http2.FrameHeaders {
			handle(server, frame.Header().StreamID)
		}
	}
}

func TestGoAwaySendsOnlyUnprocessedStreamsAgain(t *testing.T) {
	t.Parallel()
	var retired atomic.Bool
	spec := serveScript(t, nil, onRequest(func(server script, id uint32) {
		if retired.Load() {
			server.answer(id)
		} else if id == 9 {
			retired.Store(true)
			_ = server.WriteGoAway(3, http2.ErrCodeNo, nil)
			server.answer(1)
			server.answer(3)
		}
	}))
	got := send(t, spec, steady(5, 5*time.Millisecond))
	assert.Equal(t, load.Counts{Succeeded: 5}, got.Totals)
	assert.Equal(t, load.Activity{Connections: 2, Resent: 3}, got.Activity)
}

func TestResetStreams(t *testing.T) {
	t.Parallel()
	for code, want := range map[http2.ErrCode]struct {
		class  load.FailureClass
		resent int64
	}{http2.ErrCodeInternal: {load.Reset, 0}, http2.ErrCodeNo: {load.Reset, 0}, http2.ErrCodeRefusedStream: {load.Refused, maxResends}} {
		spec := serveScript(t, nil, onRequest(func(server script, id uint32) { _ = server.WriteRSTStream(id, code) }))
		got := send(t, spec, steady(1, time.Millisecond))
		assert.Equal(t, map[load.FailureClass]int64{want.class: 1}, got.failures)
		assert.Equal(t, want.resent, got.Activity.Resent)
	}
}

func TestUploadObeysChangedSettingsAndPingIsAnswered(t *testing.T) {
	t.Parallel()
	var allowed, received uint32 = 10, 0
	spec := serveScript(t, []http2.Setting{{ID: http2.SettingInitialWindowSize, Val: allowed}}, func(server script, frame http2.Frame) {
		switch frame := frame.(type) {
		case *http2.DataFrame:
			received += frame.Length
			assert.LessOrEqual(t, received, allowed)
			if frame.StreamEnded() {
				server.answer(frame.StreamID)
			} else {
				_ = server.WritePing(false, [8]byte{7})
			}
		case *http2.PingFrame:
			assert.True(t, frame.IsAck() && frame.Data[0] == 7)
			if allowed += 45; allowed < 100 {
				_ = server.WriteSettings(http2.Setting{ID: http2.SettingInitialWindowSize, Val: allowed})
			} else {
				_ = server.WriteWindowUpdate(1, 45)
			}
		}
	})
	spec.Requests = []load.Request{{Method: "PUT", Body: make([]byte, 100)}}
	assert.Empty(t, try(t, spec).Class)
}

func TestSilentConnectionIsReplaced(t *testing.T) {
	t.Parallel()
	var first atomic.Pointer[http2.Framer]
	spec := serveScript(t, nil, onRequest(func(server script, id uint32) {
		if first.CompareAndSwap(nil, server.Framer); first.Load() != server.Framer {
			server.answer(id)
		}
	}))
	spec.Timeout = 300 * time.Millisecond
	got := send(t, spec, steady(60, 3*time.Second))
	assert.Positive(t, got.failures[load.Timeout])
	assert.Positive(t, got.Totals.Succeeded)
}
