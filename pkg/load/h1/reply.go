package h1

import (
	"bytes"
	"errors"
	"net/http"
	"strconv"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/loop"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/wire"
)

var (
	errNotHTTP  = errors.New("the reply is not HTTP/1.1")
	errBadChunk = errors.New("the reply's chunked body is not valid")
)

type state uint8

const (
	inHead state = iota
	inBody
	inBodyUntilClose
	inChunkSize
	inChunk
	afterChunk
	inTrailers
	complete
)

// reply follows one reply as its bytes arrive, in pieces of any size, and keeps none of its body.
type reply struct {
	heads   *headParser
	request *wire.Request

	state state
	begun bool
	head  head
	// left is what remains of the body or chunk.
	left int64
	// partial is the start of a head or line whose end has not come.
	partial []byte
}

// feed takes in data, and returns what lies beyond the end of the reply.
func (r *reply) feed(data []byte) (rest []byte, err error) {
	r.begun = true
	for len(data) > 0 && r.state != complete && err == nil {
		switch r.state {
		case inHead:
			data, err = r.readHead(data)
		case inBody:
			data = r.skip(data, complete)
		case inChunk:
			data = r.skip(data, afterChunk)
		case inBodyUntilClose:
			data = nil
		default:
			data, err = r.readLine(data)
		}
	}
	return data, err
}

// wants skips the bodies that cost more to copy than another read does. If the latest reply had one,
// it takes this head with little of what follows.
func (r *reply) wants() loop.Appetite {
	const worthSkipping, roomyHead = 16 << 10, 1 << 10
	switch {
	case r.state == inBodyUntilClose:
		return loop.Appetite{Blind: true}
	case (r.state == inBody || r.state == inChunk) && r.left >= worthSkipping:
		return loop.Appetite{Size: r.left, Blind: true}
	case !r.begun && r.heads.latest.length >= worthSkipping+roomyHead:
		return loop.Appetite{Size: int64(len(r.heads.text)) + roomyHead}
	}
	return loop.Appetite{}
}

func (r *reply) readHead(data []byte) ([]byte, error) {
	searched := len(r.partial)
	if searched > 0 {
		r.partial = append(r.partial, data...)
		data = r.partial
	}
	length := r.heads.repeated(data)
	if length == 0 {
		const start = "HTTP/1."
		if known := min(len(data), len(start)); string(data[:known]) != start[:known] {
			return nil, errNotHTTP
		}
		if length = headLength(data, searched); length == 0 {
			if searched > 0 {
				data = nil
			}
			return nil, r.keep(data)
		}
		if err := r.heads.parse(data[:length]); err != nil {
			return nil, err
		}
	}
	r.partial, r.head = nil, r.heads.latest
	r.state, r.left = r.stateAfterHead(), int64(r.head.length)
	return data[length:], nil
}

func (r *reply) stateAfterHead() state {
	switch status := r.head.status; {
	case status < http.StatusOK:
		return inHead
	case r.request.Bodiless(status), r.head.length == 0:
		return complete
	case r.head.length == chunked:
		return inChunkSize
	case r.head.length == untilClose:
		return inBodyUntilClose
	}
	return inBody
}

func (r *reply) skip(data []byte, next state) []byte {
	size := min(r.left, int64(len(data)))
	if r.left -= size; r.left == 0 {
		r.state = next
	}
	return data[size:]
}

func (r *reply) readLine(data []byte) ([]byte, error) {
	line, rest, whole := bytes.Cut(data, []byte("\n"))
	if !whole {
		return nil, r.keep(data)
	}
	if len(r.partial) > 0 {
		line, r.partial = append(r.partial, line...), nil
	}
	line = bytes.TrimSuffix(line, []byte("\r"))
	switch {
	case r.state == inChunkSize:
		digits, _, _ := bytes.Cut(line, []byte(";"))
		size, err := strconv.ParseUint(string(bytes.TrimSpace(digits)), 16, 63)
		if err != nil {
			return nil, errBadChunk
		}
		if r.state, r.left = inChunk, int64(size); size == 0 {
			r.state = inTrailers
		}
	case r.state == afterChunk && len(line) > 0:
		return nil, errBadChunk
	case r.state == afterChunk:
		r.state = inChunkSize
	case len(line) == 0:
		r.state = complete
	}
	return rest, nil
}

func (r *reply) keep(data []byte) error {
	if r.partial = append(r.partial, data...); len(r.partial) > wire.MaxReplyHeader {
		return wire.ErrLongHeaders
	}
	return nil
}
