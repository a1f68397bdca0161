package h2

import (
	"errors"
	"fmt"
	"time"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/loop"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/wire"
)

const frameHeaderSize = 9

var (
	errNotHTTP2 = errors.New("the reply is not HTTP/2")
	errBigFrame = errors.New("the server sent a frame larger than it may")
	errPush     = errors.New("the server pushed a stream, though it was told not to")
)

// headerBlock is a head or trailers, which may span frames.
type headerBlock struct {
	// stream is nil if the call is over. The block is still decoded, to keep the table in step.
	stream     *stream
	endsStream bool
	size       int
}

// Wants takes all, as frames are too short for skipping them to pay.
func (c *conn) Wants() loop.Appetite { return loop.Appetite{} }

// Received hands the Framer one whole frame at a time, so that it never has to wait.
func (c *conn) Received(data []byte) {
	c.pinged = time.Time{}
	for len(data) > 0 && !c.closed {
		var frame []byte
		var err error
		if frame, data, err = c.cutFrame(data); frame != nil {
			err = c.onFrame(frame)
		}
		if err != nil && !c.settled {
			err = errNotHTTP2
		}
		if err != nil {
			c.fail(err)
		}
	}
}

// cutFrame takes from data up to the end of a frame, which it returns if that end has come.
func (c *conn) cutFrame(data []byte) (frame, rest []byte, err error) {
	if len(c.partial) == 0 {
		if size := frameSize(data); size <= len(data) && size <= frameHeaderSize+defaultFrameSize {
			return data[:size], data[size:], nil
		}
	}
	taken := min(frameSize(c.partial)-len(c.partial), len(data))
	c.partial = append(c.partial, data[:taken]...)
	switch size := frameSize(c.partial); {
	case size > frameHeaderSize+defaultFrameSize:
		return nil, nil, errBigFrame
	case size == len(c.partial):
		frame, c.partial = c.partial, c.partial[:0]
	}
	return frame, data[taken:], nil
}

// frameSize is the size of the frame that start begins, as far as start can tell.
func frameSize(start []byte) int {
	if len(start) < frameHeaderSize {
		return frameHeaderSize
	}
	return frameHeaderSize + (int(start[0])<<16 | int(start[1])<<8 | int(start[2]))
}

func (c *conn) onFrame(raw []byte) error {
	c.frame.Reset(raw)
	frame, err := c.framer.ReadFrame()
	if err != nil {
		return fmt.Errorf("the server sent a bad frame: %w", err)
	}
	if !c.settled && frame.Header().Type != http2.FrameSettings {
		return errNotHTTP2
	}
	switch frame := frame.(type) {
	case *http2.DataFrame:
		c.onData(frame)
	case *http2.HeadersFrame:
		c.block = headerBlock{stream: c.streams[frame.StreamID], endsStream: frame.StreamEnded()}
		return c.onFragment(frame.StreamID, frame.HeaderBlockFragment(), frame.HeadersEnded())
	case *http2.ContinuationFrame:
		c.block.stream = c.streams[frame.StreamID]
		return c.onFragment(frame.StreamID, frame.HeaderBlockFragment(), frame.HeadersEnded())
	case *http2.SettingsFrame:
		return c.onSettings(frame)
	case *http2.PingFrame:
		return c.onPing(frame)
	case *http2.WindowUpdateFrame:
		c.onWindowUpdate(frame)
	case *http2.RSTStreamFrame:
		c.onReset(frame)
	case *http2.GoAwayFrame:
		c.onGoAway(frame)
	case *http2.PushPromiseFrame:
		return errPush
	}
	return nil
}

func (c *conn) onFragment(id uint32, fragment []byte, last bool) error {
	if c.block.size += len(fragment); c.block.size > wire.MaxReplyHeader {
		return wire.ErrLongHeaders
	}
	_, err := c.decoder.Write(fragment)
	if err == nil && last {
		err = c.decoder.Close()
	}
	if err != nil {
		return fmt.Errorf("the reply's headers cannot be decompressed: %w", err)
	}
	if last && c.block.endsStream && c.block.stream != nil {
		c.onEnd(id, c.block.stream)
	}
	return nil
}

func (c *conn) onField(field hpack.HeaderField) {
	if c.block.stream != nil {
		c.block.stream.reply.Field(field.Name, field.Value)
	}
}

func (c *conn) onData(frame *http2.DataFrame) {
	c.returnWindow(0, &c.unreturned, frame.Length)
	s := c.streams[frame.StreamID]
	if s == nil {
		return
	}
	data := frame.Data()
	s.reply.Length += int64(len(data))
	s.body = append(s.body, data[:min(len(data), c.protocol.keep-len(s.body))]...)
	if frame.StreamEnded() {
		c.onEnd(frame.StreamID, s)
	} else {
		c.returnWindow(frame.StreamID, &s.unreturned, frame.Length)
	}
}

func (c *conn) returnWindow(id uint32, unreturned *uint32, used uint32) {
	if *unreturned += used; *unreturned >= receiveWindow/4 {
		_ = c.framer.WriteWindowUpdate(id, *unreturned)
		*unreturned = 0
		c.socket.WantWrite()
	}
}

func (c *conn) onEnd(id uint32, s *stream) {
	if len(s.unsent) > 0 {
		// The reply came early. The stream counts toward the server's limit until both sides end it.
		c.reset(id, http2.ErrCodeCancel)
	}
	c.finish(id, s, c.protocol.outcome(s))
}
