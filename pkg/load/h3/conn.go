package h3

import (
	"bufio"
	"context"
	"errors"
	"io"
	"maps"
	"net"
	"slices"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/quicvarint"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/loop"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/wire"
)

// conn is used on the loop. quic-go blocks, so goroutines do the waiting and post what they learn.
type conn struct {
	protocol *Protocol
	socket   *socket
	session  *quic.Conn
	events   *loop.Loop
	owner    wire.Owner
	closed   bool

	// next is opened ahead of its call, since failing to open one is the only sign of the server's limit.
	next   *quic.Stream
	calls  map[uint32]*exchange
	number uint32
}

// exchange is one call.
type exchange struct {
	call   wire.Call
	stream *quic.Stream
}

func (c *conn) RemoteAddr() net.Addr { return c.session.RemoteAddr() }

func (c *conn) Start(events *loop.Loop, owner wire.Owner) error {
	c.events, c.owner = events, owner
	go c.acceptStreams()
	go c.awaitStream()
	return nil
}

// post runs task on the loop, unless the connection has been closed by then.
func (c *conn) post(task func()) {
	c.events.Post(func() {
		if !c.closed {
			task()
		}
	})
}

func (c *conn) awaitStream() {
	// If this fails, the connection is over, which acceptStreams reports.
	if stream, err := c.session.OpenStreamSync(c.session.Context()); err == nil {
		c.post(func() {
			c.next = stream
			c.owner.Allow(streams)
		})
	}
}

func (c *conn) Send(call wire.Call) uint32 {
	c.number++
	number, stream, request := c.number, c.next, call.Request()
	c.calls[number] = &exchange{call: call, stream: stream}
	go func() {
		outcome := c.protocol.roundTrip(stream, request)
		c.post(func() { c.finish(number, outcome) })
	}()
	var err error
	if c.next, err = c.session.OpenStream(); err != nil {
		c.owner.Full()
		go c.awaitStream()
	}
	return number
}

func (c *conn) finish(number uint32, outcome wire.Outcome) {
	if exchange := c.calls[number]; exchange != nil {
		c.Cancel(number)
		exchange.call.Finish(outcome)
	}
}

// Cancel does nothing to a stream that has ended in both directions.
func (c *conn) Cancel(number uint32) {
	stream := c.calls[number].stream
	delete(c.calls, number)
	stream.CancelRead(codeCancelled)
	stream.CancelWrite(codeCancelled)
}

func (c *conn) Close() {
	c.closed = true
	_ = c.session.CloseWithError(codeNoError, "")
	_ = c.socket.Close()
}

func (c *conn) acceptStreams() {
	for {
		stream, err := c.session.AcceptUniStream(c.session.Context())
		if err != nil {
			break
		}
		go c.readControl(stream)
	}
	c.post(func() {
		// Each call reports its own end, as its reply may have come just before the connection's.
		if len(c.calls) > 0 {
			c.owner.Drain()
		} else {
			c.owner.Lost(wire.Broken(explain(context.Cause(c.session.Context()))))
		}
	})
}

// readControl looks for GOAWAY. The server's other streams, and its settings, are of no use without a dynamic table.
func (c *conn) readControl(stream *quic.ReceiveStream) {
	reader := bufio.NewReaderSize(stream, readAhead)
	kind, err := quicvarint.Read(reader)
	if kind != controlStream {
		_, _ = io.Copy(io.Discard, stream)
		return
	}
	for err == nil {
		var length uint64
		if kind, length, err = readFrameHeader(reader); kind != frameGoAway {
			err = errors.Join(err, skip(reader, length))
			continue
		}
		var first uint64
		if first, err = quicvarint.Read(reader); err == nil {
			c.post(func() { c.goAway(quic.StreamID(first)) })
		}
	}
}

// goAway ends the calls from stream first on, which the server will not process.
func (c *conn) goAway(first quic.StreamID) {
	outcome := wire.TurnedAway()
	outcome.Handover = first > 0
	c.owner.Drain()
	for _, number := range slices.Sorted(maps.Keys(c.calls)) {
		if c.calls[number].stream.StreamID() >= first {
			c.finish(number, outcome)
		}
	}
}
