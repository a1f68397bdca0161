package load

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The limits of a Spec.
const (
	MaxRequests    = 10_000
	MaxBodyBytes   = 16 << 20
	MaxHeaderBytes = 256 << 10
	MaxConnections = 20_000
	MaxConcurrency = 100_000
	MaxTimeout     = 10 * time.Minute
	MinLifetime    = 100 * time.Millisecond
)

// A closed connection holds its port for a minute, and Linux has about this many for one address.
const (
	usablePorts = 28_000
	portHeldFor = time.Minute
)

// Validate reports the first reason why the spec cannot be run. Its errors quote no header value,
// query or body.
func (s Spec) Validate() error {
	target, err := ParseURL(s.URL)
	if err != nil {
		return err
	}
	if s.Address != "" {
		if _, _, err := net.SplitHostPort(s.Address); err != nil {
			return fmt.Errorf("the address to dial must be host:port: %w", err)
		}
	}
	if target.Scheme == "http" {
		if s.Protocol == HTTP3 {
			return errors.New("HTTP/3 always uses TLS, so it needs an https:// URL")
		}
		if len(s.TLS.CA) > 0 || len(s.TLS.Cert) > 0 || s.TLS.ServerName != "" {
			return errors.New("a CA, client certificate or server name was given, but the URL is http://, which has no TLS")
		}
	}
	return s.ValidateOptions()
}

// ValidateOptions is Validate for a spec whose URL is not known yet.
func (s Spec) ValidateOptions() error {
	if !slices.Contains([]Protocol{HTTP1, HTTP2, GRPC, HTTP3}, s.Protocol) {
		return fmt.Errorf("unknown protocol %q: use http1, http2, grpc or http3", s.Protocol)
	}
	if err := s.checkConnections(); err != nil {
		return err
	}
	if _, err := s.TLS.Config(); err != nil {
		return err
	}
	return s.checkRequests()
}

// ValidateWith reports why a spec and a shape that are each valid cannot be run together.
func (s Spec) ValidateWith(shape Shape) error {
	if s.Renewal != RenewPerRequest {
		return nil
	}
	most := float64(max(1, shape.Share.Of)) * usablePorts / min(shape.Warmup+shape.Duration, portHeldFor).Seconds()
	if shape.ClosedLoop || shape.PeakRPS() > most {
		return fmt.Errorf("a new connection for each request would use up the ports above %.0f requests a second; lower the rate or pass --renew staggered", most)
	}
	return nil
}

// ParseURL parses the URL of a target. Its errors do not quote the URL, which may hold secrets.
func ParseURL(text string) (*url.URL, error) {
	target, err := url.Parse(text)
	if err != nil && strings.Contains(text, "://") {
		return nil, errors.New("the URL is not valid: look for spaces, a stray % or a bad port")
	}
	if err != nil || target.Scheme != "http" && target.Scheme != "https" {
		return nil, errors.New("the URL must start with http:// or https://")
	}
	if target.Hostname() == "" {
		return nil, errors.New("the URL has no host")
	}
	if text := target.Port(); text != "" {
		if port, err := strconv.ParseUint(text, 10, 16); err != nil || port == 0 {
			return nil, fmt.Errorf("the URL's port must be between 1 and 65535, not %s", text)
		}
	}
	return target, nil
}

func (s Spec) checkConnections() error {
	switch {
	case s.Timeout < 0 || s.Timeout > MaxTimeout:
		return fmt.Errorf("the timeout must be above 0 and at most %s, not %s", MaxTimeout, s.Timeout)
	case s.Connections < 0 || s.Connections > MaxConnections:
		return fmt.Errorf("the number of connections must be between 0 and %d, not %d", MaxConnections, s.Connections)
	case s.MinConnections < 0 || s.MinConnections > MaxConnections:
		return fmt.Errorf("the least number of connections must be between 0 and %d, not %d", MaxConnections, s.MinConnections)
	case s.Concurrency < 0 || s.Concurrency > MaxConcurrency:
		return fmt.Errorf("the concurrency must be between 0 and %d, not %d", MaxConcurrency, s.Concurrency)
	case s.MemoryBound < 0:
		return fmt.Errorf("the memory bound must be above 0, not %d", s.MemoryBound)
	case !slices.Contains([]Renewal{"", RenewStaggered, RenewNever, RenewPerRequest}, s.Renewal):
		return fmt.Errorf("unknown renewal policy %q: use staggered, never or per-request", s.Renewal)
	case s.Lifetime != 0 && (s.Lifetime < MinLifetime || s.Lifetime > MaxDuration):
		return fmt.Errorf("a connection's lifetime must be between %s and %s, not %s", MinLifetime, MaxDuration, s.Lifetime)
	}
	return nil
}
