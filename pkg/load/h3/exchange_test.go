package h3

import (
	"bufio"
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/wire"
)

// okReply has status 200, a frame of a reserved type, and a body of two bytes.
func okReply() []byte {
	return appendFrame(appendFrame(appendFrame(nil, frameHeaders, []byte{0, 0, 0xd9}), 0x21, []byte("x")), frameData, []byte("ok"))
}

func TestReplyCutInsideAFrameIsAnError(t *testing.T) {
	var reply wire.Reply
	whole := okReply()
	require.NoError(t, readReply(bufio.NewReader(bytes.NewReader(whole)), &reply))
	require.Equal(t, wire.Reply{Status: 200, Length: 2}, reply)
	for _, cut := range [][]byte{whole[:1], whole[:2], whole[:len(whole)-1], append(whole, 0x40)} {
		require.Error(t, readReply(bufio.NewReader(bytes.NewReader(cut)), &wire.Reply{}), "%x", cut)
	}
}

func FuzzReply(f *testing.F) {
	f.Add(okReply())
	f.Fuzz(func(t *testing.T, stream []byte) {
		var reply wire.Reply
		_ = readReply(bufio.NewReader(bytes.NewReader(stream)), &reply)
		require.LessOrEqual(t, reply.Length, int64(len(stream)))
	})
}
