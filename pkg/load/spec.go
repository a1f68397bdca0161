// Package load describes a load and what came of it. The engine that sends it is in load/engine.
package load

import "time"

// Protocol is what the engine speaks to the target.
type Protocol string

// The protocols, as --protocol spells them.
const (
	HTTP1 Protocol = "http1"
	HTTP2 Protocol = "http2"
	GRPC  Protocol = "grpc"
	HTTP3 Protocol = "http3"
)

// DefaultTimeout is how long a request may take unless Spec.Timeout says otherwise.
const DefaultTimeout = 5 * time.Second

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
	// Connections fixes the number of connections. Zero lets the pool grow as needed.
	Connections int `json:"connections,omitempty"`
	// MinConnections is the least number that a growing pool uses in turn, so that a balancer
	// that picks a backend per connection reaches every backend even at a low rate.
	MinConnections int `json:"minConnections,omitempty"`
	// Concurrency is a ceiling on requests in flight. Zero leaves only the memory bound.
	Concurrency int `json:"concurrency,omitempty"`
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
