package h1

import (
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/wire"
)

func wholeReplies() []string {
	return []string{
		"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok",
		"HTTP/1.1 200\r\ncontent-length: 0\r\n\r\n",
		"HTTP/1.1 200 OK\nContent-Length: 2\n\nok",
		"HTTP/1.1 304 Not Modified\r\nContent-Length: 9\r\n\r\n",
		"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\nHTTP/1.1 204 No Content\r\n\r\n",
		"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nA;x=y\r\n0\r\n\r\n56789\r\n1\r\n\n\r\n0\r\nX-Sum: 1\r\n\r\n",
		"HTTP/1.1 200 OK\r\nContent-Length: 2\r\nContent-Length: 2\r\n\r\nok",
		"HTTP/1.1 200 OK\r\nX-Folded: a\r\n b\r\nContent-Length: 2\r\n\r\nok",
		"HTTP/1.1 200 OK\r\nTrailer: Content-Type\r\nContent-Length: 2\r\n\r\nok",
	}
}

// parse feeds text in pieces, and returns how much of it made a complete reply, or -1.
// Like a socket, it garbles what the reply says that it need not see.
func parse(heads *headParser, text []byte, size int) (length, status int) {
	parsed := reply{heads: heads, request: &wire.Request{}}
	for length < len(text) {
		piece, appetite := text[length:min(length+size, len(text))], parsed.wants()
		if appetite.Size > 0 {
			piece = piece[:min(int64(len(piece)), appetite.Size)]
		}
		if appetite.Blind {
			piece = bytes.Repeat([]byte("?"), len(piece))
		}
		rest, err := parsed.feed(piece)
		if length += len(piece) - len(rest); err != nil {
			break
		}
		if parsed.state == complete {
			return length, parsed.head.status
		}
	}
	return -1, 0
}

func TestReplyEndsInTheRightPlaceHoweverItIsSplit(t *testing.T) {
	heads := newHeadParser()
	for _, text := range wholeReplies() {
		for size := 1; size <= len(text)+4; size++ {
			length, _ := parse(heads, []byte(text+"next"), size)
			require.Equal(t, len(text), length, "%q in pieces of %d", text, size)
		}
	}
}

func TestOnlyBodiesAreSkipped(t *testing.T) {
	heads, body := newHeadParser(), strings.Repeat("x", 0x9000)
	large := "HTTP/1.1 200 OK\r\nContent-Length: 36864\r\n\r\n" + body
	chunks := "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n9000\r\n" + body + "\r\n9000\r\n" + body + "\r\n0\r\n\r\n"
	for _, size := range []int{1, 1000, 20_000, 1 << 20} {
		for _, text := range []string{large, large, chunks, large, wholeReplies()[0]} {
			length, _ := parse(heads, []byte(text+"next"), size)
			require.Equal(t, len(text), length, "%.60q in pieces of %d", text, size)
		}
	}
}

func FuzzReply(f *testing.F) {
	for _, text := range wholeReplies() {
		f.Add([]byte(text), uint8(3))
	}
	f.Fuzz(func(t *testing.T, text []byte, size uint8) {
		heads := newHeadParser()
		wantLength, wantStatus := parse(heads, text, len(text)+1)
		length, status := parse(heads, text, int(size)+1)
		require.Equal(t, []int{wantLength, wantStatus}, []int{length, status})
	})
}
