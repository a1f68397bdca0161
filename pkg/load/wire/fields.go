package wire

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

var (
	// ErrLongHeaders is a reply whose headers exceed MaxReplyHeader.
	ErrLongHeaders = fmt.Errorf("the reply's headers are longer than %d KiB", MaxReplyHeader>>10)

	errNoStatus    = errors.New("the reply has no valid status")
	errWrongLength = errors.New("the reply's body differs in length from its Content-Length")
)

// Fields returns the head of the request as HTTP/2 and HTTP/3 send it.
func (r Request) Fields() []load.Header {
	fields := []load.Header{
		{Name: ":method", Value: r.Method}, {Name: ":scheme", Value: r.Scheme},
		{Name: ":authority", Value: r.Authority}, {Name: ":path", Value: r.Path},
	}
	for _, header := range r.Headers {
		fields = append(fields, load.Header{Name: strings.ToLower(header.Name), Value: header.Value})
	}
	if r.HasLength() {
		fields = append(fields, load.Header{Name: "content-length", Value: strconv.Itoa(len(r.Body))})
	}
	return fields
}

// Reply gathers what matters of an HTTP/2 or HTTP/3 reply.
type Reply struct {
	// Status is 0 until the final head has come.
	Status int
	// GRPCStatus comes in the trailers, or in the head of a reply that has nothing else.
	GRPCStatus string
	// Length is that of the body so far.
	Length int64

	location, declaredLength string
}

// Field takes in one field of a head or of the trailers.
func (r *Reply) Field(name, value string) {
	switch name {
	case ":status":
		if status, _ := strconv.Atoi(value); status >= http.StatusOK && r.Status == 0 {
			r.Status = status
		}
	case "content-length":
		r.declaredLength = value
	case "location":
		r.location = value
	case "grpc-status":
		r.GRPCStatus = value
	}
}

// Outcome judges a reply to request that has ended.
func (r *Reply) Outcome(request *Request) Outcome {
	if r.Status == 0 {
		return Malformed(errNoStatus)
	}
	if r.declaredLength != "" && !request.Bodiless(r.Status) {
		if length, err := strconv.ParseInt(r.declaredLength, 10, 64); err != nil || length != r.Length {
			return Malformed(errWrongLength)
		}
	}
	return Replied(r.Status, r.location)
}
