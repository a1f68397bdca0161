package scalevalidation

import (
	"cmp"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

// Shape says when the requests are due. A zero rate or duration is for the run to choose.
func (s Spec) Shape() load.Shape {
	profile := s.Load.Profile
	shape := load.Shape{
		Pattern: cmp.Or(load.Pattern(profile.Pattern), load.Constant), RPS: ptr.Deref(s.Load.BaseRPS, 0),
		Warmup: s.Load.WarmupDuration.Duration, Duration: s.Load.Duration.Duration,
	}
	switch shape.Pattern {
	case load.Poisson:
		shape.Seed = ptr.Deref(profile.Seed, 1)
	case load.Ramp:
		shape.EndRPS, shape.Duration = profile.EndRPS, cmp.Or(shape.Duration, max(0, profile.RampDuration.Duration))
	case load.Step:
		shape.StepRPS, shape.StepDuration = profile.StepRPS, profile.StepDuration.Duration
	case load.Spike:
		for _, spike := range profile.Spikes {
			shape.Spikes = append(shape.Spikes, load.SpikeWindow{At: spike.At.Duration, Duration: spike.Duration.Duration, RPS: spike.RPS})
		}
	}
	return shape
}

// LoadSpec says what the requests are. It has no URL yet.
func (s Spec) LoadSpec() load.Spec {
	spec := load.Spec{
		Protocol: s.Target.LoadProtocol(), Requests: s.requests(), Timeout: cmp.Or(s.Target.Timeout.Duration, load.DefaultTimeout),
		Connections: s.Load.Connections, Concurrency: s.Load.Concurrency,
		Renewal: s.renewal(), Lifetime: cmp.Or(s.Load.RenewAfter.Duration, load.DefaultLifetime),
	}
	if s.Target.TLS != nil {
		spec.TLS = s.Target.TLS.options()
	}
	spec.TLS.NoSessionReuse = !ptr.Deref(s.Load.TLSSessionReuse, true)
	if spec.Protocol == load.GRPC || s.Target.mode() == AutoDiscoverProbe { // The probe may be gRPC.
		spec.GRPC = load.GRPCOptions{HealthService: s.Target.GRPC.Service, Descriptors: s.Target.GRPC.Descriptors}
	}
	return spec
}

func (s Spec) renewal() load.Renewal { return cmp.Or(load.Renewal(s.Load.Renew), load.RenewStaggered) }

func (s Spec) requests() (mix []load.Request) {
	listed := s.Load.Requests
	if len(listed) == 0 {
		listed = []Request{{}}
	}
	for _, request := range listed {
		if ptr.Deref(request.Weight, 1) > 0 {
			mix = append(mix, request.convert())
		}
	}
	return load.Complete(mix, convertHeaders(s.Load.Headers), s.Target.LoadProtocol())
}

func (r Request) convert() load.Request {
	request := load.Request{Weight: ptr.Deref(r.Weight, 0), Method: r.Method, Path: r.Path, Headers: convertHeaders(r.Headers), Body: r.BinaryBody}
	if r.Body != "" {
		request.Body = []byte(r.Body)
	}
	return request
}

func convertHeaders(headers []Header) (converted []load.Header) {
	for _, header := range headers {
		converted = append(converted, header.convert())
	}
	return converted
}

// convert trims the value, since a Secret that was made from a file ends in a line break.
func (h Header) convert() load.Header {
	if h.unread() {
		return load.Header{Name: h.Name, Value: "unread"}
	}
	return load.Header{Name: h.Name, Value: strings.TrimSpace(h.Value)}
}

// options leaves the client's certificate out while a part of it is still in a Secret.
func (t TLS) options() load.TLS {
	options := load.TLS{Insecure: t.InsecureSkipVerify, ServerName: t.ServerName}
	if t.CABundle.PEM != "" {
		options.CA = []byte(t.CABundle.PEM)
	}
	if t.ClientCert.Value != "" && !t.ClientKey.unread() {
		options.Cert, options.Key = []byte(t.ClientCert.Value), []byte(cmp.Or(t.ClientKey.Value, t.ClientCert.Value))
	}
	return options
}

// LoadProtocol is the protocol as the engine names it.
func (t Target) LoadProtocol() load.Protocol {
	return cmp.Or(load.Protocol(strings.ToLower(t.Protocol)), load.HTTP1)
}

func (t Target) mode() string {
	if t.Mode == "" && t.CustomPath != "" {
		return CustomPath
	}
	return cmp.Or(t.Mode, ServiceDefault)
}

// Path is the path and query to request, or "" where the mode chooses it.
func (t Target) Path() string {
	if t.mode() != CustomPath {
		return ""
	}
	return "/" + strings.TrimPrefix(t.CustomPath, "/")
}

// RequestsOf writes a mix as a manifest does.
func RequestsOf(mix []load.Request) (requests []Request) {
	for _, each := range mix {
		request := Request{Method: each.Method, Path: each.Path, Headers: HeadersOf(each.Headers), BinaryBody: each.Body}
		if each.Weight != 0 {
			request.Weight = &each.Weight
		}
		requests = append(requests, request)
	}
	return requests
}

// HeadersOf writes headers as a manifest does.
func HeadersOf(given []load.Header) (headers []Header) {
	for _, each := range given {
		headers = append(headers, Header{Name: each.Name, Text: Text{Value: each.Value}})
	}
	return headers
}
