package h3

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"github.com/quic-go/qpack"
	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/quicvarint"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/wire"
)

const (
	// smallRequest is a size that quic-go takes without waiting for the server.
	smallRequest = 1200
	// readAhead holds the whole of a small reply.
	readAhead = 256
)

// malformed is an error in what the server sent, not in the connection.
type malformed struct{ error }

// roundTrip blocks until the reply has ended or the stream is cancelled.
func (p *Protocol) roundTrip(stream *quic.Stream, request int) wire.Outcome {
	// A failed write shows when reading, after any reply that came early.
	send := func() {
		if _, err := stream.Write(p.framed[request]); err == nil {
			_ = stream.Close()
		}
	}
	if len(p.framed[request]) <= smallRequest {
		send()
	} else {
		go send()
	}
	var reply wire.Reply
	err := readReply(bufio.NewReaderSize(stream, readAhead), &reply)
	if err == nil {
		return reply.Outcome(&p.requests[request])
	}
	if reset := (*quic.StreamError)(nil); errors.As(err, &reset) && reset.Remote && reset.ErrorCode == codeRejected {
		return wire.TurnedAway()
	}
	if errors.As(err, &malformed{}) {
		return wire.Malformed(err)
	}
	return wire.Broken(explain(err))
}

func readReply(stream *bufio.Reader, reply *wire.Reply) error {
	for {
		kind, length, err := readFrameHeader(stream)
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
		case kind == frameHeaders:
			err = readFields(stream, length, reply)
		default:
			err = skip(stream, length)
		}
		if err != nil {
			return err
		}
		if kind == frameData {
			reply.Length += int64(length)
		}
	}
}

// readFrameHeader returns io.EOF only if the stream ended between frames.
func readFrameHeader(stream *bufio.Reader) (kind, length uint64, err error) {
	if _, err = stream.Peek(1); err != nil {
		return 0, 0, err
	}
	if kind, err = quicvarint.Read(stream); err == nil {
		length, err = quicvarint.Read(stream)
	}
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return kind, length, err
}

func readFields(stream io.Reader, length uint64, reply *wire.Reply) error {
	if length > wire.MaxReplyHeader {
		return malformed{wire.ErrLongHeaders}
	}
	block := make([]byte, length)
	if _, err := io.ReadFull(stream, block); err != nil {
		return err
	}
	for next := qpack.NewDecoder().Decode(block); ; {
		field, err := next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return malformed{fmt.Errorf("the reply's headers cannot be decompressed: %w", err)}
		}
		reply.Field(field.Name, field.Value)
	}
}

func skip(stream *bufio.Reader, length uint64) (err error) {
	if length <= uint64(stream.Buffered()) {
		_, err = stream.Discard(int(length))
	} else {
		_, err = io.CopyN(io.Discard, stream, int64(length))
	}
	return err
}
