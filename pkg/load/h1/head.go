package h1

import (
	"bufio"
	"bytes"
	"errors"
	"net/http"

	"github.com/valyala/fasthttp"
)

// The lengths that fasthttp gives a body that has no Content-Length.
const (
	chunked    = -1
	untilClose = -2
)

var errBadHead = errors.New("the reply's status line or headers are not valid HTTP/1.1")

// head is what the status line and headers of a reply say.
type head struct {
	status   int
	length   int
	location string
	// last is set if the server will close the connection.
	last bool
}

// headParser is shared by the connections of a loop. It remembers the latest head, since most
// servers repeat theirs byte for byte until the date changes.
type headParser struct {
	text   []byte
	latest head

	source   bytes.Reader
	buffered *bufio.Reader
	header   fasthttp.ResponseHeader
}

func newHeadParser() *headParser { return &headParser{buffered: bufio.NewReader(nil)} }

// repeated returns the length of the latest head if data starts with it, or else 0.
func (p *headParser) repeated(data []byte) int {
	if bytes.HasPrefix(data, p.text) {
		return len(p.text)
	}
	return 0
}

// parse makes text, which is one whole head, the latest.
func (p *headParser) parse(text []byte) error {
	if p.buffered.Size() < len(text) {
		p.buffered = bufio.NewReaderSize(nil, 2*len(text))
	}
	parsed, ok := p.parseQuickly(text)
	if !ok {
		parsed, ok = p.parseLeniently(text)
	}
	if !ok || parsed.status < http.StatusContinue || parsed.status == http.StatusSwitchingProtocols {
		// The parsers' own errors quote the reply, which may echo the request's secrets.
		return errBadHead
	}
	p.text, p.latest = append(p.text[:0], text...), parsed
	return nil
}

func (p *headParser) reading(text []byte) *bufio.Reader {
	p.source.Reset(text)
	p.buffered.Reset(&p.source)
	return p.buffered
}

func (p *headParser) parseQuickly(text []byte) (head, bool) {
	if p.header.Read(p.reading(text)) != nil {
		return head{}, false
	}
	parsed := head{status: p.header.StatusCode(), length: p.header.ContentLength(), last: p.header.ConnectionClose()}
	if parsed.status/100 == 3 {
		parsed.location = string(p.header.Peek("Location"))
	}
	return parsed, true
}

// parseLeniently takes what fasthttp refuses but a workload's real clients accept, such as bare line
// feeds and a repeated Content-Length.
func (p *headParser) parseLeniently(text []byte) (head, bool) {
	reply, err := http.ReadResponse(p.reading(text), nil) //nolint:bodyclose // It is only a head, in memory.
	if err != nil {
		return head{}, false
	}
	parsed := head{status: reply.StatusCode, length: int(reply.ContentLength), last: reply.Close, location: reply.Header.Get("Location")}
	if len(reply.TransferEncoding) > 0 {
		parsed.length = chunked
	} else if parsed.length < 0 {
		parsed.length = untilClose
	}
	return parsed, true
}

// headLength returns the length of the head that data starts with, or 0 if its empty line has not come.
// There is none in the first from bytes.
func headLength(data []byte, from int) int {
	for at := max(0, from-len("\n\r")); ; {
		newline := bytes.IndexByte(data[at:], '\n')
		if newline < 0 {
			return 0
		}
		at += newline + 1
		if rest := bytes.TrimPrefix(data[at:], []byte("\r")); len(rest) > 0 && rest[0] == '\n' {
			return len(data) - len(rest) + 1
		}
	}
}
