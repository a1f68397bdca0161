package h1

import (
	"errors"
	"io"
	"net"
	"net/http"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/loop"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/wire"
)

type conn struct {
	protocol *Protocol
	socket   *loop.Socket
	owner    wire.Owner

	call  wire.Call
	reply reply
	// unwritten is the rest of the request, and mark the place where it began.
	unwritten []byte
	mark      int64
	last      bool
}

func (c *conn) RemoteAddr() net.Addr { return c.socket.RemoteAddr() }

func (c *conn) Start(events *loop.Loop, owner wire.Owner) error {
	c.owner = owner
	if err := c.socket.Start(events, c); err != nil {
		return err
	}
	owner.Allow(1)
	return nil
}

func (c *conn) Send(call wire.Call) uint32 {
	request := &c.protocol.requests[call.Request()]
	c.call, c.unwritten, c.last, c.mark = call, request.text, request.last, c.socket.Mark()
	c.reply = reply{heads: c.protocol.heads, request: &request.Request}
	c.Writable()
	return 0
}

func (c *conn) Cancel(uint32) {
	c.socket.Abort()
	c.owner.Drain()
}

func (c *conn) Close() { c.socket.Close() }

func (c *conn) Writable() {
	for len(c.unwritten) > 0 && !c.socket.Congested() {
		size := min(len(c.unwritten), loop.WriteSize)
		c.socket.Write(c.unwritten[:size])
		c.unwritten = c.unwritten[size:]
	}
}

func (c *conn) Wants() loop.Appetite {
	if c.call == nil {
		return loop.Appetite{}
	}
	return c.reply.wants()
}

func (c *conn) Received(data []byte) {
	if c.call == nil {
		// Some servers say 408 as they close an idle connection.
		c.owner.Drain()
		return
	}
	rest, err := c.reply.feed(data)
	switch {
	case err != nil:
		c.socket.Abort()
		c.owner.Lost(wire.Malformed(err))
	case c.reply.state == complete:
		// A reply that came early leaves part of the request unsent, and the connection useless.
		early := len(c.unwritten) > 0 || c.socket.Congested() && c.reply.head.status >= http.StatusBadRequest
		c.finish(c.last || c.reply.head.last || early || len(rest) > 0)
	}
}

func (c *conn) Ended(err error) {
	closed := errors.Is(err, io.EOF)
	if c.call != nil && closed && c.reply.state == inBodyUntilClose {
		c.finish(true)
		return
	}
	outcome := wire.Broken(err)
	if c.call != nil && closed && c.mark > 0 && !c.reply.begun && c.socket.UnseenSince(c.mark) {
		// The server closed an idle connection while the request was on its way there.
		outcome.Unprocessed = true
	}
	c.owner.Lost(outcome)
}

func (c *conn) finish(last bool) {
	call := c.call
	c.call = nil
	if last {
		c.owner.Drain()
	}
	call.Finish(wire.Replied(c.reply.head.status, c.reply.head.location))
}
