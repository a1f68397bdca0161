package cmd

import (
	"slices"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api/scalevalidation"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

// materialFlags name files, or may hold secrets.
func materialFlags() []string {
	return []string{"header", "body", "mix", "target-ca", "target-cert", "target-key", "grpc-descriptors", "catalog", "personas", "har", "origin-ca"}
}

// material is what those flags give, but for a plan's.
type material struct {
	// files holds the certificates and the descriptors.
	files    load.Spec
	headers  []load.Header
	requests []load.Request
}

func (f *validateFlags) readMaterial(protocol load.Protocol) (m *material, err error) {
	if m = f.material[protocol]; m != nil {
		return m, nil
	}
	m, l := &material{}, &f.traffic.load
	if err = l.readFiles(&m.files); err != nil {
		return nil, err
	}
	if m.headers, err = l.requests.resolveHeaders(); err != nil {
		return nil, err
	}
	if m.requests, err = l.requests.read(protocol); err != nil {
		return nil, err
	}
	if f.material == nil {
		f.material = map[load.Protocol]*material{}
	}
	f.material[protocol] = m
	return m, nil
}

func (f *validateFlags) applyMaterial(s *scalevalidation.Spec) error {
	m, err := f.readMaterial(s.Target.LoadProtocol())
	if err != nil {
		return err
	}
	if ca := m.files.TLS.CA; ca != nil {
		tlsOf(s).CABundle, tlsOf(s).InsecureSkipVerify = scalevalidation.CABundle{PEM: string(ca)}, f.traffic.load.insecure
	}
	if cert := m.files.TLS.Cert; cert != nil {
		tlsOf(s).ClientCert = scalevalidation.Text{Value: string(cert)}
	}
	if key := m.files.TLS.Key; key != nil {
		tlsOf(s).ClientKey = scalevalidation.Text{Value: string(key)}
	}
	if descriptors := m.files.GRPC.Descriptors; descriptors != nil {
		s.Target.GRPC.Descriptors = descriptors
	}
	f.applyRequests(&s.Load, m)
	return nil
}

func (f *validateFlags) applyRequests(l *scalevalidation.Load, m *material) {
	flags := f.command.Flags()
	replaced := func(header scalevalidation.Header) bool {
		return slices.ContainsFunc(m.headers, func(given load.Header) bool { return given.Is(header.Name) })
	}
	l.Headers = append(slices.DeleteFunc(l.Headers, replaced), scalevalidation.HeadersOf(m.headers)...)
	if flags.Changed("mix") {
		l.Requests = scalevalidation.RequestsOf(m.requests)
		return
	}
	if len(l.Requests) == 0 && (flags.Changed("method") || flags.Changed("body")) {
		l.Requests = []scalevalidation.Request{{}}
	}
	for i := range l.Requests {
		request := &l.Requests[i]
		request.Headers = slices.DeleteFunc(request.Headers, replaced)
		if flags.Changed("method") {
			request.Method = m.requests[0].Method
		}
		if flags.Changed("body") {
			request.Body, request.BinaryBody = "", m.requests[0].Body
		}
	}
}
