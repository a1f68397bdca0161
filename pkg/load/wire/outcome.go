package wire

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/loop"
)

var (
	errClosed     = errors.New("the server closed the connection before its reply was complete")
	errTurnedAway = errors.New("the server turned the request away unprocessed, on every try")
)

// Outcome is how a call ended.
type Outcome struct {
	// Class is empty for a success.
	Class load.FailureClass
	// Code is the HTTP status or the gRPC code.
	Code int
	// Err holds nothing of the request.
	Err error
	// Location is where a redirect points.
	Location string
	// Unprocessed is set when the server provably did not act on the request, so it may go again.
	Unprocessed bool
	// Handover is set with Unprocessed when the server served others and then retired the connection
	// in good order. That is no sign that it would turn the request away again.
	Handover bool
	// Limit is set when the generator itself could not send the request.
	Limit load.LimitCause
}

// Failed reports whether the call was anything but a success.
func (o Outcome) Failed() bool { return o.Class != "" || o.Limit != "" }

// Replied is the outcome of a complete HTTP reply.
func Replied(status int, location string) Outcome {
	if status >= http.StatusBadRequest {
		return Outcome{Class: load.Status, Code: status}
	}
	if status < http.StatusMultipleChoices {
		location = ""
	}
	return Outcome{Code: status, Location: location}
}

// Malformed is the outcome of a reply that breaks its protocol.
func Malformed(err error) Outcome { return Outcome{Class: load.Malformed, Err: err} }

// Broken is the outcome of an error from dialling or from a connection.
func Broken(err error) Outcome {
	outcome := Outcome{Class: load.Reset, Err: err}
	var dns *net.DNSError
	var operation *net.OpError
	var record tls.RecordHeaderError
	var timeout net.Error
	errors.As(err, &operation)
	switch class, limit := classifyErrno(err); {
	case class != "" || limit != "":
		outcome.Class, outcome.Limit = class, limit
	case errors.As(err, &dns):
		outcome.Class = load.DNSFailed
	case errors.Is(err, context.DeadlineExceeded), errors.As(err, &timeout) && timeout.Timeout():
		outcome.Class = load.Timeout
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		outcome.Err = errClosed
	// crypto/tls gives its alerts these names. In TLS 1.3, a refused client certificate is one.
	case errors.Is(err, loop.ErrHandshake), errors.As(err, &record),
		operation != nil && (operation.Op == "remote error" || operation.Op == "local error"):
		outcome.Class = load.TLSFailed
	case operation != nil && operation.Op == "dial":
		outcome.Class = load.Unreachable
	}
	return outcome
}

// TurnedAway is the outcome of a request that the server said it would not process.
func TurnedAway() Outcome { return Outcome{Class: load.Refused, Err: errTurnedAway, Unprocessed: true} }
