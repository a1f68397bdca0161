// Package edge finds the Ingress or Gateway route that leads to a Service.
package edge

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/scale-sentry/kubectl-scale-sentry/pkg/api"
	"github.com/scale-sentry/kubectl-scale-sentry/pkg/load"
)

// ErrNoRoute means that no route leads to the Service at all.
var ErrNoRoute = errors.New("no route leads to the Service")

// Rule is one way through an edge: a host and a path on one listener.
type Rule struct {
	Route api.ObjectRef
	// Host is empty for any host, and may begin with "*.".
	Host string
	// Path is a prefix of whole segments unless Exact.
	Path  string
	Exact bool
	// Headers are those that a request must have.
	Headers []load.Header
	// Ours says that it leads to the Service.
	Ours bool

	// Address is the edge's own, where its status gives one.
	Address string
	Port    int32
	TLS     bool
}

// Want narrows the choice of a rule. Its zero value leaves it open.
type Want struct {
	// Host is a host name of the route, or a name of the edge itself.
	Host string
	// Paths are those of the requests, without their queries.
	Paths  []string
	Scheme string
	// Port must be the edge's port, unless PortIsHint.
	Port       int32
	PortIsHint bool
}

// Way is what to dial and what to ask for.
type Way struct {
	Rule
	// Dial is host:port, and Authority what goes into the URL, and so into Host and SNI.
	Dial, Authority string
}

// Choose picks the rule for a load, and makes sure that the edge sends it to no other backend.
func Choose(rules []Rule, want Want) (Way, error) {
	ours := slices.DeleteFunc(slices.Clone(rules), func(rule Rule) bool { return !rule.Ours })
	if len(ours) == 0 {
		return Way{}, ErrNoRoute
	}
	// A host that none of the routes serves can only be a name of the edge.
	namesEdge := want.Host != "" && !slices.ContainsFunc(ours, func(rule Rule) bool {
		return servesHost(rule.Host, want.Host) && (rule.Host != "" || !inCluster(want.Host))
	})
	slices.SortStableFunc(ours, func(a, b Rule) int { return slices.Compare(b.fit(want), a.fit(want)) })

	for _, rule := range ours {
		host := strings.Replace(rule.Host, "*", "scale-sentry", 1)
		if want.Host != "" && (!namesEdge || host == "") {
			host = want.Host
		}
		paths := want.Paths
		if len(paths) == 0 {
			paths = []string{rule.Path}
		}
		if !servesHost(rule.Host, host) || slices.ContainsFunc(paths, func(path string) bool { return !rule.takes(rules, host, path) }) {
			continue
		}
		return rule.way(host, want, namesEdge)
	}
	return Way{}, fmt.Errorf("the edge does not send %s to the Service; its routes are: %s", cmp.Or(strings.Join(want.Paths, " and "), "any path"), list(ours))
}

func (r Rule) fit(want Want) []int {
	score := func(good bool) int {
		if good {
			return 1
		}
		return 0
	}
	return []int{
		score(want.Scheme == "" || r.TLS == (want.Scheme == "https")), score(r.Port == want.Port),
		score(r.Address != ""), -len(r.Headers), score(!strings.HasPrefix(r.Host, "*")), -len(r.Path),
	}
}

func (r Rule) way(host string, want Want, namesEdge bool) (Way, error) {
	if want.Scheme != "" && r.TLS != (want.Scheme == "https") {
		r.TLS, r.Port = !r.TLS, defaultPort(!r.TLS)
	}
	if want.Port != 0 && (!want.PortIsHint || namesEdge) {
		r.Port = want.Port
	}
	// Local clusters publish a loopback address, which from a pod is the pod itself.
	if address, _ := netip.ParseAddr(r.Address); r.Address == "localhost" || address.IsLoopback() {
		r.Address = ""
	}
	if namesEdge || r.Address == "" {
		r.Address = want.Host
	}
	if r.Address == "" {
		return Way{}, fmt.Errorf("the edge of %s has no address that a pod can reach; name its Service as the host, such as NAME.NAMESPACE.svc", r.Route)
	}
	port := strconv.Itoa(int(r.Port))
	way := Way{Rule: r, Dial: net.JoinHostPort(r.Address, port), Authority: net.JoinHostPort(cmp.Or(host, r.Address), port)}
	if r.Port == defaultPort(r.TLS) {
		way.Authority = strings.TrimSuffix(way.Authority, ":"+port)
	}
	return way, nil
}

// takes reports whether a request that the rule matches ends at the Service: a closer match would take it first.
func (r Rule) takes(all []Rule, host, path string) bool {
	return r.matches(path) && !slices.ContainsFunc(all, func(other Rule) bool {
		return !other.Ours && other.Address == r.Address && other.Port == r.Port && len(other.Headers) == 0 &&
			servesHost(other.Host, host) && other.matches(path) && slices.Compare(other.closeness(), r.closeness()) > 0
	})
}

// closeness orders rules as both APIs do: by host, then an exact path, then the longest prefix.
func (r Rule) closeness() []int {
	host, exact := len(r.Host), 0
	if r.Host != "" && r.Host[0] != '*' {
		host += 1000
	}
	if r.Exact {
		exact = 1
	}
	return []int{host, exact, len(r.Path)}
}

func (r Rule) matches(path string) bool {
	if r.Exact {
		return path == r.Path
	}
	return strings.HasPrefix(path+"/", strings.TrimSuffix(r.Path, "/")+"/")
}

func servesHost(pattern, host string) bool {
	pattern, host = strings.ToLower(pattern), strings.ToLower(host)
	suffix, wild := strings.CutPrefix(pattern, "*")
	return pattern == "" || pattern == host || wild && strings.HasSuffix(host, suffix)
}

func inCluster(host string) bool {
	_, err := netip.ParseAddr(host)
	return err == nil || strings.Contains(host+".", ".svc.") || !strings.Contains(host, ".")
}

func defaultPort(tls bool) int32 {
	if tls {
		return 443
	}
	return 80
}

func list(rules []Rule) string {
	var routes []string
	for _, rule := range rules {
		if route := fmt.Sprintf("%s%s (%s %s)", cmp.Or(rule.Host, "*"), rule.Path, rule.Route.Kind, rule.Route.Name); !slices.Contains(routes, route) {
			routes = append(routes, route)
		}
	}
	return strings.Join(routes, ", ")
}
