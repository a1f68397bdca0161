package h2

import (
	"bytes"
	"slices"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/loop"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/wire"
)

func (c *conn) Send(call wire.Call) uint32 {
	id, s := c.nextID, c.protocol.newStream()
	c.nextID += 2
	s.call, s.unsent, s.window, s.mark = call, c.protocol.requests[call.Request()].Body, c.streamWindow, c.socket.Mark()
	c.streams[id] = s

	block := c.heads.encode(call.Request())
	size := min(len(block), defaultFrameSize)
	_ = c.framer.WriteHeaders(http2.HeadersFrameParam{
		StreamID: id, BlockFragment: block[:size], EndHeaders: size == len(block), EndStream: len(s.unsent) == 0,
	})
	for block = block[size:]; len(block) > 0; block = block[size:] {
		size = min(len(block), defaultFrameSize)
		_ = c.framer.WriteContinuation(id, size == len(block), block[:size])
	}
	// Earlier bodies go first, or under a tight window none would ever be complete.
	if len(s.unsent) > 0 && (len(c.uploads) > 0 || !c.upload(id, s)) {
		c.uploads = append(c.uploads, id)
	}
	c.socket.WantWrite()
	return id
}

// upload frames as much of a body as the windows and the buffer allow, and reports whether that was all.
func (c *conn) upload(id uint32, s *stream) bool {
	for len(s.unsent) > 0 && c.out.Len() < loop.WriteSize {
		size := min(int64(len(s.unsent)), defaultFrameSize, s.window, c.window)
		if size <= 0 {
			break
		}
		_ = c.framer.WriteData(id, size == int64(len(s.unsent)), s.unsent[:size])
		s.unsent = s.unsent[size:]
		s.window -= size
		c.window -= size
	}
	return len(s.unsent) == 0
}

func (c *conn) Writable() {
	for !c.socket.Congested() {
		c.uploads = slices.DeleteFunc(c.uploads, func(id uint32) bool {
			s := c.streams[id]
			return s == nil || c.upload(id, s)
		})
		if c.out.Len() == 0 {
			break
		}
		c.socket.Write(c.out.Bytes())
		c.out.Reset()
		c.acks = 0
	}
	if c.nextID > lastStreamID {
		c.owner.Drain()
	}
}

// headEncoder compresses the heads of one connection's requests.
type headEncoder struct {
	fields  [][]hpack.HeaderField
	encoder *hpack.Encoder
	block   bytes.Buffer
	// repeatable is the request whose block can be sent again as it is, or -1.
	repeatable int
}

func (h *headEncoder) init(fields [][]hpack.HeaderField) {
	h.fields, h.encoder, h.repeatable = fields, hpack.NewEncoder(&h.block), -1
}

func (h *headEncoder) encode(request int) []byte {
	if request == h.repeatable {
		return h.block.Bytes()
	}
	h.block.Reset()
	for _, field := range h.fields[request] {
		_ = h.encoder.WriteField(field) // A bytes.Buffer takes every write.
	}
	// A block of nothing but one-byte references leaves the table as it was (RFC 7541, section 6.1).
	h.repeatable = request
	if slices.ContainsFunc(h.block.Bytes(), func(b byte) bool { return b < 0x80 || b == 0xff }) {
		h.repeatable = -1
	}
	return h.block.Bytes()
}

func (h *headEncoder) resizeTable(size uint32) {
	h.encoder.SetMaxDynamicTableSize(size)
	h.repeatable = -1
}
