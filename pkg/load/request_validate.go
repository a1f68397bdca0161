package load

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"
)

const maxWeight = 1e12

func (s Spec) checkRequests() error {
	if len(s.Requests) > MaxRequests {
		return fmt.Errorf("%d requests are more than the limit of %d in a mix", len(s.Requests), MaxRequests)
	}
	bodies := 0
	for i, request := range s.Requests {
		err := request.Validate(s.Protocol)
		if err != nil && len(s.Requests) > 1 {
			return fmt.Errorf("request %d: %w", i+1, err)
		} else if err != nil {
			return err
		}
		bodies += len(request.Body)
	}
	if bodies > MaxBodyBytes {
		return fmt.Errorf("the bodies come to %d bytes, above the limit of %d MiB", bodies, MaxBodyBytes>>20)
	}
	return nil
}

// Validate reports the first reason why the request cannot be sent in protocol.
func (r Request) Validate(protocol Protocol) error {
	if sane := r.Weight >= 0 && r.Weight <= maxWeight; !sane {
		return fmt.Errorf("the weight must be above 0 and at most %g, not %g", maxWeight, r.Weight)
	}
	size := len(r.Path)
	for _, header := range r.Headers {
		if err := header.Validate(); err != nil {
			return err
		}
		if header.Is("Content-Length") && header.Value != strconv.Itoa(len(r.Body)) {
			return fmt.Errorf("header Content-Length differs from the body's %d bytes; leave it out", len(r.Body))
		}
		size += len(header.Name) + len(header.Value)
	}
	if size > MaxHeaderBytes {
		return fmt.Errorf("the path and headers come to %d bytes, above the limit of %d KiB", size, MaxHeaderBytes>>10)
	}
	if protocol == GRPC {
		return r.checkCall()
	}
	if r.Method != "" && !httpguts.ValidHeaderFieldName(r.Method) {
		return fmt.Errorf("%q is not an HTTP method", r.Method)
	}
	if r.Method == "CONNECT" {
		return errors.New("CONNECT opens a tunnel, which has no reply to time")
	}
	if _, err := url.ParseRequestURI(r.Path); r.Path != "" && (err != nil || r.Path[0] != '/') {
		return errors.New("the path must start with / and hold no control character or stray %")
	}
	return nil
}

// Validate reports why the header cannot be sent.
func (h Header) Validate() error {
	if !httpguts.ValidHeaderFieldName(h.Name) {
		// What stands in place of a name may be a misplaced secret.
		return errors.New("a header's name is empty, or holds a space or another character that HTTP forbids")
	}
	if !httpguts.ValidHeaderFieldValue(h.Value) {
		return fmt.Errorf("the value of header %s holds a line break or another control character", h.Name)
	}
	switch strings.ToLower(h.Name) {
	case "host":
		if h.Value == "" || !httpguts.ValidHostHeader(h.Value) {
			return errors.New("the value of header Host must be a host, with or without a port")
		}
	case "transfer-encoding", "upgrade":
		return fmt.Errorf("header %s changes how messages are framed, so it cannot be set", h.Name)
	}
	return nil
}

func (r Request) checkCall() error {
	hasMessage := len(bytes.TrimSpace(r.Body)) > 0
	switch _, _, named := r.GRPCMethod(); {
	case r.Path != "" && r.Path != "/":
		return errors.New("a gRPC request has no path; give its method as package.Service/Method")
	case r.Method == "" && hasMessage:
		return errors.New("a gRPC message needs a method, as package.Service/Method")
	case r.Method != "" && !named:
		return fmt.Errorf("a gRPC method is written package.Service/Method, not %q", r.Method)
	case hasMessage && !json.Valid(r.Body):
		return errors.New("the gRPC message is not valid JSON")
	}
	return nil
}

// GRPCMethod splits Method, written package.Service/Method or package.Service.Method.
func (r Request) GRPCMethod() (service, method string, ok bool) {
	name := strings.TrimPrefix(r.Method, "/")
	cut := strings.LastIndexAny(name, "/.")
	if cut <= 0 {
		return "", "", false
	}
	service, method = name[:cut], name[cut+1:]
	return service, method, httpguts.ValidHeaderFieldName(service) && httpguts.ValidHeaderFieldName(method)
}
