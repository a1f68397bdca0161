// Package load describes a load and what came of it. The engine that sends it is in load/engine.
package load

import (
	"strings"
	"time"
)

// Protocol is what the engine speaks to the target.
type Protocol string

// The protocols, as --protocol spells them.
const (
	HTTP1 Protocol = "http1"
	HTTP2 Protocol = "http2"
	GRPC  Protocol = "grpc"
	HTTP3 Protocol = "http3"
)

// Renewal says how long a connection is used.
type Renewal string

// The policies, as --renew spells them.
const (
	RenewStaggered  Renewal = "staggered"
	RenewNever      Renewal = "never"
	RenewPerRequest Renewal = "per-request"
)

// What a zero in a Spec stands for.
const (
	DefaultTimeout        = 5 * time.Second
	DefaultMinConnections = 8
	DefaultLifetime       = 5 * time.Second
	DefaultMemoryBound    = 128 << 20
	// DefaultClosedLoop is how many requests a closed loop keeps in flight.
	DefaultClosedLoop = 64
)

// Spec says where requests go and what they are. It travels to the agent as JSON.
// It may hold secrets, so it is never logged or recorded.
type Spec struct {
	// URL gives the scheme, host and port, and the path of a request that has none of its own.
	URL string `json:"url"`
	// Address, as host:port, is dialled in place of the URL's host, which still gives Host and SNI.
	Address  string   `json:"address,omitempty"`
	Protocol Protocol `json:"protocol"`
	// Requests is the weighted mix. Empty means one GET of the URL.
	Requests []Request     `json:"requests,omitempty"`
	Timeout  time.Duration `json:"timeout,omitempty"`
	// Personas take the place of the weights under a Program. They take turns, unless RandomPersonas is set.
	Personas       []Persona `json:"personas,omitempty"`
	RandomPersonas bool      `json:"randomPersonas,omitempty"`
	// Connections fixes the number of connections. Zero lets the pool grow as needed.
	Connections int `json:"connections,omitempty"`
	// MinConnections is the least number that a growing pool uses in turn, so that a balancer
	// that picks a backend per connection reaches every backend even at a low rate.
	MinConnections int `json:"minConnections,omitempty"`
	// Concurrency is a ceiling on requests in flight. Zero leaves only the memory bound.
	Concurrency int `json:"concurrency,omitempty"`
	// MemoryBound is roughly the most bytes, the kernel's included, that requests in flight may hold.
	MemoryBound int64 `json:"memoryBound,omitempty"`
	// Renewal is staggered if empty. A connection is then used for Lifetime on average.
	Renewal  Renewal       `json:"renewal,omitempty"`
	Lifetime time.Duration `json:"lifetime,omitempty"`
	TLS      TLS           `json:"tls,omitzero"`
	GRPC     GRPCOptions   `json:"grpc,omitzero"`
}

// TLS applies to an https URL. Certificates and keys are PEM.
type TLS struct {
	// CA replaces the system's roots.
	CA       []byte `json:"ca,omitempty"`
	Insecure bool   `json:"insecure,omitempty"`
	// ServerName is sent as SNI and verified. It defaults to a Host header, then to the URL's host.
	ServerName     string `json:"serverName,omitempty"`
	Cert           []byte `json:"cert,omitempty"`
	Key            []byte `json:"key,omitempty"`
	NoSessionReuse bool   `json:"noSessionReuse,omitempty"`
}

// GRPCOptions apply to the gRPC protocol, where a Request's Method is package.Service/Method and its
// Body is the message as JSON. A Request with no Method is a health check.
type GRPCOptions struct {
	// HealthService is the service that a health check asks about. Empty means the whole server.
	HealthService string `json:"healthService,omitempty"`
	// Descriptors is a FileDescriptorSet. Without one, the server is asked by reflection.
	Descriptors []byte `json:"descriptors,omitempty"`
}

// Request is one entry of the mix.
type Request struct {
	Weight  float64  `json:"weight,omitempty"`
	Method  string   `json:"method,omitempty"`
	Path    string   `json:"path,omitempty"`
	Headers []Header `json:"headers,omitempty"`
	Body    []byte   `json:"body,omitempty"`
}

// Header is one request header.
type Header struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Is reports whether the header has this name, in any letter case.
func (h Header) Is(name string) bool { return strings.EqualFold(h.Name, name) }

// Header returns the value of the request's first header of this name.
func (r Request) Header(name string) (value string, found bool) {
	for _, header := range r.Headers {
		if header.Is(name) {
			return header.Value, true
		}
	}
	return "", false
}
