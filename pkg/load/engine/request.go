package engine

import (
	"cmp"
	"encoding/base64"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load/wire"
)

const userAgent = "scale-sentry"

func (e *Engine) requests() []wire.Request {
	requests := make([]wire.Request, len(e.spec.Requests))
	for i, request := range e.spec.Requests {
		requests[i] = e.resolve(request)
	}
	return requests
}

// resolve fills in what request leaves to the URL and to defaults.
func (e *Engine) resolve(request load.Request) wire.Request {
	resolved := wire.Request{
		Method:    cmp.Or(request.Method, http.MethodGet),
		Scheme:    e.target.Scheme,
		Authority: authority(e.target, request),
		Path:      escapeTarget(cmp.Or(request.Path, e.target.RequestURI())),
		Body:      request.Body,
	}
	resolved.Headers = slices.DeleteFunc(slices.Clone(request.Headers), func(header load.Header) bool {
		return header.Is("Host") || header.Is("Content-Length")
	})
	addDefault := func(name, value string) {
		if _, given := request.Header(name); !given {
			resolved.Headers = append(resolved.Headers, load.Header{Name: name, Value: value})
		}
	}
	addDefault("User-Agent", userAgent)
	if user := e.target.User; user != nil {
		password, _ := user.Password()
		addDefault("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if e.spec.Renewal == load.RenewPerRequest {
		addDefault("Connection", "close")
	}
	if e.spec.Protocol != load.HTTP1 {
		resolved.Headers = slices.DeleteFunc(resolved.Headers, onlyInHTTP1)
	}
	return resolved
}

// onlyInHTTP1 reports whether the later protocols forbid header (RFC 9113, section 8.2.2).
func onlyInHTTP1(header load.Header) bool {
	return header.Is("Connection") || header.Is("Keep-Alive") || header.Is("Proxy-Connection") ||
		header.Is("TE") && header.Value != "trailers"
}

func authority(target *url.URL, request load.Request) string {
	host, _ := request.Header("Host")
	return cmp.Or(host, target.Host)
}

func hostPort(target *url.URL) string {
	port := "80"
	if target.Scheme == "https" {
		port = "443"
	}
	return net.JoinHostPort(target.Hostname(), cmp.Or(target.Port(), port))
}

// escapeTarget encodes the bytes that cannot stand in a request line, and leaves the rest as typed.
func escapeTarget(target string) string {
	target, _, _ = strings.Cut(target, "#")
	var escaped strings.Builder
	for i := range len(target) {
		if char := target[i]; char > ' ' && char <= '~' {
			escaped.WriteByte(char)
		} else {
			escaped.WriteString(url.PathEscape(target[i : i+1]))
		}
	}
	return escaped.String()
}
