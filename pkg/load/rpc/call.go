// Package rpc is unary gRPC on top of package h2.
package rpc

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"google.golang.org/grpc/codes"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/wire"
)

// prefixSize is a message's compression flag and length.
const prefixSize = 5

var (
	errNotGRPC   = errors.New("the reply is HTTP/2, but has no gRPC status")
	errNoMessage = errors.New("the reply says OK, but does not hold exactly one message")
)

// call makes base, which gives the authority and metadata, a call of service's method.
func call(base wire.Request, service, method string, message []byte) wire.Request {
	base.Method, base.Path, base.Streamed = http.MethodPost, "/"+service+"/"+method, true
	metadata := slices.DeleteFunc(slices.Clone(base.Headers), func(header load.Header) bool {
		return header.Is("Content-Type") || header.Is("TE")
	})
	base.Headers = append([]load.Header{{Name: "content-type", Value: "application/grpc"}, {Name: "te", Value: "trailers"}}, metadata...)
	base.Body = append(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(message))), message...)
	return base
}

// unary judges a reply of which body is the start, and returns the start of its message.
func unary(reply *wire.Reply, body []byte) ([]byte, wire.Outcome) {
	if reply.GRPCStatus != "0" {
		code, err := strconv.ParseUint(reply.GRPCStatus, 10, 16)
		switch {
		case err == nil:
			return nil, failure(codes.Code(code))
		case reply.Status != http.StatusOK:
			return nil, wire.Outcome{Class: load.Status, Code: reply.Status}
		}
		return nil, wire.Malformed(errNotGRPC)
	}
	if len(body) < prefixSize || reply.Length != prefixSize+int64(binary.BigEndian.Uint32(body[1:])) {
		return nil, wire.Malformed(errNoMessage)
	}
	return body[prefixSize:], wire.Outcome{}
}

// failure leaves out the server's message, which may echo the request.
func failure(code codes.Code) wire.Outcome {
	return wire.Outcome{Class: load.GRPCStatus, Code: int(code), Err: fmt.Errorf("gRPC status %s", code)}
}
