package h2

import (
	"bytes"
	"errors"
	"io"
	"net"
	"time"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/loop"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/wire"
)

// What holds until SETTINGS say otherwise (RFC 9113, section 6.5.2).
const (
	defaultWindow    = 65535
	defaultFrameSize = 16 << 10
	defaultTableSize = 4096
)

const (
	// receiveWindow can be large because bodies are dropped as they come.
	receiveWindow = 16 << 20
	// lastStreamID leaves room below the protocol's limit for the calls of one more release.
	lastStreamID = 1 << 30
	// pingPatience is how long a connection on which a call timed out may ignore a PING.
	pingPatience = time.Second
)

// stream is one call.
type stream struct {
	call  wire.Call
	reply wire.Reply
	// body is the start of the reply's body, if a Judge wants it.
	body []byte
	// unsent is the rest of the request's body, of which window may go now.
	unsent []byte
	window int64
	// unreturned is how much of the receive window has been used since it was last given back.
	unreturned uint32
	// mark is a place in the socket's output at or before the start of the request.
	mark int64
}

// conn writes to out, which cannot fail, with values that are valid. So it ignores the errors of its writes.
type conn struct {
	protocol *Protocol
	socket   *loop.Socket
	owner    wire.Owner
	framer   *http2.Framer
	closed   bool

	streams map[uint32]*stream
	nextID  uint32

	out   bytes.Buffer
	heads headEncoder
	// uploads are the streams that have some body left to send, oldest first.
	uploads              []uint32
	window, streamWindow int64
	// acks counts the answers to PING and SETTINGS that are in out.
	acks int

	frame bytes.Reader
	// partial is the start of a frame whose end has not come.
	partial []byte
	decoder *hpack.Decoder
	// block is the header block that is being decoded.
	block      headerBlock
	unreturned uint32
	settled    bool
	// pinged is when a PING was sent, if nothing has come since.
	pinged time.Time
}

func newConn(protocol *Protocol, socket *loop.Socket) *conn {
	c := &conn{
		protocol: protocol, socket: socket, streams: map[uint32]*stream{}, nextID: 1,
		window: defaultWindow, streamWindow: defaultWindow,
	}
	c.heads.init(protocol.fields)
	c.framer = http2.NewFramer(&c.out, &c.frame)
	c.framer.SetReuseFrames()
	c.decoder = hpack.NewDecoder(defaultTableSize, c.onField)
	c.decoder.SetMaxStringLength(wire.MaxReplyHeader)
	return c
}

func (c *conn) RemoteAddr() net.Addr { return c.socket.RemoteAddr() }

// Start sends the preface. Calls wait for the server's SETTINGS, so that none exceeds its limits.
func (c *conn) Start(events *loop.Loop, owner wire.Owner) error {
	c.owner = owner
	if err := c.socket.Start(events, c); err != nil {
		return err
	}
	c.out.WriteString(http2.ClientPreface)
	_ = c.framer.WriteSettings(
		http2.Setting{ID: http2.SettingEnablePush, Val: 0},
		http2.Setting{ID: http2.SettingInitialWindowSize, Val: receiveWindow},
		http2.Setting{ID: http2.SettingMaxHeaderListSize, Val: wire.MaxReplyHeader},
	)
	_ = c.framer.WriteWindowUpdate(0, receiveWindow-defaultWindow)
	c.socket.WantWrite()
	return nil
}

func (c *conn) Cancel(id uint32) {
	c.reset(id, http2.ErrCodeCancel)
	c.forget(id)
	// A pod that vanished sends no reset, and would swallow its share of the load for minutes.
	if c.pinged.IsZero() {
		c.pinged = time.Now()
		_ = c.framer.WritePing(false, [8]byte{})
	} else if time.Since(c.pinged) > pingPatience {
		c.owner.Drain()
	}
}

func (c *conn) Close() {
	if c.closed {
		return
	}
	c.closed = true
	if c.settled && !c.socket.Congested() {
		_ = c.framer.WriteGoAway(0, http2.ErrCodeNo, nil)
		c.socket.Write(c.out.Bytes())
	}
	c.socket.Close()
}

func (c *conn) Ended(err error) {
	outcome := wire.Broken(err)
	c.closed = true
	if errors.Is(err, io.EOF) && c.settled {
		// The server closed while these were on their way there.
		c.turnAway(func(_ uint32, s *stream) bool {
			return s.mark > 0 && s.reply.Status == 0 && c.socket.UnseenSince(s.mark)
		}, wire.Outcome{Class: outcome.Class, Err: outcome.Err, Unprocessed: true})
	}
	c.socket.Close()
	c.owner.Lost(outcome)
}

// fail ends a connection whose server broke the protocol.
func (c *conn) fail(err error) {
	c.closed = true
	c.socket.Abort()
	c.owner.Lost(wire.Malformed(err))
}

func (c *conn) reset(id uint32, code http2.ErrCode) {
	_ = c.framer.WriteRSTStream(id, code)
	c.socket.WantWrite()
}

func (c *conn) finish(id uint32, s *stream, outcome wire.Outcome) {
	call := s.call
	c.forget(id)
	call.Finish(outcome)
}

func (c *conn) forget(id uint32) {
	s := c.streams[id]
	delete(c.streams, id)
	*s = stream{body: s.body[:0]}
	c.protocol.spare = append(c.protocol.spare, s)
}
